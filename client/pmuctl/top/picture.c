#include "client/pmuctl/top/picture.h"

#include <math.h>

#include "client/pmuctl/figure.h"
#include "client/pmuctl/notes.h"
#include "client/pmuctl/text.h"

/* A cell is a space, its text, and a mark for estimates or for the order. */
#define CELL_EXTRA 2
#define MIN_CELL 6
#define MAX_CELL 24
#define COVERAGE_WIDTH 7
/* For " +12", which says how many columns are hidden. */
#define HIDDEN_WIDTH 4
#define MIN_BAR 8
#define MAX_BAR 50
/* The title, the heading, the totals and the footer. */
#define FIXED_LINES 4
#define LEGEND "~ estimate  * partial"

struct layout {
    struct picture *picture;
    const struct board *board;
    size_t key_width;
    bool keys_are_cut;
    /* The columns before this one fit, beside the one that is sorted by. */
    size_t end;
    size_t bar_width;
    double bar_scale;
};

static size_t clamp(size_t value, size_t least, size_t most)
{
    if (value > most)
        return most;
    return value < least ? least : value;
}

static size_t safe_width(const char *text)
{
    CLEANUP(buffer_free) struct buffer safe = {0};

    text_append_safe(&safe, text);
    return text_width(buffer_text(&safe));
}

/* Text that is too long loses its start, since names and paths differ most at their ends. */
static void append_fitted(struct buffer *out, const char *text, size_t width, bool right)
{
    CLEANUP(buffer_free) struct buffer safe = {0};

    text_append_safe(&safe, text);

    const char *dots = text_width(buffer_text(&safe)) > width ? ".." : "";
    const char *shown = text_tail(buffer_text(&safe), width - strlen(dots));
    int padding = (int)(width - strlen(dots) - text_width(shown));

    buffer_printf(out, "%*s%s%s%*s", right ? padding : 0, "", dots, shown, right ? 0 : padding, "");
}

/* The top-down shares come several at a time, and their common start would leave room for one. */
static const char *column_title(const struct board *board, size_t column)
{
    static const char prefix[] = "topdown-";
    const char *name = pmud_series_name(board->columns[column].series);

    if (board->columns[column].is_metric && strncmp(name, prefix, strlen(prefix)) == 0)
        return name + strlen(prefix);
    return name;
}

static size_t cell_width(const struct board *board, size_t column)
{
    return clamp(safe_width(column_title(board, column)), MIN_CELL, MAX_CELL);
}

static bool is_shown(const struct board *board, size_t end, size_t column)
{
    return column < end || column == board->sort;
}

/* All of a line but its key and its bar, when the columns before `end` are shown. */
static size_t columns_width(const struct board *board, size_t end)
{
    size_t width = 1 + COVERAGE_WIDTH;

    for (size_t i = 0; i < board->column_count; i++) {
        if (is_shown(board, end, i))
            width += cell_width(board, i) + CELL_EXTRA;
    }
    return width;
}

/* The columns up to here are what the user came for. Those after them are inputs and members. */
static size_t wanted_end(const struct board *board)
{
    size_t end = 0;

    while (end < board->column_count &&
           (board->columns[end].is_metric || board->columns[end].is_requested))
        end++;
    return end;
}

/* Names stay whole if they fit beside one column. Those that are cut anyway make room for more. */
static void place_keys(struct layout *layout)
{
    const struct board *board = layout->board;
    size_t screen = layout->picture->width;
    size_t least = columns_width(board, layout->end) + HIDDEN_WIDTH;
    size_t wanted = columns_width(board, wanted_end(board)) + HIDDEN_WIDTH;
    size_t width = strlen(key_title(pmud_reading_by(board->reading)));

    for (size_t key = 0; key < board->row_count; key++)
        width = clamp(safe_width(board->labels[key]), width, SIZE_MAX);
    layout->keys_are_cut = width + least > screen;
    if (layout->keys_are_cut)
        width = clamp(clamp((size_t)excess(screen, wanted), screen / 2, width), 0,
                      (size_t)excess(screen, least));
    layout->key_width = clamp(width, strlen(TOTAL_KEY), SIZE_MAX);
}

/* Room goes to the wanted columns, then to a short bar, to the other columns, and to the bar. */
static void place_columns(struct layout *layout)
{
    const struct board *board = layout->board;
    size_t room = (size_t)excess(layout->picture->width, layout->key_width);

    for (; layout->end < board->column_count; layout->end++) {
        size_t needed = columns_width(board, layout->end + 1);

        if (layout->end >= wanted_end(board))
            needed += MIN_BAR;
        else if (layout->end + 1 < board->column_count)
            needed += HIDDEN_WIDTH;
        if (needed > room)
            break;
    }
    room = (size_t)excess(room, columns_width(board, layout->end));
    if (layout->keys_are_cut)
        layout->key_width += (size_t)excess(room, HIDDEN_WIDTH);
    if (layout->keys_are_cut || layout->end < wanted_end(board))
        return;
    if (room < MIN_BAR || board_bar_column(board) == SORT_BY_KEY)
        return;
    layout->bar_width = clamp(room - 1, 0, MAX_BAR);
    for (size_t key = 0; key < board->row_count; key++)
        layout->bar_scale =
            fmax(layout->bar_scale, board_value(board, board_bar_column(board), key));
}

static const char *order_mark(const struct layout *layout, size_t column)
{
    bool rising = layout->board->reversed != (column == SORT_BY_KEY);

    if (column != layout->board->sort)
        return " ";
    if (layout->picture->unicode)
        return rising ? "▲" : "▼";
    return rising ? "<" : ">";
}

static void draw_heading(const struct layout *layout, struct buffer *out)
{
    const struct board *board = layout->board;
    size_t hidden = 0;

    append_fitted(out, key_title(pmud_reading_by(board->reading)), layout->key_width, false);
    buffer_append_text(out, order_mark(layout, SORT_BY_KEY));
    for (size_t i = 0; i < board->column_count; i++) {
        if (!is_shown(board, layout->end, i)) {
            hidden++;
            continue;
        }
        buffer_append_text(out, " ");
        append_fitted(out, column_title(board, i), cell_width(board, i), true);
        buffer_append_text(out, order_mark(layout, i));
    }
    append_fitted(out, "COVER", COVERAGE_WIDTH, true);
    if (hidden)
        buffer_printf(out, " +%zu", hidden);
    if (hidden &&
        layout->key_width + columns_width(board, layout->end) + HIDDEN_WIDTH + strlen(" more") <=
            layout->picture->width)
        buffer_append_text(out, " more");
    buffer_append_text(out, "\n");
}

static void draw_cell(const struct board *board, size_t column, size_t key, struct buffer *out)
{
    double value = board_value(board, column, key);
    enum pmud_status status = pmud_series_status(board->columns[column].series, key);

    buffer_append_text(out, " ");
    append_fitted(out, isnan(value) ? "-" : figure_short(value).text, cell_width(board, column),
                  true);
    if (status == PMUD_STATUS_ESTIMATED)
        buffer_append_text(out, "~");
    else
        buffer_append_text(out, status == PMUD_STATUS_PARTIAL ? "*" : " ");
}

static void draw_bar(const struct layout *layout, size_t key, struct buffer *out)
{
    double share =
        board_value(layout->board, board_bar_column(layout->board), key) / layout->bar_scale;
    size_t length = share > 0 && share <= 1 ? (size_t)lround(share * (double)layout->bar_width) : 0;

    buffer_append_text(out, length ? " " : "");
    while (length--)
        buffer_append_text(out, layout->picture->unicode ? "■" : "#");
}

static void draw_row(const struct layout *layout, size_t key, struct buffer *out)
{
    const struct board *board = layout->board;

    append_fitted(out, key == PMUD_TOTAL ? TOTAL_KEY : board->labels[key], layout->key_width,
                  false);
    buffer_append_text(out, " ");
    for (size_t i = 0; i < board->column_count; i++)
        if (is_shown(board, layout->end, i))
            draw_cell(board, i, key, out);
    append_fitted(out, figure_percent(board_coverage(board, key)).text, COVERAGE_WIDTH, true);
    if (key != PMUD_TOTAL && layout->bar_width)
        draw_bar(layout, key, out);
    buffer_append_text(out, "\n");
}

/* Returns how many lines it took. */
static size_t draw_notes(struct picture *picture, const struct board *board, size_t most_lines)
{
    CLEANUP(buffer_free) struct buffer notes = {0};
    CLEANUP(buffer_free) struct buffer wrapped = {0};
    size_t lines = 0;
    char *rest;

    text_append_safe(&notes, buffer_text(&board->message));
    buffer_append_text(&notes, "\n");
    if (board->reading) {
        notes_on_target(board->reading, &notes);
        notes_on_events(board->reading, &notes);
    }
    if (notes.failed)
        return 0;
    for (char *note = strtok_r(notes.data, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest)) {
        text_append_wrapped(&wrapped, note, 0, picture->width);
        buffer_append_text(&wrapped, "\n");
    }
    for (const char *line = buffer_text(&wrapped); *line && lines < most_lines; lines++) {
        size_t length = strcspn(line, "\n");

        buffer_printf(&picture->text, "%.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
    return lines;
}

/* A hint about a key gives way to the legend, which says how far to trust the numbers. */
static void append_hint(struct picture *picture, size_t line_start, const char *hint)
{
    if (picture->text.length - line_start + strlen(hint) + strlen(LEGEND) <= picture->width)
        buffer_append_text(&picture->text, hint);
}

static void draw_footer(struct picture *picture, const struct board *board, size_t shown)
{
    struct buffer *out = &picture->text;
    enum pmud_by by = pmud_reading_by(board->reading);
    size_t start = out->length;

    buffer_printf(out, "%zu-%zu of %zu  ", board->first_row + (shown > 0), board->first_row + shown,
                  board->row_count);
    append_hint(picture, start, "q quit  ");
    if (by == PMUD_BY_CGROUP)
        append_hint(picture, start, "Enter open  p processes  ");
    if (picture->can_go_back)
        append_hint(picture, start, "Esc back  ");
    append_hint(picture, start, "</> sort  ");
    append_hint(picture, start, "r reverse  ");
    if (by >= PMUD_BY_CPU && by <= PMUD_BY_NODE)
        append_hint(picture, start, "b regroup  ");
    buffer_append_text(out, LEGEND "\n");
}

static void draw_table(struct picture *picture, struct board *board)
{
    struct layout layout = {.picture = picture, .board = board};
    size_t spare = (size_t)excess(picture->height, FIXED_LINES);
    size_t note_lines = draw_notes(picture, board, spare / 4);

    board->page = spare - note_lines;
    board_scroll(board, 0);
    /* One column is always shown: the one that is sorted by, or else the first. */
    if (board->sort == SORT_BY_KEY && board->column_count)
        layout.end = 1;
    place_keys(&layout);
    place_columns(&layout);
    picture->heading_line = 1 + note_lines;
    if (board_selected(board) && board->page)
        picture->cursor_line = picture->heading_line + 2 + board->cursor - board->first_row;
    draw_heading(&layout, &picture->text);
    draw_row(&layout, PMUD_TOTAL, &picture->text);
    for (size_t i = board->first_row; i < board->first_row + board->page; i++) {
        if (i < board->row_count)
            draw_row(&layout, board->rows[i], &picture->text);
        else
            buffer_append_text(&picture->text, "\n");
    }
    draw_footer(picture, board, clamp(board->row_count - board->first_row, 0, board->page));
}

void picture_draw(struct picture *picture, struct board *board, const char *subject)
{
    buffer_append_text(&picture->text, "pmuctl top: ");
    text_append_safe(&picture->text, subject);
    if (board->reading) {
        buffer_printf(&picture->text, ", rates a second over the last %.2f s\n",
                      pmud_reading_elapsed_s(board->reading));
        draw_table(picture, board);
    } else {
        buffer_append_text(&picture->text, " (q quits)\n");
        draw_notes(picture, board, picture->height);
    }
}
