#include <math.h>

#include "client/pmuctl/figure.h"
#include "client/pmuctl/report/formats.h"
#include "client/pmuctl/text.h"

static void add_number(struct buffer *out, double number)
{
    buffer_append_text(out, ",");
    if (!isnan(number))
        buffer_printf(out, "%.15g", number);
}

static void add_text(struct buffer *out, const char *text)
{
    buffer_append_text(out, ",");
    if (text)
        text_append_csv(out, text);
}

static void add_key(struct buffer *out, const struct lines *lines,
                    const struct result_series *series, size_t key)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (series->cgroup)
        buffer_printf(&text, "%s%s", series->cgroup, key == PMUD_TOTAL ? "" : " ");
    if (key != PMUD_TOTAL)
        buffer_append_text(&text, lines->results->keys[key].id);
    if (text.failed)
        out->failed = true;
    add_text(out, buffer_text(&text));
}

static void add_row(struct buffer *out, const struct lines *lines, const char *times,
                    const struct result_series *series, size_t key)
{
    const struct result *result = results_at(series, key);

    if (!result)
        return;
    buffer_append_text(out, times);
    add_key(out, lines, series, key);
    add_text(out, series->name);
    buffer_printf(out, ",%s", result->text);
    add_text(out, series->unit);
    add_text(out, pmud_status_name(result->status));
    add_number(out, result->error);
    if (series->kind == SERIES_METRIC || series->kind == SERIES_LEVEL)
        add_number(out, NAN);
    else
        add_number(out, coverage_from(result->status, result->enabled_s, result->running_s));
    add_text(out, key == PMUD_TOTAL ? series->reason : NULL);
    if (lines->options->repeats > 1)
        add_number(out, lines_are_means(lines) ? result_spread(result) : NAN);
    buffer_append_text(out, "\n");
}

void csv_print(const struct lines *lines, struct buffer *out)
{
    const struct results *results = lines->results;
    CLEANUP(buffer_free) struct buffer times = {0};

    if (lines->is_first)
        buffer_printf(out, "time,elapsed_s,key,event,value,unit,status,error,coverage,reason%s\n",
                      lines->options->repeats > 1 ? ",spread" : "");
    buffer_printf(&times, "%.6f,%.6f", results->time, results->elapsed_s.value);
    if (times.failed)
        out->failed = true;
    for (size_t i = 0; i < lines->count; i++) {
        for (size_t key = 0; key < results->key_count; key++)
            add_row(out, lines, buffer_text(&times), lines->items[i].series, key);
        add_row(out, lines, buffer_text(&times), lines->items[i].series, PMUD_TOTAL);
    }
}
