#include "client/pmuctl/table.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/pmuctl/text.h"

#define GAP 2

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void make_room(struct table *table, size_t index, size_t width)
{
    const struct table_column *column = &table->columns[index];

    if (width <= table->widths[index])
        return;
    table->needs_heading = table->columns[0].title != NULL;
    table->widths[index] =
        larger(larger(width, column->least_width), column->title ? text_width(column->title) : 0);
}

void table_add(struct table *table, const char *text)
{
    size_t start = table->cells.length;

    text_append_safe(&table->cells, text ? text : "");
    make_room(table, table->cell_count++ % table->column_count,
              text_width(buffer_text(&table->cells) + start));
    buffer_append(&table->cells, "", 1);
}

void table_printf(struct table *table, const char *format, ...)
{
    char text[128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    table_add(table, text);
}

void table_take(struct table *table, struct buffer *text)
{
    if (text->failed)
        table->cells.failed = true;
    table_add(table, buffer_text(text));
    buffer_free(text);
}

static void print_row(const struct table *table, const char *const *cells, size_t limit,
                      struct buffer *out)
{
    size_t start = 0;
    size_t at = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        size_t width = table->widths[i];

        if (width && *cells[i]) {
            size_t indent = start;

            if (table->columns[i].right)
                indent += width - text_width(cells[i]);
            text_append_spaces(out, indent - at);
            text_append_wrapped(out, cells[i], indent, i + 1 == table->column_count ? limit : 0);
            at = indent + text_width(cells[i]);
        }
        start += width ? width + GAP : 0;
    }
    buffer_append_text(out, "\n");
}

static void print_rows(struct table *table, size_t limit, struct buffer *out)
{
    const char *cells[TABLE_MAX_COLUMNS];
    const char *next = table->cells.data;

    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = table->columns[i].title;
    if (table->needs_heading)
        print_row(table, cells, limit, out);
    for (size_t left = table->cell_count; left > 0; left -= table->column_count) {
        for (size_t i = 0; i < table->column_count; i++, next += strlen(next) + 1)
            cells[i] = next;
        print_row(table, cells, limit, out);
    }
}

void table_print(struct table *table, struct output *output)
{
    if (table->cells.failed)
        output->text.failed = true;
    else
        print_rows(table, output_width(output), &output->text);
    table->needs_heading = false;
    table->cell_count = 0;
    buffer_truncate(&table->cells, 0);
}

void table_print_section(struct table *table, struct output *output)
{
    if (table->cell_count && output->text.length)
        buffer_append_text(&output->text, "\n");
    table_print(table, output);
}

void table_free(struct table *table)
{
    buffer_free(&table->cells);
}
