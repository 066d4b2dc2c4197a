/* Living with other users of the PMU. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE, SIM_MIPS74K,
                                        SIM_AMD};

static double missing_share(const json_t *reading, const char *name, double truth)
{
    ck_assert_str_eq(series_of(reading, name).status, "partial");
    return 1 - series_of(reading, name).value / truth;
}

START_TEST(a_pinned_competitor_costs_a_gap_and_then_only_its_counters)
{
    enum sim_model model = models[_i];
    FIXTURE fixture = fixture_new((struct sim_machine){.model = model, .seed = 4});
    struct plain_event event = plain_event(model, 0);

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 0, general_counters(model)).text);

    fixture_wait_ms(&fixture, 1000);

    unsigned competitor =
        sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 1, .pinned = true});

    fixture_wait_ms(&fixture, 1000);

    double truth = truth_since(&fixture, &session, event.code, EVERYWHERE);
    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ASSERT_NEAR(missing_share(reading, event.name, truth), 0.5, 0.02);
    ASSERT_NEXT_WINDOW(&fixture, &session, event.name, event.code, "estimated", 0.02);
    ck_assert_double_eq(sim_competitor_coverage(fixture.sim, competitor), 1);
    sim_remove_competitor(fixture.sim, competitor);
    fixture_wait_ms(&fixture, 2500);
    ASSERT_NEXT_WINDOW(&fixture, &session, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(starved_time_under_multiplexing_is_never_filled_in)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .seed = 6});
    struct plain_event event = plain_event(SIM_AMD, 0);
    unsigned every_ms = _i ? 3000 : 2;

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 20).text);

    fixture_wait_ms(&fixture, 3000);

    unsigned competitor =
        sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6, .pinned = true});

    for (unsigned ms = 0; ms < 3000; ms += every_ms) {
        fixture_wait_ms(&fixture, every_ms);
        json_decref(fixture_read(&fixture, &session, ""));
    }

    double truth = truth_since(&fixture, &session, event.code, EVERYWHERE);
    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ASSERT_NEAR(missing_share(reading, event.name, truth), 0.5, 0.03);
    sim_remove_competitor(fixture.sim, competitor);
    fixture_wait_ms(&fixture, 2500);
    ASSERT_NEXT_WINDOW(&fixture, &session, event.name, event.code, "estimated", 0.02);
}
END_TEST

START_TEST(the_nmi_watchdog_is_planned_around_from_the_start)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = models[_i], .nmi_watchdog = true});
    struct plain_event event = plain_event(models[_i], 0);

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles',%s]",
                     plain_list(models[_i], 0, general_counters(models[_i])).text);

    fixture_wait_ms(&fixture, 15000);
    ASSERT_COUNT(&fixture, &session, event.name, "estimated",
                 truth_since(&fixture, &session, event.code, EVERYWHERE), 0.01);
    ASSERT_COUNT(&fixture, &session, "cycles", "estimated",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(time_that_an_unpinned_competitor_takes_is_missing)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':['instructions']");
    unsigned competitor = sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6});

    fixture_wait_ms(&fixture, 2000);
    ASSERT_COUNT(&fixture, &session, "instructions", "partial",
                 truth_since(&fixture, &session, INSTRUCTIONS, EVERYWHERE) / 2, 0.02);
    sim_remove_competitor(fixture.sim, competitor);
    fixture_wait_ms(&fixture, 10);
    ASSERT_NEXT_WINDOW(&fixture, &session, "instructions", INSTRUCTIONS, "exact", EXACTLY);
}
END_TEST

START_TEST(a_loan_frees_every_counter_and_software_events_go_on)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});
    struct harness_client *profiler = harness_connect(fixture.harness);
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});
    const char *targets[] = {"", ",'pinned':true", ",'cgroup':'work'"};
    struct test_session sessions[ARRAY_LENGTH(targets) + 1];

    sim_create_cgroup(fixture.sim, "work", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.thread = process, .cgroup = "work"});
    for (size_t i = 0; i < ARRAY_LENGTH(targets); i++)
        sessions[i] =
            fixture_open(&fixture, "'events':['instructions','page-faults']%s", targets[i]);
    sessions[3] =
        fixture_open(&fixture, "'events':['instructions','page-faults'],'pid':%d", process);
    fixture_wait_ms(&fixture, 2000);
    json_decref(harness_call(profiler, "pmu.reserve", NULL));

    unsigned competitor = sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6});

    fixture_wait_ms(&fixture, 2000);
    ck_assert_double_eq(sim_competitor_coverage(fixture.sim, competitor), 1);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
    sim_remove_competitor(fixture.sim, competitor);
    if (_i)
        json_decref(harness_call(profiler, "pmu.release", NULL));
    else
        harness_disconnect(profiler);
    fixture_wait_ms(&fixture, 4000);
    for (size_t i = 0; i < ARRAY_LENGTH(sessions); i++) {
        ASSERT_COUNT(&fixture, &sessions[i], "instructions", "partial",
                     truth_since(&fixture, &sessions[i], INSTRUCTIONS, EVERYWHERE) * 0.75, 0.01);
        ASSERT_COUNT(&fixture, &sessions[i], "page-faults", "exact",
                     truth_since(&fixture, &sessions[i], PAGE_FAULTS, EVERYWHERE), EXACTLY);

        json_auto_t *reading = fixture_read(&fixture, &sessions[i], "");
        struct series series = series_of(reading, "instructions");

        ASSERT_NEAR(series.running_s / series.enabled_s, 0.75, 0.01);
    }
    ASSERT_NEXT_WINDOW(&fixture, &sessions[3], "instructions", INSTRUCTIONS, "exact", EXACTLY);
}
END_TEST

START_TEST(cycles_count_once_while_small_groups_have_the_room_that_a_competitor_left)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64_FULL});
    unsigned competitor =
        sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 4, .pinned = true});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':['ipc',%s]", plain_list(SIM_ARM64_FULL, 0, 6).text);

    fixture_wait_ms(&fixture, 10000);
    sim_remove_competitor(fixture.sim, competitor);
    ASSERT_NEXT_WINDOW(&fixture, &session, "cycles", CYCLES, "estimated", 0.01);
}
END_TEST

void add_competitor_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pinned_competitor_costs_a_gap_and_then_only_its_counters, 0,
                        ARRAY_LENGTH(models));
    tcase_add_loop_test(tests, starved_time_under_multiplexing_is_never_filled_in, 0, 2);
    tcase_add_loop_test(tests, the_nmi_watchdog_is_planned_around_from_the_start, 0,
                        ARRAY_LENGTH(models));
    tcase_add_test(tests, time_that_an_unpinned_competitor_takes_is_missing);
    tcase_add_loop_test(tests, a_loan_frees_every_counter_and_software_events_go_on, 0, 2);
    tcase_add_test(tests,
                   cycles_count_once_while_small_groups_have_the_room_that_a_competitor_left);
}
