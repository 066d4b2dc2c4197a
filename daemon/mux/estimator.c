/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as a rate's distance from the median of
 * itself and its neighbours, which a real step or ramp in the load leaves at zero.
 */
#include "daemon/mux/estimator.h"

#include <math.h>

#include "base/macros.h"

/* The mean square of that distance, for independent normal errors of variance 1. */
#define SCATTER_PER_VARIANCE 0.78
/* Scatter needs this many intervals. */
#define BOUNDED_AFTER 3
/* The mean squares follow about this many intervals. */
#define MEMORY 8
/* One mark an interval gives only a rough idea of the worst place to stop. */
#define EDGE_MARGIN 4
/* Allows for the error of the mean squares themselves. */
#define MARGIN 1.6
/* With this many events in an interval, chance moves its rate by a few percent at most. */
#define MANY_EVENTS 1e4

static double square(double number)
{
    return number * number;
}

static uint64_t to_count(double number)
{
    return number < 0x1p63 ? (uint64_t)(number + 0.5) : UINT64_C(1) << 63;
}

static bool scales_by_cycles(const struct estimator *estimator)
{
    return !estimator->open_lacks_cycles && estimator->open.all_cycles > 0;
}

/* What the open interval's count is proportional to: its cycles or its nanoseconds. */
static double exposure(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;

    if (!scales_by_cycles(estimator))
        return (double)open->span_ns;
    return (double)open->all_cycles * (double)open->span_ns / (double)open->all_running_ns;
}

/*
 * The cycles that the group missed beyond its due, if it saw under half of its due. Its own few
 * idle cycles then say nothing about the burst that another group saw.
 */
static double unseen_cycles(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    double seen = open->running_ns
                      ? (double)open->cycles * (double)open->span_ns / (double)open->running_ns
                      : 0;

    return scales_by_cycles(estimator) && seen < exposure(estimator) / 2
               ? exposure(estimator) - seen
               : 0;
}

static double past_events_per_cycle(const struct history *history)
{
    return history->cycles > 0 ? history->events / history->cycles : 0;
}

/* A group that ran for under half of its due makes up the rest of that half from the past. */
static double tail_by_time(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    double running = (double)open->running_ns;
    double borrowed = estimator->has_rate ? fmax((double)open->due_ns / 2 - running, 0) : 0;
    double raw = (double)open->raw;
    double rate =
        running + borrowed > 0 ? (raw + estimator->rate * borrowed) / (running + borrowed) : 0;

    return raw + rate * (double)(open->span_ns - open->running_ns);
}

static double tail(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    double raw = (double)open->raw;

    if (open->span_ns <= open->running_ns)
        return raw;
    if (!scales_by_cycles(estimator) || !open->running_ns)
        return tail_by_time(estimator);
    if (unseen_cycles(estimator) > 0)
        return raw * (double)open->span_ns / (double)open->running_ns +
               past_events_per_cycle(&estimator->history) * unseen_cycles(estimator);
    return raw * fmax(exposure(estimator) / (double)open->cycles, 1);
}

void estimator_add_slice(struct estimator *estimator, const struct slice *slice)
{
    struct slice *open = &estimator->open;

    if (!slice->span_ns && !slice->raw)
        return;
    open->raw += slice->raw;
    open->running_ns += slice->running_ns;
    open->span_ns += slice->span_ns;
    open->due_ns += slice->due_ns;
    open->cycles += slice->cycles;
    open->all_cycles += slice->all_cycles;
    open->all_running_ns += slice->all_running_ns;
    if (slice->running_ns && !slice->all_running_ns)
        estimator->open_lacks_cycles = true;

    estimator->raw += slice->raw;
    estimator->running_ns += slice->running_ns;
    estimator->enabled_ns += slice->span_ns;
    estimator->estimates++;
    /* What was really counted always shows, also while the mark waits for the estimate. */
    estimator->value += slice->raw;

    uint64_t estimate = estimator->closed + to_count(tail(estimator));

    if ((int64_t)(estimate - estimator->value) > 0)
        estimator->value = estimate;
}

void estimator_bridge(struct estimator *estimator, uint64_t gap_ns)
{
    /* Nothing is known of what happened in it. */
    estimator->variance += square(estimator->rate * (double)gap_ns);
    estimator_add_slice(estimator, &(struct slice){.span_ns = gap_ns, .due_ns = gap_ns});
}

void estimator_mark(struct estimator *estimator)
{
    estimator->mark_tail = tail(estimator);
    estimator->mark_exposure = exposure(estimator);
}

static void average_in(double *mean, double value, unsigned count)
{
    *mean += (value - *mean) / (count < MEMORY ? count : MEMORY);
}

/* A mean square of few intervals may be far too small. This widens it, as Student's t does. */
static double margin(const struct history *history)
{
    return MARGIN * (1 + square(2.5 / (history->intervals - (BOUNDED_AFTER - 1))));
}

static double scatter(const struct history *history, double rate)
{
    double before = history->rates[1] - history->rates[0];
    double after = history->rates[1] - rate;
    /* The first must not be zero by luck, so it takes a ramp for noise too. */
    bool extreme = before * after > 0 || history->intervals == BOUNDED_AFTER;

    return extreme ? fmin(fabs(before), fabs(after)) : 0;
}

static void update_history(struct estimator *estimator, double estimate)
{
    struct history *history = &estimator->history;
    double exposed = exposure(estimator);
    double rate = estimate / exposed;

    if (history->by_cycles != scales_by_cycles(estimator) || !history->intervals)
        *history =
            (struct history){.by_cycles = scales_by_cycles(estimator), .rates = {rate, rate}};

    double level = fmax(fmax(rate, 0x1p-1000), fmax(history->rates[0], history->rates[1]));
    /* If the load changed inside this interval, its start may match the last one instead. */
    double tail_error =
        fmin(fabs(estimator->mark_tail - rate * estimator->mark_exposure),
             fabs(estimator->mark_tail - history->rates[1] * estimator->mark_exposure));

    history->intervals++;
    history->scale = level * exposed;
    if (estimator->mark_exposure > 0)
        average_in(&history->edge, square(tail_error / history->scale), history->intervals);
    if (history->intervals >= BOUNDED_AFTER)
        average_in(&history->noise,
                   square(scatter(history, rate) / level) * history->seconds / SCATTER_PER_VARIANCE,
                   history->intervals - (BOUNDED_AFTER - 1));
    history->seconds = (double)estimator->open.span_ns / NS_PER_S;
    history->rates[0] = history->rates[1];
    history->rates[1] = rate;
}

/* Whenever the rate for unseen cycles moves, all that was filled in with it is that much in doubt.
 */
static void update_events_per_cycle(struct estimator *estimator)
{
    struct history *history = &estimator->history;
    double before = past_events_per_cycle(history);

    history->events += (double)estimator->open.raw - history->events / MEMORY;
    history->cycles += (double)estimator->open.cycles - history->cycles / MEMORY;
    history->unseen += unseen_cycles(estimator) - history->unseen / MEMORY;
    estimator->variance +=
        MARGIN * square((past_events_per_cycle(history) - before) * history->unseen);
}

/* Rare events are missed or caught by chance, which a run of equal intervals does not show. */
static double chance_variance(const struct slice *open)
{
    double factor = open->running_ns ? (double)open->span_ns / (double)open->running_ns : 1;

    return (fmin((double)open->raw, 100) + 1) * factor * fmax(factor - 1, 0);
}

/*
 * A step in the load falls somewhere in one round of the rotation. But between the first two
 * intervals it cannot be told from an error of the first, which scatter never sees.
 */
static double step_variance(const struct estimator *estimator, uint64_t cycle_ns)
{
    const struct history *history = &estimator->history;
    double rounds =
        history->intervals == 2 ? 1 : fmax((double)estimator->open.span_ns / (double)cycle_ns, 1);

    return square((history->rates[1] - history->rates[0]) * exposure(estimator) / rounds) / 12;
}

/* The share of the interval that was filled in. Scatter in the rest is the load's own. */
static double filled_share(const struct slice *open)
{
    return open->span_ns > open->running_ns ? 1 - (double)open->running_ns / (double)open->span_ns
                                            : 0;
}

static void end_interval(struct estimator *estimator, double estimate)
{
    const struct slice *open = &estimator->open;

    estimator->closed += open->raw + to_count(estimate - (double)open->raw);
    estimator->variance += chance_variance(open);
    estimator->unbounded_filled += estimate - (double)open->raw;
    estimator->unbounded_ns += excess(open->span_ns, open->running_ns);
    if (open->running_ns) {
        estimator->rate = estimate / (double)open->span_ns;
        estimator->has_rate = true;
    }
    estimator->open = (struct slice){0};
    estimator->open_lacks_cycles = false;
    estimator->mark_exposure = 0;
}

static void add_variance(struct estimator *estimator, double variance)
{
    estimator->variance += variance;
    estimator->unbounded_squares = estimator->unbounded_filled = 0;
    estimator->unbounded_ns = 0;
}

void estimator_close(struct estimator *estimator, uint64_t cycle_ns)
{
    const struct history *history = &estimator->history;
    const struct slice *open = &estimator->open;

    if (!open->running_ns || open->running_ns < open->due_ns / 4 || !open->span_ns)
        return;

    double estimate = tail(estimator);
    double weight = fmin(2 * filled_share(open), 1);

    update_history(estimator, estimate);
    update_events_per_cycle(estimator);
    estimator->variance += step_variance(estimator, cycle_ns) * weight;
    estimator->unbounded_squares += square(history->scale) / history->seconds * weight;
    end_interval(estimator, estimate);
    if (history->intervals >= BOUNDED_AFTER)
        add_variance(estimator, margin(history) * history->noise * estimator->unbounded_squares);
}

void estimator_finish(struct estimator *estimator)
{
    if (!estimator_is_open(estimator) && !estimator->open.raw)
        return;

    bool bounded = estimator->history.intervals >= BOUNDED_AFTER;
    double edge = estimator_edge_variance(estimator);

    /* With nothing seen now or before, there is no rate to fill the time in with. */
    if (estimator->open.span_ns && !estimator->open.running_ns && !estimator->has_rate)
        gaps_note(&estimator->gaps, GAP_NO_TURN);
    end_interval(estimator, tail(estimator));
    /* Too short for a bound: all that was filled in may be wrong. */
    add_variance(estimator, bounded ? edge : edge + square(estimator->unbounded_filled));
    estimator->estimates++;
    estimator->closed = estimator->value;
    estimator->history = (struct history){0};
}

void estimator_add_exact(struct estimator *estimator, uint64_t raw, uint64_t running_ns)
{
    estimator_finish(estimator);
    estimator->value += raw;
    estimator->closed += raw;
    estimator->raw += raw;
    estimator->enabled_ns += running_ns;
    estimator->running_ns += running_ns;
    if (running_ns) {
        estimator->rate = (double)raw / (double)running_ns;
        estimator->has_rate = true;
    }
}

void estimator_add_gap(struct estimator *estimator, uint64_t gap_ns, enum gap_cause cause)
{
    estimator->enabled_ns += gap_ns;
    gaps_note(&estimator->gaps, cause);
}

uint64_t estimator_note_wait(struct estimator *estimator, const struct slice *slice)
{
    estimator->waited_ns = slice->running_ns ? 0 : estimator->waited_ns + slice->span_ns;
    return estimator->waited_ns;
}

double estimator_disagreement(const struct estimator *estimator)
{
    const struct history *history = &estimator->history;
    double higher = fmax(history->rates[0], history->rates[1]);

    if (history->intervals < 2 || history->scale < MANY_EVENTS || higher == 0)
        return -1;
    return fabs(history->rates[0] - history->rates[1]) / higher;
}

double estimator_edge_variance(const struct estimator *estimator)
{
    const struct history *history = &estimator->history;

    if (!estimator_is_open(estimator))
        return 0;

    double provisional = tail(estimator);
    double held = square((double)(int64_t)(estimator->value - estimator->closed) - provisional);

    if (history->intervals < BOUNDED_AFTER)
        return held;

    double weight = estimator->open.span_ns ? fmin(2 * filled_share(&estimator->open), 1) : 0;
    double scale = fmax(history->scale, provisional);

    return held + chance_variance(&estimator->open) +
           weight * scale *
               (EDGE_MARGIN * history->edge * scale +
                margin(history) * history->noise / history->seconds * provisional);
}

uint64_t estimator_unbounded_ns(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;

    if (estimator->history.intervals >= BOUNDED_AFTER)
        return 0;
    return estimator->unbounded_ns + excess(open->span_ns, open->running_ns);
}
