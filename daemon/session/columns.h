/*
 * How a session's selection is counted. Column i is event i. A metric that shares an input with an
 * earlier metric has a further column for it, counted in the same group as its other inputs.
 */
#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/counter/event_list.h"
#include "daemon/session/sheet.h"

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

/*
 * Takes the ids from `next_id` on. With `own_inputs`, a metric's inputs all get further columns,
 * which can begin together although the events did not. The selection must outlive the columns.
 * Free them also if it fails.
 */
bool columns_init(struct columns *columns, const struct selection *selection, bool pinned,
                  bool own_inputs, uint64_t *next_id);
void columns_free(struct columns *columns);
/* Equal for orders of the same events. */
uint64_t columns_signature(const struct columns *columns);
