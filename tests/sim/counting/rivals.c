/* Living with other users of the PMU. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE, SIM_MIPS74K,
                                        SIM_AMD};

static double missing_share(const json_t *reading, const char *name, double truth)
{
    ck_assert_str_eq(figure_of(reading, name).status, "partial");
    return 1 - figure_of(reading, name).value / truth;
}

START_TEST(a_pinned_rival_costs_a_gap_and_then_only_its_counters)
{
    enum sim_model model = models[_i];
    STAGE stage = stage_new((struct sim_machine){.model = model, .seed = 4});
    struct plain_event event = plain_event(model, 0);

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket =
        stage_open(&stage, "'events':[%s]", plain_list(model, 0, general_counters(model)).text);

    stage_wait_ms(&stage, 1000);

    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 1, .pinned = true});

    stage_wait_ms(&stage, 1000);

    double truth = truth_since(&stage, &ticket, event.code, EVERYWHERE);
    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ASSERT_NEAR(missing_share(reading, event.name, truth), 0.5, 0.02);
    ASSERT_NEXT_WINDOW(&stage, &ticket, event.name, event.code, "estimated", 0.02);
    ck_assert_double_eq(sim_rival_coverage(stage.sim, rival), 1);
    sim_remove_rival(stage.sim, rival);
    stage_wait_ms(&stage, 2500);
    ASSERT_NEXT_WINDOW(&stage, &ticket, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(starved_time_under_multiplexing_is_never_filled_in)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .seed = 6});
    struct plain_event event = plain_event(SIM_AMD, 0);
    unsigned every_ms = _i ? 3000 : 2;

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':[%s]", plain_list(SIM_AMD, 0, 20).text);

    stage_wait_ms(&stage, 3000);

    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 6, .pinned = true});

    for (unsigned ms = 0; ms < 3000; ms += every_ms) {
        stage_wait_ms(&stage, every_ms);
        json_decref(stage_read(&stage, &ticket, ""));
    }

    double truth = truth_since(&stage, &ticket, event.code, EVERYWHERE);
    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ASSERT_NEAR(missing_share(reading, event.name, truth), 0.5, 0.03);
    sim_remove_rival(stage.sim, rival);
    stage_wait_ms(&stage, 2500);
    ASSERT_NEXT_WINDOW(&stage, &ticket, event.name, event.code, "estimated", 0.02);
}
END_TEST

START_TEST(the_nmi_watchdog_is_planned_around_from_the_start)
{
    STAGE stage = stage_new((struct sim_machine){.model = models[_i], .nmi_watchdog = true});
    struct plain_event event = plain_event(models[_i], 0);

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['cycles',%s]",
                                      plain_list(models[_i], 0, general_counters(models[_i])).text);

    stage_wait_ms(&stage, 15000);
    ASSERT_COUNT(&stage, &ticket, event.name, "estimated",
                 truth_since(&stage, &ticket, event.code, EVERYWHERE), 0.01);
    ASSERT_COUNT(&stage, &ticket, "cycles", "estimated",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(time_that_an_unpinned_rival_takes_is_missing)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':['instructions']");
    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 6});

    stage_wait_ms(&stage, 2000);
    ASSERT_COUNT(&stage, &ticket, "instructions", "partial",
                 truth_since(&stage, &ticket, INSTRUCTIONS, EVERYWHERE) / 2, 0.02);
    sim_remove_rival(stage.sim, rival);
    stage_wait_ms(&stage, 10);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "instructions", INSTRUCTIONS, "exact", EXACTLY);
}
END_TEST

START_TEST(a_loan_frees_every_counter_and_software_events_go_on)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});
    struct harness_client *profiler = harness_connect(stage.harness);
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){0});
    const char *targets[] = {"", ",'pinned':true", ",'cgroup':'work'"};
    struct ticket tickets[ARRAY_LENGTH(targets) + 1];

    sim_create_cgroup(stage.sim, "work", 0);
    sim_set_load(stage.sim, 0, &(struct sim_load){.thread = process, .cgroup = "work"});
    for (size_t i = 0; i < ARRAY_LENGTH(targets); i++)
        tickets[i] = stage_open(&stage, "'events':['instructions','page-faults']%s", targets[i]);
    tickets[3] = stage_open(&stage, "'events':['instructions','page-faults'],'pid':%d", process);
    stage_wait_ms(&stage, 2000);
    json_decref(harness_call(profiler, "pmu.reserve", NULL));

    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 6});

    stage_wait_ms(&stage, 2000);
    ck_assert_double_eq(sim_rival_coverage(stage.sim, rival), 1);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
    sim_remove_rival(stage.sim, rival);
    if (_i)
        json_decref(harness_call(profiler, "pmu.release", NULL));
    else
        harness_disconnect(profiler);
    stage_wait_ms(&stage, 4000);
    for (size_t i = 0; i < ARRAY_LENGTH(tickets); i++) {
        ASSERT_COUNT(&stage, &tickets[i], "instructions", "partial",
                     truth_since(&stage, &tickets[i], INSTRUCTIONS, EVERYWHERE) * 0.75, 0.01);
        ASSERT_COUNT(&stage, &tickets[i], "page-faults", "exact",
                     truth_since(&stage, &tickets[i], PAGE_FAULTS, EVERYWHERE), EXACTLY);

        json_auto_t *reading = stage_read(&stage, &tickets[i], "");
        struct figure figure = figure_of(reading, "instructions");

        ASSERT_NEAR(figure.running_s / figure.enabled_s, 0.75, 0.01);
    }
    ASSERT_NEXT_WINDOW(&stage, &tickets[3], "instructions", INSTRUCTIONS, "exact", EXACTLY);
}
END_TEST

START_TEST(cycles_count_once_while_small_groups_have_the_room_that_a_rival_left)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64_FULL});
    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 4, .pinned = true});

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket =
        stage_open(&stage, "'events':['ipc',%s]", plain_list(SIM_ARM64_FULL, 0, 6).text);

    stage_wait_ms(&stage, 10000);
    sim_remove_rival(stage.sim, rival);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "cycles", CYCLES, "estimated", 0.01);
}
END_TEST

void add_rival_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pinned_rival_costs_a_gap_and_then_only_its_counters, 0,
                        ARRAY_LENGTH(models));
    tcase_add_loop_test(tests, starved_time_under_multiplexing_is_never_filled_in, 0, 2);
    tcase_add_loop_test(tests, the_nmi_watchdog_is_planned_around_from_the_start, 0,
                        ARRAY_LENGTH(models));
    tcase_add_test(tests, time_that_an_unpinned_rival_takes_is_missing);
    tcase_add_loop_test(tests, a_loan_frees_every_counter_and_software_events_go_on, 0, 2);
    tcase_add_test(tests, cycles_count_once_while_small_groups_have_the_room_that_a_rival_left);
}
