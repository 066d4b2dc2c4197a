/*
 * How a session's selection is counted. Column i is event i. A metric that shares an input with an
 * earlier metric has a further column for it, counted in the same group as its other inputs.
 */
#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/counter/event_list.h"
#include "daemon/source/snapshot.h"

struct columns {
    struct event_list event_list;
    /* The event of each column. */
    size_t *events;
    struct column_id *ids;
    /* Equal for columns that began to count together, and lower for older ones. */
    uint64_t *births;
    /* The columns of each metric's inputs. */
    size_t (*inputs)[SELECTION_INPUTS_MAX];
};

/* With their own columns, a metric's inputs can begin together although the events did not. */
enum metric_input_columns { METRIC_INPUTS_SHARED, METRIC_INPUTS_OWN };

/* Takes the ids from `next_id` on. The selection must outlive them. Free them also if it fails. */
bool columns_init(struct columns *columns, const struct selection *selection,
                  enum metric_input_columns inputs, uint64_t *next_id);
void columns_free(struct columns *columns);
/* Equal for lists of the same events. */
uint64_t columns_signature(const struct columns *columns);
