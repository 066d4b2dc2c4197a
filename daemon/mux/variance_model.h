/* Learns from an event's successive intervals how wrong their estimates are. */
#pragma once

#include <stdbool.h>

/* The estimate of an interval, or of as much of it as has passed. */
struct interval {
    /* All of it, and the part of that which was filled in. */
    double count, fill;
    /* The cycles or nanoseconds that the count is taken to be proportional to. */
    double exposure;
    double seconds;
    /* The part of the time in which the event had no counter. */
    double unseen_share;
    /* How often the rotation went round, at least 1. Only variance_model_add() needs it. */
    double rounds;
};

/* Zeroed, it has seen no interval. Only variance_model.c looks inside. */
struct variance_model {
    unsigned intervals;
    /* The last two intervals' counts for each unit of exposure, the older first. */
    double rates[2];
    /* Of the last interval. */
    double exposure, seconds;
    /* The mean square of the relative error of a second's interval. */
    double noise;
    /* The last change of rate, scaled so that its square compares with `noise`. */
    double last_change;
    /* The variance of a second's count, as the largest recent burst suggests it. */
    double burst_variance;
    /* The exposure that the event missed of the first interval, if that was very short. */
    double first_unseen;
    /* Of the intervals before `noise` has settled: what to multiply it by, and their fill. */
    double pending_squares, pending_fill;
};

/* Returns the variance that has become known with this interval. */
double variance_model_add(struct variance_model *model, const struct interval *interval);
/* The variance of all that variance_model_add() has not yet returned it for. */
double variance_model_open_variance(const struct variance_model *model,
                                    const struct interval *open);
