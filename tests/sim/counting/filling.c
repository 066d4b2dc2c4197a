/* What an event missed is filled in at the right rate, and belongs to the right span. */
#include <stdio.h>

#include "tests/sim/counting/cases.h"
#include "tests/sim/counting/subject.h"

START_TEST(a_process_that_has_just_lost_all_counters_is_filled_in)
{
    SUBJECT subject = open_subject(ON_PROCESS, 0);

    run_for(&subject, WORK(SIM_STEADY), 3000);
    json_decref(fixture_read(&subject.fixture, &subject.session, ""));
    sim_add_competitor(subject.fixture.sim,
                       (struct sim_competitor){.events = general_counters(MODEL), .pinned = true});
    fixture_wait_ms(&subject.fixture, 150);
    for (unsigned i = 0; i < EVENTS; i++)
        ASSERT_COUNT(&subject.fixture, &subject.session, plain_event(MODEL, i).name, "estimated",
                     truth_of(&subject, i), 0.01);
}
END_TEST

/* The cycles stay the same, so they do not show the change. */
START_TEST(a_window_takes_nothing_from_a_busier_time_before_it)
{
    SUBJECT subject = open_subject((enum subject_target)_i, 0);
    double before[] = {8e6, 8e6, 1e6};
    double after[] = {8e6, 8e6, 1e3};

    run_for(&subject, WORK(SIM_RECORDED, .recording = &(struct sim_recording){1, 3, before}), 5550);
    begin_window(&subject);
    run_for(&subject, WORK(SIM_RECORDED, .recording = &(struct sim_recording){1, 3, after}), 1000);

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

void add_filling_tests(TCase *tests)
{
    tcase_add_test(tests, a_process_that_has_just_lost_all_counters_is_filled_in);
    tcase_add_loop_test(tests, a_window_takes_nothing_from_a_busier_time_before_it, 0,
                        TARGET_COUNT);
    tcase_add_test(tests, frequent_reads_do_not_bias_rare_bursts);
    tcase_add_loop_test(tests, missed_bursts_are_not_filled_in_from_a_load_that_is_long_gone, 0, 2);
    tcase_add_loop_test(tests, every_event_sees_some_of_a_short_command, 0, 4);
    tcase_add_test(tests, a_sum_of_many_cgroups_leaves_out_what_came_before_the_session);
    tcase_add_loop_test(tests, a_cgroup_that_ran_once_briefly_is_an_exact_zero_afterwards, 0, 2);
}
