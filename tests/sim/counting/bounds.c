/* Bounds hold, or there is no value, also where an event has seen little. */
#include <stdio.h>

#include "tests/sim/counting/cases.h"
#include "tests/sim/counting/experiment.h"

#define OUTCOME CLEANUP(outcome_free) struct outcome
#define MODEL SIM_NEOVERSE_V2
#define EVENTS 24
/* The promise is 19 in 20, and these samples are small. */
#define LEAST_COVERAGE 0.93

/* Returns whether it has a value that covers the whole span. */
static bool assert_honest(const json_t *reading, unsigned event, double truth)
{
    struct series series = series_of(reading, plain_event(MODEL, event).name);

    if (strcmp(series.status, "not_counted") == 0 || strcmp(series.status, "partial") == 0)
        return false;
    ck_assert_msg(fabs(series.value - truth) <= fmax(series.error, 0.005 * truth),
                  "event %u is %s, %.0f ± %.0f, and the truth %.0f", event, series.status,
                  series.value, series.error, truth);
    return true;
}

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
    ck_assert_uint_eq(valued, _i ? 7 : 6);
}
END_TEST

static const struct {
    const char *target;
    bool attribution;
} stalled[] = {{",'cgroup':'work'", false}, {",'cgroup':'work'", true}, {",'pid':4242", false}};

START_TEST(a_change_of_phase_while_the_daemon_is_stopped_is_partial_or_within_the_bound)
{
    unsigned valued = 0;

    for (uint64_t seed = 0; seed < 6; seed++) {
        FIXTURE fixture = fixture_new((struct sim_machine){
            .model = MODEL, .seed = seed, .attribution = stalled[_i].attribution});
        struct sim_load load = {
            .cgroup = "work",
            .scale = 0.01,
            .thread = sim_spawn_process(fixture.sim, (struct sim_process){.id = 4242})};

        sim_create_cgroup(fixture.sim, "work", 0);
        sim_set_load(fixture.sim, 0, &load);

        struct test_session session = fixture_open(
            &fixture, "'events':[%s]%s", plain_list(MODEL, 0, EVENTS).text, stalled[_i].target);

        fixture_wait_ms(&fixture, 6100);
        load.scale = 1;
        sim_set_load(fixture.sim, 0, &load);
        sim_advance(fixture.sim, 5 * NS_PER_S);
        load.scale = 0.01;
        sim_set_load(fixture.sim, 0, &load);
        fixture_wait_ms(&fixture, 6000);

        json_auto_t *reading = fixture_read(&fixture, &session, "");

        for (unsigned i = 0; i < EVENTS; i++) {
            double truth = truth_since(&fixture, &session, plain_event(MODEL, i).code,
                                       (struct sim_scope){.cgroup = "work"});

            if (assert_honest(reading, i, truth))
                valued++;
            else
                assert_causes(reading, plain_event(MODEL, i).name, "[\"stall\"]", "stopped");
        }
    }
    ck_assert_uint_gt(valued, 0);
}
END_TEST

START_TEST(a_stall_in_which_the_rotation_may_have_locked_widens_the_bound)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = MODEL, .cycles_run_while_idle = true});
    struct plain_event event = plain_event(MODEL, 0);

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(MODEL, 0, EVENTS).text);

    fixture_wait_ms(&fixture, 10000);
    sim_advance(fixture.sim, 5 * NS_PER_S);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert(assert_honest(reading, 0, truth_since(&fixture, &session, event.code, EVERYWHERE)));
    ck_assert_double_ge(series_of(reading, event.name).error,
                        series_of(reading, event.name).value / 3);
}
END_TEST

/* The first cgroups count for a while before the last are open. */
START_TEST(a_sum_of_many_cgroups_leaves_out_what_came_before_the_session)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL, .cpus = "0-3"});
    char paths[12][16];
    struct sim_load loads[ARRAY_LENGTH(paths)];

    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        snprintf(paths[i], sizeof(paths[i]), "work/%zu", i);
        sim_create_cgroup(fixture.sim, paths[i], 0);
        loads[i] = (struct sim_load){.cgroup = paths[i]};
    }
    for (size_t cpu = 0; cpu < 4; cpu++)
        sim_share_cpu(fixture.sim, (int)cpu, &loads[3 * cpu], 3, 10 * NS_PER_S);
    sim_set_call_cost(fixture.sim, 100 * NS_PER_US);

    struct test_session session = fixture_open(&fixture, "'events':[%s],'cgroup':'work/*'",
                                               plain_list(MODEL, 0, EVENTS).text);

    sim_set_call_cost(fixture.sim, 0);
    fixture_wait_ms(&fixture, 5000);
    for (unsigned i = 0; i < EVENTS; i += 6)
        ASSERT_COUNT(&fixture, &session, plain_event(MODEL, i).name, "estimated",
                     truth_since(&fixture, &session, plain_event(MODEL, i).code,
                                 (struct sim_scope){.cgroup = "work"}),
                     0.004);
}
END_TEST

START_TEST(a_cgroup_that_ran_once_briefly_is_an_exact_zero_afterwards)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL, .attribution = _i});

    sim_create_cgroup(fixture.sim, "work", 0);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'work'", plain_list(MODEL, 0, EVENTS).text);

    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "work"});
    fixture_wait_ms(&fixture, 2);
    sim_set_load(fixture.sim, 0, NULL);
    json_decref(fixture_read(&fixture, &session, SINCE_LAST));
    for (unsigned window = 0; window < 6; window++) {
        fixture_wait_ms(&fixture, 500);

        json_auto_t *reading = fixture_read(&fixture, &session, SINCE_LAST);

        for (unsigned i = 0; i < EVENTS; i++) {
            ck_assert_str_eq(series_of(reading, plain_event(MODEL, i).name).status, "exact");
            ck_assert_double_eq(series_of(reading, plain_event(MODEL, i).name).value, 0);
        }
    }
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
    /* An event may miss all of fifteen rare bursts, and then has no value. */
    ck_assert_uint_ge(100 * outcome.pmud.bounds.count, 95 * outcome.pmud.errors.count);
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
        ARRAY_LENGTH(stalled));
    tcase_add_test(tests, a_stall_in_which_the_rotation_may_have_locked_widens_the_bound);
    tcase_add_test(tests, a_sum_of_many_cgroups_leaves_out_what_came_before_the_session);
    tcase_add_loop_test(tests, a_cgroup_that_ran_once_briefly_is_an_exact_zero_afterwards, 0, 2);
    tcase_add_loop_test(tests, every_estimate_has_a_bound_that_holds_for_each_target_and_load, 0,
                        ARRAY_LENGTH(targets) * ARRAY_LENGTH(loads));
}
