/* The main job, on any CPU with a PMU and on one without. */
#include "tests/guest/guest.h"

#define LOOP "100000000"

/* The command's output, which is its true count, comes before pmuctl's. */
static void assert_stat_counts_the_loop(const char *const *argv)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    CLEANUP(free_pointer) char *output = output_of(argv);
    char *rest;
    uint64_t truth = strtoull(output, &rest, 10);
    json_auto_t *reading = json_loads(rest, 0, NULL);

    ck_assert_msg(reading, "not JSON: %s", output);
    assert_instructions(reading, truth, "exact", 0.01);
}

START_TEST(stat_counts_a_known_loop_on_all_cpus)
{
    assert_stat_counts_the_loop(
        E2E_ARGV("pmuctl", "stat", "-a", "-e", INSTRUCTIONS, "--json", "--", "workload", LOOP));
}
END_TEST

START_TEST(stat_counts_a_known_loop_in_its_command)
{
    assert_stat_counts_the_loop(
        E2E_ARGV("pmuctl", "stat", "-e", INSTRUCTIONS, "--json", "--", "workload", LOOP));
}
END_TEST

static void assert_counted_exactly(json_t *reading, const char *event, json_int_t least)
{
    assert_status(reading, event, "exact");
    ck_assert_int_ge(E2E_INTEGER(reading, "counters", event, "value"), least);
}

static json_t *read_basic_over_a_command(struct guest *guest)
{
    struct e2e_session session = e2e_open(&guest->client, "{'events':['basic']}");

    free(output_of(E2E_ARGV("workload", "1000000")));

    json_t *reading = guest_read(guest, &session);

    assert_counted_exactly(reading, "page-faults", 1);
    assert_counted_exactly(reading, "context-switches", 1);
    return reading;
}

START_TEST(basic_counts_all_four_events)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    json_auto_t *reading = read_basic_over_a_command(&guest);

    assert_counted_exactly(reading, "cycles", 1000000);
    assert_counted_exactly(reading, "instructions", 1000000);
}
END_TEST

START_TEST(basic_counts_its_software_events_without_a_pmu)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    json_auto_t *reading = read_basic_over_a_command(&guest);

    assert_unsupported(reading, "cycles");
    assert_unsupported(reading, "instructions");
}
END_TEST

START_TEST(a_session_of_hardware_events_is_refused_without_a_pmu)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    e2e_refused(&guest.client, PROTO_UNSUPPORTED, "cycles", "session.open",
                "{'events':['cycles']}");
}
END_TEST

void add_counting_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "counting", "counting");

    tcase_add_test(tests, stat_counts_a_known_loop_on_all_cpus);
    tcase_add_test(tests, stat_counts_a_known_loop_in_its_command);
    tcase_add_test(tests, basic_counts_all_four_events);

    tests = add_tagged_case(suite, "no PMU", "no-pmu");
    tcase_add_test(tests, basic_counts_its_software_events_without_a_pmu);
    tcase_add_test(tests, a_session_of_hardware_events_is_refused_without_a_pmu);
}
