/*
 * An interval's estimate is what the event counted, plus a rate times the exposure that it missed.
 * The rate is the interval's own, unless the event saw too little: it then borrows the shortfall
 * from earlier intervals. If those have too little as well, the interval stays open.
 */
#include "daemon/mux/estimator.h"

#include <sys/param.h>

#include "base/macros.h"

/* With more events than this in an interval, their chance shows as scatter. */
#define FEW_EVENTS 100
/* The most that a count is taken to be above what its parts' earlier rates predict. */
#define MOST_SURPRISE 4

/* Of the open interval. */
struct estimate {
    enum scaling scaling;
    struct sample sample;
    /* What could be borrowed of its shortfall, and at what rate. */
    double borrowed, borrowed_rate;
    struct interval interval;
};

static uint64_t to_count(double number)
{
    return number < 0x1p63 ? (uint64_t)(number + 0.5) : UINT64_C(1) << 63;
}

/*
 * Little time may hold only the ends of a short burst, which are unlike the whole. And where it saw
 * far fewer cycles in its time than other groups did, it saw an idle CPU and missed their burst.
 */
static struct sample sample_of(const struct slice *slice, enum scaling scaling)
{
    struct sample sample = {
        .events = (double)slice->raw,
        .whole = (double)slice->span_ns,
        .seen = (double)slice->running_ns,
        .needed = fmax((double)MIN(slice->due_ns, ESTIMATOR_SAMPLE_NS),
                       (double)slice->running_ns * 2 / 3),
    };

    if (scaling & SCALING_CYCLES) {
        double cycles_per_ns = (double)slice->all_cycles / (double)slice->all_running_ns;

        sample.whole *= cycles_per_ns;
        sample.needed *= cycles_per_ns;
        sample.seen = (double)slice->cycles;
    }
    return sample;
}

/* Errors then show as scatter around what the parts predict, whatever their mixture is. */
static void fill_by_parts(struct estimate *estimate, const struct cgroup_parts *parts, double rate)
{
    struct cgroup_parts_sum sum = cgroup_parts_sum(parts, rate);
    struct interval *interval = &estimate->interval;

    if (sum.whole == 0)
        return;
    estimate->scaling |= SCALING_PARTS;
    interval->fill = fmax(sum.fill + rate * (sample_unseen(&estimate->sample) - sum.unseen), 0);
    interval->exposure = fmax(sum.expected + rate * (estimate->sample.whole - sum.whole), 1);
    interval->exposure =
        fmax(interval->exposure, (estimate->sample.events + interval->fill) / MOST_SURPRISE);
}

/*
 * Its own rate loses weight faster than it loses exposure. An event that fell far short has
 * mostly seen an idle CPU, and in proportion that would dilute every burst that it missed.
 */
static double fill_rate(const struct estimate *estimate)
{
    const struct sample *sample = &estimate->sample;
    double weight = square(sample->seen / (sample->seen + estimate->borrowed));

    return weight * sample_rate(sample) + (1 - weight) * estimate->borrowed_rate;
}

static struct estimate estimate_open(const struct estimator *estimator)
{
    const struct slice *open = &estimator->open;
    struct estimate estimate = {.borrowed_rate = estimator->rate};
    double borrowable = estimator->has_rate ? INFINITY : 0;

    if (open->all_cycles && open->all_running_ns && !estimator->open_lacks_cycles &&
        (open->cycles || estimator->past.squares > 0)) {
        estimate.scaling = SCALING_CYCLES;
        estimate.borrowed_rate = decayed_sums_rate(&estimator->past);
        borrowable = decayed_sums_exposure(&estimator->past);
    }
    estimate.sample = sample_of(open, estimate.scaling);
    estimate.borrowed = fmin(sample_shortfall(&estimate.sample), borrowable);
    estimate.interval.exposure = estimate.sample.whole;
    estimate.interval.seconds = (double)open->span_ns / NS_PER_S;
    if (open->span_ns > open->running_ns)
        estimate.interval.unseen_share = 1 - (double)open->running_ns / (double)open->span_ns;
    if (open->span_ns > open->running_ns && estimate.sample.seen + estimate.borrowed > 0) {
        double rate = fill_rate(&estimate);

        estimate.interval.fill = rate * sample_unseen(&estimate.sample);
        if (estimator->parts && estimator->parts_scaling == estimate.scaling)
            fill_by_parts(&estimate, estimator->parts, rate);
    }
    estimate.interval.count = estimate.sample.events + estimate.interval.fill;
    return estimate;
}

static bool has_enough(const struct estimate *estimate)
{
    return estimate->borrowed >= sample_shortfall(&estimate->sample);
}

/* What the scatter between intervals does not show. */
static struct doubt own_doubt(const struct estimator *estimator, const struct estimate *estimate)
{
    const struct slice *open = &estimator->open;
    const struct interval *interval = &estimate->interval;
    double shortfall = sample_shortfall(&estimate->sample);
    double unseen = sample_unseen(&estimate->sample);
    double factor = open->running_ns ? (double)open->span_ns / (double)open->running_ns : 1;
    struct doubt doubt = {0};

    /* Rare events are missed or caught by chance, even where the intervals happen to be equal. */
    if (open->raw < FEW_EVENTS)
        doubt.variance = (double)(open->raw + 1) * factor * fmax(factor - 1, 0);
    /* Work that falls unevenly on the turns may be unlike the rest, as a start-up or an exit is. */
    if (open->due_ns)
        doubt.variance +=
            square(interval->count * (double)open->surplus_ns / (double)open->due_ns / 2);
    if (shortfall == 0)
        return doubt;

    double missed_burst = estimate->sample.whole - estimate->sample.seen * factor;

    /* Other groups saw work that it knows nothing of. It may have had an event each cycle. */
    if (estimate->scaling & SCALING_CYCLES && interval->count == 0 &&
        missed_burst > decayed_sums_exposure(&estimator->past))
        return (struct doubt){.variance = square(unseen)};

    double higher_rate = fmax(estimate->borrowed_rate, sample_rate(&estimate->sample));

    /* A borrowed rate hides its error from the scatter, and many loads may change at once. */
    doubt.common = higher_rate * unseen * shortfall / estimate->sample.needed;
    return doubt;
}

void estimator_free(struct estimator *estimator)
{
    free(estimator->parts);
    estimator->parts = NULL;
}

void estimator_add_part(struct estimator *estimator, uint64_t key, const struct slice *slice)
{
    enum scaling scaling = slice->all_running_ns ? SCALING_CYCLES : SCALING_TIME;

    /* A moment in which no group ran does not show what the groups carry. */
    if (scaling != estimator->parts_scaling && !slice->running_ns && !slice->all_running_ns)
        return;
    if (scaling != estimator->parts_scaling)
        estimator_free(estimator);
    estimator->parts_scaling = scaling;

    struct sample sample = sample_of(slice, scaling);

    cgroup_parts_add(&estimator->parts, key, &sample);
}

/* Widens the bound by all that this much time is filled in with, as nothing speaks for it. */
static void distrust(struct estimator *estimator, uint64_t unseen_ns)
{
    const struct slice *open = &estimator->open;
    double rate = open->running_ns ? (double)open->raw / (double)open->running_ns : 0;

    estimator->doubt.variance += square(fmax(rate, estimator->rate) * (double)unseen_ns);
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
    open->surplus_ns += slice->surplus_ns;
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

    struct interval interval = estimate_open(estimator).interval;
    uint64_t estimate = estimator->closed + open->raw + to_count(interval.fill);

    if ((int64_t)(estimate - estimator->value) > 0)
        estimator->value = estimate;
    if (is_first_turn && open->span_ns)
        estimator->first_rate = interval.count / (double)open->span_ns;
    if (slice->may_be_locked)
        distrust(estimator, excess(slice->span_ns, slice->running_ns));
}

void estimator_bridge(struct estimator *estimator, uint64_t gap_ns)
{
    distrust(estimator, gap_ns);
    estimator_add_slice(estimator, &(struct slice){.span_ns = gap_ns, .due_ns = gap_ns});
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

static double unsettled_variance(const struct estimator *estimator)
{
    return variance_model_open_variance(&estimator->variance_model, &(struct interval){0});
}

void estimator_close(struct estimator *estimator, uint64_t round_ns)
{
    const struct slice *open = &estimator->open;

    if (!open->running_ns || !open->span_ns)
        return;

    struct estimate estimate = estimate_open(estimator);

    if (!has_enough(&estimate))
        return;
    estimate.interval.rounds = fmax((double)open->span_ns / (double)round_ns, 1);
    /* Rates of different scalings cannot be compared. */
    if (estimator->scaling != estimate.scaling) {
        estimator->doubt.variance += unsettled_variance(estimator);
        estimator->variance_model = (struct variance_model){0};
        estimator->scaling = estimate.scaling;
    }
    doubt_add(&estimator->doubt, own_doubt(estimator, &estimate));
    estimator->doubt.variance += variance_model_add(&estimator->variance_model, &estimate.interval);
    if (estimate.scaling & SCALING_CYCLES)
        decayed_sums_add(&estimator->past, &estimate.sample,
                         (double)open->cycles / (double)open->running_ns);
    cgroup_parts_end_interval(&estimator->parts);
    if (estimator->intervals < UINT8_MAX)
        estimator->intervals++;
    estimator->has_history = true;
    end_interval(estimator, &estimate.interval);
}

void estimator_finish(struct estimator *estimator)
{
    if (!estimator_is_open(estimator) && !estimator->open.raw)
        return;

    struct interval interval = estimate_open(estimator).interval;

    /* With nothing seen now or before, there is no rate to fill the time in with. */
    if (estimator->open.span_ns && !estimator->open.running_ns && !estimator->has_rate)
        gaps_note(&estimator->gaps, GAP_NO_TURN);
    doubt_add(&estimator->doubt, estimator_edge_doubt(estimator));
    end_interval(estimator, &interval);
    estimator->estimates++;
    estimator->closed = estimator->value;
    estimator->variance_model = (struct variance_model){0};
    estimator->past = (struct decayed_sums){0};
    estimator_free(estimator);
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

struct doubt estimator_edge_doubt(const struct estimator *estimator)
{
    if (!estimator_is_open(estimator))
        return (struct doubt){0};

    struct estimate open = estimate_open(estimator);
    struct doubt doubt = own_doubt(estimator, &open);
    double held = (double)(int64_t)(estimator->value - estimator->closed) - open.interval.count;

    doubt.common += fabs(held);
    if (open.scaling == estimator->scaling)
        doubt.variance += variance_model_open_variance(&estimator->variance_model, &open.interval);
    else
        doubt.variance += unsettled_variance(estimator) +
                          variance_model_open_variance(&(struct variance_model){0}, &open.interval);
    return doubt;
}
