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

/* Fading sums of earlier samples, from which a shortfall is borrowed. Zeroed, it is empty. */
struct decayed_sums {
    double events, exposure;
    /* The most exposure that one sample saw. */
    double largest;
};

static inline double decayed_sums_rate(const struct decayed_sums *past)
{
    return past->exposure > 0 ? past->events / past->exposure : 0;
}

/*
 * What an event misses is a burst, so the rate must be that of bursts, however many idle samples
 * lie between them. Each sample therefore weighs by its size beside the largest. The sums fade as
 * fast as new exposure comes in, so that an idle time does not erase them either.
 */
static inline void decayed_sums_add(struct decayed_sums *past, const struct sample *sample)
{
    if (sample->seen == 0)
        return;
    if (sample->seen > past->largest) {
        past->events *= past->largest / sample->seen;
        past->exposure *= past->largest / sample->seen;
        past->largest = sample->seen;
    }

    double weight = sample->seen / past->largest;
    double seen = sample->seen * weight;
    double kept = 1 - (seen < past->exposure ? seen / past->exposure : 1) / 4;

    past->events = past->events * kept + sample->events * weight;
    past->exposure = past->exposure * kept + seen;
}
