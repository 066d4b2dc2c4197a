/* Bounds hold, or there is no value, also where an event has seen little. */
#include "tests/sim/counting/cases.h"
#include "tests/sim/counting/experiment.h"
#include "tests/sim/counting/subject.h"

#define OUTCOME CLEANUP(outcome_free) struct outcome
/* The promise is 19 in 20, and these samples are small. */
#define LEAST_COVERAGE 0.93

/* Its events come after a tick, when other groups have the counters. */
START_TEST(a_command_too_brief_to_estimate_gives_no_bare_zero)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL});
    double rows[] = {8e6, 8e6, _i ? 40 : 0, 8e6, 8e6, 52000};
    struct sim_recording recording = {2, 3, rows};
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});
    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'pid':%d", plain_list(MODEL, 0, 11).text, process);
    unsigned valued = 0;

    harness_advance(fixture.harness, 7 * NS_PER_MS - kernel_now(fixture.sim) % (4 * NS_PER_MS));
    sim_set_load(fixture.sim, 0,
                 &(struct sim_load){SIM_RECORDED, .thread = process, .recording = &recording});
    fixture_wait_ms(&fixture, 2);
    sim_exit(fixture.sim, process);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    for (unsigned i = 0; i < 11; i++)
        valued += assert_honest(reading, i,
                                truth_since(&fixture, &session, plain_event(MODEL, i).code,
                                            (struct sim_scope){.process = process}));
    /* Two groups ran, each of two events and their cycles. */
    ck_assert_uint_eq(valued, 4);
}
END_TEST

START_TEST(a_change_of_phase_while_the_daemon_is_stopped_is_partial_or_within_the_bound)
{
    unsigned valued = 0;
    unsigned partial = 0;

    for (uint64_t seed = 0; seed < 6; seed++) {
        SUBJECT subject = open_subject((enum subject_target)_i, seed);

        run_for(&subject, WORK(.scale = 0.01), 6100);
        sim_set_load(subject.fixture.sim, 0, WORK(.scale = 1));
        sim_advance(subject.fixture.sim, 5 * NS_PER_S);
        run_for(&subject, WORK(.scale = 0.01), 6000);

        json_auto_t *reading = read_window(&subject);

        for (unsigned i = 0; i < EVENTS; i++) {
            if (assert_honest(reading, i, truth_of(&subject, i))) {
                valued++;
                continue;
            }
            assert_causes(reading, plain_event(MODEL, i).name, "[\"stall\"]", "stopped");
            partial++;
        }
    }
    ck_assert_uint_gt(valued, 0);
    /* Only where the daemon switches groups off does its stall keep one from running. */
    ck_assert_int_eq(partial > 0, _i == ON_NATIVE_CGROUP || _i == ON_PROCESS);
}
END_TEST

/* Its cycles are steady, and one tick in each round has three times the events. */
START_TEST(a_stall_in_which_the_rotation_locks_widens_the_bound)
{
    SUBJECT subject = open_subject(_i ? ON_ATTRIBUTED_CGROUP : ON_CPUS, 0);
    double rows[] = {8e6, 8e6, 1e5, 8e6, 8e6, 1e5, 8e6, 8e6, 1e5, 8e6, 8e6, 3e5};
    struct sim_recording locked = {4, 3, rows};

    run_for(&subject, WORK(SIM_RECORDED, .recording = &locked), 20100);
    begin_window(&subject);
    sim_advance(subject.fixture.sim, 5 * NS_PER_S);
    fixture_wait_ms(&subject.fixture, 6000);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert(assert_honest(reading, i, truth_of(&subject, i)));
}
END_TEST

/* Before the job, the events were rare or absent. */
START_TEST(an_event_that_misses_a_whole_job_has_no_value_or_a_bound_that_says_so)
{
    SUBJECT subject = open_subject((enum subject_target)(ON_NATIVE_CGROUP + _i / 2), 0);
    double before[] = {8e6, 8e6, _i % 2 ? 1e3 : 0};
    double during[] = {8e6, 8e6, 1e5};
    unsigned missed = 0;

    run_for(&subject, WORK(SIM_RECORDED, .recording = &(struct sim_recording){1, 3, before}), 6000);
    run_for(&subject, NULL, 3000);
    begin_window(&subject);
    run_for(&subject, WORK(SIM_RECORDED, .recording = &(struct sim_recording){1, 3, during}), 3);
    run_for(&subject, NULL, 1000);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++) {
        if (series_of(reading, plain_event(MODEL, i).name).running_s > 0)
            continue;
        ck_assert_int_eq(assert_honest(reading, i, truth_of(&subject, i)), _i % 2);
        missed++;
    }
    ck_assert_uint_gt(missed, 0);
}
END_TEST

/* The job is too brief for the daemon to notice that its counters were taken. */
START_TEST(a_job_during_which_another_program_had_every_counter_is_within_the_bound)
{
    SUBJECT subject = open_subject(ON_PROCESS, (uint64_t)_i);

    run_for(&subject, WORK(.scale = 1), 6000);
    begin_window(&subject);
    run_for(&subject, WORK(.scale = 1), 1000);
    run_for(&subject, NULL, 3000);

    unsigned competitor = sim_add_competitor(
        subject.fixture.sim,
        (struct sim_competitor){.events = general_counters(MODEL), .pinned = true});

    run_for(&subject, WORK(.scale = 1), 100);
    run_for(&subject, NULL, 1000);
    sim_remove_competitor(subject.fixture.sim, competitor);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert(assert_honest(reading, i, truth_of(&subject, i)));
}
END_TEST

START_TEST(the_first_burst_of_an_idle_cpu_is_no_bare_zero)
{
    SUBJECT subject = open_subject(ON_CPUS, 0);
    unsigned zeros = 0;

    run_for(&subject, NULL, 60000);
    begin_window(&subject);
    run_for(&subject, WORK(SIM_STEADY), 3);
    run_for(&subject, NULL, 3000);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++) {
        if (series_of(reading, plain_event(MODEL, i).name).value > 0)
            continue;
        assert_honest(reading, i, truth_of(&subject, i));
        zeros++;
    }
    ck_assert_uint_gt(zeros, 0);
}
END_TEST

static const struct sim_load loads[] = {
    {.shape = SIM_PHASES},
    {.shape = SIM_STEP, .period_ns = 7300 * NS_PER_MS},
    {.shape = SIM_BURSTS, .period_ns = NS_PER_S, .duty = 0.005},
    {.shape = SIM_PERIODIC, .period_ns = 31 * NS_PER_MS, .duty = 0.02},
};

static const struct experiment targets[] = {
    {{.model = MODEL}, TARGET_CPUS, .load_count = 1},
    {{.model = MODEL}, TARGET_PROCESS, .load_count = 1},
    {{.model = MODEL}, TARGET_EACH_CGROUP, .load_count = 1},
    {{.model = MODEL, .attribution = true}, TARGET_EACH_CGROUP, .load_count = 1},
};

START_TEST(every_estimate_has_a_bound_that_holds_for_each_target_and_load)
{
    struct experiment experiment = targets[(size_t)_i / ARRAY_LENGTH(loads)];
    OUTCOME outcome = {0};

    experiment.loads = &loads[(size_t)_i % ARRAY_LENGTH(loads)];
    experiment_repeat(experiment, 8, &outcome);
    /*
     * An event may miss all of fifteen rare bursts, and then has no value. That happens to one in
     * fifteen among six groups, and to one in six among the nine turns of a process with cycles.
     */
    ck_assert_uint_ge(100 * outcome.pmud.bounds.count,
                      (experiment.target == TARGET_PROCESS ? 85 : 95) * outcome.pmud.errors.count);
    ck_assert_uint_eq(outcome.pmud.unbounded + outcome.pmud_windows.unbounded, 0);
    ck_assert_double_ge(score_coverage(&outcome.pmud), LEAST_COVERAGE);
    ck_assert_double_ge(score_coverage(&outcome.pmud_windows), LEAST_COVERAGE);
}
END_TEST

void add_bound_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_command_too_brief_to_estimate_gives_no_bare_zero, 0, 2);
    tcase_add_loop_test(
        tests, a_change_of_phase_while_the_daemon_is_stopped_is_partial_or_within_the_bound, 0,
        TARGET_COUNT);
    tcase_add_loop_test(tests, a_stall_in_which_the_rotation_locks_widens_the_bound, 0, 2);
    tcase_add_loop_test(
        tests, an_event_that_misses_a_whole_job_has_no_value_or_a_bound_that_says_so, 0, 6);
    tcase_add_loop_test(
        tests, a_job_during_which_another_program_had_every_counter_is_within_the_bound, 0, 2);
    tcase_add_test(tests, the_first_burst_of_an_idle_cpu_is_no_bare_zero);
    tcase_add_loop_test(tests, every_estimate_has_a_bound_that_holds_for_each_target_and_load, 0,
                        ARRAY_LENGTH(targets) * ARRAY_LENGTH(loads));
}
