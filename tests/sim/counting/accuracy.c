/* How near estimates come to the truth, and what they cost. */
#include "daemon/session/values.h"
#include "tests/sim/counting/cases.h"
#include "tests/sim/counting/experiment.h"

#define OUTCOME CLEANUP(outcome_free) struct outcome
#define SEEDS 6

/* Its cycles do not stop while it is idle, so they are no better to scale by than time is. */
static const struct experiment by_time = {
    .machine = {.model = SIM_ARM64_FULL, .cycles_run_while_idle = true}};

static void try_load(const struct sim_load *load, unsigned seeds, struct outcome *outcome)
{
    experiment_repeat((struct experiment){by_time.machine, .loads = load, .load_count = 1}, seeds,
                      outcome);
}

static void try_load_by_cycles(const struct sim_load *load, unsigned seeds, struct outcome *outcome)
{
    experiment_repeat((struct experiment){{.model = SIM_CORTEX_A7}, .loads = load, .load_count = 1},
                      seeds / 2, outcome);
    experiment_repeat(
        (struct experiment){{SIM_SKYLAKE, .seed = 100}, .loads = load, .load_count = 1}, seeds / 2,
        outcome);
}

static void assert_bounds_hold(const struct outcome *outcome)
{
    ck_assert_uint_eq(outcome->pmud.bounds.count, outcome->pmud.errors.count);
    ck_assert_double_ge(score_coverage(&outcome->pmud), 0.9);
    ck_assert_double_ge(score_coverage(&outcome->pmud_windows), 0.9);
}

START_TEST(periodic_loads_do_not_lock)
{
    OUTCOME locked = {0};
    OUTCOME rest = {0};

    experiment_sweep_periods(by_time, 4, &locked, &rest);
    ck_assert_uint_ge(locked.runs, 10);
    ck_assert_double_le(errors_mean(&locked.pmud.errors), 0.04);
    ck_assert_double_le(errors_mean(&rest.pmud.errors), 0.02);
    assert_bounds_hold(&locked);
    assert_bounds_hold(&rest);
}
END_TEST

/* Stepping slows the rotation onto these, among them a 60 Hz frame with four groups. */
START_TEST(periods_just_above_the_kernels_are_escaped)
{
    OUTCOME outcome = {0};

    experiment_follow_round(by_time, 4167 * NS_PER_US, 2 * SEEDS, &outcome);
    ck_assert_double_le(errors_mean(&outcome.pmud.errors), 0.04);
    assert_bounds_hold(&outcome);
}
END_TEST

START_TEST(steady_loads_have_small_errors_and_tight_bounds)
{
    OUTCOME outcome = {0};

    (_i ? try_load_by_cycles : try_load)(STEADY, SEEDS, &outcome);

    double error = errors_percentile(&outcome.pmud.errors, 95);

    ck_assert_double_le(error, 0.01);
    ck_assert_double_le(errors_percentile(&outcome.pmud.bounds, 95), 4 * error);
    assert_bounds_hold(&outcome);
}
END_TEST

START_TEST(changing_phases_are_followed)
{
    OUTCOME outcome = {0};

    (_i ? try_load_by_cycles : try_load)(&(struct sim_load){.shape = SIM_PHASES}, SEEDS, &outcome);
    ck_assert_double_le(errors_percentile(&outcome.pmud.errors, 95), 0.015);
    /* Steps in the load are not taken for noise. */
    ck_assert_double_le(errors_percentile(&outcome.pmud.bounds, 50), 0.03);
    assert_bounds_hold(&outcome);
}
END_TEST

START_TEST(a_free_cycle_counter_halves_the_error_on_bursts)
{
    OUTCOME outcome = {0};

    try_load_by_cycles(&(struct sim_load){.shape = SIM_BURSTS}, SEEDS, &outcome);
    ck_assert_double_le(errors_percentile(&outcome.pmud.errors, 95),
                        errors_percentile(&outcome.perf.errors, 95) / 2);
    assert_bounds_hold(&outcome);
}
END_TEST

START_TEST(bounds_hold_on_bursts_without_a_cycle_counter)
{
    OUTCOME outcome = {0};

    try_load(&(struct sim_load){.shape = SIM_BURSTS}, 2 * SEEDS, &outcome);
    assert_bounds_hold(&outcome);
}
END_TEST

START_TEST(rare_bursts_are_not_undercounted_by_cycles)
{
    OUTCOME outcome = {0};

    try_load_by_cycles(
        &(struct sim_load){.shape = SIM_BURSTS, .period_ns = NS_PER_S, .duty = 0.005}, SEEDS,
        &outcome);
    ck_assert_double_le(errors_mean(&outcome.pmud.errors), errors_mean(&outcome.perf.errors));
    ck_assert_double_ge(score_coverage(&outcome.pmud), 0.9);
}
END_TEST

static const struct sim_load polled_loads[] = {
    {.shape = SIM_STEP, .period_ns = 2345 * NS_PER_MS},
    {.shape = SIM_PERIODIC, .period_ns = 16 * NS_PER_MS, .duty = 0.3},
};

#define POLLED_MS 5000

/* Returns the value and error at the end. With `every_ms`, it checks each window on the way. */
static struct series poll(enum sim_model model, const struct sim_load *load, unsigned every_ms)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = model, .seed = 5});
    struct plain_event event = plain_event(model, 0);

    sim_set_load(fixture.sim, 0, load);

    struct test_session others = fixture_open(
        &fixture, "'events':[%s]", plain_list(model, 0, 4 * general_counters(model)).text);
    struct test_session session = fixture_open(&fixture, "'events':['%s']", event.name);
    double windows = 0;

    sim_set_call_cost(fixture.sim, 0);
    for (unsigned ms = 0; ms < POLLED_MS; ms += every_ms) {
        fixture_wait_ms(&fixture, every_ms);

        json_auto_t *reading = fixture_read(&fixture, &session, SINCE_LAST);
        struct series window = series_of(reading, event.name);

        ck_assert(isnan(window.value) || (window.value >= 0 && window.value < 1e12));
        windows += isnan(window.value) ? 0 : window.value;
    }

    json_auto_t *reading = fixture_read(&fixture, &session, "");
    struct series whole = series_of(reading, event.name);

    ck_assert_double_eq(windows, whole.value);
    ck_assert_double_le(fabs(whole.value - truth_since(&fixture, &session, event.code, EVERYWHERE)),
                        2 * whole.error);
    fixture_close(&fixture, &others);
    return (struct series){.value = whole.value, .error = whole.error};
}

START_TEST(polling_biases_nothing_and_no_value_falls)
{
    enum sim_model model = _i % 2 ? SIM_AMD : SIM_CORTEX_A7;
    struct series often = poll(model, &polled_loads[_i / 2], 1);
    struct series once = poll(model, &polled_loads[_i / 2], POLLED_MS);

    /* After a drop, the polled value may be held above the estimate, and its error says so. */
    ck_assert_double_le(fabs(often.value - once.value), often.error);
}
END_TEST

START_TEST(four_groups_cost_at_most_45_calls_a_second_and_share_wakeups)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_ARM64_FULL, .cpus = "0-63", .seed = 3});

    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);
    fixture_open(&fixture, "'events':[%s]", plain_list(SIM_ARM64_FULL, 0, 24).text);

    struct sim_counts before = sim_counts(fixture.sim);

    fixture_wait_ms(&fixture, 10000);

    struct sim_counts after = sim_counts(fixture.sim);

    ck_assert_uint_le(after.reads + after.ioctls - before.reads - before.ioctls, 45 * 64 * 10);
    ck_assert_uint_eq(after.opens, before.opens);
    /* However many CPUs there are, the one alarm fires at most twice a tick. */
    ck_assert_uint_le(after.alarms - before.alarms, 500 * 10);
}
END_TEST

START_TEST(errors_of_many_cpus_add_up_honestly_on_one_frame_clock)
{
    unsigned held = 0;

    for (unsigned seed = 0; seed < 10; seed++) {
        FIXTURE fixture =
            fixture_new((struct sim_machine){.model = SIM_AMD, .cpus = "0-7", .seed = seed});

        sim_set_load(fixture.sim, SIM_ALL_CPUS, &polled_loads[1]);

        struct test_session session =
            fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 24).text);

        fixture_wait_ms(&fixture, 8000);

        json_auto_t *reading = fixture_read(&fixture, &session, "");

        for (unsigned group = 0; group < 4; group++) {
            struct plain_event event = plain_event(SIM_AMD, 6 * group);
            struct series series = series_of(reading, event.name);

            held += fabs(series.value - truth_since(&fixture, &session, event.code, EVERYWHERE)) <=
                    series.error;
        }
    }
    ck_assert_uint_ge(held, 36);
}
END_TEST

START_TEST(clients_that_come_and_go_bias_nothing)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .seed = 9});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 24).text);

    /* Each repacks, sooner than the kernel gets round the groups. */
    for (unsigned i = 0; i < 400; i++) {
        struct test_session visitor =
            fixture_open(&fixture, "'events':['%s']", plain_event(SIM_AMD, 30).name);

        fixture_wait_ms(&fixture, 7);
        fixture_close(&fixture, &visitor);
        fixture_wait_ms(&fixture, 6);
    }
    for (unsigned i = 0; i < 24; i++) {
        struct plain_event event = plain_event(SIM_AMD, i);

        ASSERT_COUNT(&fixture, &session, event.name, "estimated",
                     truth_since(&fixture, &session, event.code, EVERYWHERE), 0.01);
    }
}
END_TEST

START_TEST(a_window_that_takes_in_an_earlier_guess_is_an_estimate)
{
    struct estimator estimator = {0};
    struct total waiting = {0};
    struct total running = {0};
    struct sum window = {0};

    estimator_add_exact(&estimator, 1000, NS_PER_MS);

    struct baseline baseline = baseline_of(&estimator);

    estimator_bridge(&estimator, NS_PER_MS);
    estimator_finish(&estimator);
    total_add_estimator(&waiting, &estimator, &baseline);
    estimator_add_exact(&estimator, 1000, NS_PER_MS);
    total_add_estimator(&running, &estimator, &baseline);
    sum_add(&window, &running, &waiting);
    ck_assert_uint_eq(window.span.value.low, 2000);
    ck_assert_int_eq(values_of_counter(&(struct selected_event){.scale = 1}, &window).status,
                     READING_ESTIMATED);
}
END_TEST

void add_accuracy_tests(TCase *tests)
{
    tcase_add_test(tests, periodic_loads_do_not_lock);
    tcase_add_test(tests, periods_just_above_the_kernels_are_escaped);
    tcase_add_loop_test(tests, steady_loads_have_small_errors_and_tight_bounds, 0, 2);
    tcase_add_loop_test(tests, changing_phases_are_followed, 0, 2);
    tcase_add_test(tests, a_free_cycle_counter_halves_the_error_on_bursts);
    tcase_add_test(tests, bounds_hold_on_bursts_without_a_cycle_counter);
    tcase_add_test(tests, rare_bursts_are_not_undercounted_by_cycles);
    tcase_add_loop_test(tests, polling_biases_nothing_and_no_value_falls, 0, 4);
    tcase_add_test(tests, four_groups_cost_at_most_45_calls_a_second_and_share_wakeups);
    tcase_add_test(tests, errors_of_many_cpus_add_up_honestly_on_one_frame_clock);
    tcase_add_test(tests, clients_that_come_and_go_bias_nothing);
    tcase_add_test(tests, a_window_that_takes_in_an_earlier_guess_is_an_estimate);
}
