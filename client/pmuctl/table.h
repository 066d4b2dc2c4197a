/* Aligned columns of untrusted text. A column with nothing in it is left out. */
#pragma once

#include "client/pmuctl/output.h"

#define TABLE_MAX_COLUMNS 12

struct table_column {
    /* If the first column's is NULL, there is no heading. */
    const char *title;
    bool right;
    /* Room to keep for later rows, where a table is printed in instalments. */
    size_t least_width;
};

/* Set the first two members, and zero the rest. */
struct table {
    const struct table_column *columns;
    size_t column_count;
    /* They only grow. */
    size_t widths[TABLE_MAX_COLUMNS];
    bool needs_heading;
    /* Row after row, each with a NUL. */
    struct buffer cells;
    size_t cell_count;
};

#define TABLE_OF(array) ((struct table){.columns = (array), .column_count = ARRAY_LENGTH(array)})

/* Each adds the next cell, and rows must be filled. NULL is an empty one. */
void table_add(struct table *table, const char *text);
/* For numbers and other short text. */
PRINTF_LIKE(2, 3) void table_printf(struct table *table, const char *format, ...);
/* Empties the buffer too. */
void table_take(struct table *table, struct buffer *text);

/*
 * Prints the rows and forgets them. Later rows line up with these, and get a new heading only if a
 * column had to grow. On a terminal, the last column wraps.
 */
void table_print(struct table *table, struct output *output);
/* The same, but set off by a blank line from what is still to be flushed. */
void table_print_section(struct table *table, struct output *output);
void table_free(struct table *table);
