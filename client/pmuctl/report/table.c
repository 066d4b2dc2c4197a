#include "client/pmuctl/report/table.h"

#include <math.h>

#include "client/pmuctl/figure.h"
#include "client/pmuctl/notes.h"
#include "client/pmuctl/report/topdown.h"
#include "client/pmuctl/text.h"

#define CLEAR_SCREEN "\033[H\033[2J"

struct row {
    const struct lines *lines;
    const struct result_series *series;
    size_t key;
    const struct result *result;
};

static void add_number(struct table *table, const struct row *row, const char *before,
                       const char *plain)
{
    struct figure grouped = figure_grouped(plain);

    table_printf(table, "%s%s", before, row->lines->options->no_big_numbers ? plain : grouped.text);
}

static void add_key(struct table *table, const struct row *row, struct cgroup_names *names)
{
    const struct results *results = row->lines->results;

    if (row->key != PMUD_TOTAL && results->by == PMUD_BY_CGROUP) {
        table_add(table, cgroup_names_find(names, results->keys[row->key].id).display);
    } else if (row->key != PMUD_TOTAL) {
        CLEANUP(free_pointer) char *name = lines_key_name(row->lines, row->key);

        table_add(table, name);
    } else {
        table_add(table, results->by == PMUD_BY_TOTAL ? NULL : TOTAL_KEY);
    }
}

static void add_value(struct table *table, const struct row *row)
{
    if (isnan(row->result->value))
        table_add(table, "-");
    else if (result_is_count(row->result))
        add_number(table, row, "", row->result->text);
    else
        add_number(table, row, "", figure_plain(row->result->value).text);
}

static void add_bound(struct table *table, const struct row *row)
{
    double error = row->result->error;

    if (row->series->kind == SERIES_COUNTER && result_is_count(row->result))
        error = ceil(error);
    if (!isnan(error))
        add_number(table, row, "± ", figure_plain(error).text);
    else if (row->key == PMUD_TOTAL && row->result->status == PMUD_STATUS_ESTIMATED)
        table_add(table, "± ?");
    else
        table_add(table, NULL);
}

static void add_spread(struct table *table, const struct row *row)
{
    if (lines_are_means(row->lines) && !isnan(row->result->value))
        table_printf(table, "± %.2f%%", 100 * result_spread(row->result));
    else
        table_add(table, NULL);
}

/* A partial value does not span the whole time, so dividing by that would understate it. */
static void add_rate(struct table *table, const struct row *row)
{
    const char *unit = row->series->unit;
    double rate = rate_from(row->result->value, unit, row->lines->results->elapsed_s.value);

    if (row->series->kind != SERIES_COUNTER || isnan(rate) ||
        row->result->status == PMUD_STATUS_PARTIAL)
        table_add(table, NULL);
    else
        table_printf(table, "%s%s", figure_short(rate).text, rate_unit(unit));
}

static void add_coverage(struct table *table, const struct row *row)
{
    const struct result *result = row->result;
    double coverage = coverage_from(result->status, result->enabled_s, result->running_s);

    if (row->series->kind == SERIES_COUNTER && result->status != PMUD_STATUS_EXACT)
        table_add(table, figure_percent(coverage).text);
    else
        table_add(table, NULL);
}

static void add_row(struct table_report *report, const struct lines *lines,
                    const struct result_series *series, size_t key)
{
    struct table *table = &report->table;
    const struct row row = {lines, series, key, results_at(series, key)};
    bool is_later_interval = lines->span == SPAN_INTERVAL && !lines->is_first;

    if (!row.result || (is_later_interval && row.result->status == PMUD_STATUS_UNSUPPORTED))
        return;
    if (lines->span == SPAN_INTERVAL)
        table_printf(table, "%.3f", lines->clock_s);
    else
        table_add(table, NULL);
    table_add(table, series->name);
    table_add(table,
              series->cgroup ? cgroup_names_find(&report->names, series->cgroup).display : NULL);
    add_key(table, &row, &report->names);
    add_value(table, &row);
    table_add(table, series->unit);
    add_bound(table, &row);
    add_spread(table, &row);
    add_rate(table, &row);
    add_coverage(table, &row);
    table_add(table, pmud_status_name(row.result->status));
}

static void begin_table(struct table_report *report, const struct lines *lines)
{
    /* Later intervals may have larger numbers. */
    size_t room = lines->span == SPAN_INTERVAL ? 1 : 0;
    const struct table_column columns[] = {
        {"TIME", true, 8 * room},
        {"EVENT", false, 0},
        {"CGROUP", false, 0},
        {lines->results->by_thread ? "THREAD" : key_title(lines->results->by), false, 0},
        {"VALUE", true, 14 * room},
        {"UNIT", false, 0},
        {"ERROR", true, 12 * room},
        {"SPREAD", true, 0},
        {"RATE", true, 12 * room},
        {"COVERAGE", true, 0},
        {"STATUS", false, 0},
    };

    table_free(&report->table);
    memcpy(report->columns, columns, sizeof(columns));
    report->table =
        (struct table){.columns = report->columns, .column_count = ARRAY_LENGTH(columns)};
}

static void print_heading(const struct lines *lines, const char *subject, struct buffer *out)
{
    const struct result *elapsed = &lines->results->elapsed_s;

    buffer_append_text(out, "Counts for ");
    text_append_safe(out, subject);
    if (lines->span == SPAN_INTERVAL)
        buffer_printf(out, ", every %u ms\n\n", lines->options->interval_ms);
    else if (lines_are_means(lines))
        buffer_printf(out, ", the mean of %u run%s, over %.6f s ± %.2f%%\n\n", elapsed->runs,
                      elapsed->runs == 1 ? "" : "s", elapsed->value, 100 * result_spread(elapsed));
    else
        buffer_printf(out, ", over %.3f s\n\n", elapsed->value);
}

/* The tree has no room for keys, intervals or the spread of several runs. */
static bool is_only_in_tree(const struct lines *lines, const struct result_series *series)
{
    if (lines->span == SPAN_INTERVAL || lines->results->key_count || lines_are_means(lines))
        return false;
    return topdown_shows(lines->results, series);
}

void table_report_print(struct table_report *report, const struct lines *lines, const char *subject,
                        struct output *output)
{
    bool clears = lines->span == SPAN_INTERVAL && lines->options->clear_screen;

    report->names.kubelet_logs = lines->options->kubelet_logs;
    cgroup_names_begin_round(&report->names);
    if (clears || lines->is_first || lines->span != SPAN_INTERVAL) {
        if (clears)
            buffer_append_text(&output->text, CLEAR_SCREEN);
        else if (!lines->is_first)
            buffer_append_text(&output->text, "\n");
        begin_table(report, lines);
        print_heading(lines, subject, &output->text);
    }
    for (size_t i = 0; i < lines->count; i++) {
        if (is_only_in_tree(lines, lines->items[i].series))
            continue;
        for (size_t key = 0; key < lines->results->key_count; key++)
            add_row(report, lines, lines->items[i].series, key);
        add_row(report, lines, lines->items[i].series, PMUD_TOTAL);
    }
    table_print(&report->table, output);
    if (lines->span != SPAN_INTERVAL)
        topdown_print(lines->results, output);
}

void table_report_free(struct table_report *report)
{
    table_free(&report->table);
    cgroup_names_free(&report->names);
}
