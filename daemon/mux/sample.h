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
};

static inline double decayed_sums_rate(const struct decayed_sums *past)
{
    return past->exposure > 0 ? past->events / past->exposure : 0;
}

/* It fades as fast as new exposure comes in, so that an idle time does not erase it. */
static inline void decayed_sums_add(struct decayed_sums *past, const struct sample *sample)
{
    double displaced = sample->seen < past->exposure ? sample->seen / past->exposure : 1;
    double kept = 1 - displaced / 4;

    past->events = past->events * kept + sample->events;
    past->exposure = past->exposure * kept + sample->seen;
}
