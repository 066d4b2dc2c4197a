/* Machines that are large, uneven or changing. */
#include "tests/sim/counting/cases.h"

#define BY_CPU ",'by':'cpu'"

static struct sim_scope on(const char *cpus)
{
    return (struct sim_scope){.cpus = cpus};
}

static void set_online(const struct stage *stage, int cpu, bool online)
{
    sim_set_cpu_online(stage->sim, cpu, online);
    harness_settle(stage->harness);
}

START_TEST(cpus_return_with_their_totals_and_late_ones_join)
{
    STAGE stage =
        stage_new((struct sim_machine){.model = SIM_ARM64_FULL, .cpus = "0-3", .offline = "1"});
    bool noticed = _i % 2;
    bool crowded = _i / 2;

    sim_set_load(stage.sim, 2, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['basic',%s]",
                                      plain_list(SIM_ARM64_FULL, 0, crowded ? 12 : 1).text);

    stage_wait_ms(&stage, 2000);
    sim_set_cpu_online(stage.sim, 2, false);
    if (noticed)
        stage_wait_ms(&stage, 1000);
    set_online(&stage, 2, true);
    set_online(&stage, 1, true);
    sim_set_load(stage.sim, 1, STEADY);
    sim_set_load(stage.sim, 2, STEADY);
    stage_wait_ms(&stage, 2000);

    json_auto_t *reading = stage_read(&stage, &ticket, BY_CPU);

    ck_assert_str_eq(figure_of(reading, "page-faults").status, "partial");
    ASSERT_NEAR(value_under(reading, "page-faults", "2"),
                truth_since(&stage, &ticket, PAGE_FAULTS, on("2")), EXACTLY);
    ASSERT_NEAR(value_under(reading, "instructions", "1"),
                truth_since(&stage, &ticket, INSTRUCTIONS, on("1")), 0.01);
    ASSERT_NEAR(value_under(reading, "instructions", "2"),
                truth_since(&stage, &ticket, INSTRUCTIONS, on("2")), 0.01);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "page-faults", PAGE_FAULTS, "exact", EXACTLY);
}
END_TEST

START_TEST(the_moment_before_a_cpu_joins_is_a_gap)
{
    STAGE stage =
        stage_new((struct sim_machine){.model = SIM_ARM64, .cpus = "0-1", .offline = "1"});
    struct ticket ticket = stage_open(&stage, "'events':['cycles']");

    set_online(&stage, 1, true);
    sim_set_load(stage.sim, 1, STEADY);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "partial",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "cycles", CYCLES, "exact", EXACTLY);
}
END_TEST

START_TEST(an_offline_cpu_misses_nothing_and_holds_no_descriptor)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1"});

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['basic','msr/tsc/']");
    size_t handles = kernel_handle_count(stage.sim);

    stage_wait_ms(&stage, 1000);
    set_online(&stage, 1, false);
    stage_wait_ms(&stage, 1000);
    ck_assert_uint_eq(kernel_handle_count(stage.sim), handles / 2);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);
    assert_refused(&stage, "no_such_target", "CPU 1 is offline", "'events':['basic'],'cpus':'0-1'");
}
END_TEST

START_TEST(events_that_die_unannounced_are_reported_and_reopened)
{
    STAGE stage = stage_new((struct sim_machine){.cpus = "0-1"});

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['basic']");

    stage_wait_ms(&stage, 1000);
    sim_hibernate(stage.sim);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "partial",
                 0.75 * truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "cycles", CYCLES, "exact", EXACTLY);
}
END_TEST

START_TEST(isolated_cpus_are_left_alone_unless_named)
{
    STAGE stage = stage_new((struct sim_machine){.cpus = "0-3", .isolated = "2", .nohz_full = "3"});
    struct ticket ticket = stage_open(&stage, "'events':['basic']");
    json_auto_t *reading = stage_read(&stage, &ticket, BY_CPU);
    struct sim_event events[64];
    size_t count = sim_list_events(stage.sim, events, ARRAY_LENGTH(events));

    ck_assert_pstr_eq(json_string_value(json_object_get(reading, "isolated")), "2-3");
    ck_assert_uint_eq(json_array_size(json_object_get(reading, "keys")), 2);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_lt(events[i].request.cpu, 2);
    sim_set_load(stage.sim, 2, STEADY);
    ticket = stage_open(&stage, "'events':['basic'],'cpus':'2'");
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact", truth_since(&stage, &ticket, CYCLES, on("2")),
                 EXACTLY);
}
END_TEST

START_TEST(each_type_of_core_has_its_own_capacity)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-3"});

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['cycles']");
    struct ticket big = stage_open(&stage, "'events':['cpu_core/event=0xc4/']");

    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);

    json_auto_t *reading = stage_read(&stage, &big, BY_CPU);

    ck_assert_str_eq(figure_of(reading, "cpu_core/event=0xc4/").status, "exact");
    ck_assert_double_gt(value_under(reading, "cpu_core/event=0xc4/", "1"), 0);
    ck_assert(isnan(value_under(reading, "cpu_core/event=0xc4/", "2")));
    assert_refused(&stage, "unsupported", "type that has it",
                   "'events':['cpu_core/event=0xc4/'],'cpus':'2'");

    /* Seven general events fit the eight counters of a P core, but not the six of an E core. */
    struct ticket seven =
        stage_open(&stage, "'events':['rc4','rc5','r1c4','r1c5','r2c4','r8c4','r20c4']");

    stage_wait_ms(&stage, 1000);

    json_auto_t *mixed = stage_read(&stage, &seven, BY_CPU);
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
    STAGE stage = stage_new((struct sim_machine){
        .model = SIM_SKYLAKE, .cpus = "0-15", .packages = 2, .nodes = 4, .threads_per_core = 2});

    for (int cpu = 0; cpu < 16; cpu++)
        sim_set_load(stage.sim, cpu, &(struct sim_load){.scale = cpu + 1});

    struct ticket ticket = stage_open(&stage, "'events':['cycles']");

    stage_wait_ms(&stage, 1000);

    double truth = truth_since(&stage, &ticket, CYCLES, on(breakdowns[_i][2]));
    json_auto_t *reading = stage_read(&stage, &ticket, breakdowns[_i][0]);

    ASSERT_NEAR(value_under(reading, "cycles", breakdowns[_i][1]), truth, EXACTLY);
}
END_TEST

START_TEST(energy_is_counted_once_a_package_also_when_its_cpu_goes)
{
    STAGE stage =
        stage_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-7", .packages = 2});
    const char *name = "power/energy-pkg/";
    json_auto_t *plan = harness_call(stage.client, "events.explain", "{'events':['%s']}", name);
    const json_t *event = json_object_get(json_object_get(plan, "events"), name);
    struct event_code code = {.type = (uint32_t)json_integer_value(json_object_get(event, "type")),
                              .config = 2};
    double scale = json_number_value(json_object_get(event, "scale"));

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);

    struct ticket all = stage_open(&stage, "'events':['%s']", name);
    struct ticket some = stage_open(&stage, "'events':['%s'],'cpus':'5-6'", name);

    stage_wait_ms(&stage, 1000);
    set_online(&stage, 4, false);
    stage_wait_ms(&stage, 1000);
    set_online(&stage, 4, true);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &all, name, "exact", scale * truth_since(&stage, &all, code, EVERYWHERE),
                 EXACTLY);
    ASSERT_COUNT(&stage, &some, name, "exact", scale * truth_since(&stage, &some, code, on("5")),
                 EXACTLY);
}
END_TEST

START_TEST(a_thousand_sparse_cpus_are_all_counted)
{
    CLEANUP(buffer_free) struct buffer cpus = {0};

    for (unsigned i = 0; i < 256; i++)
        buffer_printf(&cpus, "%s%u-%u", i ? "," : "", 16 * i, 16 * i + 3);

    STAGE stage =
        stage_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = cpus.data, .packages = 8});

    sim_set_load(stage.sim, SIM_ALL_CPUS, &(struct sim_load){.noise = -1});

    struct ticket ticket = stage_open(&stage, "'events':['basic']");

    stage_wait_ms(&stage, 10000);

    double truth = truth_since(&stage, &ticket, CYCLES, EVERYWHERE);
    json_auto_t *reading = stage_read(&stage, &ticket, BY_CPU);

    ck_assert_uint_eq(json_array_size(json_object_get(reading, "keys")), 1024);
    ASSERT_NEAR(figure_of(reading, "cycles").value, truth, EXACTLY);
    ASSERT_NEAR(value_under(reading, "cycles", "4083"), truth / 1024, EXACTLY);
}
END_TEST

START_TEST(a_sum_passes_two_to_the_63_and_64_as_a_float)
{
    STAGE stage = stage_new((struct sim_machine){.cpus = "0-7"});

    sim_set_load(stage.sim, SIM_ALL_CPUS, &(struct sim_load){.scale = 1e8, .noise = -1});

    struct ticket ticket = stage_open(&stage, "'events':['cycles']");

    for (unsigned second = 1; second <= 14; second++) {
        stage_wait_ms(&stage, 1000);

        json_auto_t *window = stage_read(&stage, &ticket, SINCE_LAST);
        json_auto_t *whole = stage_read(&stage, &ticket, "");
        const json_t *counter = json_object_get(json_object_get(whole, "counters"), "cycles");

        ASSERT_NEAR(figure_of(window, "cycles").value, 1.6e18, EXACTLY);
        ASSERT_NEAR(figure_of(whole, "cycles").value, 1.6e18 * second, EXACTLY);
        ck_assert_int_eq(json_is_real(json_object_get(counter, "value")), second >= 6);
    }
}
END_TEST

START_TEST(a_request_past_the_budget_opens_nothing)
{
    STAGE stage = stage_new(
        (struct sim_machine){.model = SIM_NO_PMU, .cpus = "0-63", .descriptor_limit = 256});

    stage_open(&stage, "'events':['page-faults','context-switches']");
    stage_open(&stage, "'events':['context-switches']");
    assert_refused(&stage, "limit", "needs 128 more descriptors, but counting already holds 192",
                   "'events':['cpu-migrations']");

    uint64_t opens = sim_counts(stage.sim).opens;

    assert_refused(&stage, "limit", "budget of 224", "'events':['cpu-migrations']");
    ck_assert_uint_eq(sim_counts(stage.sim).opens, opens);
}
END_TEST

START_TEST(a_package_counts_again_through_whichever_cpu_returns_first)
{
    STAGE stage =
        stage_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-3", .packages = 2});
    struct ticket ticket = stage_open(&stage, "'events':['uncore_imc/data_reads/']");

    for (int step = 0; step < 3; step++) {
        sim_set_cpu_online(stage.sim, step ? 3 : 2, step == 2);
        stage_wait_ms(&stage, 1000);
    }
    json_decref(stage_read(&stage, &ticket, ""));
    stage_wait_ms(&stage, 1000);

    json_auto_t *reading = stage_read(&stage, &ticket, SINCE_LAST);

    ASSERT_NEAR(figure_of(reading, "uncore_imc/data_reads/").running_s, 2, EXACTLY);
}
END_TEST

START_TEST(an_old_reading_is_not_mixed_with_cpus_that_another_session_has_read)
{
    STAGE stage = stage_new((struct sim_machine){.cpus = "0-1"});
    struct ticket both = stage_open(&stage, "'events':['cpu-clock']");
    struct ticket one = stage_open(&stage, "'events':['cpu-clock'],'cpus':'0'");

    stage_wait_ms(&stage, 300);
    json_decref(stage_read(&stage, &one, ""));

    json_auto_t *reading = stage_read(&stage, &both, ",'max_age_ms':500");

    ASSERT_NEAR(figure_of(reading, "cpu-clock").value, 2 * 300e6, 0.01);
}
END_TEST

START_TEST(a_changed_tick_is_followed_and_blamed_on_nobody)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .seed = 2});
    struct plain_event event = plain_event(SIM_AMD, 0);
    uint64_t tick_ns = (_i % 2 ? 125 : 10) * NS_PER_MS;

    sim_set_load(stage.sim, 0, STEADY);
    if (_i / 2)
        sim_set_tick(stage.sim, tick_ns);

    struct ticket ticket = stage_open(&stage, "'events':[%s]", plain_list(SIM_AMD, 0, 20).text);

    stage_wait_ms(&stage, 3000);
    sim_set_tick(stage.sim, tick_ns);
    stage_wait_ms(&stage, 7000);
    ASSERT_COUNT(&stage, &ticket, event.name, "estimated",
                 truth_since(&stage, &ticket, event.code, EVERYWHERE), 0.01);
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
