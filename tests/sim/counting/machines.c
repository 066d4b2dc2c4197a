/* Machines that are large, uneven or changing. */
#include "tests/sim/counting/cases.h"

#define BY_CPU ",'by':'cpu'"

static struct sim_scope on(const char *cpus)
{
    return (struct sim_scope){.cpus = cpus};
}

static void set_online(const struct fixture *fixture, int cpu, bool online)
{
    sim_set_cpu_online(fixture->sim, cpu, online);
    harness_settle(fixture->harness);
}

START_TEST(cpus_return_with_their_totals_and_late_ones_join)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_ARM64_FULL, .cpus = "0-3", .offline = "1"});
    bool noticed = _i % 2;
    bool crowded = _i / 2;

    sim_set_load(fixture.sim, 2, STEADY);

    struct test_session session = fixture_open(
        &fixture, "'events':['basic',%s]", plain_list(SIM_ARM64_FULL, 0, crowded ? 12 : 1).text);

    fixture_wait_ms(&fixture, 2000);
    sim_set_cpu_online(fixture.sim, 2, false);
    if (noticed)
        fixture_wait_ms(&fixture, 1000);
    set_online(&fixture, 2, true);
    set_online(&fixture, 1, true);
    sim_set_load(fixture.sim, 1, STEADY);
    sim_set_load(fixture.sim, 2, STEADY);
    fixture_wait_ms(&fixture, 2000);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CPU);

    ck_assert_str_eq(series_of(reading, "page-faults").status, "partial");
    ASSERT_NEAR(value_under(reading, "page-faults", "2"),
                truth_since(&fixture, &session, PAGE_FAULTS, on("2")), EXACTLY);
    ASSERT_NEAR(value_under(reading, "instructions", "1"),
                truth_since(&fixture, &session, INSTRUCTIONS, on("1")), 0.01);
    ASSERT_NEAR(value_under(reading, "instructions", "2"),
                truth_since(&fixture, &session, INSTRUCTIONS, on("2")), 0.01);
    ASSERT_NEXT_WINDOW(&fixture, &session, "page-faults", PAGE_FAULTS, "exact", EXACTLY);
}
END_TEST

START_TEST(the_moment_before_a_cpu_joins_is_a_gap)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_ARM64, .cpus = "0-1", .offline = "1"});
    struct test_session session = fixture_open(&fixture, "'events':['cycles']");

    set_online(&fixture, 1, true);
    sim_set_load(fixture.sim, 1, STEADY);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "partial",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
    ASSERT_NEXT_WINDOW(&fixture, &session, "cycles", CYCLES, "exact", EXACTLY);
}
END_TEST

START_TEST(an_offline_cpu_misses_nothing_and_holds_no_descriptor)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1"});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':['basic','msr/tsc/']");
    size_t handles = kernel_handle_count(fixture.sim);

    fixture_wait_ms(&fixture, 1000);
    set_online(&fixture, 1, false);
    fixture_wait_ms(&fixture, 1000);
    ck_assert_uint_eq(kernel_handle_count(fixture.sim), handles / 2);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
    assert_refused(&fixture, "no_such_target", "CPU 1 is offline",
                   "'events':['basic'],'cpus':'0-1'");
}
END_TEST

START_TEST(events_that_die_unannounced_are_reported_and_reopened)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.cpus = "0-1"});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':['basic']");

    fixture_wait_ms(&fixture, 1000);
    sim_hibernate(fixture.sim);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "partial",
                 0.75 * truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
    ASSERT_NEXT_WINDOW(&fixture, &session, "cycles", CYCLES, "exact", EXACTLY);
}
END_TEST

START_TEST(isolated_cpus_are_left_alone_unless_named)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.cpus = "0-3", .isolated = "2", .nohz_full = "3"});
    struct test_session session = fixture_open(&fixture, "'events':['basic']");
    json_auto_t *reading = fixture_read(&fixture, &session, BY_CPU);
    struct sim_event events[64];
    size_t count = sim_list_events(fixture.sim, events, ARRAY_LENGTH(events));

    ck_assert_pstr_eq(json_string_value(json_object_get(reading, "isolated")), "2-3");
    ck_assert_uint_eq(json_array_size(json_object_get(reading, "keys")), 2);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_lt(events[i].request.cpu, 2);
    sim_set_load(fixture.sim, 2, STEADY);
    session = fixture_open(&fixture, "'events':['basic'],'cpus':'2'");
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, on("2")), EXACTLY);
}
END_TEST

START_TEST(each_type_of_core_has_its_own_capacity)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-3"});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':['cycles']");
    struct test_session big = fixture_open(&fixture, "'events':['cpu_core/event=0xc4/']");

    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);

    json_auto_t *reading = fixture_read(&fixture, &big, BY_CPU);

    ck_assert_str_eq(series_of(reading, "cpu_core/event=0xc4/").status, "exact");
    ck_assert_double_gt(value_under(reading, "cpu_core/event=0xc4/", "1"), 0);
    ck_assert(isnan(value_under(reading, "cpu_core/event=0xc4/", "2")));
    assert_refused(&fixture, "unsupported", "type that has it",
                   "'events':['cpu_core/event=0xc4/'],'cpus':'2'");

    /* Seven general events fit the eight counters of a P core, but not the six of an E core. */
    struct test_session seven =
        fixture_open(&fixture, "'events':['rc4','rc5','r1c4','r1c5','r2c4','r8c4','r20c4']");

    fixture_wait_ms(&fixture, 1000);

    json_auto_t *mixed = fixture_read(&fixture, &seven, BY_CPU);
    CLEANUP(free_pointer)
    char *statuses = json_dumps(
        json_object_get(json_object_get(json_object_get(mixed, "counters"), "rc5"), "statuses"),
        JSON_COMPACT);

    ck_assert_pstr_eq(statuses, "[\"exact\",\"exact\",\"estimated\",\"estimated\"]");
}
END_TEST

static const char *const breakdowns[][3] = {
    {",'by':'core'", "\"1:1\"", "10-11"},
    {",'by':'package'", "1", "8-15"},
    {",'by':'node'", "1", "4-7"},
};

START_TEST(counts_add_up_by_core_package_and_node)
{
    FIXTURE fixture = fixture_new((struct sim_machine){
        .model = SIM_SKYLAKE, .cpus = "0-15", .packages = 2, .nodes = 4, .threads_per_core = 2});

    for (int cpu = 0; cpu < 16; cpu++)
        sim_set_load(fixture.sim, cpu, &(struct sim_load){.scale = cpu + 1});

    struct test_session session = fixture_open(&fixture, "'events':['cycles']");

    fixture_wait_ms(&fixture, 1000);

    double truth = truth_since(&fixture, &session, CYCLES, on(breakdowns[_i][2]));
    json_auto_t *reading = fixture_read(&fixture, &session, breakdowns[_i][0]);

    ASSERT_NEAR(value_under(reading, "cycles", breakdowns[_i][1]), truth, EXACTLY);
}
END_TEST

START_TEST(energy_is_counted_once_a_package_also_when_its_cpu_goes)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-7", .packages = 2});
    const char *name = "power/energy-pkg/";
    json_auto_t *plan = harness_call(fixture.client, "events.explain", "{'events':['%s']}", name);
    const json_t *event = json_object_get(json_object_get(plan, "events"), name);
    struct event_code code = {.type = (uint32_t)json_integer_value(json_object_get(event, "type")),
                              .config = 2};
    double scale = json_number_value(json_object_get(event, "scale"));

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);

    struct test_session all = fixture_open(&fixture, "'events':['%s']", name);
    struct test_session some = fixture_open(&fixture, "'events':['%s'],'cpus':'5-6'", name);

    fixture_wait_ms(&fixture, 1000);
    set_online(&fixture, 4, false);
    fixture_wait_ms(&fixture, 1000);
    set_online(&fixture, 4, true);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &all, name, "exact",
                 scale * truth_since(&fixture, &all, code, EVERYWHERE), EXACTLY);
    ASSERT_COUNT(&fixture, &some, name, "exact",
                 scale * truth_since(&fixture, &some, code, on("5")), EXACTLY);
}
END_TEST

START_TEST(a_thousand_sparse_cpus_are_all_counted)
{
    CLEANUP(buffer_free) struct buffer cpus = {0};

    for (unsigned i = 0; i < 256; i++)
        buffer_printf(&cpus, "%s%u-%u", i ? "," : "", 16 * i, 16 * i + 3);

    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = cpus.data, .packages = 8});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, &(struct sim_load){.noise = -1});

    struct test_session session = fixture_open(&fixture, "'events':['basic']");

    fixture_wait_ms(&fixture, 10000);

    double truth = truth_since(&fixture, &session, CYCLES, EVERYWHERE);
    json_auto_t *reading = fixture_read(&fixture, &session, BY_CPU);

    ck_assert_uint_eq(json_array_size(json_object_get(reading, "keys")), 1024);
    ASSERT_NEAR(series_of(reading, "cycles").value, truth, EXACTLY);
    ASSERT_NEAR(value_under(reading, "cycles", "4083"), truth / 1024, EXACTLY);
}
END_TEST

START_TEST(a_sum_passes_two_to_the_63_and_64_as_a_float)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.cpus = "0-7"});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, &(struct sim_load){.scale = 1e8, .noise = -1});

    struct test_session session = fixture_open(&fixture, "'events':['cycles']");

    for (unsigned second = 1; second <= 14; second++) {
        fixture_wait_ms(&fixture, 1000);

        json_auto_t *window = fixture_read(&fixture, &session, SINCE_LAST);
        json_auto_t *whole = fixture_read(&fixture, &session, "");
        const json_t *counter = json_object_get(json_object_get(whole, "counters"), "cycles");

        ASSERT_NEAR(series_of(window, "cycles").value, 1.6e18, EXACTLY);
        ASSERT_NEAR(series_of(whole, "cycles").value, 1.6e18 * second, EXACTLY);
        ck_assert_int_eq(json_is_real(json_object_get(counter, "value")), second >= 6);
    }
}
END_TEST

START_TEST(a_request_past_the_budget_opens_nothing)
{
    FIXTURE fixture = fixture_new(
        (struct sim_machine){.model = SIM_NO_PMU, .cpus = "0-63", .descriptor_limit = 256});

    fixture_open(&fixture, "'events':['page-faults','context-switches']");
    fixture_open(&fixture, "'events':['context-switches']");
    assert_refused(&fixture, "limit", "needs 128 more descriptors, but counting already holds 192",
                   "'events':['cpu-migrations']");

    uint64_t opens = sim_counts(fixture.sim).opens;

    assert_refused(&fixture, "limit", "budget of 224", "'events':['cpu-migrations']");
    ck_assert_uint_eq(sim_counts(fixture.sim).opens, opens);
}
END_TEST

START_TEST(a_package_counts_again_through_whichever_cpu_returns_first)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-3", .packages = 2});
    struct test_session session = fixture_open(&fixture, "'events':['uncore_imc/data_reads/']");

    for (int step = 0; step < 3; step++) {
        sim_set_cpu_online(fixture.sim, step ? 3 : 2, step == 2);
        fixture_wait_ms(&fixture, 1000);
    }
    json_decref(fixture_read(&fixture, &session, ""));
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, SINCE_LAST);

    ASSERT_NEAR(series_of(reading, "uncore_imc/data_reads/").running_s, 2, EXACTLY);
}
END_TEST

START_TEST(an_old_reading_is_not_mixed_with_cpus_that_another_session_has_read)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.cpus = "0-1"});
    struct test_session both = fixture_open(&fixture, "'events':['cpu-clock']");
    struct test_session one = fixture_open(&fixture, "'events':['cpu-clock'],'cpus':'0'");

    fixture_wait_ms(&fixture, 300);
    json_decref(fixture_read(&fixture, &one, ""));

    json_auto_t *reading = fixture_read(&fixture, &both, ",'max_age_ms':500");

    ASSERT_NEAR(series_of(reading, "cpu-clock").value, 2 * 300e6, 0.01);
}
END_TEST

START_TEST(a_changed_tick_is_followed_and_blamed_on_nobody)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .seed = 2});
    struct plain_event event = plain_event(SIM_AMD, 0);
    uint64_t tick_ns = (_i % 2 ? 125 : 10) * NS_PER_MS;

    sim_set_load(fixture.sim, 0, STEADY);
    if (_i / 2)
        sim_set_tick(fixture.sim, tick_ns);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 20).text);

    fixture_wait_ms(&fixture, 3000);
    sim_set_tick(fixture.sim, tick_ns);
    fixture_wait_ms(&fixture, 7000);
    ASSERT_COUNT(&fixture, &session, event.name, "estimated",
                 truth_since(&fixture, &session, event.code, EVERYWHERE), 0.01);
}
END_TEST

void add_machine_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_changed_tick_is_followed_and_blamed_on_nobody, 0, 4);
    tcase_add_loop_test(tests, cpus_return_with_their_totals_and_late_ones_join, 0, 4);
    tcase_add_test(tests, the_moment_before_a_cpu_joins_is_a_gap);
    tcase_add_test(tests, an_offline_cpu_misses_nothing_and_holds_no_descriptor);
    tcase_add_test(tests, events_that_die_unannounced_are_reported_and_reopened);
    tcase_add_test(tests, isolated_cpus_are_left_alone_unless_named);
    tcase_add_test(tests, each_type_of_core_has_its_own_capacity);
    tcase_add_loop_test(tests, counts_add_up_by_core_package_and_node, 0, ARRAY_LENGTH(breakdowns));
    tcase_add_test(tests, energy_is_counted_once_a_package_also_when_its_cpu_goes);
    tcase_add_test(tests, a_thousand_sparse_cpus_are_all_counted);
    tcase_add_test(tests, a_sum_passes_two_to_the_63_and_64_as_a_float);
    tcase_add_test(tests, a_request_past_the_budget_opens_nothing);
    tcase_add_test(tests, a_package_counts_again_through_whichever_cpu_returns_first);
    tcase_add_test(tests, an_old_reading_is_not_mixed_with_cpus_that_another_session_has_read);
}
