/* Many requests on few counters: merging, packing and pinning. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE,
                                        SIM_MIPS74K,    SIM_XTENSA,    SIM_AMD};

static struct stage busy_stage(enum sim_model model)
{
    struct stage stage = stage_new((struct sim_machine){.model = model, .seed = 11});

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);
    return stage;
}

START_TEST(counting_is_exact_until_it_does_not_fit_and_again_after)
{
    enum sim_model model = models[_i];
    STAGE stage = busy_stage(model);
    struct plain_event event = plain_event(model, 0);
    unsigned room = general_counters(model);
    struct ticket first = stage_open(&stage, "'events':['%s']", event.name);

    stage_wait_ms(&stage, 500);
    stage_open(&stage, "'events':[%s]", plain_list(model, 1, room - 1).text);
    stage_wait_ms(&stage, 500);
    ASSERT_COUNT(&stage, &first, event.name, "exact",
                 truth_since(&stage, &first, event.code, EVERYWHERE), EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);

    struct ticket extra = stage_open(&stage, "'events':[%s]", plain_list(model, room, 1).text);

    ASSERT_NEXT_WINDOW(&stage, &first, event.name, event.code, "estimated", 0.02);
    stage_close(&stage, &extra);
    ASSERT_NEXT_WINDOW(&stage, &first, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
    ck_assert_uint_eq(hardware_events(&stage), room);
    ASSERT_COUNT(&stage, &first, event.name, "estimated",
                 truth_since(&stage, &first, event.code, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(spellings_and_bundles_of_one_event_share_a_counter)
{
    STAGE stage = busy_stage(SIM_ARM64_FULL);

    stage_open(&stage, "'events':['cycles','r11','ARCH:CPU_CYCLES','ipc','basic']");
    stage_open(&stage, "'events':['arch:inst_retired','cpu-cycles']");
    ck_assert_uint_eq(hardware_events(&stage), 2);
}
END_TEST

START_TEST(each_cpu_is_planned_by_itself)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .cpus = "0-1"});
    struct plain_event event = plain_event(SIM_AMD, 0);

    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);

    struct ticket ticket =
        stage_open(&stage, "'events':[%s],'cpus':'0'", plain_list(SIM_AMD, 0, 6).text);

    stage_open(&stage, "'events':[%s],'cpus':'1'", plain_list(SIM_AMD, 6, 12).text);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, event.name, "exact",
                 truth_since(&stage, &ticket, event.code, (struct sim_scope){.cpus = "0"}),
                 EXACTLY);
}
END_TEST

START_TEST(the_armv7_cycle_counter_has_a_stand_in)
{
    STAGE stage = busy_stage(SIM_CORTEX_A7);
    struct ticket ticket =
        stage_open(&stage, "'events':['CCNT','cycles:u',%s]", plain_list(SIM_CORTEX_A7, 0, 3).text);

    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "CCNT", "exact", truth_since(&stage, &ticket, CYCLES, EVERYWHERE),
                 EXACTLY);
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

static size_t list_table(const struct stage *stage, const char *table, struct buffer *names)
{
    json_auto_t *list =
        harness_call(stage->client, "events.list", "{'kind':'event','model':'%s'}", table);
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
    STAGE stage = busy_stage(whole_tables[_i].model);
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert_uint_ge(list_table(&stage, whole_tables[_i].table, &names),
                      whole_tables[_i].fewest_events);

    struct ticket ticket = stage_open(&stage, "'events':[%s]", names.data);

    stage_wait_ms(&stage, 15000);

    json_auto_t *reading = stage_read(&stage, &ticket, "");
    double turn = 15.0 / (double)whole_tables[_i].groups;
    double least = INFINITY;
    double most = 0;
    const char *name;
    json_t *counter;

    json_object_foreach (json_object_get(reading, "counters"), name, counter) {
        struct figure figure = figure_of(reading, name);

        ck_assert_msg(!strcmp(figure.status, "estimated") && figure.running_s > 0, "%s is %s", name,
                      figure.status);
        /* Cycles are in every group. */
        least = fmin(least, figure.running_s);
        most = figure.running_s > 14 ? most : fmax(most, figure.running_s);
    }
    ck_assert_double_le(most, 1.2 * least);
    ck_assert_double_ge(least, 0.8 * turn);
}
END_TEST

START_TEST(mips_packs_its_122_events_into_41_groups_beside_cycles)
{
    STAGE stage = busy_stage(SIM_MIPS74K);
    CLEANUP(buffer_free) struct buffer names = {0};

    ck_assert_uint_eq(list_table(&stage, "mips74k", &names), 122);

    json_auto_t *plan = harness_call(stage.client, "events.explain", "{'events':[%s]}", names.data);

    ck_assert_uint_eq(json_array_size(json_object_get(plan, "groups")), 41);
}
END_TEST

START_TEST(a_metrics_inputs_are_counted_at_the_same_instants)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_MIPS74K, .seed = 2});

    /* Without noise, two events of one group keep their ratio however badly time is sampled. */
    sim_set_load(stage.sim, 0,
                 &(struct sim_load){
                     .shape = SIM_PERIODIC, .period_ns = 17 * NS_PER_MS, .duty = 0.1, .noise = -1});
    stage_open(&stage, "'events':[%s]", plain_list(SIM_MIPS74K, 0, 14).text);

    struct ticket ticket = stage_open(&stage, "'events':['ipc','branch-mpki','branch-miss-ratio']");
    struct event_code misses = hardware_code(PERF_COUNT_HW_BRANCH_MISSES);

    stage_wait_ms(&stage, 5000);

    double instructions = truth_since(&stage, &ticket, INSTRUCTIONS, EVERYWHERE);

    ASSERT_COUNT(&stage, &ticket, "ipc", "estimated",
                 instructions / truth_since(&stage, &ticket, CYCLES, EVERYWHERE), 0.01);
    ASSERT_COUNT(&stage, &ticket, "branch-mpki", "estimated",
                 1000 * truth_since(&stage, &ticket, misses, EVERYWHERE) / instructions, 0.02);
}
END_TEST

START_TEST(a_pinned_session_stays_exact_while_others_come_and_go)
{
    enum sim_model model = models[_i];
    STAGE stage = busy_stage(model);
    struct plain_event event = plain_event(model, 0);
    struct plain_event other = plain_event(model, 5);
    struct ticket earlier = stage_open(&stage, "'events':['%s']", event.name);
    struct ticket pinned = stage_open(&stage, "'events':['%s'],'pinned':true", event.name);

    ASSERT_NEXT_WINDOW(&stage, &earlier, event.name, event.code, "exact", EXACTLY);

    struct ticket crowd = stage_open(&stage, "'events':[%s]", plain_list(model, 0, 16).text);

    ASSERT_NEXT_WINDOW(&stage, &crowd, other.name, other.code, "estimated", 0.03);
    ASSERT_NEXT_WINDOW(&stage, &earlier, event.name, event.code, "exact", EXACTLY);
    stage_close(&stage, &crowd);
    ASSERT_COUNT(&stage, &pinned, event.name, "exact",
                 truth_since(&stage, &pinned, event.code, EVERYWHERE), EXACTLY);
    json_decref(stage_read(&stage, &earlier, SINCE_LAST));
    stage_close(&stage, &pinned);

    json_auto_t *reading = stage_read(&stage, &earlier, SINCE_LAST);

    ck_assert_str_eq(figure_of(reading, event.name).status, "exact");
}
END_TEST

START_TEST(pinning_is_refused_with_the_numbers)
{
    STAGE stage = busy_stage(SIM_AMD);

    assert_refused(
        &stage, "limit",
        "has 6 counters (6 general, 0 held by other programs); pinned sessions would need 7",
        "'events':[%s],'pinned':true", plain_list(SIM_AMD, 0, 7).text);

    struct ticket ticket = stage_open(&stage, "'events':['instructions']");

    stage_wait_ms(&stage, 500);
    assert_refused(&stage, "busy", "starve", "'events':[%s],'pinned':true",
                   plain_list(SIM_AMD, 0, 6).text);
    ASSERT_COUNT(&stage, &ticket, "instructions", "exact",
                 truth_since(&stage, &ticket, INSTRUCTIONS, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(what_finds_no_counter_is_null_until_it_does)
{
    STAGE stage = busy_stage(SIM_AMD);
    struct ticket pinned =
        stage_open(&stage, "'events':[%s],'pinned':true", plain_list(SIM_AMD, 0, 6).text);
    struct ticket ticket = stage_open(&stage, "'events':['instructions']");

    stage_wait_ms(&stage, 500);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(reading, "instructions").status, "not_counted");
    ck_assert(isnan(figure_of(reading, "instructions").value));
    stage_close(&stage, &pinned);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "instructions", INSTRUCTIONS, "exact", EXACTLY);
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
