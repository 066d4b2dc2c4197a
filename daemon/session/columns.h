/*
 * How a session's selection is counted. Column i is event i. A metric that shares an input with an
 * earlier metric has a further column for it, counted in the same group as its other inputs.
 */
#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/counter/order.h"

struct columns {
    struct order order;
    /* The event of each column, and an id that it keeps through reloads. */
    size_t *events;
    uint64_t *ids;
    /* The columns of each metric's inputs. */
    size_t (*inputs)[SELECTION_INPUTS_MAX];
};

/* Takes the ids from `next_id` on. The selection must outlive the columns. Free them also if it
 * fails. */
bool columns_init(struct columns *columns, const struct selection *selection, bool pinned,
                  uint64_t *next_id);
void columns_free(struct columns *columns);
/* Equal for orders of the same events. */
uint64_t columns_signature(const struct columns *columns);
