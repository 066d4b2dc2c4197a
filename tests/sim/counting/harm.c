/* Unless a user pins a session, other programs keep their pinned events. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_SKYLAKE, SIM_MIPS74K, SIM_XTENSA,
                                        SIM_AMD};

/* What `perf stat -e EVENT:D` opens, for a thread or else for CPU 0. */
static kernel_handle pin(struct kernel *sim, enum sim_model model, pid_t thread)
{
    struct kernel_event_request request = {.code = plain_event(model, 0).code,
                                           .cpu = thread ? -1 : 0,
                                           .thread = thread,
                                           .cgroup = KERNEL_NO_HANDLE,
                                           .leader = KERNEL_NO_HANDLE,
                                           .pinned = true};
    kernel_handle event = kernel_event_open(sim, &request);

    ck_assert_int_ge(event, 0);
    return event;
}

static void close_unharmed(struct kernel *sim, kernel_handle event)
{
    struct kernel_group_values values;

    ck_assert_int_eq(kernel_event_read(sim, event, &values), 0);
    ck_assert_uint_gt(values.running_ns, 0);
    ck_assert_uint_eq(values.running_ns, values.enabled_ns);
    kernel_close(sim, event);
}

START_TEST(starting_diagnosing_and_probing_spare_a_pinned_thread)
{
    enum sim_model model = models[_i];
    struct kernel *sim = sim_new(&(struct sim_machine){.model = model});
    pid_t thread = sim_spawn_process(sim, (struct sim_process){0});
    struct error error;

    sim_set_call_cost(sim, CALL_COST_NS);
    sim_set_load(sim, 0, &(struct sim_load){.thread = thread});

    kernel_handle on_cpu = pin(sim, model, 0);
    kernel_handle on_thread = pin(sim, model, thread);
    struct harness *harness = harness_start(sim, NULL, &error);
    struct fixture fixture = {harness, sim, harness_connect(harness)};
    struct plain_event event = plain_event(model, 1);

    json_decref(harness_call(fixture.client, "daemon.diagnose", NULL));

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 1, 12).text);

    fixture_wait_ms(&fixture, 10000);
    json_decref(harness_call(fixture.client, "daemon.diagnose", NULL));
    if (model != SIM_MIPS74K)
        ASSERT_NEXT_WINDOW(&fixture, &session, event.name, event.code, "estimated", 0.02);
    close_unharmed(sim, on_cpu);
    close_unharmed(sim, on_thread);
    fixture_free(&fixture);
    kernel_free(sim);
}
END_TEST

START_TEST(a_cgroup_that_fills_the_counters_gives_way_to_pinned_events)
{
    enum sim_model model = models[_i / 2];
    FIXTURE fixture = fixture_new((struct sim_machine){.model = model});
    pid_t thread = sim_spawn_process(fixture.sim, (struct sim_process){0});
    unsigned events = general_counters(model) * (_i % 2 ? 2 : 1);
    struct plain_event event = plain_event(model, 1);

    sim_create_cgroup(fixture.sim, "work", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.thread = thread, .cgroup = "work"});

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'work'", plain_list(model, 0, events).text);

    fixture_wait_ms(&fixture, 1000);

    kernel_handle other = pin(fixture.sim, model, _i % 2 ? 0 : thread);

    fixture_wait_ms(&fixture, 1000);
    json_decref(fixture_read(&fixture, &session, ""));
    fixture_wait_ms(&fixture, 3000);
    ASSERT_NEXT_WINDOW(&fixture, &session, event.name, event.code, "estimated", 0.03);
    close_unharmed(fixture.sim, other);
}
END_TEST

/* No probe gets a counter here, so only waiting shows that one of them is gone for good. */
START_TEST(a_pinned_holder_behind_a_program_that_takes_turns_is_planned_around)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .nmi_watchdog = true});
    struct plain_event event = plain_event(SIM_AMD, 0);

    sim_set_load(fixture.sim, 0, STEADY);
    sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 5});

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 6).text);

    for (int second = 0; second < 5; second++) {
        fixture_wait_ms(&fixture, 1000);
        json_decref(fixture_read(&fixture, &session, ""));
    }
    fixture_wait_ms(&fixture, 2000);

    json_auto_t *window = fixture_read(&fixture, &session, SINCE_LAST);
    struct series series = series_of(window, event.name);

    assert_causes(window, event.name, "[\"other_program\"]", "another program");
    ck_assert_double_gt(series.running_s, 0.25 * series.enabled_s);
}
END_TEST

/* These start and stop while the daemon looks for free counters, as it does every 2 s. */
START_TEST(busy_cgroups_are_not_taken_for_a_holder_that_has_left)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .nmi_watchdog = true});
    struct plain_event event = plain_event(SIM_AMD, 0);
    static const char *const paths[] = {"s/a", "s/b"};

    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        sim_create_cgroup(fixture.sim, paths[i], 0);
        sim_add_load(fixture.sim, 0,
                     &(struct sim_load){.shape = SIM_PERIODIC,
                                        .period_ns = (3 + 4 * i) * NS_PER_MS,
                                        .duty = 0.2,
                                        .cgroup = paths[i]});
    }

    struct test_session cpus =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 12).text);

    fixture_open(&fixture, "'events':[%s],'cgroup':'s/*'", plain_list(SIM_AMD, 0, _i ? 6 : 1).text);
    sim_set_call_cost(fixture.sim, 50 * NS_PER_US);
    fixture_wait_ms(&fixture, 30000);

    json_auto_t *reading = fixture_read(&fixture, &cpus, "");

    ck_assert_str_eq(series_of(reading, event.name).status, "estimated");
}
END_TEST

/* Calls are so slow here that ticks come while the probe's events wait for a counter. */
START_TEST(a_tick_during_a_diagnosis_leaves_no_gap)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .nmi_watchdog = true});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':['instructions']");

    sim_set_call_cost(fixture.sim, NS_PER_MS);
    for (int i = 0; i < 20; i++) {
        fixture_wait_ms(&fixture, 501);
        json_decref(harness_call(fixture.client, "daemon.diagnose", NULL));
    }
    sim_set_call_cost(fixture.sim, CALL_COST_NS);
    ASSERT_COUNT(&fixture, &session, "instructions", "estimated",
                 truth_since(&fixture, &session, INSTRUCTIONS, EVERYWHERE), 0.002);
}
END_TEST

void add_harm_tests(TCase *tests)
{
    tcase_add_loop_test(tests, starting_diagnosing_and_probing_spare_a_pinned_thread, 0,
                        ARRAY_LENGTH(models));
    tcase_add_loop_test(tests, a_cgroup_that_fills_the_counters_gives_way_to_pinned_events, 0,
                        2 * ARRAY_LENGTH(models));
    tcase_add_test(tests, a_pinned_holder_behind_a_program_that_takes_turns_is_planned_around);
    tcase_add_loop_test(tests, busy_cgroups_are_not_taken_for_a_holder_that_has_left, 0, 2);
    tcase_add_test(tests, a_tick_during_a_diagnosis_leaves_no_gap);
}
