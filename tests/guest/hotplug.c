/* Four CPUs, of which CPU 1 is offline when the daemon starts. One is busy at a time. */
#include "tests/guest/guest.h"

#include <signal.h>

#define CPU_COUNT 4
/* For the daemon to hear of a CPU. Nothing may ask it meanwhile, as that could do the telling. */
#define NOTICE_MS 500

/* The daemon and the test keep to CPU 0, so that the others see nothing but the known work. */
static struct e2e_session start(struct guest *guest)
{
    e2e_run_on_cpu(0);
    for (unsigned cpu = 1; cpu < CPU_COUNT; cpu++)
        set_cpu_online(cpu, cpu != 1);
    guest_start(guest);
    return e2e_open(&guest->client, "{'events':['" INSTRUCTIONS "','cpu-clock']}");
}

/*
 * QEMU has one instruction clock for all CPUs, so a busy CPU also counts the few percent that the
 * idle ones spend on their ticks. The truth is therefore what a counter of the test's own sees.
 */
static uint64_t work_on(unsigned cpu)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = true};

    e2e_run_on_cpu(cpu);

    int event = e2e_event_open(attr, cpu);
    uint64_t loop = spin(WORK);
    uint64_t instructions = e2e_event_close(event);

    e2e_run_on_cpu(0);
    ck_assert_uint_ge(instructions, loop);
    return instructions;
}

static json_t *read_by_cpu(struct guest *guest, const struct e2e_session *session)
{
    return e2e_call(&guest->client, "session.read", "{'session':'%s','by':'cpu'}", session->id);
}

/* An element of one of a counter's arrays. */
static json_t *of_cpu(json_t *reading, const char *event, const char *array, json_int_t cpu)
{
    size_t index;
    json_t *key;

    json_array_foreach (E2E_GET(reading, "keys"), index, key)
        if (json_integer_value(key) == cpu)
            return json_array_get(E2E_GET(reading, "counters", event, array), index);
    ck_abort_msg("CPU %lld is not among the keys", cpu);
    return NULL;
}

static json_int_t count_on(json_t *reading, const char *event, json_int_t cpu)
{
    return json_integer_value(of_cpu(reading, event, "values", cpu));
}

static void assert_nothing_fell(json_t *earlier, json_t *later)
{
    const char *event;
    json_t *counter;
    size_t index;
    json_t *key;

    json_object_foreach (E2E_GET(earlier, "counters"), event, counter) {
        ck_assert_int_ge(E2E_INTEGER(later, "counters", event, "value"),
                         E2E_INTEGER(counter, "value"));
        json_array_foreach (E2E_GET(earlier, "keys"), index, key)
            ck_assert_int_ge(count_on(later, event, json_integer_value(key)),
                             count_on(earlier, event, json_integer_value(key)));
    }
}

START_TEST(work_is_counted_on_a_cpu_that_joins_and_on_one_that_returns)
{
    CLEANUP(guest_stop) struct guest guest;
    struct e2e_session session = start(&guest);
    uint64_t on_2 = work_on(2);
    json_auto_t *before = read_by_cpu(&guest, &session);

    on_2 += work_on(2);
    set_cpu_online(2, false);
    set_cpu_online(2, true);
    set_cpu_online(1, true);
    e2e_sleep_ms(NOTICE_MS);
    on_2 += work_on(2);

    uint64_t on_1 = work_on(1);
    json_auto_t *after = read_by_cpu(&guest, &session);

    assert_nothing_fell(before, after);
    assert_near("CPU 1", count_on(after, INSTRUCTIONS, 1), on_1, 0.01);
    assert_near("CPU 2", count_on(after, INSTRUCTIONS, 2), on_2, 0.01);
}
END_TEST

START_TEST(an_offline_cpu_keeps_its_counts)
{
    CLEANUP(guest_stop) struct guest guest;
    struct e2e_session session = start(&guest);
    json_auto_t *before = read_by_cpu(&guest, &session);
    uint64_t on_3 = work_on(3);

    set_cpu_online(3, false);
    e2e_sleep_ms(NOTICE_MS);

    json_auto_t *after = read_by_cpu(&guest, &session);

    assert_nothing_fell(before, after);
    assert_near("CPU 3", count_on(after, INSTRUCTIONS, 3), on_3, 0.01);
}
END_TEST

START_TEST(work_before_the_counters_return_is_reported_as_missing)
{
    CLEANUP(guest_stop) struct guest guest;
    struct e2e_session session = start(&guest);

    ck_assert_int_eq(kill(guest.daemon.process.pid, SIGSTOP), 0);
    set_cpu_online(2, false);
    set_cpu_online(2, true);
    work_on(2);
    ck_assert_int_eq(kill(guest.daemon.process.pid, SIGCONT), 0);
    e2e_sleep_ms(NOTICE_MS);

    uint64_t counted = work_on(2);
    json_auto_t *reading = read_by_cpu(&guest, &session);

    assert_status(reading, INSTRUCTIONS, "partial");
    ck_assert_str_eq(json_string_value(of_cpu(reading, INSTRUCTIONS, "statuses", 2)), "partial");
    ck_assert_str_eq(json_string_value(of_cpu(reading, INSTRUCTIONS, "statuses", 3)), "exact");
    assert_near("CPU 2", count_on(reading, INSTRUCTIONS, 2), counted, 0.01);
}
END_TEST

/* With no swap to write the image to, Linux goes down and comes back, and then reports a failure.
 */
START_TEST(work_after_hibernation_is_counted_before_anyone_reads)
{
    CLEANUP(guest_stop) struct guest guest;
    struct e2e_session session = start(&guest);

    free(output_of(
        E2E_ARGV("sh", "-c", "grep -q disk /sys/power/state && ! echo disk >/sys/power/state")));
    e2e_sleep_ms(NOTICE_MS);

    uint64_t on_2 = work_on(2);
    json_auto_t *reading = read_by_cpu(&guest, &session);

    assert_near("CPU 2", count_on(reading, INSTRUCTIONS, 2), on_2, 0.01);
    ck_assert_pstr_eq(
        json_string_value(json_array_get(of_cpu(reading, INSTRUCTIONS, "cause_values", 2), 0)),
        "hotplug");
}
END_TEST

void add_hotplug_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "hotplug", "hotplug");

    tcase_add_test(tests, work_is_counted_on_a_cpu_that_joins_and_on_one_that_returns);
    tcase_add_test(tests, work_after_hibernation_is_counted_before_anyone_reads);
    tcase_add_test(tests, an_offline_cpu_keeps_its_counts);
    tcase_add_test(tests, work_before_the_counters_return_is_reported_as_missing);
}
