#include "client/pmuctl/report.h"

#include <math.h>

#include "client/pmuctl/figure.h"
#include "client/pmuctl/notes.h"
#include "client/pmuctl/text.h"

/* One line of a table or of CSV. */
struct row {
    const struct pmud_reading *reading;
    const struct pmud_series *series;
    bool is_metric;
    size_t key;
    enum pmud_status status;
};

typedef void row_writer(struct report *report, const struct row *row);

static void write_rows(struct report *report, const struct pmud_reading *reading, row_writer *write)
{
    for (size_t i = 0; i < series_count(reading); i++) {
        struct row row = {reading, series_at(reading, i), i >= pmud_reading_counter_count(reading),
                          0, PMUD_STATUS_EXACT};
        bool unsupported = pmud_series_status(row.series, PMUD_TOTAL) == PMUD_STATUS_UNSUPPORTED;
        size_t key_count = unsupported ? 0 : pmud_reading_key_count(reading);

        for (size_t key = 0; key <= key_count; key++) {
            row.key = key < key_count ? key : PMUD_TOTAL;
            row.status = pmud_series_status(row.series, row.key);
            write(report, &row);
        }
    }
}

static void append_csv_number(struct buffer *out, double number)
{
    if (!isnan(number))
        buffer_printf(out, "%.15g", number);
    buffer_append_text(out, ",");
}

static void append_csv_text(struct buffer *out, const char *text, const char *end)
{
    text_append_csv(out, text ? text : "");
    buffer_append_text(out, end);
}

static void write_csv_row(struct report *report, const struct row *row)
{
    struct buffer *out = &report->context->output.text;
    const char *value = pmud_series_text(row->series, row->key);
    bool is_total = row->key == PMUD_TOTAL;

    buffer_printf(out, "%.6f,%.6f,", pmud_reading_time(row->reading),
                  pmud_reading_elapsed_s(row->reading));
    append_csv_text(out, is_total ? NULL : pmud_reading_key(row->reading, row->key), ",");
    append_csv_text(out, pmud_series_name(row->series), ",");
    buffer_printf(out, "%s,", value ? value : "");
    append_csv_text(out, pmud_series_unit(row->series), ",");
    append_csv_text(out, pmud_status_name(row->status), ",");
    append_csv_number(out, is_total ? pmud_series_error(row->series) : NAN);
    append_csv_number(out, row->is_metric ? NAN : coverage_of(row->series, row->key));
    append_csv_text(out, is_total ? pmud_series_reason(row->series) : NULL, "\n");
}

static void add_bound(struct table *table, const struct row *row)
{
    double error = pmud_series_error(row->series);
    bool is_count = !row->is_metric && pmud_series_count(row->series, PMUD_TOTAL, &(uint64_t){0});

    if (row->key != PMUD_TOTAL || (isnan(error) && row->status != PMUD_STATUS_ESTIMATED))
        table_add(table, NULL);
    else
        table_printf(table, "± %s",
                     isnan(error) ? "?" : figure_number(is_count ? ceil(error) : error).text);
}

/* A partial value does not span the whole time, so dividing by that would understate it. */
static void add_rate(struct table *table, const struct row *row)
{
    double rate = rate_of(row->reading, row->series, row->key);

    if (row->is_metric || isnan(rate) || row->status == PMUD_STATUS_PARTIAL)
        table_add(table, NULL);
    else
        table_printf(table, "%s%s", figure_short(rate).text, rate_unit(row->series));
}

static const char *key_name(const struct row *row)
{
    if (row->key != PMUD_TOTAL)
        return pmud_reading_key(row->reading, row->key);
    return pmud_reading_by(row->reading) == PMUD_BY_TOTAL ? NULL : TOTAL_KEY;
}

static void write_table_row(struct report *report, const struct row *row)
{
    struct table *table = &report->table;
    bool has_coverage = !row->is_metric && row->status != PMUD_STATUS_EXACT;

    if (row->status == PMUD_STATUS_UNSUPPORTED && report->readings > 0)
        return;
    if (report->context->options.interval_ms)
        table_printf(table, "%.3f", report->elapsed_s);
    else
        table_add(table, NULL);
    table_add(table, pmud_series_name(row->series));
    table_add(table, key_name(row));
    table_add(table, figure_value(row->series, row->key).text);
    table_add(table, pmud_series_unit(row->series));
    add_bound(table, row);
    add_rate(table, row);
    table_add(table, has_coverage ? figure_percent(coverage_of(row->series, row->key)).text : NULL);
    table_add(table, pmud_status_name(row->status));
}

static void begin_table(struct report *report, const struct pmud_reading *reading)
{
    unsigned interval_ms = report->context->options.interval_ms;
    size_t room = interval_ms ? 1 : 0;
    const struct table_column columns[] = {
        {"TIME", true, 8 * room},
        {"EVENT", false, 0},
        {key_title(pmud_reading_by(reading)), false, 0},
        {"VALUE", true, 14 * room},
        {"UNIT", false, 0},
        {"ERROR", true, 12 * room},
        {"RATE", true, 12 * room},
        {"COVERAGE", true, 0},
        {"STATUS", false, 0},
    };
    struct buffer *out = &report->context->output.text;

    memcpy(report->columns, columns, sizeof(columns));
    report->table =
        (struct table){.columns = report->columns, .column_count = ARRAY_LENGTH(columns)};
    buffer_append_text(out, "Counts for ");
    text_append_safe(out, buffer_text(&report->subject));
    if (interval_ms)
        buffer_printf(out, ", every %u ms\n\n", interval_ms);
    else
        buffer_printf(out, ", over %.3f s\n\n", report->elapsed_s);
}

/* Beside CSV, which has a column for the events' reasons, the rest go to standard error. */
static void print_notes(struct report *report, const struct pmud_reading *reading, bool in_table)
{
    CLEANUP(buffer_free) struct buffer notes = {0};
    struct output *output = &report->context->output;
    char *rest;

    if (in_table)
        notes_on_events(reading, &notes);
    notes_on_target(reading, &notes);
    if (!report->context->options.interval_ms && target_never_ran(reading))
        buffer_append_text(&notes,
                           "the target never ran: it is idle, or no cgroup or CPU matches\n");
    output->text.failed |= notes.failed;
    if (!notes.length || strcmp(notes.data, buffer_text(&report->notes)) == 0)
        return;
    buffer_truncate(&report->notes, 0);
    buffer_append_text(&report->notes, notes.data);
    buffer_append_text(&output->text, in_table ? "\n" : "");
    for (char *note = strtok_r(notes.data, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest)) {
        if (in_table)
            output_paragraph(output, "note: ", note);
        else
            complain("%s", note);
    }
    buffer_append_text(&output->text, in_table && report->context->options.interval_ms ? "\n" : "");
}

static void print_table(struct report *report, const struct pmud_reading *reading)
{
    if (report->readings == 0)
        begin_table(report, reading);
    write_rows(report, reading, write_table_row);
    table_print(&report->table, &report->context->output);
    print_notes(report, reading, true);
}

static void print_csv(struct report *report, const struct pmud_reading *reading)
{
    if (report->readings == 0)
        buffer_append_text(&report->context->output.text,
                           "time,elapsed_s,key,event,value,unit,status,error,coverage,reason\n");
    write_rows(report, reading, write_csv_row);
    print_notes(report, reading, false);
}

bool report_print(struct report *report, const struct pmud_reading *reading)
{
    struct output *output = &report->context->output;

    report->elapsed_s += pmud_reading_elapsed_s(reading);
    if (report->context->options.format == FORMAT_JSON)
        text_append_json_line(&output->text, pmud_reading_json(reading));
    else if (report->context->options.format == FORMAT_CSV)
        print_csv(report, reading);
    else
        print_table(report, reading);
    report->readings++;
    return output_flush(output);
}

void report_free(struct report *report)
{
    buffer_free(&report->subject);
    buffer_free(&report->notes);
    table_free(&report->table);
}
