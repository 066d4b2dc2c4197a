/* Takes the output of -x and -j apart into what must be equal between two runs, and the counts. */
#pragma once

#include "base/buffer.h"

#define SHAPE_COUNTS_MAX 64

struct shape {
    /* The output with each measured number as its form, such as "#.00". */
    struct buffer text;
    /* The counts of the one event that was asked for, in their order. */
    double counts[SHAPE_COUNTS_MAX];
    size_t count;
};

/* Fills a zeroed shape. `event` may be NULL. Lines of other kinds stay as they are. */
void shape_take(struct shape *shape, const char *output, const char *event);
void shape_free(struct shape *shape);
