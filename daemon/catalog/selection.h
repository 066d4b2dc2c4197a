/* What a list of names came to: events to count, and the metrics and categories over them. */
#pragma once

#include "daemon/machine/machine.h"
#include "events/expression.h"

struct selected_event {
    /* As the client wrote it, or as its category or metric does. No two are equal. */
    char *name;
    /* Why this machine cannot count it, or NULL. */
    char *reason;
    /* "ns", "joules", "bytes", another unit from sysfs, or NULL. A count times `scale` is in it. */
    char *unit;
    double scale;
    /*
     * Their counts add up to the event's: one for each type of core, or each box of an uncore PMU.
     * To be opened only if there is no `reason`.
     */
    struct encoding *parts;
    size_t part_count;
};

struct selected_metric {
    char *name;
    struct expression *expression;
    /* Indexes into the events, each once. */
    size_t *inputs;
    size_t input_count;
};

struct selected_category {
    size_t *members;
    size_t member_count;
};

/* Owns all that it points to but the PMUs, so it outlives a reload of the definitions. */
struct selection {
    struct selected_event *events;
    size_t event_count;
    struct selected_metric *metrics;
    size_t metric_count;
    struct selected_category *categories;
    size_t category_count;
};

#define SELECTION_EVENTS_MAX 512
#define SELECTION_INPUTS_MAX EXPRESSION_INPUTS_MAX

void selection_free(struct selection *selection);

/* `values` is parallel to the metric's inputs. NaN after a division by zero. */
double selected_metric_evaluate(const struct selected_metric *metric, const double *values);
