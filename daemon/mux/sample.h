/*
 * What an event saw of an interval. Exposure is what its count is taken to be proportional to:
 * cycles where every group carries them, and otherwise nanoseconds.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct sample {
    double events;
    /* The interval's exposure, and the part in which the event ran. */
    double whole, seen;
    /* How much it has to see for its own rate to stand for the interval. */
    double needed;
};

static inline double sample_rate(const struct sample *sample)
{
    return sample->seen > 0 ? sample->events / sample->seen : 0;
}

static inline double sample_unseen(const struct sample *sample)
{
    return fmax(sample->whole - sample->seen, 0);
}

static inline double sample_shortfall(const struct sample *sample)
{
    return fmax(sample->needed - sample->seen, 0);
}

/*
 * Fading sums of earlier samples, from which a shortfall is borrowed. Zeroed, it is empty.
 *
 * What an event misses is a burst, so the rate must be that of bursts, also with many idle samples
 * between them. Each sample is therefore weighted by how busy the CPU was in it. Its size would not
 * do: of a short burst, the larger samples hold the middle and the smaller ones the ends.
 */
struct decayed_sums {
    /* Both are weighted. */
    double events, seen;
    /* Of the exposures. */
    double squares;
};

/* They fade by this much with each sample. */
#define DECAYED_SUMS_KEPT 0.875

static inline double decayed_sums_rate(const struct decayed_sums *past)
{
    return past->seen > 0 ? past->events / past->seen : 0;
}

/* How much exposure that rate can stand for. It is mostly that of the largest samples. */
static inline double decayed_sums_exposure(const struct decayed_sums *past)
{
    return sqrt(past->squares);
}

static inline void decayed_sums_add(struct decayed_sums *past, const struct sample *sample,
                                    double weight)
{
    if (sample->seen == 0)
        return;
    past->events = past->events * DECAYED_SUMS_KEPT + sample->events * weight;
    past->seen = past->seen * DECAYED_SUMS_KEPT + sample->seen * weight;
    past->squares = past->squares * DECAYED_SUMS_KEPT + sample->seen * sample->seen;
}
