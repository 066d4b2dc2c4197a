/*
 * A session's totals at one instant. Rows and columns carry ids, so two sheets can be compared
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

struct sheet {
    uint64_t time;
    size_t rows, columns;
    /* Ascending. */
    uint64_t *row_ids;
    struct column_id *column_ids;
    /* The one allocation, which holds the ids too. */
    struct total *cells;
    size_t capacity;
};

size_t sheet_size(size_t rows, size_t columns);
/* Leaves the contents undefined. When out of memory, it returns false and changes nothing. */
bool sheet_resize(struct sheet *sheet, size_t rows, size_t columns);
bool sheet_copy(struct sheet *sheet, const struct sheet *source);
void sheet_free(struct sheet *sheet);

static inline struct total *sheet_row(const struct sheet *sheet, size_t row)
{
    return &sheet->cells[row * sheet->columns];
}

/* NULL if it has no such row. Rows must be asked for in order, with `*hint` starting at 0. */
const struct total *sheet_find_row(const struct sheet *sheet, uint64_t id, size_t *hint);
/* The one that a later sheet's column carries on from. SIZE_MAX if it has none. */
size_t sheet_find_column(const struct sheet *sheet, const struct sheet *later, size_t column);
