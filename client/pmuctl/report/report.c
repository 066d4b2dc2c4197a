#include "client/pmuctl/report/report.h"

#include <math.h>
#include <time.h>

#include "client/pmuctl/notes.h"
#include "client/pmuctl/report/formats.h"

/* Before this, the daemon has seen too few turns to say how good an estimate is. */
#define SHORT_RUN_S 2

static bool is_perf_format(enum format format)
{
    return format == FORMAT_PERF_CSV || format == FORMAT_PERF_JSON;
}

/* Programs that read perf's files skip these two lines, some of them by number. */
static void note_start(struct output *output)
{
    char date[32];
    time_t now = time(NULL);

    if (ctime_r(&now, date))
        buffer_printf(&output->text, "# started on %s\n", date);
}

bool report_open(struct report *report, int default_fd)
{
    const struct options *options = report->options;
    struct output *output = report->output;

    if (options->log_fd)
        return output_to_descriptor(output, (int)options->log_fd, "the descriptor of --log-fd");
    if (same_text(options->output, "-"))
        return true;
    if (options->output) {
        if (!output_to_file(output, options->output,
                            options->append ? OUTPUT_APPEND : OUTPUT_TRUNCATE))
            return false;
        if (options->format == FORMAT_PERF_CSV)
            note_start(output);
        return true;
    }
    if (is_perf_format(options->format) ||
        (options->format == FORMAT_TABLE && default_fd == STDERR_FILENO))
        return output_to_descriptor(output, STDERR_FILENO, "standard error");
    return true;
}

/* Of the series with this status, or with any if it is NULL. */
static void note_series(const struct results *results, const enum pmud_status *status,
                        struct buffer *out)
{
    CLEANUP(free_pointer) struct event_note *notes = NULL;
    size_t count = 0;

    for (size_t i = 0; i < results->series_count; i++) {
        const struct result_series *series = &results->series[i];

        if (!status || results_status(series) == *status)
            *APPEND(notes, count) = (struct event_note){series->name, series->reason};
    }
    notes_write(notes, count, out);
}

static bool target_never_ran(const struct results *results)
{
    bool counted = false;

    for (size_t i = 0; i < results->series_count; i++) {
        const struct result_series *series = &results->series[i];

        if (series->kind != SERIES_COUNTER || !series->total.runs)
            continue;
        if (series->total.enabled_s > 0 || series->total.value > 0)
            return false;
        if (series->total.status == PMUD_STATUS_EXACT)
            counted = true;
    }
    return counted;
}

static bool was_too_short_to_estimate(const struct results *results)
{
    for (size_t i = 0; i < results->series_count; i++) {
        const struct result *total = &results->series[i].total;

        if (results->series[i].kind != SERIES_COUNTER || !(total->enabled_s > 0))
            continue;
        if (total->status == PMUD_STATUS_NOT_COUNTED)
            return true;
        if (total->status == PMUD_STATUS_ESTIMATED &&
            (isnan(total->error) || total->enabled_s < SHORT_RUN_S))
            return true;
    }
    return false;
}

static void gather_notes(const struct report *report, const struct lines *lines,
                         struct buffer *notes)
{
    const struct options *options = lines->options;
    const struct results *results = lines->results;
    bool is_whole = lines->span != SPAN_INTERVAL;

    /* CSV has a column for reasons. perf's formats have none, and no word for a partial count. */
    if (options->format == FORMAT_TABLE)
        note_series(results, NULL, notes);
    else if (is_perf_format(options->format))
        note_series(results, &(enum pmud_status){PMUD_STATUS_PARTIAL}, notes);
    for (size_t i = 0; i < results->target_notes.count; i++)
        buffer_append_text(notes, results->target_notes.items[i]);
    if (is_whole && !is_perf_format(options->format) && target_never_ran(results))
        buffer_append_text(notes, "the target never ran: it is idle, or no CPU matches\n");
    if (is_whole && options->format == FORMAT_TABLE && report->can_be_exact &&
        was_too_short_to_estimate(results))
        buffer_append_text(notes, "the command was too short for good estimates; with --exact it "
                                  "runs once for each group of events, and every count is exact\n");
}

/* They follow a table. Beside other formats they go to standard error. */
static void print_notes(struct report *report, const struct lines *lines)
{
    CLEANUP(buffer_free) struct buffer notes = {0};
    struct output *output = report->output;
    bool in_table = report->options->format == FORMAT_TABLE;
    char *rest;

    gather_notes(report, lines, &notes);
    if (notes.failed)
        output->text.failed = true;
    if (!notes.length ||
        (lines->span == SPAN_INTERVAL && strcmp(notes.data, buffer_text(&report->notes)) == 0))
        return;
    buffer_truncate(&report->notes, 0);
    buffer_append_text(&report->notes, notes.data);
    if (in_table)
        buffer_append_text(&output->text, "\n");
    for (char *note = strtok_r(notes.data, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest)) {
        if (in_table)
            output_paragraph(output, "note: ", note);
        else
            complain("%s", note);
    }
    if (in_table && lines->span == SPAN_INTERVAL)
        buffer_append_text(&output->text, "\n");
}

bool report_print(struct report *report, const struct results *results, enum span span)
{
    const struct options *options = report->options;
    struct output *output = report->output;

    if (options->quiet)
        return true;
    if (span == SPAN_INTERVAL)
        report->clock_s += results->elapsed_s.value;

    struct lines lines = {options, results, span, report->clock_s, report->prints++ == 0, NULL, 0};

    lines_arrange(&lines, report->events, report->event_count);
    if (options->format == FORMAT_TABLE)
        table_report_print(&report->table, &lines, buffer_text(&report->subject), output);
    else if (options->format == FORMAT_CSV)
        csv_print(&lines, &output->text);
    else if (options->format == FORMAT_JSON)
        json_print(&lines, &output->text);
    else
        perf_print(&lines, &output->text);
    if (options->format != FORMAT_JSON)
        print_notes(report, &lines);
    free(lines.items);
    return output_flush(output);
}

void report_free(struct report *report)
{
    buffer_free(&report->subject);
    buffer_free(&report->notes);
    table_report_free(&report->table);
}
