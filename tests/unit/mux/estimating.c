/* One event's running total. */
#include <math.h>
#include <sys/param.h>

#include "base/random.h"
#include "daemon/mux/accounting.h"
#include "tests/unit/mux/parts.h"

#define ROUND_NS (16 * NS_PER_MS)

/* A stretch in which the event ran for a quarter of the time. */
static struct slice quarter(uint64_t raw, uint64_t span_ns)
{
    return (struct slice){
        .raw = raw, .running_ns = span_ns / 4, .span_ns = span_ns, .due_ns = span_ns / 4};
}

static void add_interval(struct estimator *estimator, struct slice slice)
{
    estimator_add_slice(estimator, &slice);
    estimator_close(estimator, ROUND_NS);
}

START_TEST(exact_counts_add_up_and_missing_time_is_not_filled_in)
{
    struct estimator estimator = {0};

    estimator_add_exact(&estimator, 1000, NS_PER_S);
    estimator_add_gap(&estimator, NS_PER_S, GAP_LENT);
    estimator_add_exact(&estimator, 500, NS_PER_S);
    ck_assert_uint_eq(estimator.value, 1500);
    ck_assert_uint_eq(estimator.enabled_ns, 3 * NS_PER_S);
    ck_assert_uint_eq(estimator.running_ns, 2 * NS_PER_S);
    ck_assert(estimator.gaps.count && !estimator.estimates);
}
END_TEST

/* Scaling the totals would give 2,680,000. */
START_TEST(each_interval_is_scaled_by_its_own_running_time)
{
    struct estimator estimator = {0};
    struct slice idle = quarter(5000, NS_PER_S);

    idle.running_ns *= 2;
    add_interval(&estimator, quarter(1000000, NS_PER_S));
    add_interval(&estimator, idle);
    ck_assert_uint_eq(estimator.value, 4010000);
    ck_assert_uint_eq(estimator.raw, 1005000);
}
END_TEST

START_TEST(cycles_scale_an_interval_where_every_group_has_them)
{
    struct estimator estimator = {0};
    struct slice slice = quarter(1000, NS_PER_S);

    slice.cycles = 50000;
    slice.all_cycles = 100000;
    slice.all_running_ns = NS_PER_S;
    add_interval(&estimator, slice);
    ck_assert_uint_eq(estimator.value, 2000);
}
END_TEST

START_TEST(a_tail_that_was_too_high_holds_the_value_but_leaves_no_trace)
{
    struct estimator estimator = {0};
    struct slice lucky = {.raw = 4000, .running_ns = 1000, .span_ns = 100000, .due_ns = 1000};
    struct slice rest = {.running_ns = 49000, .span_ns = 100000, .due_ns = 49000};

    estimator_add_slice(&estimator, &lucky);
    add_interval(&estimator, rest);
    ck_assert_uint_eq(estimator.value, 400000);
    add_interval(&estimator, quarter(1000000, NS_PER_S));
    ck_assert_uint_eq(estimator.value, 16000 + 4000000);
}
END_TEST

START_TEST(the_error_follows_the_scatter)
{
    struct random random = {3};
    double spread = _i ? 0.2 : 0.02;
    struct estimator estimator = {0};

    for (unsigned i = 0; i < 400; i++) {
        double raw = 1e6 * (1 + spread * (random_fraction(&random) - 0.5));

        add_interval(&estimator, quarter((uint64_t)raw, NS_PER_S));
        /* Until then, all that was filled in is in doubt. */
        ck_assert(i >= 2 || sqrt(estimator_edge_doubt(&estimator).variance) > 1e6);
    }

    double deviation = 4e6 * spread * sqrt(400.0 / 12);

    ck_assert_double_ge(sqrt(estimator.doubt.variance), deviation);
    ck_assert_double_le(sqrt(estimator.doubt.variance), 2 * deviation);
}
END_TEST

static double deviation_of(const struct estimator *estimator)
{
    struct doubt doubt = estimator_edge_doubt(estimator);

    doubt_add(&doubt, estimator->doubt);
    return doubt_bound(doubt) / DOUBT_CONFIDENCE;
}

static void add_equal_intervals(struct estimator *estimator, uint64_t raw)
{
    for (unsigned i = 0; i < 16; i++)
        add_interval(estimator, quarter(raw, NS_PER_S));
}

START_TEST(rare_events_have_a_bound_even_if_all_intervals_are_equal)
{
    struct estimator rare = {0};
    struct estimator common = {0};

    add_equal_intervals(&rare, 3);
    add_equal_intervals(&common, 1000000);
    ck_assert_double_ge(deviation_of(&rare), sqrt(16 * 3 * 4 * 3));
    ck_assert_double_lt(deviation_of(&common), 10);
}
END_TEST

START_TEST(a_borrowed_rate_is_in_doubt_however_steady_the_past_was)
{
    struct estimator estimator = {0};

    add_equal_intervals(&estimator, 1000000);
    estimator_add_slice(&estimator, &(struct slice){.span_ns = NS_PER_S, .due_ns = NS_PER_S / 4});
    ck_assert_uint_eq(estimator.value, 68000000);
    ck_assert_double_ge(deviation_of(&estimator), 1e6);
}
END_TEST

START_TEST(a_first_interval_of_one_round_stays_in_doubt)
{
    struct estimator estimator = {0};

    add_interval(&estimator, quarter(16000, ROUND_NS));
    add_equal_intervals(&estimator, 1000000);
    ck_assert_double_eq_tol(deviation_of(&estimator), 48000, 100);
}
END_TEST

/* Its turn saw the usual work. The other groups' saw twice as much, of a kind that it cannot know.
 */
START_TEST(work_that_falls_unevenly_on_the_turns_is_in_doubt)
{
    struct estimator estimator = {0};
    struct slice slice = quarter(1000000, NS_PER_S);

    add_equal_intervals(&estimator, 1000000);
    slice.span_ns = NS_PER_S * 7 / 4;
    slice.due_ns = slice.span_ns / 4;
    slice.surplus_ns = (int64_t)slice.running_ns - (int64_t)slice.due_ns;
    add_interval(&estimator, slice);
    ck_assert_double_eq_tol(deviation_of(&estimator), 3000000 / 2.0, 100);
}
END_TEST

/* Once a second its target wakes up for 0.8 ms, in which it has no events, and works for 1 ms. */
START_TEST(turns_that_catch_only_the_ends_of_bursts_do_not_pull_the_rate_down)
{
    const int64_t turn_ns = 4 * NS_PER_MS;
    struct random random = {6};
    struct estimator estimator = {0};

    for (unsigned i = 0; i < 4000; i++) {
        int64_t left_ns = (int64_t)random_below(&random, ROUND_NS);
        struct slice slice = {.span_ns = 1800000, .due_ns = 1800000 / 4};

        slice.running_ns = (uint64_t)MAX(MIN(left_ns, 1800000) - MAX(left_ns - turn_ns, 0), 0);
        slice.raw = (uint64_t)MAX(MIN(left_ns, 1400000) - MAX(left_ns - turn_ns, 400000), 0);
        add_interval(&estimator, slice);
    }
    ck_assert_double_eq_tol((double)estimator.value / 4000e6, 1, 0.02);
}
END_TEST

START_TEST(a_tail_is_not_compared_with_intervals_of_another_scaling)
{
    struct estimator estimator = {0};
    struct slice slice = quarter(1000, NS_PER_S);

    for (unsigned i = 0; i < 8; i++) {
        estimator_add_part(&estimator, 1, &slice);
        add_interval(&estimator, slice);
    }
    estimator_add_slice(&estimator, &slice);
    ck_assert_double_eq_tol(deviation_of(&estimator), 3000 / 2.0, 1);
    estimator_free(&estimator);
}
END_TEST

/* Each has had no turn since its rate fell by a quarter. */
START_TEST(the_bound_of_many_targets_holds_when_all_their_borrowed_rates_are_stale)
{
    struct estimator estimator = {0};
    struct doubt sum = {0};

    add_equal_intervals(&estimator, 1000000);
    estimator_add_slice(&estimator, &(struct slice){.span_ns = NS_PER_S, .due_ns = NS_PER_S / 4});
    for (unsigned i = 0; i < 200; i++)
        doubt_add(&sum, estimator_edge_doubt(&estimator));
    ck_assert_double_ge(doubt_bound(sum), 200 * ((double)estimator.value - 67000000));
    ck_assert_double_le(doubt_bound(sum), 200 * 4001000);
}
END_TEST

START_TEST(an_idle_time_does_not_dilute_the_rate_of_a_burst_that_was_missed)
{
    struct estimator estimator = {0};
    struct slice fair = quarter(250000, NS_PER_S);
    struct slice idle = quarter(0, NS_PER_S);
    struct slice missed = quarter(0, NS_PER_S);

    fair.cycles = 250000;
    idle.cycles = missed.cycles = 10000;
    idle.all_cycles = 40000;
    fair.all_cycles = missed.all_cycles = 1000000;
    fair.all_running_ns = idle.all_running_ns = missed.all_running_ns = NS_PER_S;
    add_interval(&estimator, fair);
    for (unsigned i = 0; i < 6; i++)
        add_interval(&estimator, idle);
    add_interval(&estimator, missed);
    ck_assert_double_eq_tol((double)estimator.value, 1000000 + 960000, 20000);
}
END_TEST

/* Its target is never idle while it is counted. */
static struct slice busy_quarter(uint64_t raw, uint64_t span_ns)
{
    struct slice slice = quarter(raw, span_ns);

    slice.cycles = slice.running_ns;
    slice.all_cycles = slice.all_running_ns = span_ns;
    return slice;
}

/* The long samples hold a burst's middle, and the short ones its ends, which have no events. */
START_TEST(long_and_short_samples_of_a_busy_target_count_by_their_length_alone)
{
    struct estimator estimator = {0};

    for (unsigned i = 0; i < 20; i++) {
        add_interval(&estimator, busy_quarter(750000, 3 * NS_PER_MS));
        add_interval(&estimator, busy_quarter(0, NS_PER_MS));
    }

    uint64_t before = estimator.value;
    struct slice missed = busy_quarter(0, NS_PER_MS);

    missed.cycles = missed.running_ns = 0;
    estimator_add_slice(&estimator, &missed);
    ck_assert_double_eq_tol((double)(estimator.value - before), 750000, 30000);
}
END_TEST

/* A coarse clock can stand still while cycles move. */
START_TEST(cycles_without_running_time_leave_the_bound_a_number)
{
    struct estimator estimator = {0};
    struct slice fair = quarter(250000, NS_PER_S);

    fair.cycles = 250000;
    fair.all_cycles = 1000000;
    fair.all_running_ns = NS_PER_S;
    add_interval(&estimator, fair);
    estimator_add_slice(&estimator,
                        &(struct slice){.span_ns = 1000, .due_ns = 250, .all_cycles = 1000});
    ck_assert_uint_eq(estimator.value, 1000001);
    ck_assert(isfinite(doubt_bound(estimator_edge_doubt(&estimator))));
}
END_TEST

START_TEST(quiet_intervals_stay_in_doubt_for_a_while_after_a_burst)
{
    struct estimator estimator = {0};

    add_equal_intervals(&estimator, 1000);
    add_interval(&estimator, quarter(1000000, NS_PER_S));
    for (unsigned second = 1; second <= 200; second++) {
        double before = estimator.doubt.variance;

        add_interval(&estimator, quarter(1000, NS_PER_S));

        double bound = DOUBT_CONFIDENCE * sqrt(estimator.doubt.variance - before);

        /* One more such burst, in another group's turn. */
        if (second <= 10)
            ck_assert_double_ge(bound, 1000000);
        if (second == 200)
            ck_assert_double_le(bound, 100);
    }
}
END_TEST

START_TEST(a_step_in_the_load_is_in_doubt_by_part_of_a_round_and_is_not_noise)
{
    struct estimator estimator = {0};

    add_equal_intervals(&estimator, 1000000);
    add_equal_intervals(&estimator, 2000000);
    ck_assert_double_eq_tol(deviation_of(&estimator), 4e6 * ROUND_NS / NS_PER_S / 2, 1000);
}
END_TEST

START_TEST(a_read_in_mid_interval_is_in_doubt_by_its_departure_from_the_last_rate)
{
    struct estimator estimator = {0};
    struct slice tail = quarter(300000, NS_PER_S / 10);

    add_equal_intervals(&estimator, 1000000);
    estimator_add_slice(&estimator, &tail);
    ck_assert_double_eq_tol(deviation_of(&estimator), 1200000 - 400000, 1000);
}
END_TEST

/* Its count is then far above what its earlier rate predicts, which later intervals must not be. */
START_TEST(a_cgroup_that_begins_to_have_events_does_not_blow_up_the_bound)
{
    struct estimator estimator = {0};

    for (unsigned i = 0; i < 8; i++) {
        struct slice slice = quarter(i < 2 ? 0 : 1000000, NS_PER_S);

        estimator_add_part(&estimator, 1, &slice);
        add_interval(&estimator, slice);
    }
    ck_assert_uint_eq(estimator.value, 24000000);
    ck_assert_double_le(deviation_of(&estimator), 4 * 24000000);
    estimator_free(&estimator);
}
END_TEST

START_TEST(the_bound_covers_a_value_that_is_held_above_the_estimate)
{
    struct estimator estimator = {0};
    struct slice lucky = {.raw = 4000, .running_ns = 1000, .span_ns = 100000, .due_ns = 1000};

    estimator_add_slice(&estimator, &lucky);
    add_interval(&estimator,
                 (struct slice){.running_ns = 49000, .span_ns = 100000, .due_ns = 49000});
    ck_assert_double_ge(doubt_bound(estimator_edge_doubt(&estimator)), 400000 - 16000);
}
END_TEST

START_TEST(bounds_from_a_few_intervals_allow_for_their_own_error)
{
    struct random random = {5};
    unsigned held = 0;

    for (unsigned run = 0; run < 2000; run++) {
        struct estimator estimator = {0};

        for (unsigned i = 0; i < 6; i++)
            add_interval(&estimator, quarter(900000 + random_below(&random, 200000), NS_PER_S));
        held += fabs((double)estimator.value - 24e6) <= DOUBT_CONFIDENCE * deviation_of(&estimator);
    }
    ck_assert_uint_ge(held, 1860);
}
END_TEST

START_TEST(an_event_that_waits_too_long_for_a_turn_is_missing)
{
    struct estimator estimator = {0};
    struct slice whole = {.raw = 1000, .running_ns = 100, .span_ns = 100};
    struct slice waiting = {.span_ns = 100};

    ck_assert_int_eq(account_kernel_rotated(&estimator, &whole, 150), SHARING_NONE);
    ck_assert_int_eq(account_kernel_rotated(&estimator, &waiting, 150), SHARING_TURNS);
    ck_assert_uint_eq(estimator.gaps.count, 0);

    uint64_t value = estimator.value;

    ck_assert_int_eq(account_kernel_rotated(&estimator, &waiting, 150), SHARING_STARVED);
    ck_assert(estimator.gaps.count && estimator.value == value);
}
END_TEST

static void add_at_random(struct estimator *estimator, struct random *random)
{
    uint64_t span_ns = random_below(random, NS_PER_S);
    uint64_t most = UINT64_C(1) << random_below(random, 30);
    struct slice slice = quarter(random_below(random, most), span_ns);

    slice.running_ns = random_below(random, span_ns + 1);
    switch (random_below(random, 8)) {
    case 0:
        estimator_add_exact(estimator, slice.raw, span_ns);
        break;
    case 1:
        estimator_add_gap(estimator, span_ns, GAP_LENT);
        break;
    case 2:
        estimator_bridge(estimator, span_ns);
        break;
    case 3:
        estimator_close(estimator, ROUND_NS);
        break;
    default:
        estimator_add_slice(estimator, &slice);
    }
}

START_TEST(the_value_grows_by_at_least_what_was_counted_even_as_it_wraps)
{
    struct estimator estimator = {0};
    struct random random = {4};

    estimator_add_exact(&estimator, UINT64_MAX - (UINT64_C(1) << 34), 0);
    for (unsigned step = 0; step < 5000; step++) {
        struct estimator before = estimator;

        add_at_random(&estimator, &random);
        ck_assert_int_ge((int64_t)(estimator.value - before.value),
                         (int64_t)(estimator.raw - before.raw));
        ck_assert(estimator.doubt.variance >= before.doubt.variance &&
                  isfinite(estimator_edge_doubt(&estimator).variance));
    }
    ck_assert_uint_lt(estimator.value, UINT64_MAX / 2);
}
END_TEST

void add_estimating_tests(TCase *tests)
{
    tcase_add_test(tests, exact_counts_add_up_and_missing_time_is_not_filled_in);
    tcase_add_test(tests, each_interval_is_scaled_by_its_own_running_time);
    tcase_add_test(tests, cycles_scale_an_interval_where_every_group_has_them);
    tcase_add_test(tests, a_tail_that_was_too_high_holds_the_value_but_leaves_no_trace);
    tcase_add_loop_test(tests, the_error_follows_the_scatter, 0, 2);
    tcase_add_test(tests, rare_events_have_a_bound_even_if_all_intervals_are_equal);
    tcase_add_test(tests, a_borrowed_rate_is_in_doubt_however_steady_the_past_was);
    tcase_add_test(tests, a_first_interval_of_one_round_stays_in_doubt);
    tcase_add_test(tests, work_that_falls_unevenly_on_the_turns_is_in_doubt);
    tcase_add_test(tests, turns_that_catch_only_the_ends_of_bursts_do_not_pull_the_rate_down);
    tcase_add_test(tests, a_tail_is_not_compared_with_intervals_of_another_scaling);
    tcase_add_test(tests, the_bound_of_many_targets_holds_when_all_their_borrowed_rates_are_stale);
    tcase_add_test(tests, an_idle_time_does_not_dilute_the_rate_of_a_burst_that_was_missed);
    tcase_add_test(tests, long_and_short_samples_of_a_busy_target_count_by_their_length_alone);
    tcase_add_test(tests, cycles_without_running_time_leave_the_bound_a_number);
    tcase_add_test(tests, quiet_intervals_stay_in_doubt_for_a_while_after_a_burst);
    tcase_add_test(tests, a_step_in_the_load_is_in_doubt_by_part_of_a_round_and_is_not_noise);
    tcase_add_test(tests, a_read_in_mid_interval_is_in_doubt_by_its_departure_from_the_last_rate);
    tcase_add_test(tests, a_cgroup_that_begins_to_have_events_does_not_blow_up_the_bound);
    tcase_add_test(tests, the_bound_covers_a_value_that_is_held_above_the_estimate);
    tcase_add_test(tests, bounds_from_a_few_intervals_allow_for_their_own_error);
    tcase_add_test(tests, an_event_that_waits_too_long_for_a_turn_is_missing);
    tcase_add_test(tests, the_value_grows_by_at_least_what_was_counted_even_as_it_wraps);
}
