/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as the change from one rate to the next.
 * A change that is far larger than the usual ones, and does not undo the one before it, is taken
 * for a real step in the load and left out.
 */
#include "daemon/mux/variance_model.h"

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
static double noise_with_margin(const struct variance_model *variance_model)
{
    return variance_model->noise * MARGIN * (1 + square(5.0 / (variance_model->intervals - 1)));
}

/* Where little was filled in, scatter is mostly the load's own. */
static double weight_of(const struct interval *interval)
{
    return fmin(2 * interval->unseen_share, 1);
}

static void learn_noise(struct variance_model *variance_model, double relative_change,
                        double seconds)
{
    if (variance_model->intervals < 2)
        return;

    /* The variance of a rate falls with the length of its interval. */
    double change = relative_change / sqrt(1 / variance_model->seconds + 1 / seconds);
    double smaller = fmin(square(change), square(variance_model->last_change));
    double usual = variance_model->noise;

    /* A step inside an interval makes two changes the same way, and an error two that are opposed.
     */
    if (change * variance_model->last_change < 0)
        usual = fmax(usual, smaller);
    if (variance_model->intervals == KNOWN_AFTER)
        variance_model->noise =
            (smaller + fmin(fmax(square(change), square(variance_model->last_change)),
                            square(STEP) * smaller)) /
            2;
    else if (variance_model->intervals > KNOWN_AFTER && square(change) <= square(STEP) * usual)
        average_in(&variance_model->noise, square(change), variance_model->intervals - 1);
    variance_model->last_change = change;
}

void variance_model_mark(struct variance_model *variance_model, const struct interval *open)
{
    variance_model->mark_count = open->count;
    variance_model->mark_exposure = open->exposure;
}

static void learn_edge(struct variance_model *variance_model, double rate)
{
    /* If the load changed inside this interval, its start may match the last one instead. */
    double error = fmin(fabs(variance_model->mark_count - rate * variance_model->mark_exposure),
                        fabs(variance_model->mark_count -
                             variance_model->rates[1] * variance_model->mark_exposure));

    if (variance_model->mark_exposure > 0)
        average_in(&variance_model->edge, square(error / variance_model->scale),
                   variance_model->intervals);
    variance_model->mark_exposure = 0;
}

double variance_model_add(struct variance_model *variance_model, const struct interval *interval)
{
    double rate = interval->count / interval->exposure;

    if (variance_model->intervals++ == 0)
        variance_model->rates[0] = variance_model->rates[1] = rate;

    double level =
        fmax(fmax(rate, 0x1p-1000), fmax(variance_model->rates[0], variance_model->rates[1]));

    variance_model->scale = level * interval->exposure;
    learn_edge(variance_model, rate);
    learn_noise(variance_model, (rate - variance_model->rates[1]) / level, interval->seconds);

    /* A step in the load falls somewhere in one round, which the groups then see unequally. */
    double variance =
        square((rate - variance_model->rates[1]) * interval->exposure / interval->rounds / 2) *
        weight_of(interval);

    /*
     * A first interval of hardly one round may be a program's start-up, which is unlike the rest,
     * and which each group has either seen or missed.
     */
    if (variance_model->intervals == 1 && interval->rounds < 2)
        variance_model->first_unseen = interval->exposure * interval->unseen_share;
    if (variance_model->intervals == 2)
        variance += square(level * variance_model->first_unseen);
    variance_model->seconds = interval->seconds;
    variance_model->rates[0] = variance_model->rates[1];
    variance_model->rates[1] = rate;
    variance_model->pending_squares +=
        square(variance_model->scale) / interval->seconds * weight_of(interval);
    variance_model->pending_fill += interval->fill;
    if (variance_model->intervals < SETTLED_AFTER)
        return variance;
    variance += noise_with_margin(variance_model) * variance_model->pending_squares;
    variance_model->pending_squares = variance_model->pending_fill = 0;
    return variance;
}

double variance_model_open_variance(const struct variance_model *variance_model,
                                    const struct interval *open)
{
    /* Until the noise is known, all that was filled in may be wrong. */
    if (variance_model->intervals < KNOWN_AFTER)
        return square((variance_model->pending_fill + open->fill) / 2);

    double scale = fmax(variance_model->scale, open->count);

    return noise_with_margin(variance_model) * variance_model->pending_squares +
           weight_of(open) * scale *
               (variance_model->edge * scale +
                variance_model->noise / variance_model->seconds * open->count);
}

double variance_model_disagreement(const struct variance_model *variance_model)
{
    double higher = fmax(variance_model->rates[0], variance_model->rates[1]);

    if (variance_model->intervals < 2 || variance_model->scale < MANY_EVENTS || higher == 0)
        return -1;
    return fabs(variance_model->rates[0] - variance_model->rates[1]) / higher;
}
