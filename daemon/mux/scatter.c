/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as the change from one rate to the next.
 * A change that is far larger than the usual ones, and does not undo the one before it, is taken
 * for a real step in the load and left out.
 */
#include "daemon/mux/scatter.h"

#include <math.h>

#include "base/macros.h"

/* A change is judged against another, so the noise is known after this many intervals. */
#define KNOWN_AFTER 3
/* A change of over this many times the usual is a step. */
#define STEP 6
/* The first changes need a wide margin, so the variance that they give stays open until this
 * many. */
#define SETTLED_AFTER 5
/* The mean squares follow about this many intervals. */
#define MEMORY 8
/* Allows for the error of the mean squares themselves. */
#define MARGIN 1.5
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
    return scatter->noise * MARGIN * (1 + square(5.0 / (scatter->intervals - 1)));
}

/* Where little was filled in, scatter is mostly the load's own. */
static double weight_of(const struct interval *interval)
{
    return fmin(2 * interval->unseen_share, 1);
}

static void learn_noise(struct scatter *scatter, double relative_change, double seconds)
{
    if (scatter->intervals < 2)
        return;

    /* The variance of a rate falls with the length of its interval. */
    double change = relative_change / sqrt(1 / scatter->seconds + 1 / seconds);
    double smaller = fmin(square(change), square(scatter->last_change));
    double usual = scatter->noise;

    /* A step inside an interval makes two changes the same way, and an error two that are opposed.
     */
    if (change * scatter->last_change < 0)
        usual = fmax(usual, smaller);
    if (scatter->intervals == KNOWN_AFTER)
        scatter->noise = (smaller + fmin(fmax(square(change), square(scatter->last_change)),
                                         square(STEP) * smaller)) /
                         2;
    else if (scatter->intervals > KNOWN_AFTER && square(change) <= square(STEP) * usual)
        average_in(&scatter->noise, square(change), scatter->intervals - 1);
    scatter->last_change = change;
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
    learn_noise(scatter, (rate - scatter->rates[1]) / level, interval->seconds);

    /* A step in the load falls somewhere in one round, which the groups then see unequally. */
    double variance =
        square((rate - scatter->rates[1]) * interval->exposure / interval->rounds / 2) *
        weight_of(interval);

    /*
     * A first interval of hardly one round may be a program's start-up, which is unlike the rest,
     * and which each group has either seen or missed.
     */
    if (scatter->intervals == 1 && interval->rounds < 2)
        scatter->first_unseen = interval->exposure * interval->unseen_share;
    if (scatter->intervals == 2)
        variance += square(level * scatter->first_unseen);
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
               (scatter->edge * scale + scatter->noise / scatter->seconds * open->count);
}

double scatter_disagreement(const struct scatter *scatter)
{
    double higher = fmax(scatter->rates[0], scatter->rates[1]);

    if (scatter->intervals < 2 || scatter->scale < MANY_EVENTS || higher == 0)
        return -1;
    return fabs(scatter->rates[0] - scatter->rates[1]) / higher;
}
