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
    ck_assert_uint_eq(valued, general_counters(MODEL));
}
END_TEST

/* Each kind of target, for a load that WORK() describes. */
enum { ON_CPUS, ON_NATIVE_CGROUP, ON_ATTRIBUTED_CGROUP, ON_PROCESS, TARGET_COUNT };

#define WORKER 4242
#define WORK(...) (&(struct sim_load){__VA_ARGS__, .cgroup = "work", .thread = WORKER})

struct subject {
    struct fixture fixture;
    struct test_session session;
    struct sim_scope scope;
};

static struct subject open_subject(int target, uint64_t seed)
{
    static const char *const params[] = {[ON_CPUS] = "",
                                         [ON_NATIVE_CGROUP] = ",'cgroup':'work'",
                                         [ON_ATTRIBUTED_CGROUP] = ",'cgroup':'work'",
                                         [ON_PROCESS] = ",'pid':4242"};
    struct subject subject = {
        .fixture = fixture_new((struct sim_machine){
            .model = MODEL, .seed = seed, .attribution = target == ON_ATTRIBUTED_CGROUP}),
        .scope.cgroup = target == ON_CPUS ? NULL : "work"};

    sim_spawn_process(subject.fixture.sim, (struct sim_process){.id = WORKER});
    sim_create_cgroup(subject.fixture.sim, "work", 0);
    subject.session = fixture_open(&subject.fixture, "'events':[%s]%s",
                                   plain_list(MODEL, 0, EVENTS).text, params[target]);
    subject.scope.from = subject.session.opened_at;
    return subject;
}

static void subject_free(struct subject *subject)
{
    fixture_free(&subject->fixture);
}

#define SUBJECT CLEANUP(subject_free) struct subject

/* NULL leaves the CPU idle. */
static void run_for(const struct subject *subject, const struct sim_load *load, uint64_t ms)
{
    sim_set_load(subject->fixture.sim, 0, load);
    fixture_wait_ms(&subject->fixture, ms);
}

static void begin_window(struct subject *subject)
{
    json_decref(fixture_read(&subject->fixture, &subject->session, SINCE_LAST));
    subject->scope.from = kernel_now(subject->fixture.sim);
}

static json_t *read_window(const struct subject *subject)
{
    return fixture_read(&subject->fixture, &subject->session, SINCE_LAST);
}

static double truth_of(const struct subject *subject, unsigned event)
{
    return sim_truth(subject->fixture.sim, plain_event(MODEL, event).code, subject->scope);
}

START_TEST(a_change_of_phase_while_the_daemon_is_stopped_is_partial_or_within_the_bound)
{
    unsigned valued = 0;
    unsigned partial = 0;

    for (uint64_t seed = 0; seed < 6; seed++) {
        SUBJECT subject = open_subject(_i, seed);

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
    SUBJECT subject = open_subject(ON_NATIVE_CGROUP + _i / 2, 0);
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

START_TEST(a_process_that_has_just_lost_all_counters_is_partial_or_within_the_bound)
{
    SUBJECT subject = open_subject(ON_PROCESS, 0);

    run_for(&subject, WORK(SIM_STEADY), 10000);
    json_decref(fixture_read(&subject.fixture, &subject.session, ""));
    sim_add_competitor(subject.fixture.sim,
                       (struct sim_competitor){.events = general_counters(MODEL), .pinned = true});
    fixture_wait_ms(&subject.fixture, 150);

    json_auto_t *reading = fixture_read(&subject.fixture, &subject.session, "");

    for (unsigned i = 0; i < EVENTS; i++)
        assert_honest(reading, i, truth_of(&subject, i));
}
END_TEST

START_TEST(a_window_takes_nothing_from_a_busier_time_before_it)
{
    SUBJECT subject = open_subject(_i, 0);

    run_for(&subject, WORK(.scale = 1), 5550);
    begin_window(&subject);
    run_for(&subject, WORK(.scale = 0.001), 1000);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert_double_eq_tol(series_of(reading, plain_event(MODEL, i).name).value,
                                truth_of(&subject, i), 0.2 * truth_of(&subject, i));
}
END_TEST

/* Many short intervals are then idle, and the missed bursts must not be filled in at their rate. */
START_TEST(frequent_reads_do_not_bias_rare_bursts)
{
    double signed_sum = 0;
    unsigned seeds = 60;

    for (uint64_t seed = 0; seed < seeds; seed++) {
        SUBJECT subject = open_subject(ON_CPUS, seed);

        sim_set_load(subject.fixture.sim, 0,
                     WORK(SIM_BURSTS, .period_ns = NS_PER_S, .duty = 0.005));
        for (unsigned i = 0; i < 60; i++) {
            fixture_wait_ms(&subject.fixture, 250);
            json_decref(read_window(&subject));
        }

        json_auto_t *reading = fixture_read(&subject.fixture, &subject.session, "");

        for (unsigned i = 0; i < EVENTS; i++)
            signed_sum +=
                series_of(reading, plain_event(MODEL, i).name).value / truth_of(&subject, i) - 1;
    }
    ck_assert_double_eq_tol(signed_sum / seeds / EVENTS, 0, 0.025);
}
END_TEST

START_TEST(missed_bursts_are_not_filled_in_from_a_load_that_is_long_gone)
{
    SUBJECT subject = open_subject(_i ? ON_ATTRIBUTED_CGROUP : ON_CPUS, 0);
    double error_sum = 0;

    run_for(&subject, WORK(SIM_PHASES, .period_ns = 1000 * NS_PER_S), 200000);
    run_for(&subject, WORK(SIM_BURSTS, .period_ns = NS_PER_S, .duty = 0.005), 120000);
    begin_window(&subject);
    fixture_wait_ms(&subject.fixture, 120000);

    json_auto_t *reading = read_window(&subject);

    for (unsigned i = 0; i < EVENTS; i++)
        error_sum +=
            fabs(series_of(reading, plain_event(MODEL, i).name).value / truth_of(&subject, i) - 1);
    ck_assert_double_le(error_sum / EVENTS, 0.04);
}
END_TEST

/* The kernel alone moves on by one event a tick, and would reach half of them. */
START_TEST(every_event_sees_some_of_a_short_command)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = MODEL, .seed = (uint64_t)_i});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});
    struct test_session session = fixture_open(&fixture, "'events':[%s],'pid':%d,'on_exec':true",
                                               plain_list(MODEL, 0, EVENTS).text, process);

    fixture_wait_ms(&fixture, 1);
    sim_exec(fixture.sim, process);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.thread = process});
    fixture_wait_ms(&fixture, 35);
    sim_exit(fixture.sim, process);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert(assert_honest(reading, i,
                                truth_since(&fixture, &session, plain_event(MODEL, i).code,
                                            (struct sim_scope){.process = process})));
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
        TARGET_COUNT);
    tcase_add_loop_test(tests, a_stall_in_which_the_rotation_locks_widens_the_bound, 0, 2);
    tcase_add_loop_test(
        tests, an_event_that_misses_a_whole_job_has_no_value_or_a_bound_that_says_so, 0, 6);
    tcase_add_test(tests, the_first_burst_of_an_idle_cpu_is_no_bare_zero);
    tcase_add_test(tests, a_process_that_has_just_lost_all_counters_is_partial_or_within_the_bound);
    tcase_add_loop_test(tests, a_window_takes_nothing_from_a_busier_time_before_it, 0,
                        TARGET_COUNT);
    tcase_add_test(tests, frequent_reads_do_not_bias_rare_bursts);
    tcase_add_loop_test(tests, missed_bursts_are_not_filled_in_from_a_load_that_is_long_gone, 0, 2);
    tcase_add_loop_test(tests, every_event_sees_some_of_a_short_command, 0, 4);
    tcase_add_test(tests, a_sum_of_many_cgroups_leaves_out_what_came_before_the_session);
    tcase_add_loop_test(tests, a_cgroup_that_ran_once_briefly_is_an_exact_zero_afterwards, 0, 2);
    tcase_add_loop_test(tests, every_estimate_has_a_bound_that_holds_for_each_target_and_load, 0,
                        ARRAY_LENGTH(targets) * ARRAY_LENGTH(loads));
}
