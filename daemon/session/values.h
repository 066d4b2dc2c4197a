/* Turns sums of counts into the statuses, values and errors of a reading. */
#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/counter/total.h"
#include "daemon/session/reading.h"

/* One column over one span, for one key or for all. */
struct sum {
    struct total span;
    /* How long the event has run since the session opened. */
    double running_ns;
    /* What has kept the parts that never ran from running, other than waiting for a turn. */
    gap_set obstacles;
    /* Its target ran in the span, or it has such obstacles. */
    bool due;
    /* Of a level: the highest of those that could be read, in its raw unit. */
    bool has_level;
    int64_t level;
};

/* `earlier` is NULL for a span that begins at the opening. */
void sum_add(struct sum *sum, const struct total *now, const struct total *earlier);
/* A level has no span, and its sum is the highest. */
void sum_add_level(struct sum *sum, const struct total *now);

struct reading_cell values_of_counter(const struct selected_event *event, const struct sum *sum);
/* Sets all but the line's cells. */
void values_of_counter_line(const struct selected_event *event, const struct sum *sum,
                            struct reading_line *line);

/* `sums` is a row of them, and `columns` says which are the metric's inputs. */
struct metric_inputs {
    const struct selection *selection;
    const struct selected_metric *metric;
    const size_t *columns;
    double duration_s;
};

struct reading_cell values_of_metric(const struct metric_inputs *inputs, const struct sum *sums);
void values_of_metric_line(const struct metric_inputs *inputs, const struct sum *sums,
                           struct reading_line *line);
