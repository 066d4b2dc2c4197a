/* What the bound of an estimate is made from. It adds up over time, CPUs and cgroups. */
#pragma once

#include <math.h>

/* The truth is within this many standard deviations 19 times in 20. */
#define DOUBT_CONFIDENCE 1.96

struct doubt {
    /* Of errors that are independent. */
    double variance;
    /* The size of errors that may go the same way everywhere, and so do not average out. */
    double common;
};

static inline double square(double number)
{
    return number * number;
}

static inline void doubt_add(struct doubt *sum, struct doubt term)
{
    sum->variance += term.variance;
    sum->common += term.common;
}

/* Rounding must not take it below 0. */
static inline void doubt_subtract(struct doubt *sum, struct doubt term)
{
    sum->variance = fmax(sum->variance - term.variance, 0);
    sum->common = fmax(sum->common - term.common, 0);
}

static inline struct doubt doubt_share(struct doubt doubt, double share)
{
    return (struct doubt){doubt.variance * share, doubt.common * share};
}

static inline double doubt_bound(struct doubt doubt)
{
    return hypot(DOUBT_CONFIDENCE * sqrt(doubt.variance), doubt.common);
}
