#include "daemon/session/sheet.h"

#include <stdlib.h>
#include <string.h>

size_t sheet_size(size_t rows, size_t columns)
{
    return rows * columns * sizeof(struct total) + rows * sizeof(uint64_t) +
           columns * sizeof(struct column_id);
}

bool sheet_resize(struct sheet *sheet, size_t rows, size_t columns)
{
    size_t size = sheet_size(rows, columns) + 1;

    if (size > sheet->capacity) {
        struct total *cells = malloc(size);

        if (!cells)
            return false;
        free(sheet->cells);
        sheet->cells = cells;
        sheet->capacity = size;
    }
    sheet->rows = rows;
    sheet->columns = columns;
    sheet->row_ids = (uint64_t *)(sheet->cells + rows * columns);
    sheet->column_ids = (struct column_id *)(sheet->row_ids + rows);
    return true;
}

bool sheet_copy(struct sheet *sheet, const struct sheet *source)
{
    if (!sheet_resize(sheet, source->rows, source->columns))
        return false;
    memcpy(sheet->cells, source->cells, sheet_size(source->rows, source->columns));
    sheet->time = source->time;
    return true;
}

void sheet_free(struct sheet *sheet)
{
    free(sheet->cells);
    *sheet = (struct sheet){0};
}

const struct total *sheet_find_row(const struct sheet *sheet, uint64_t id, size_t *hint)
{
    while (*hint < sheet->rows && sheet->row_ids[*hint] < id)
        ++*hint;
    return *hint < sheet->rows && sheet->row_ids[*hint] == id ? sheet_row(sheet, *hint) : NULL;
}

size_t sheet_find_column(const struct sheet *sheet, const struct sheet *later, size_t column)
{
    struct column_id id = later->column_ids[column];
    size_t found = SIZE_MAX;

    for (size_t step = 0; step < sheet->columns; step++) {
        /* Without a reload, it is in the same place. */
        size_t i = (column + step) % sheet->columns;

        if (sheet->column_ids[i].own == id.own)
            return i;
        if (sheet->column_ids[i].origin == id.origin && i < found)
            found = i;
    }
    return found;
}
