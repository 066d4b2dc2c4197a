#include "daemon/mux/disagreement.h"

#include <math.h>

/* With this many events in an epoch, chance moves a group's rate by a few percent at most. */
#define MANY_EVENTS 2500

void disagreement_add(struct disagreement *disagreement, struct group_progress *progress,
                      uint64_t events, uint64_t exposure)
{
    double seen = fmax((double)(exposure - progress->exposure), 1);
    double rate = (double)(events - progress->events) / seen;
    double higher = fmax(rate, progress->rate);

    if (higher * seen >= MANY_EVENTS) {
        double change = (rate - progress->rate) / higher;

        disagreement->count++;
        disagreement->sum += change;
        disagreement->squares += change * change;
    }
    *progress = (struct group_progress){events, exposure, rate};
}

double disagreement_of(const struct disagreement *disagreement)
{
    double count = (double)disagreement->count;

    if (disagreement->count == 0)
        return -1;

    /* A single group's change could be either. */
    double common = disagreement->count > 1 ? disagreement->sum / count : 0;

    return sqrt(fmax(disagreement->squares / count - common * common, 0));
}
