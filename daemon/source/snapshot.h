/*
 * A session's totals at one instant. Rows and columns carry ids, so two snapshots can be compared
 * although CPUs, cgroups and events came and went between them. Zeroed, it is empty.
 */
#pragma once

#include <stddef.h>

#include "daemon/counter/total.h"

/*
 * An event's column keeps its `own` id through reloads. Any other takes its counts from the first
 * column of the same `origin`. Their estimates then drift apart, so the two must not be mixed up.
 */
struct column_id {
    uint64_t own, origin;
};

struct snapshot {
    uint64_t time;
    size_t rows, columns;
    /* Ascending. */
    uint64_t *row_ids;
    struct column_id *column_ids;
    /* The one allocation, which holds the ids too. */
    struct total *cells;
    size_t capacity;
};

size_t snapshot_size(size_t rows, size_t columns);
/* Leaves the contents undefined. When out of memory, it returns false and changes nothing. */
bool snapshot_resize(struct snapshot *snapshot, size_t rows, size_t columns);
bool snapshot_copy(struct snapshot *snapshot, const struct snapshot *source);
void snapshot_free(struct snapshot *snapshot);

static inline struct total *snapshot_row(const struct snapshot *snapshot, size_t row)
{
    return &snapshot->cells[row * snapshot->columns];
}

/* NULL if it has no such row. Rows must be asked for in order, with `*hint` starting at 0. */
const struct total *snapshot_find_row(const struct snapshot *snapshot, uint64_t id, size_t *hint);
/* The one that a later snapshot's column carries on from. SIZE_MAX if it has none. */
size_t snapshot_find_column(const struct snapshot *snapshot, const struct snapshot *later,
                            size_t column);
