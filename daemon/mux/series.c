/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as a rate's distance from the median of
 * itself and its neighbours, which a real step or ramp in the load leaves at zero.
 */
#include "daemon/mux/series.h"

#include <math.h>

#include "base/macros.h"

/* The mean square of that distance, for independent normal errors of variance 1. */
#define SCATTER_PER_VARIANCE 0.78
/* Scatter needs this many intervals. */
#define JUDGED_AFTER 3
/* The mean squares follow about this many intervals. */
#define MEMORY 8
/* One mark an interval gives only a rough idea of the worst place to stop. */
#define EDGE_MARGIN 4
/* Allows for the error of the mean squares themselves. */
#define MARGIN 1.6
/* With this many events in an interval, chance moves its rate by a few percent at most. */
#define PLENTY 1e4

static double square(double number)
{
    return number * number;
}

static uint64_t to_count(double number)
{
    return number < 0x1p63 ? (uint64_t)(number + 0.5) : UINT64_C(1) << 63;
}

static bool scales_by_cycles(const struct series *series)
{
    return !series->open_lacks_cycles && series->open.all_cycles > 0;
}

/* What the open interval's count is proportional to: its cycles or its nanoseconds. */
static double exposure(const struct series *series)
{
    const struct sample *open = &series->open;

    if (!scales_by_cycles(series))
        return (double)open->span_ns;
    return (double)open->all_cycles * (double)open->span_ns / (double)open->all_running_ns;
}

/*
 * The cycles that the group missed beyond its due, if it saw under half of its due. Its own few
 * idle cycles then say nothing about the burst that another group saw.
 */
static double unseen_cycles(const struct series *series)
{
    const struct sample *open = &series->open;
    double seen = open->running_ns
                      ? (double)open->cycles * (double)open->span_ns / (double)open->running_ns
                      : 0;

    return scales_by_cycles(series) && seen < exposure(series) / 2 ? exposure(series) - seen : 0;
}

static double past_events_per_cycle(const struct history *history)
{
    return history->cycles > 0 ? history->events / history->cycles : 0;
}

/* A group that ran for under half of its due makes up the rest of that half from the past. */
static double tail_by_time(const struct series *series)
{
    const struct sample *open = &series->open;
    double running = (double)open->running_ns;
    double borrowed = series->has_rate ? fmax((double)open->due_ns / 2 - running, 0) : 0;
    double raw = (double)open->raw;
    double rate =
        running + borrowed > 0 ? (raw + series->rate * borrowed) / (running + borrowed) : 0;

    return raw + rate * (double)(open->span_ns - open->running_ns);
}

static double tail(const struct series *series)
{
    const struct sample *open = &series->open;
    double raw = (double)open->raw;

    if (open->span_ns <= open->running_ns)
        return raw;
    if (!scales_by_cycles(series) || !open->running_ns)
        return tail_by_time(series);
    if (unseen_cycles(series) > 0)
        return raw * (double)open->span_ns / (double)open->running_ns +
               past_events_per_cycle(&series->history) * unseen_cycles(series);
    return raw * fmax(exposure(series) / (double)open->cycles, 1);
}

void series_add_sample(struct series *series, const struct sample *sample)
{
    struct sample *open = &series->open;

    if (!sample->span_ns && !sample->raw)
        return;
    open->raw += sample->raw;
    open->running_ns += sample->running_ns;
    open->span_ns += sample->span_ns;
    open->due_ns += sample->due_ns;
    open->cycles += sample->cycles;
    open->all_cycles += sample->all_cycles;
    open->all_running_ns += sample->all_running_ns;
    series->open_lacks_cycles |= sample->running_ns > 0 && !sample->all_running_ns;

    series->raw += sample->raw;
    series->running_ns += sample->running_ns;
    series->enabled_ns += sample->span_ns;
    series->estimates++;
    /* What was really counted always shows, also while the mark waits for the estimate. */
    series->value += sample->raw;

    uint64_t estimate = series->closed + to_count(tail(series));

    if ((int64_t)(estimate - series->value) > 0)
        series->value = estimate;
}

void series_bridge(struct series *series, uint64_t gap_ns)
{
    /* Nothing is known of what happened in it. */
    series->variance += square(series->rate * (double)gap_ns);
    series_add_sample(series, &(struct sample){.span_ns = gap_ns, .due_ns = gap_ns});
}

void series_mark(struct series *series)
{
    series->mark_tail = tail(series);
    series->mark_exposure = exposure(series);
}

static void average_in(double *mean, double value, unsigned count)
{
    *mean += (value - *mean) / (count < MEMORY ? count : MEMORY);
}

/* A mean square of few intervals may be far too small. This widens it, as Student's t does. */
static double margin(const struct history *history)
{
    return MARGIN * (1 + square(2.5 / (history->intervals - (JUDGED_AFTER - 1))));
}

static double scatter(const struct history *history, double rate)
{
    double before = history->rates[1] - history->rates[0];
    double after = history->rates[1] - rate;
    /* The first must not be zero by luck, so it takes a ramp for noise too. */
    bool extreme = before * after > 0 || history->intervals == JUDGED_AFTER;

    return extreme ? fmin(fabs(before), fabs(after)) : 0;
}

static void learn(struct series *series, double estimate)
{
    struct history *history = &series->history;
    double exposed = exposure(series);
    double rate = estimate / exposed;

    if (history->by_cycles != scales_by_cycles(series) || !history->intervals)
        *history = (struct history){.by_cycles = scales_by_cycles(series), .rates = {rate, rate}};

    double level = fmax(fmax(rate, 0x1p-1000), fmax(history->rates[0], history->rates[1]));
    /* If the load changed inside this interval, its start may match the last one instead. */
    double stray = fmin(fabs(series->mark_tail - rate * series->mark_exposure),
                        fabs(series->mark_tail - history->rates[1] * series->mark_exposure));

    history->intervals++;
    history->scale = level * exposed;
    if (series->mark_exposure > 0)
        average_in(&history->edge, square(stray / history->scale), history->intervals);
    if (history->intervals >= JUDGED_AFTER)
        average_in(&history->noise,
                   square(scatter(history, rate) / level) * history->seconds / SCATTER_PER_VARIANCE,
                   history->intervals - (JUDGED_AFTER - 1));
    history->seconds = (double)series->open.span_ns / NS_PER_S;
    history->rates[0] = history->rates[1];
    history->rates[1] = rate;
}

/* Whenever the rate for unseen cycles moves, all that was filled in with it is that much in doubt.
 */
static void learn_events_per_cycle(struct series *series)
{
    struct history *history = &series->history;
    double before = past_events_per_cycle(history);

    history->events += (double)series->open.raw - history->events / MEMORY;
    history->cycles += (double)series->open.cycles - history->cycles / MEMORY;
    history->unseen += unseen_cycles(series) - history->unseen / MEMORY;
    series->variance +=
        MARGIN * square((past_events_per_cycle(history) - before) * history->unseen);
}

/* Rare events are missed or caught by chance, which a run of equal intervals does not show. */
static double chance_variance(const struct sample *open)
{
    double factor = open->running_ns ? (double)open->span_ns / (double)open->running_ns : 1;

    return (fmin((double)open->raw, 100) + 1) * factor * fmax(factor - 1, 0);
}

/*
 * A step in the load falls somewhere in one round of the rotation. But between the first two
 * intervals it cannot be told from an error of the first, which scatter never sees.
 */
static double step_variance(const struct series *series, uint64_t cycle_ns)
{
    const struct history *history = &series->history;
    double rounds =
        history->intervals == 2 ? 1 : fmax((double)series->open.span_ns / (double)cycle_ns, 1);

    return square((history->rates[1] - history->rates[0]) * exposure(series) / rounds) / 12;
}

/* The share of the interval that was filled in. Scatter in the rest is the load's own. */
static double filled_share(const struct sample *open)
{
    return open->span_ns > open->running_ns ? 1 - (double)open->running_ns / (double)open->span_ns
                                            : 0;
}

static void end_interval(struct series *series, double estimate)
{
    const struct sample *open = &series->open;

    series->closed += open->raw + to_count(estimate - (double)open->raw);
    series->variance += chance_variance(open);
    series->unjudged_filled += estimate - (double)open->raw;
    series->unjudged_ns += open->span_ns > open->running_ns ? open->span_ns - open->running_ns : 0;
    if (open->running_ns) {
        series->rate = estimate / (double)open->span_ns;
        series->has_rate = true;
    }
    series->open = (struct sample){0};
    series->open_lacks_cycles = false;
    series->mark_exposure = 0;
}

static void judge(struct series *series, double variance)
{
    series->variance += variance;
    series->unjudged_squares = series->unjudged_filled = 0;
    series->unjudged_ns = 0;
}

void series_close(struct series *series, uint64_t cycle_ns)
{
    const struct history *history = &series->history;
    const struct sample *open = &series->open;

    if (!open->running_ns || open->running_ns < open->due_ns / 4 || !open->span_ns)
        return;

    double estimate = tail(series);
    double doubtful = fmin(2 * filled_share(open), 1);

    learn(series, estimate);
    learn_events_per_cycle(series);
    series->variance += step_variance(series, cycle_ns) * doubtful;
    series->unjudged_squares += square(history->scale) / history->seconds * doubtful;
    end_interval(series, estimate);
    if (history->intervals >= JUDGED_AFTER)
        judge(series, margin(history) * history->noise * series->unjudged_squares);
}

void series_finish(struct series *series)
{
    if (!series_is_open(series) && !series->open.raw)
        return;

    bool judged = series->history.intervals >= JUDGED_AFTER;
    double edge = series_edge_variance(series);

    /* With nothing seen now or before, there is no rate to fill the time in with. */
    if (series->open.span_ns && !series->open.running_ns && !series->has_rate)
        series->gaps++;
    end_interval(series, tail(series));
    /* Too short to judge: all that was filled in may be wrong. */
    judge(series, judged ? edge : edge + square(series->unjudged_filled));
    series->estimates++;
    series->closed = series->value;
    series->history = (struct history){0};
}

void series_add_exact(struct series *series, uint64_t raw, uint64_t running_ns)
{
    series_finish(series);
    series->value += raw;
    series->closed += raw;
    series->raw += raw;
    series->enabled_ns += running_ns;
    series->running_ns += running_ns;
    if (running_ns) {
        series->rate = (double)raw / (double)running_ns;
        series->has_rate = true;
    }
}

void series_add_missing(struct series *series, uint64_t missing_ns)
{
    series->enabled_ns += missing_ns;
    series->gaps++;
}

enum observation series_observe(struct series *series, const struct sample *sample,
                                uint64_t patience_ns)
{
    bool whole = sample->running_ns >= sample->span_ns;

    series->dry_ns = sample->running_ns ? 0 : series->dry_ns + sample->span_ns;
    if (!whole && series->dry_ns > patience_ns) {
        series_add_missing(series, sample->span_ns);
        return OBSERVED_STARVED;
    }
    if (whole && !series_is_open(series))
        series_add_exact(series, sample->raw, sample->running_ns);
    else
        series_add_sample(series, sample);
    return whole ? OBSERVED_EXACT : OBSERVED_SHARED;
}

double series_disagreement(const struct series *series)
{
    const struct history *history = &series->history;
    double higher = fmax(history->rates[0], history->rates[1]);

    if (history->intervals < 2 || history->scale < PLENTY || higher == 0)
        return -1;
    return fabs(history->rates[0] - history->rates[1]) / higher;
}

double series_edge_variance(const struct series *series)
{
    const struct history *history = &series->history;

    if (!series_is_open(series))
        return 0;

    double provisional = tail(series);
    double held = square((double)(int64_t)(series->value - series->closed) - provisional);

    if (history->intervals < JUDGED_AFTER)
        return held;

    double doubtful = series->open.span_ns ? fmin(2 * filled_share(&series->open), 1) : 0;
    double scale = fmax(history->scale, provisional);

    return held + chance_variance(&series->open) +
           doubtful * scale *
               (EDGE_MARGIN * history->edge * scale +
                margin(history) * history->noise / history->seconds * provisional);
}

uint64_t series_unjudged_ns(const struct series *series)
{
    const struct sample *open = &series->open;

    if (series->history.intervals >= JUDGED_AFTER)
        return 0;
    return series->unjudged_ns +
           (open->span_ns > open->running_ns ? open->span_ns - open->running_ns : 0);
}
