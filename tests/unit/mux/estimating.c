/* One event's running total. */
#include <math.h>

#include "base/random.h"
#include "daemon/mux/series.h"
#include "tests/unit/mux/parts.h"

#define ROUND_NS (16 * NS_PER_MS)

/* A stretch in which the event ran for a quarter of the time. */
static struct sample quarter(uint64_t raw, uint64_t span_ns)
{
    return (struct sample){
        .raw = raw, .running_ns = span_ns / 4, .span_ns = span_ns, .due_ns = span_ns / 4};
}

static void add_interval(struct series *series, struct sample sample)
{
    series_add_sample(series, &sample);
    series_close(series, ROUND_NS);
}

START_TEST(exact_counts_add_up_and_missing_time_is_not_filled_in)
{
    struct series series = {0};

    series_add_exact(&series, 1000, NS_PER_S);
    series_add_missing(&series, NS_PER_S);
    series_add_exact(&series, 500, NS_PER_S);
    ck_assert_uint_eq(series.value, 1500);
    ck_assert_uint_eq(series.enabled_ns, 3 * NS_PER_S);
    ck_assert_uint_eq(series.running_ns, 2 * NS_PER_S);
    ck_assert(series.gaps && !series.estimates);
}
END_TEST

/* Scaling the totals would give 2,680,000. */
START_TEST(each_interval_is_scaled_by_its_own_running_time)
{
    struct series series = {0};
    struct sample idle = quarter(5000, NS_PER_S);

    idle.running_ns *= 2;
    add_interval(&series, quarter(1000000, NS_PER_S));
    add_interval(&series, idle);
    ck_assert_uint_eq(series.value, 4010000);
    ck_assert_uint_eq(series.raw, 1005000);
}
END_TEST

START_TEST(cycles_scale_an_interval_where_every_group_has_them)
{
    struct series series = {0};
    struct sample sample = quarter(1000, NS_PER_S);

    sample.cycles = 50000;
    sample.all_cycles = 100000;
    sample.all_running_ns = NS_PER_S;
    add_interval(&series, sample);
    ck_assert_uint_eq(series.value, 2000);
}
END_TEST

START_TEST(a_tail_that_was_too_high_holds_the_value_but_leaves_no_trace)
{
    struct series series = {0};
    struct sample lucky = {.raw = 4000, .running_ns = 1000, .span_ns = 100000, .due_ns = 1000};
    struct sample rest = {.running_ns = 49000, .span_ns = 100000, .due_ns = 49000};

    series_add_sample(&series, &lucky);
    add_interval(&series, rest);
    ck_assert_uint_eq(series.value, 400000);
    add_interval(&series, quarter(1000000, NS_PER_S));
    ck_assert_uint_eq(series.value, 16000 + 4000000);
}
END_TEST

START_TEST(the_error_is_judged_after_three_intervals_and_follows_the_scatter)
{
    struct random random = {3};
    double spread = _i ? 0.2 : 0.02;
    struct series series = {0};

    for (unsigned i = 0; i < 400; i++) {
        double raw = 1e6 * (1 + spread * (random_fraction(&random) - 0.5));

        add_interval(&series, quarter((uint64_t)raw, NS_PER_S));
        ck_assert((series_unjudged_ns(&series) == 0) == (i >= 2));
    }

    double deviation = 4e6 * spread * sqrt(400.0 / 12);

    ck_assert_double_ge(sqrt(series.variance), deviation);
    ck_assert_double_le(sqrt(series.variance), 2 * deviation);
}
END_TEST

START_TEST(an_event_that_waits_too_long_for_a_turn_is_missing)
{
    struct series series = {0};
    struct sample whole = {.raw = 1000, .running_ns = 100, .span_ns = 100};
    struct sample dry = {.span_ns = 100};

    ck_assert_int_eq(series_observe(&series, &whole, 150), OBSERVED_EXACT);
    ck_assert_int_eq(series_observe(&series, &dry, 150), OBSERVED_SHARED);
    ck_assert_uint_eq(series.gaps, 0);

    uint64_t value = series.value;

    ck_assert_int_eq(series_observe(&series, &dry, 150), OBSERVED_STARVED);
    ck_assert(series.gaps && series.value == value);
}
END_TEST

static void add_at_random(struct series *series, struct random *random)
{
    uint64_t span_ns = random_below(random, NS_PER_S);
    uint64_t most = UINT64_C(1) << random_below(random, 30);
    struct sample sample = quarter(random_below(random, most), span_ns);

    sample.running_ns = random_below(random, span_ns + 1);
    switch (random_below(random, 8)) {
    case 0:
        series_add_exact(series, sample.raw, span_ns);
        break;
    case 1:
        series_add_missing(series, span_ns);
        break;
    case 2:
        series_bridge(series, span_ns);
        break;
    case 3:
        series_mark(series);
        break;
    case 4:
        series_close(series, ROUND_NS);
        break;
    default:
        series_add_sample(series, &sample);
    }
}

START_TEST(the_value_grows_by_at_least_what_was_counted_even_as_it_wraps)
{
    struct series series = {0};
    struct random random = {4};

    series_add_exact(&series, UINT64_MAX - (UINT64_C(1) << 34), 0);
    for (unsigned step = 0; step < 5000; step++) {
        struct series before = series;

        add_at_random(&series, &random);
        ck_assert_int_ge((int64_t)(series.value - before.value),
                         (int64_t)(series.raw - before.raw));
        ck_assert(series.variance >= before.variance && isfinite(series_edge_variance(&series)));
    }
    ck_assert_uint_lt(series.value, UINT64_MAX / 2);
}
END_TEST

void add_estimating_tests(TCase *tests)
{
    tcase_add_test(tests, exact_counts_add_up_and_missing_time_is_not_filled_in);
    tcase_add_test(tests, each_interval_is_scaled_by_its_own_running_time);
    tcase_add_test(tests, cycles_scale_an_interval_where_every_group_has_them);
    tcase_add_test(tests, a_tail_that_was_too_high_holds_the_value_but_leaves_no_trace);
    tcase_add_loop_test(tests, the_error_is_judged_after_three_intervals_and_follows_the_scatter, 0,
                        2);
    tcase_add_test(tests, an_event_that_waits_too_long_for_a_turn_is_missing);
    tcase_add_test(tests, the_value_grows_by_at_least_what_was_counted_even_as_it_wraps);
}
