/*
 * How differently a rotation's groups have fared from one epoch to the next. A load that changes
 * moves all their rates alike. One that drifts past them moves some up and others down.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A group's totals at the end of the last epoch, and its rate in that one. Zeroed, it is new. */
struct group_progress {
    uint64_t events, exposure;
    double rate;
};

/* Of the groups' relative changes of rate. Zero it at the end of each epoch, and add every group.
 */
struct disagreement {
    size_t count;
    double sum, squares;
};

void disagreement_add(struct disagreement *disagreement, struct group_progress *progress,
                      uint64_t events, uint64_t exposure);
/* From 0 to 1, or negative if the counts are too few to say. */
double disagreement_of(const struct disagreement *disagreement);
