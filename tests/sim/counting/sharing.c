/* Many requests on few counters: merging, packing and pinning. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE,
                                        SIM_MIPS74K,    SIM_XTENSA,    SIM_AMD};

static struct fixture busy_fixture(enum sim_model model)
{
    struct fixture fixture = fixture_new((struct sim_machine){.model = model, .seed = 11});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);
    return fixture;
}

START_TEST(counting_is_exact_until_it_does_not_fit_and_again_after)
{
    enum sim_model model = models[_i];
    FIXTURE fixture = busy_fixture(model);
    struct plain_event event = plain_event(model, 0);
    unsigned room = general_counters(model);
    struct test_session first = fixture_open(&fixture, "'events':['%s']", event.name);

    fixture_wait_ms(&fixture, 500);
    fixture_open(&fixture, "'events':[%s]", plain_list(model, 1, room - 1).text);
    fixture_wait_ms(&fixture, 500);
    ASSERT_COUNT(&fixture, &first, event.name, "exact",
                 truth_since(&fixture, &first, event.code, EVERYWHERE), EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);

    struct test_session extra =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, room, 1).text);

    ASSERT_NEXT_WINDOW(&fixture, &first, event.name, event.code, "estimated", 0.02);
    fixture_close(&fixture, &extra);
    ASSERT_NEXT_WINDOW(&fixture, &first, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
    ck_assert_uint_eq(hardware_events(&fixture), room);
    ASSERT_COUNT(&fixture, &first, event.name, "estimated",
                 truth_since(&fixture, &first, event.code, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(spellings_and_bundles_of_one_event_share_a_counter)
{
    FIXTURE fixture = busy_fixture(SIM_ARM64_FULL);

    fixture_open(&fixture, "'events':['cycles','r11','ARCH:CPU_CYCLES','ipc','basic']");
    fixture_open(&fixture, "'events':['arch:inst_retired','cpu-cycles']");
    ck_assert_uint_eq(hardware_events(&fixture), 2);
}
END_TEST

START_TEST(each_cpu_is_planned_by_itself)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .cpus = "0-1"});
    struct plain_event event = plain_event(SIM_AMD, 0);

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cpus':'0'", plain_list(SIM_AMD, 0, 6).text);

    fixture_open(&fixture, "'events':[%s],'cpus':'1'", plain_list(SIM_AMD, 6, 12).text);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, event.name, "exact",
                 truth_since(&fixture, &session, event.code, (struct sim_scope){.cpus = "0"}),
                 EXACTLY);
}
END_TEST

START_TEST(the_armv7_cycle_counter_has_a_stand_in)
{
    FIXTURE fixture = busy_fixture(SIM_CORTEX_A7);
    struct test_session session = fixture_open(&fixture, "'events':['CCNT','cycles:u',%s]",
                                               plain_list(SIM_CORTEX_A7, 0, 3).text);

    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "CCNT", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

static const struct {
    enum sim_model model;
    const char *table;
    size_t fewest_events, groups;
} whole_tables[] = {
    {SIM_CORTEX_A7, "armv7", 26, 7},
    {SIM_MIPS74K, "mips74k", 122, 41},
    {SIM_SKYLAKE, "skylake", 112, 26},
};

static bool is_core_event_of_table(const json_t *item)
{
    const char *name = json_string_value(json_object_get(item, "name"));

    /* The Cortex-A7 lacks these three of its model's events. */
    if (strstr("MEMORY_ERROR INST_SPEC TTBR_WRITE_RETIRED", name))
        return false;
    return json_is_true(json_object_get(item, "supported")) && !strchr(name, '-') &&
           !strchr(name, '/') && strncmp(name, "misc:", 5) != 0 && strpbrk(name, ":_CINE");
}

static size_t list_table(const struct fixture *fixture, const char *table, struct buffer *names)
{
    json_auto_t *list =
        harness_call(fixture->client, "events.list", "{'kind':'event','model':'%s'}", table);
    size_t count = 0;
    size_t index;
    json_t *item;

    json_array_foreach (json_object_get(list, "items"), index, item)
        if (is_core_event_of_table(item))
            buffer_printf(names, "%s'%s'", count++ ? "," : "",
                          json_string_value(json_object_get(item, "name")));
    return count;
}

START_TEST(a_whole_table_runs_at_once_in_equal_turns)
{
    FIXTURE fixture = busy_fixture(whole_tables[_i].model);
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert_uint_ge(list_table(&fixture, whole_tables[_i].table, &names),
                      whole_tables[_i].fewest_events);

    struct test_session session = fixture_open(&fixture, "'events':[%s]", names.data);

    fixture_wait_ms(&fixture, 15000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");
    double turn = 15.0 / (double)whole_tables[_i].groups;
    double least = INFINITY;
    double most = 0;
    const char *name;
    json_t *counter;

    json_object_foreach (json_object_get(reading, "counters"), name, counter) {
        struct series series = series_of(reading, name);

        ck_assert_msg(!strcmp(series.status, "estimated") && series.running_s > 0, "%s is %s", name,
                      series.status);
        /* Cycles are in every group. */
        least = fmin(least, series.running_s);
        most = series.running_s > 14 ? most : fmax(most, series.running_s);
    }
    ck_assert_double_le(most, 1.2 * least);
    ck_assert_double_ge(least, 0.8 * turn);
}
END_TEST

START_TEST(mips_packs_its_122_events_into_41_groups_beside_cycles)
{
    FIXTURE fixture = busy_fixture(SIM_MIPS74K);
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert_uint_eq(list_table(&fixture, "mips74k", &names), 122);

    json_auto_t *plan =
        harness_call(fixture.client, "events.explain", "{'events':[%s]}", names.data);

    ck_assert_uint_eq(json_array_size(json_object_get(plan, "groups")), 41);
}
END_TEST

START_TEST(a_metrics_inputs_are_counted_at_the_same_instants)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_MIPS74K, .seed = 2});

    /* Without noise, two events of one group keep their ratio however badly time is sampled. */
    sim_set_load(fixture.sim, 0,
                 &(struct sim_load){
                     .shape = SIM_PERIODIC, .period_ns = 17 * NS_PER_MS, .duty = 0.1, .noise = -1});
    fixture_open(&fixture, "'events':[%s]", plain_list(SIM_MIPS74K, 0, 14).text);

    struct test_session session =
        fixture_open(&fixture, "'events':['ipc','branch-mpki','branch-miss-ratio']");
    struct event_code misses = hardware_code(PERF_COUNT_HW_BRANCH_MISSES);

    fixture_wait_ms(&fixture, 5000);

    double instructions = truth_since(&fixture, &session, INSTRUCTIONS, EVERYWHERE);

    ASSERT_COUNT(&fixture, &session, "ipc", "estimated",
                 instructions / truth_since(&fixture, &session, CYCLES, EVERYWHERE), 0.01);
    ASSERT_COUNT(&fixture, &session, "branch-mpki", "estimated",
                 1000 * truth_since(&fixture, &session, misses, EVERYWHERE) / instructions, 0.02);
}
END_TEST

START_TEST(a_pinned_session_stays_exact_while_others_come_and_go)
{
    enum sim_model model = models[_i];
    FIXTURE fixture = busy_fixture(model);
    struct plain_event event = plain_event(model, 0);
    struct plain_event other = plain_event(model, 5);
    struct test_session earlier = fixture_open(&fixture, "'events':['%s']", event.name);
    struct test_session pinned =
        fixture_open(&fixture, "'events':['%s'],'pinned':true", event.name);

    ASSERT_NEXT_WINDOW(&fixture, &earlier, event.name, event.code, "exact", EXACTLY);

    struct test_session crowd =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 0, 16).text);

    ASSERT_NEXT_WINDOW(&fixture, &crowd, other.name, other.code, "estimated", 0.03);
    ASSERT_NEXT_WINDOW(&fixture, &earlier, event.name, event.code, "exact", EXACTLY);
    fixture_close(&fixture, &crowd);
    ASSERT_COUNT(&fixture, &pinned, event.name, "exact",
                 truth_since(&fixture, &pinned, event.code, EVERYWHERE), EXACTLY);
    json_decref(fixture_read(&fixture, &earlier, SINCE_LAST));
    fixture_close(&fixture, &pinned);

    json_auto_t *reading = fixture_read(&fixture, &earlier, SINCE_LAST);

    ck_assert_str_eq(series_of(reading, event.name).status, "exact");
}
END_TEST

START_TEST(pinning_is_refused_with_the_numbers)
{
    FIXTURE fixture = busy_fixture(SIM_AMD);

    assert_refused(
        &fixture, "limit",
        "has 6 counters (6 general, 0 held by other programs); pinned sessions would need 7",
        "'events':[%s],'pinned':true", plain_list(SIM_AMD, 0, 7).text);

    struct test_session session = fixture_open(&fixture, "'events':['instructions']");

    fixture_wait_ms(&fixture, 500);
    assert_refused(&fixture, "busy", "starve", "'events':[%s],'pinned':true",
                   plain_list(SIM_AMD, 0, 6).text);
    ASSERT_COUNT(&fixture, &session, "instructions", "exact",
                 truth_since(&fixture, &session, INSTRUCTIONS, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(what_finds_no_counter_is_null_until_it_does)
{
    FIXTURE fixture = busy_fixture(SIM_AMD);
    struct test_session pinned =
        fixture_open(&fixture, "'events':[%s],'pinned':true", plain_list(SIM_AMD, 0, 6).text);
    struct test_session session = fixture_open(&fixture, "'events':['instructions']");

    fixture_wait_ms(&fixture, 500);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, "instructions").status, "not_counted");
    ck_assert(isnan(series_of(reading, "instructions").value));
    fixture_close(&fixture, &pinned);
    ASSERT_NEXT_WINDOW(&fixture, &session, "instructions", INSTRUCTIONS, "exact", EXACTLY);
}
END_TEST

void add_sharing_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counting_is_exact_until_it_does_not_fit_and_again_after, 0,
                        ARRAY_LENGTH(models));
    tcase_add_test(tests, spellings_and_bundles_of_one_event_share_a_counter);
    tcase_add_test(tests, each_cpu_is_planned_by_itself);
    tcase_add_test(tests, the_armv7_cycle_counter_has_a_stand_in);
    tcase_add_loop_test(tests, a_whole_table_runs_at_once_in_equal_turns, 0,
                        ARRAY_LENGTH(whole_tables));
    tcase_add_test(tests, mips_packs_its_122_events_into_41_groups_beside_cycles);
    tcase_add_test(tests, a_metrics_inputs_are_counted_at_the_same_instants);
    tcase_add_loop_test(tests, a_pinned_session_stays_exact_while_others_come_and_go, 0,
                        ARRAY_LENGTH(models));
    tcase_add_test(tests, pinning_is_refused_with_the_numbers);
    tcase_add_test(tests, what_finds_no_counter_is_null_until_it_does);
}
