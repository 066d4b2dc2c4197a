/*
 * An interval's estimate is what the event counted, plus a rate times the exposure that it missed.
 * Exposure is cycles where every group carries them, and otherwise time. The rate is the interval's
 * own, unless the event saw much less than its due: a few idle cycles say nothing about the burst
 * that another group saw. It then borrows the shortfall from earlier intervals.
 */
#include "daemon/mux/estimator.h"

#include <math.h>

#include "base/macros.h"

/* The part of its fair share that an event must see, for its own rate to stand for the interval. */
#define WANTED_OF_DUE (2.0 / 3)
/* The standard deviation of a borrowed rate, relative to it. */
#define BORROWED_ERROR 0.3
/* The part of the past that an interval with as many cycles displaces. */
#define FADING 0.25
/* With more events than this in an interval, their chance shows as scatter. */
#define FEW_EVENTS 100

/* Of the open interval, in cycles or in nanoseconds. */
struct exposure {
    bool by_cycles;
    double whole, seen, wanted;
    double borrowed, borrowed_rate;
};

static double square(double number)
{
    return number * number;
}

static uint64_t to_count(double number)
{
    return number < 0x1p63 ? (uint64_t)(number + 0.5) : UINT64_C(1) << 63;
}

static struct exposure exposure_of(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    struct exposure exposure = {.whole = (double)open->span_ns,
                                .seen = (double)open->running_ns,
                                .borrowed_rate = estimator->rate};
    double past = estimator->has_rate ? INFINITY : 0;

    if (open->all_cycles && !estimator->open_lacks_cycles &&
        (open->cycles || estimator->past_cycles > 0)) {
        exposure.by_cycles = true;
        exposure.whole *= (double)open->all_cycles / (double)open->all_running_ns;
        exposure.seen = (double)open->cycles;
        past = estimator->past_cycles;
        exposure.borrowed_rate = past > 0 ? estimator->past_events / past : 0;
    }
    if (open->span_ns)
        exposure.wanted =
            WANTED_OF_DUE * exposure.whole * (double)open->due_ns / (double)open->span_ns;
    exposure.borrowed = fmin(fmax(exposure.wanted - exposure.seen, 0), past);
    return exposure;
}

static bool is_enough(const struct exposure *exposure)
{
    return exposure->borrowed >= exposure->wanted - exposure->seen;
}

static struct interval estimate_open(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    struct exposure exposure = exposure_of(estimator);
    struct interval interval = {.count = (double)open->raw,
                                .exposure = exposure.whole,
                                .seconds = (double)open->span_ns / NS_PER_S};
    double sample = exposure.seen + exposure.borrowed;

    if (open->span_ns <= open->running_ns)
        return interval;
    interval.unseen_share = 1 - (double)open->running_ns / (double)open->span_ns;
    if (sample > 0)
        interval.fill = (interval.count + exposure.borrowed_rate * exposure.borrowed) / sample *
                        fmax(exposure.whole - exposure.seen, 0);
    interval.count += interval.fill;
    return interval;
}

/* What the scatter between intervals does not show. */
static double own_variance(const struct estimator *estimator, const struct interval *interval)
{
    const struct slice *open = &estimator->open;
    struct exposure exposure = exposure_of(estimator);
    double unseen = exposure.whole - exposure.seen;
    double factor = open->running_ns ? (double)open->span_ns / (double)open->running_ns : 1;
    double variance = 0;

    /* Rare events are missed or caught by chance, even where the intervals happen to be equal. */
    if (open->raw < FEW_EVENTS)
        variance = (double)(open->raw + 1) * factor * fmax(factor - 1, 0);
    if (exposure.seen >= exposure.wanted)
        return variance;
    /* Other groups saw work of which this one knows nothing. It may have had an event each cycle.
     */
    if (exposure.by_cycles && interval->count == 0 && !is_enough(&exposure))
        return square(unseen);

    /* A borrowed rate agrees with the earlier ones by its making. */
    double borrowed_fill = fmax(interval->fill, exposure.borrowed_rate * unseen) *
                           (1 - exposure.seen / exposure.wanted);

    return variance + square(BORROWED_ERROR * borrowed_fill);
}

void estimator_add_slice(struct estimator *estimator, const struct slice *slice)
{
    struct slice *open = &estimator->open;
    bool is_first_turn = slice->running_ns && !estimator->running_ns;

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
    /* What was really counted always shows, also while the value is held above the estimate. */
    estimator->value += slice->raw;

    struct interval interval = estimate_open(estimator);
    uint64_t estimate = estimator->closed + open->raw + to_count(interval.fill);

    if ((int64_t)(estimate - estimator->value) > 0)
        estimator->value = estimate;
    if (is_first_turn && open->span_ns)
        estimator->first_rate = interval.count / (double)open->span_ns;
}

void estimator_distrust(struct estimator *estimator, uint64_t unseen_ns)
{
    estimator->variance += square(estimator->rate * (double)unseen_ns);
}

void estimator_bridge(struct estimator *estimator, uint64_t gap_ns)
{
    estimator_distrust(estimator, gap_ns);
    estimator_add_slice(estimator, &(struct slice){.span_ns = gap_ns, .due_ns = gap_ns});
}

void estimator_mark(struct estimator *estimator)
{
    struct interval open = estimate_open(estimator);

    scatter_mark(&estimator->scatter, &open);
}

static void end_interval(struct estimator *estimator, const struct interval *interval)
{
    estimator->closed += estimator->open.raw + to_count(interval->fill);
    if (estimator->open.running_ns && estimator->open.span_ns) {
        estimator->rate = interval->count / (double)estimator->open.span_ns;
        estimator->has_rate = true;
    }
    estimator->open = (struct slice){0};
    estimator->open_lacks_cycles = false;
}

/* The past fades as fast as new cycles come in, so that an idle spell does not erase it. */
static void remember_cycles(struct estimator *estimator)
{
    double cycles = (double)estimator->open.cycles;
    double kept =
        1 - FADING * (cycles < estimator->past_cycles ? cycles / estimator->past_cycles : 1);

    estimator->past_events = estimator->past_events * kept + (double)estimator->open.raw;
    estimator->past_cycles = estimator->past_cycles * kept + cycles;
}

void estimator_close(struct estimator *estimator, uint64_t round_ns)
{
    const struct slice *open = &estimator->open;
    struct exposure exposure = exposure_of(estimator);
    struct interval interval = estimate_open(estimator);

    if (!open->running_ns || !open->span_ns || !is_enough(&exposure))
        return;
    interval.rounds = fmax((double)open->span_ns / (double)round_ns, 1);
    /* Rates for each cycle cannot be compared with rates for each nanosecond. */
    if (estimator->by_cycles != exposure.by_cycles) {
        estimator->variance += scatter_open_variance(&estimator->scatter, &(struct interval){0});
        estimator->scatter = (struct scatter){0};
        estimator->by_cycles = exposure.by_cycles;
    }
    estimator->variance +=
        own_variance(estimator, &interval) + scatter_add(&estimator->scatter, &interval);
    if (exposure.by_cycles)
        remember_cycles(estimator);
    if (estimator->intervals < UINT8_MAX)
        estimator->intervals++;
    estimator->has_history = true;
    end_interval(estimator, &interval);
}

void estimator_finish(struct estimator *estimator)
{
    if (!estimator_is_open(estimator) && !estimator->open.raw)
        return;

    struct interval interval = estimate_open(estimator);

    /* With nothing seen now or before, there is no rate to fill the time in with. */
    if (estimator->open.span_ns && !estimator->open.running_ns && !estimator->has_rate)
        gaps_note(&estimator->gaps, GAP_NO_TURN);
    estimator->variance += estimator_edge_variance(estimator);
    end_interval(estimator, &interval);
    estimator->estimates++;
    estimator->closed = estimator->value;
    estimator->scatter = (struct scatter){0};
    estimator->past_events = estimator->past_cycles = 0;
    estimator->has_history = false;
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

bool estimator_has_sample(const struct estimator *estimator)
{
    return estimator->running_ns >= ESTIMATOR_SAMPLE_NS || estimator->intervals >= 2;
}

double estimator_disagreement(const struct estimator *estimator)
{
    return scatter_disagreement(&estimator->scatter);
}

double estimator_edge_variance(const struct estimator *estimator)
{
    if (!estimator_is_open(estimator))
        return 0;

    struct interval open = estimate_open(estimator);
    double held = (double)(int64_t)(estimator->value - estimator->closed) - open.count;

    return square(held) + own_variance(estimator, &open) +
           scatter_open_variance(&estimator->scatter, &open);
}
