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
 * between them. Each sample is therefore weighted by its own exposure.
 */
struct decayed_sums {
    /* Of events times exposure, and of exposure squared. */
    double products, squares;
};

/* They fade by this much with each sample. */
#define DECAYED_SUMS_KEPT 0.875

static inline double decayed_sums_rate(const struct decayed_sums *past)
{
    return past->squares > 0 ? past->products / past->squares : 0;
}

/* How much exposure that rate can stand for. It is mostly that of the largest samples. */
static inline double decayed_sums_exposure(const struct decayed_sums *past)
{
    return sqrt(past->squares);
}

static inline void decayed_sums_add(struct decayed_sums *past, const struct sample *sample)
{
    if (sample->seen == 0)
        return;
    past->products = past->products * DECAYED_SUMS_KEPT + sample->events * sample->seen;
    past->squares = past->squares * DECAYED_SUMS_KEPT + sample->seen * sample->seen;
}
