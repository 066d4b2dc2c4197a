/* What the bound of an estimate is made from. It adds up over time, CPUs and cgroups. */
#pragma once

#include <math.h>

/* The truth is within this many standard deviations 19 times in 20. */
#define DOUBT_CONFIDENCE 1.96

struct doubt {
    /* Of errors that are independent. */
    double variance;
    /* What was filled in at earlier rates. If many loads change at once, it errs the same way in
     * all. */
    double borrowed;
};

static inline void doubt_add(struct doubt *sum, struct doubt term)
{
    sum->variance += term.variance;
    sum->borrowed += term.borrowed;
}

/* Rounding must not take it below 0. */
static inline void doubt_subtract(struct doubt *sum, struct doubt term)
{
    sum->variance = fmax(sum->variance - term.variance, 0);
    sum->borrowed = fmax(sum->borrowed - term.borrowed, 0);
}

static inline struct doubt doubt_share(struct doubt doubt, double share)
{
    return (struct doubt){doubt.variance * share, doubt.borrowed * share};
}

/* It allows for half of all that was borrowed to be wrong together. */
static inline double doubt_bound(struct doubt doubt)
{
    return hypot(DOUBT_CONFIDENCE * sqrt(doubt.variance), doubt.borrowed / 2);
}
