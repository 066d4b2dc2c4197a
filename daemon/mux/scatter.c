/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as a rate's distance from the median of
 * itself and its neighbours, which a real step or ramp in the load leaves at zero.
 */
#include "daemon/mux/scatter.h"

#include <math.h>

#include "base/macros.h"

/* The mean square of that distance, for independent normal errors of variance 1. */
#define DISTANCE_PER_VARIANCE 0.78
/* A distance needs this many intervals. */
#define KNOWN_AFTER 3
/* The first distances need a wide margin, so the variance that they give stays open until this
 * many. */
#define SETTLED_AFTER 5
/* The mean squares follow about this many intervals. */
#define MEMORY 8
/* Allows for the error of the mean squares themselves. */
#define MARGIN 1.6
/* With this many events in an interval, chance moves its rate by a few percent at most. */
#define MANY_EVENTS 1e4

static double square(double number)
{
    return number * number;
}

static void average_in(double *mean, double value, unsigned count)
{
    *mean += (value - *mean) / fmin(count, MEMORY);
}

/* A mean square of few intervals may be far too small. This widens it, as Student's t does. */
static double noise_with_margin(const struct scatter *scatter)
{
    return scatter->noise * MARGIN * (1 + square(3.5 / (scatter->intervals - (KNOWN_AFTER - 1))));
}

/* Where little was filled in, scatter is mostly the load's own. */
static double weight_of(const struct interval *interval)
{
    return fmin(2 * interval->unseen_share, 1);
}

static double distance_from_median(const struct scatter *scatter, double rate)
{
    double before = scatter->rates[1] - scatter->rates[0];
    double after = scatter->rates[1] - rate;
    /* The first must not be zero by luck, so it takes a ramp for noise too. */
    bool extreme = before * after > 0 || scatter->intervals == KNOWN_AFTER;

    return extreme ? fmin(fabs(before), fabs(after)) : 0;
}

void scatter_mark(struct scatter *scatter, const struct interval *open)
{
    scatter->mark_count = open->count;
    scatter->mark_exposure = open->exposure;
}

static void learn_edge(struct scatter *scatter, double rate)
{
    /* If the load changed inside this interval, its start may match the last one instead. */
    double error = fmin(fabs(scatter->mark_count - rate * scatter->mark_exposure),
                        fabs(scatter->mark_count - scatter->rates[1] * scatter->mark_exposure));

    if (scatter->mark_exposure > 0)
        average_in(&scatter->edge, square(error / scatter->scale), scatter->intervals);
    scatter->mark_exposure = 0;
}

double scatter_add(struct scatter *scatter, const struct interval *interval)
{
    double rate = interval->count / interval->exposure;

    if (scatter->intervals++ == 0)
        scatter->rates[0] = scatter->rates[1] = rate;

    double level = fmax(fmax(rate, 0x1p-1000), fmax(scatter->rates[0], scatter->rates[1]));

    scatter->scale = level * interval->exposure;
    learn_edge(scatter, rate);
    if (scatter->intervals >= KNOWN_AFTER)
        average_in(&scatter->noise,
                   square(distance_from_median(scatter, rate) / level) * scatter->seconds /
                       DISTANCE_PER_VARIANCE,
                   scatter->intervals - (KNOWN_AFTER - 1));

    /* A step in the load falls somewhere in one round, which the groups then see unequally. */
    double variance =
        square((rate - scatter->rates[1]) * interval->exposure / interval->rounds / 2) *
        weight_of(interval);

    scatter->seconds = interval->seconds;
    scatter->rates[0] = scatter->rates[1];
    scatter->rates[1] = rate;
    scatter->pending_squares += square(scatter->scale) / interval->seconds * weight_of(interval);
    scatter->pending_fill += interval->fill;
    if (scatter->intervals < SETTLED_AFTER)
        return variance;
    variance += noise_with_margin(scatter) * scatter->pending_squares;
    scatter->pending_squares = scatter->pending_fill = 0;
    return variance;
}

double scatter_open_variance(const struct scatter *scatter, const struct interval *open)
{
    /* Until the noise is known, all that was filled in may be wrong. */
    if (scatter->intervals < KNOWN_AFTER)
        return square((scatter->pending_fill + open->fill) / 2);

    double scale = fmax(scatter->scale, open->count);

    return noise_with_margin(scatter) * scatter->pending_squares +
           weight_of(open) * scale *
               (scatter->edge * scale +
                noise_with_margin(scatter) / scatter->seconds * open->count);
}

double scatter_disagreement(const struct scatter *scatter)
{
    double higher = fmax(scatter->rates[0], scatter->rates[1]);

    if (scatter->intervals < 2 || scatter->scale < MANY_EVENTS || higher == 0)
        return -1;
    return fabs(scatter->rates[0] - scatter->rates[1]) / higher;
}
