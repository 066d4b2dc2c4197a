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

/* Zeroed, it has seen no interval. Only scatter.c looks inside. */
struct variance_model {
    unsigned intervals;
    /* The last two intervals' counts for each unit of exposure, the older first. */
    double rates[2];
    /* An interval's count at the highest recent rate. Errors are relative to it. */
    double scale;
    /* The length of the last interval. */
    double seconds;
    /* Mean squares: of the error of a second's interval, and of the error from stopping inside one.
     */
    double noise, edge;
    /* The last change of rate, scaled so that its square compares with `noise`. */
    double last_change;
    /* The exposure that the event missed of the first interval, if that was very short. */
    double first_unseen;
    double mark_count, mark_exposure;
    /* Intervals that ended before `noise` had settled: what it is to be multiplied by, and their
     * fill. */
    double pending_squares, pending_fill;
};

/* Notes the open interval's estimate, to learn at its end how wrong such estimates are. */
void variance_model_mark(struct variance_model *variance_model, const struct interval *open);
/* Returns the variance that has become known with this interval. */
double variance_model_add(struct variance_model *variance_model, const struct interval *interval);
/* The variance of all that variance_model_add() has not yet returned it for. */
double variance_model_open_variance(const struct variance_model *variance_model,
                                    const struct interval *open);
/* How far the last two intervals' rates are apart, 0 to 1. Negative if counts are too few to say.
 */
double variance_model_disagreement(const struct variance_model *variance_model);
