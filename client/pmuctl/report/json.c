/* A reading goes out as the daemon wrote it. Results made of several get the same members. */
#include <math.h>

#include "base/escape.h"
#include "client/pmuctl/report/formats.h"
#include "client/pmuctl/text.h"

static void add_string(struct buffer *out, const char *before, const char *text)
{
    if (!text)
        return;
    buffer_printf(out, "%s\"", before);
    escape_append(out, text, ESCAPE_JSON);
    buffer_append_text(out, "\"");
}

static void add_number(struct buffer *out, const char *name, double number)
{
    if (!isnan(number))
        buffer_printf(out, ",\"%s\":%.15g", name, number);
}

static const char *value_of(const struct result *result)
{
    return result && *result->text ? result->text : "null";
}

static const char *status_of(const struct result *result)
{
    return pmud_status_name(result ? result->status : PMUD_STATUS_NOT_COUNTED);
}

static void add_keys(struct buffer *out, const struct results *results)
{
    bool are_text = results->by == PMUD_BY_CORE || results->by == PMUD_BY_CGROUP;

    buffer_append_text(out, ",\"keys\":[");
    for (size_t i = 0; i < results->key_count; i++) {
        if (are_text)
            add_string(out, i ? "," : "", results->keys[i].id);
        else
            buffer_printf(out, "%s%s", i ? "," : "", results->keys[i].id);
    }
    if (results->keys[0].name) {
        buffer_append_text(out, "],\"names\":[");
        for (size_t i = 0; i < results->key_count; i++)
            add_string(out, i ? "," : "", results->keys[i].name);
    }
    buffer_append_text(out, "]");
}

static void add_by_key(struct buffer *out, const struct result_series *series, size_t key_count)
{
    buffer_append_text(out, ",\"values\":[");
    for (size_t i = 0; i < key_count; i++)
        buffer_printf(out, "%s%s", i ? "," : "", value_of(results_at(series, i)));
    buffer_append_text(out, "],\"statuses\":[");
    for (size_t i = 0; i < key_count; i++)
        add_string(out, i ? "," : "", status_of(results_at(series, i)));
    buffer_append_text(out, "]");
}

static void add_series(struct buffer *out, const struct lines *lines,
                       const struct result_series *series)
{
    const struct result *total = results_at(series, PMUD_TOTAL);

    buffer_printf(out, ":{\"status\":\"%s\",\"value\":%s", pmud_status_name(results_status(series)),
                  value_of(total));
    add_string(out, ",\"unit\":", series->unit);
    add_string(out, ",\"reason\":", series->reason);
    if (series->kind == SERIES_LEVEL) {
        add_string(out, ",\"kind\":", "level");
    } else if (total) {
        add_number(out, "error", total->error);
        add_number(out, "enabled_s", total->enabled_s);
        add_number(out, "running_s", total->running_s);
        if (lines_are_means(lines))
            add_number(out, "spread", result_spread(total));
    }
    if (series->key_count)
        add_by_key(out, series, lines->results->key_count);
    buffer_append_text(out, "}");
}

static void add_reading(struct buffer *out, const struct lines *lines, const char *cgroup)
{
    const struct results *results = lines->results;
    const char *comma = "";
    size_t i = 0;

    buffer_printf(out, "{\"time\":%.6f,\"elapsed_s\":%.6f,\"by\":\"%s\"", results->time,
                  results->elapsed_s.value,
                  results->by_thread ? "thread" : pmud_by_name(results->by));
    add_string(out, ",\"cgroup\":", cgroup);
    if (lines_are_means(lines))
        add_number(out, "runs", results->elapsed_s.runs);
    if (results->key_count)
        add_keys(out, results);
    for (int metrics = 0; metrics <= 1; metrics++, comma = "") {
        buffer_append_text(out, metrics ? "},\"metrics\":{" : ",\"counters\":{");
        for (; i < lines->count; i++) {
            const struct result_series *series = lines->items[i].series;

            if (!metrics && series->kind == SERIES_METRIC)
                break;
            if (!same_text(series->cgroup, cgroup))
                continue;
            add_string(out, comma, series->name);
            add_series(out, lines, series);
            comma = ",";
        }
    }
    buffer_append_text(out, "}}");
}

static bool is_first_of_its_cgroup(const struct results *results, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (same_text(results->series[i].cgroup, results->series[index].cgroup))
            return false;
    }
    return true;
}

void json_print(const struct lines *lines, struct buffer *out)
{
    const struct results *results = lines->results;

    if (results->json) {
        text_append_json_line(out, results->json);
        return;
    }
    /* Events that have cgroups of their own get a line for each cgroup. */
    for (size_t i = 0; i < results->series_count; i++) {
        CLEANUP(buffer_free) struct buffer reading = {0};

        if (!is_first_of_its_cgroup(results, i))
            continue;
        add_reading(&reading, lines, results->series[i].cgroup);
        if (reading.failed)
            out->failed = true;
        else
            text_append_json_line(out, reading.data);
    }
}
