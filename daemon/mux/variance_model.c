/*
 * The schedule sees to it that the intervals' errors are independent, or else cancel, so they
 * show as scatter between their rates. Scatter is measured as the change from one rate to the next.
 * A change that is far larger than the usual ones, and does not undo the one before it, is taken
 * for a real step in the load and left out.
 */
#include "daemon/mux/variance_model.h"

#include "daemon/mux/doubt.h"

/* A change is judged against another, so the noise is known after this many intervals. */
#define KNOWN_AFTER 3
/* The first changes need a wide margin, so their variance stays open until this many. */
#define SETTLED_AFTER 5
/* A change of over this many times the usual is a step. */
#define STEP 6
/* The noise follows about this many intervals. */
#define MEMORY 8
/* Allows for the error of the noise itself. */
#define MARGIN 1.5
/* A burst is remembered for about this long. */
#define BURST_MEMORY_S 8

/* A mean square of few intervals may be far too small. This widens it, as Student's t does. */
static double noise_with_margin(const struct variance_model *model)
{
    return model->noise * MARGIN * (1 + square(5.0 / (model->intervals - 1)));
}

/* Where little was filled in, scatter is mostly the load's own. */
static double weight_of(const struct interval *interval)
{
    return fmin(2 * interval->unseen_share, 1);
}

/* The rate that errors are relative to. It is never 0. */
static double level_of(const struct variance_model *model)
{
    return fmax(fmax(model->rates[0], model->rates[1]), 0x1p-1000);
}

static void learn_noise(struct variance_model *model, double relative_change, double seconds)
{
    /* The variance of a rate falls with the length of its interval. */
    double change = relative_change / sqrt(1 / model->seconds + 1 / seconds);
    double smaller = fmin(square(change), square(model->last_change));
    double larger = fmax(square(change), square(model->last_change));
    double usual = model->noise;

    /* A step inside an interval makes two changes the same way, and an error two opposed ones. */
    if (change * model->last_change < 0)
        usual = fmax(usual, smaller);
    if (model->intervals == KNOWN_AFTER)
        model->noise = (smaller + fmin(larger, square(STEP) * smaller)) / 2;
    else if (model->intervals > KNOWN_AFTER && square(change) <= square(STEP) * usual)
        model->noise += (square(change) - model->noise) / fmin(model->intervals - 1, MEMORY);
    model->last_change = change;
}

/*
 * A burst is an interval that stands out from both its neighbours. An event that has caught one
 * misses others, in intervals that look quiet. The less it stands out, the more it is mere noise.
 */
static void learn_burst(struct variance_model *model, double rate, double seconds)
{
    double height = fmax(model->rates[1] - fmax(model->rates[0], rate), 0);
    double burst = height * model->exposure * (height / level_of(model));

    model->burst_variance =
        fmax(model->burst_variance * exp(-seconds / BURST_MEMORY_S), square(burst / 2));
}

double variance_model_add(struct variance_model *model, const struct interval *interval)
{
    double rate = interval->count / interval->exposure;

    if (model->intervals++ == 0)
        model->rates[0] = model->rates[1] = rate;

    double level = fmax(rate, level_of(model));
    double change = rate - model->rates[1];

    if (model->intervals > 1) {
        learn_noise(model, change / level, interval->seconds);
        learn_burst(model, rate, interval->seconds);
    }
    model->rates[0] = model->rates[1];
    model->rates[1] = rate;
    model->exposure = interval->exposure;
    model->seconds = interval->seconds;

    double squares = square(level * interval->exposure) / interval->seconds;
    /* A step in the load falls somewhere in one round, which the groups then see unequally. */
    double step = square(change * interval->exposure / interval->rounds / 2);
    double bursts = fmax(model->burst_variance * interval->seconds - model->noise * squares, 0);
    double variance = (step + bursts) * weight_of(interval);

    /*
     * A first interval of hardly one round may be a program's start-up, which is unlike the rest,
     * and which each group has either seen or missed.
     */
    if (model->intervals == 1 && interval->rounds < 2)
        model->first_unseen = interval->exposure * interval->unseen_share;
    if (model->intervals == 2)
        variance += square(level * model->first_unseen);
    model->pending_squares += squares * weight_of(interval);
    model->pending_fill += interval->fill;
    if (model->intervals < SETTLED_AFTER)
        return variance;
    variance += noise_with_margin(model) * model->pending_squares;
    model->pending_squares = model->pending_fill = 0;
    return variance;
}

double variance_model_open_variance(const struct variance_model *model, const struct interval *open)
{
    /* Until the noise is known, all that was filled in may be wrong. */
    if (model->intervals < KNOWN_AFTER)
        return square((model->pending_fill + open->fill) / 2);

    double scale = fmax(level_of(model) * model->exposure, open->count);
    double scatter = model->noise / model->seconds * scale * open->count;
    /* Part of an interval need not have been sampled as evenly as a whole one. */
    double departure = square(open->count - model->rates[1] * open->exposure);

    return noise_with_margin(model) * model->pending_squares +
           (scatter + departure) * weight_of(open);
}
