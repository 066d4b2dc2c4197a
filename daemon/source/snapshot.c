#include "daemon/source/snapshot.h"

#include <stdlib.h>
#include <string.h>

size_t snapshot_size(size_t rows, size_t columns)
{
    return rows * columns * sizeof(struct total) + rows * sizeof(uint64_t) +
           columns * sizeof(struct column_id);
}

bool snapshot_resize(struct snapshot *snapshot, size_t rows, size_t columns)
{
    size_t size = snapshot_size(rows, columns) + 1;

    if (size > snapshot->capacity) {
        struct total *cells = malloc(size);

        if (!cells)
            return false;
        free(snapshot->cells);
        snapshot->cells = cells;
        snapshot->capacity = size;
    }
    snapshot->rows = rows;
    snapshot->columns = columns;
    snapshot->row_ids = (uint64_t *)(snapshot->cells + rows * columns);
    snapshot->column_ids = (struct column_id *)(snapshot->row_ids + rows);
    return true;
}

bool snapshot_copy(struct snapshot *snapshot, const struct snapshot *source)
{
    if (!snapshot_resize(snapshot, source->rows, source->columns))
        return false;
    memcpy(snapshot->cells, source->cells, snapshot_size(source->rows, source->columns));
    snapshot->time = source->time;
    return true;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->cells);
    *snapshot = (struct snapshot){0};
}

const struct total *snapshot_find_row(const struct snapshot *snapshot, uint64_t id, size_t *hint)
{
    while (*hint < snapshot->rows && snapshot->row_ids[*hint] < id)
        ++*hint;
    return *hint < snapshot->rows && snapshot->row_ids[*hint] == id ? snapshot_row(snapshot, *hint)
                                                                    : NULL;
}

size_t snapshot_find_column(const struct snapshot *snapshot, const struct snapshot *later,
                            size_t column)
{
    struct column_id id = later->column_ids[column];
    size_t found = SIZE_MAX;

    for (size_t step = 0; step < snapshot->columns; step++) {
        /* Without a reload, it is in the same place. */
        size_t i = (column + step) % snapshot->columns;

        if (snapshot->column_ids[i].own == id.own)
            return i;
        if (snapshot->column_ids[i].origin == id.origin && i < found)
            found = i;
    }
    return found;
}
