/* What `top` shows: the latest reading, in the user's order, and where the user has scrolled to. */
#pragma once

#include <pmud.h>

#include "base/buffer.h"
#include "client/names/cgroup_names.h"

/* The sort column when it is the keys, and not an index into `columns`. */
#define SORT_BY_KEY SIZE_MAX

struct board_column {
    const struct pmud_series *series;
    bool is_metric;
    /* False for the inputs of metrics and the members of categories. */
    bool is_requested;
};

struct board {
    /* NULL while there is none; `message` then says why. */
    struct pmud_reading *reading;
    struct buffer message;
    /* The session's events, categories and metrics as the user named them, or NULL. It is owned. */
    json_t *requested;
    /* Metrics, then the events that were named, then the rest. What is unsupported has none. */
    struct board_column *columns;
    size_t column_count;
    /* The reading's keys, sorted. */
    size_t *rows;
    size_t row_count;
    /* What each of the reading's keys is called on the screen. */
    char **labels;
    struct cgroup_names names;

    size_t sort;
    /* Finds the column again in the next reading. Empty until one is chosen. */
    struct buffer sort_name;
    bool reversed;
    size_t first_row;
    /* Among cgroups, the row that Enter opens. Once it has been moved, it stays with its key. */
    size_t cursor;
    struct buffer cursor_key;
    /* Set by drawing: how many rows fit. */
    size_t page;
};

/* Takes the reading, which may be NULL. Returns false when out of memory. */
bool board_show(struct board *board, struct pmud_reading *reading);
/* Whether --sort may be given this name. */
bool board_can_sort(const struct pmud_reading *reading, const char *name);
void board_step_sort(struct board *board, bool forwards);
void board_reverse(struct board *board);
/* Moves the cursor if there is one, and otherwise the page. Stops at either end. */
void board_scroll(struct board *board, ptrdiff_t rows);
/* The cgroup under the cursor, or NULL. */
const char *board_selected(const struct board *board);
/* Puts the cursor on this key whenever a reading has it. With "", it stays on the first row. */
void board_select(struct board *board, const char *key);
void board_free(struct board *board);

/* A metric's value or a counter's rate, or NaN. `key` may be PMUD_TOTAL. */
double board_value(const struct board *board, size_t column, size_t key);
/* The lowest coverage among the counters, or NaN. */
double board_coverage(const struct board *board, size_t key);
/* The column that the bars show: the sort column, or else the default one. */
size_t board_bar_column(const struct board *board);
