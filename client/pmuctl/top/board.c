#include "client/pmuctl/top/board.h"

#include <math.h>

#include "base/ascii.h"
#include "client/pmuctl/figure.h"
#include "client/pmuctl/memory.h"
#include "client/pmuctl/notes.h"

#define KEY_NAME "key"

double board_value(const struct board *board, size_t column, size_t key)
{
    const struct board_column *chosen = &board->columns[column];

    return chosen->is_metric ? pmud_series_value(chosen->series, key)
                             : rate_of(board->reading, chosen->series, key);
}

double board_coverage(const struct board *board, size_t key)
{
    double lowest = NAN;

    for (size_t i = 0; i < board->column_count; i++) {
        const struct pmud_series *series = board->columns[i].series;

        if (!board->columns[i].is_metric &&
            pmud_series_status(series, key) != PMUD_STATUS_UNSUPPORTED)
            lowest = fmin(lowest, coverage_of(series, key));
    }
    return lowest;
}

static const char *requested_at(const struct board *board, size_t index)
{
    const char *name = json_string_value(json_array_get(board->requested, index));

    return name ? name : "";
}

static size_t find_column(const struct board *board, const struct pmud_series *series)
{
    for (size_t i = 0; i < board->column_count; i++) {
        if (board->columns[i].series == series)
            return i;
    }
    return SORT_BY_KEY;
}

/* A reading does not say what a category holds, but it was not named by itself. */
static size_t first_of_category(const struct board *board)
{
    for (size_t i = 0; i < board->column_count; i++) {
        if (!board->columns[i].is_requested)
            return i;
    }
    return SORT_BY_KEY;
}

/* The first thing that was asked for and can be counted. */
static size_t default_column(const struct board *board)
{
    for (size_t i = 0; i < json_array_size(board->requested); i++) {
        const struct pmud_series *series =
            pmud_reading_find(board->reading, requested_at(board, i));
        size_t column = series ? find_column(board, series) : first_of_category(board);

        if (column != SORT_BY_KEY)
            return column;
    }
    return board->column_count ? 0 : SORT_BY_KEY;
}

size_t board_bar_column(const struct board *board)
{
    return board->sort == SORT_BY_KEY ? default_column(board) : board->sort;
}

/* Largest first and missing values last; ties go by key, so that idle rows stay in place. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct board *board = context;
    size_t keys[] = {*(const size_t *)left, *(const size_t *)right};
    int direction = board->reversed ? -1 : 1;
    int by_key = strverscmp(board->labels[keys[0]], board->labels[keys[1]]);

    if (board->sort == SORT_BY_KEY)
        return direction * by_key;

    double first = board_value(board, board->sort, keys[0]);
    double second = board_value(board, board->sort, keys[1]);

    if (!isnan(first) != !isnan(second))
        return isnan(first) ? 1 : -1;
    if (first > second)
        return -direction;
    if (first < second)
        return direction;
    return by_key;
}

static void sort_rows(struct board *board)
{
    if (board->row_count)
        qsort_r(board->rows, board->row_count, sizeof(*board->rows), compare_rows, board);
    board->cursor = 0;
    for (size_t i = 0; i < board->row_count; i++)
        if (!strcmp(pmud_reading_key(board->reading, board->rows[i]),
                    buffer_text(&board->cursor_key)))
            board->cursor = i;
}

static size_t find_sort(const struct board *board)
{
    const char *name = buffer_text(&board->sort_name);

    if (ascii_equal_nocase(name, KEY_NAME))
        return SORT_BY_KEY;

    size_t column = find_column(board, pmud_reading_find(board->reading, name));

    return column == SORT_BY_KEY ? default_column(board) : column;
}

static bool is_supported(const struct pmud_series *series)
{
    return series && pmud_series_status(series, PMUD_TOTAL) != PMUD_STATUS_UNSUPPORTED;
}

bool board_can_sort(const struct pmud_reading *reading, const char *name)
{
    return ascii_equal_nocase(name, KEY_NAME) || is_supported(pmud_reading_find(reading, name));
}

static bool is_requested(const struct board *board, const struct pmud_series *series)
{
    for (size_t i = 0; i < json_array_size(board->requested); i++) {
        if (ascii_equal_nocase(requested_at(board, i), pmud_series_name(series)))
            return true;
    }
    return false;
}

static void add_column(struct board *board, struct board_column column)
{
    if (is_supported(column.series))
        board->columns[board->column_count++] = column;
}

static void add_columns(struct board *board, const struct pmud_reading *reading)
{
    for (size_t i = 0; i < pmud_reading_metric_count(reading); i++) {
        const struct pmud_series *metric = pmud_reading_metric(reading, i);

        add_column(board, (struct board_column){.series = metric,
                                                .is_metric = true,
                                                .is_requested = is_requested(board, metric)});
    }
    for (size_t i = 0; i < pmud_reading_counter_count(reading); i++) {
        const struct pmud_series *counter = pmud_reading_counter(reading, i);

        if (is_requested(board, counter))
            add_column(board, (struct board_column){.series = counter, .is_requested = true});
    }
    for (size_t i = 0; i < pmud_reading_counter_count(reading); i++) {
        const struct pmud_series *counter = pmud_reading_counter(reading, i);

        if (!is_requested(board, counter))
            add_column(board, (struct board_column){.series = counter});
    }
}

static char *label_of(struct board *board, size_t key)
{
    const char *name = pmud_reading_key(board->reading, key);
    const char *command = pmud_reading_key_name(board->reading, key);
    struct buffer label = {0};

    if (pmud_reading_by(board->reading) == PMUD_BY_CGROUP)
        name = cgroup_names_find(&board->names, name).display;
    if (command)
        buffer_printf(&label, "%7s %s", name, command);
    else
        buffer_append_text(&label, name);
    return or_exit(label.failed ? NULL : label.data);
}

static bool fill(struct board *board, const struct pmud_reading *reading)
{
    size_t key_count = pmud_reading_key_count(reading);

    board->columns = calloc(series_count(reading) + 1, sizeof(*board->columns));
    board->rows = calloc(key_count + 1, sizeof(*board->rows));
    board->labels = calloc(key_count + 1, sizeof(*board->labels));
    if (!board->columns || !board->rows || !board->labels)
        return false;
    add_columns(board, reading);
    cgroup_names_begin_round(&board->names);
    for (size_t key = 0; key < key_count; key++) {
        board->rows[key] = key;
        board->labels[key] = label_of(board, key);
    }
    board->row_count = key_count;
    return true;
}

static void clear(struct board *board)
{
    pmud_reading_free(board->reading);
    free(board->columns);
    free(board->rows);
    for (size_t key = 0; key < board->row_count; key++)
        free(board->labels[key]);
    free(board->labels);
    board->labels = NULL;
    board->columns = NULL;
    board->rows = NULL;
    board->column_count = board->row_count = 0;
}

bool board_show(struct board *board, struct pmud_reading *reading)
{
    clear(board);
    board->reading = reading;
    if (!reading)
        return true;
    if (!fill(board, reading))
        return false;
    board->sort = find_sort(board);
    sort_rows(board);
    return true;
}

void board_step_sort(struct board *board, bool forwards)
{
    size_t places = board->column_count + 1;

    if (!board->reading)
        return;
    /* Adding 1 to SORT_BY_KEY gives 0: the keys stand before the first column. */
    board->sort = (board->sort + 1 + (forwards ? 1 : places - 1)) % places - 1;
    buffer_truncate(&board->sort_name, 0);
    buffer_append_text(&board->sort_name,
                       board->sort == SORT_BY_KEY
                           ? KEY_NAME
                           : pmud_series_name(board->columns[board->sort].series));
    board_select(board, "");
    sort_rows(board);
}

void board_reverse(struct board *board)
{
    board->reversed = !board->reversed;
    board_select(board, "");
    sort_rows(board);
}

const char *board_selected(const struct board *board)
{
    if (!board->row_count || pmud_reading_by(board->reading) != PMUD_BY_CGROUP)
        return NULL;
    return pmud_reading_key(board->reading, board->rows[board->cursor]);
}

void board_select(struct board *board, const char *key)
{
    buffer_truncate(&board->cursor_key, 0);
    buffer_append_text(&board->cursor_key, key);
    if (!*key)
        board->first_row = 0;
}

static size_t move_within(size_t place, ptrdiff_t distance, size_t last)
{
    size_t moved =
        distance < 0 ? (size_t)excess(place, (size_t)-distance) : place + (size_t)distance;

    return moved < last ? moved : last;
}

void board_scroll(struct board *board, ptrdiff_t rows)
{
    size_t last_first_row = (size_t)excess(board->row_count, board->page);

    if (!board_selected(board)) {
        board->first_row = move_within(board->first_row, rows, last_first_row);
        return;
    }
    if (rows) {
        board->cursor = move_within(board->cursor, rows, board->row_count - 1);
        board_select(board, board_selected(board));
    }
    board->first_row = move_within(board->first_row, 0, last_first_row);
    if (board->cursor < board->first_row)
        board->first_row = board->cursor;
    else if (board->cursor >= board->first_row + board->page)
        board->first_row = board->cursor + 1 - board->page;
}

void board_free(struct board *board)
{
    clear(board);
    json_decref(board->requested);
    cgroup_names_free(&board->names);
    buffer_free(&board->message);
    buffer_free(&board->sort_name);
    buffer_free(&board->cursor_key);
}
