/* The formats of perf stat's -x and -j: the same fields, in the same order, units and precision. */
#include <math.h>

#include "base/escape.h"
#include "client/pmuctl/figure.h"
#include "client/pmuctl/report/formats.h"
#include "client/pmuctl/report/ratios.h"
#include "client/pmuctl/target.h"

#define BYTES_PER_MIB 1048576.0

/* Writes one line after another, a field at a time. */
struct writer {
    const struct lines *lines;
    struct buffer *out;
    bool is_json;
    /* The cgroups of -G, where they are not told apart. */
    const char *cgroups;
    size_t fields;
};

static void begin_field(struct writer *writer, const char *name)
{
    if (writer->is_json)
        buffer_printf(writer->out, "%s\"%s\" : ", writer->fields ? ", " : "{", name);
    else if (writer->fields)
        buffer_append_text(writer->out, writer->lines->options->separator);
    writer->fields++;
}

static void end_line(struct writer *writer)
{
    buffer_append_text(writer->out, writer->is_json ? "}\n" : "\n");
    writer->fields = 0;
}

static void add_number(struct writer *writer, const char *name, int decimals, double number)
{
    begin_field(writer, name);
    buffer_printf(writer->out, "%.*f", decimals, number);
}

static void append_text(struct writer *writer, const char *text)
{
    CLEANUP(buffer_free) struct buffer string = {0};

    if (!writer->is_json) {
        escape_append(writer->out, text, ESCAPE_TERMINAL);
        return;
    }
    buffer_append_text(&string, "\"");
    escape_append(&string, text, ESCAPE_JSON);
    buffer_append_text(&string, "\"");
    escape_append(writer->out, or_exit(string.failed ? NULL : string.data), ESCAPE_JSON_LINE);
}

static void add_text(struct writer *writer, const char *name, const char *text)
{
    begin_field(writer, name);
    append_text(writer, text);
}

/* perf quotes nothing, but another user's name for a cgroup or thread must not add a field. */
static void add_foreign_text(struct writer *writer, const char *name, const char *text)
{
    CLEANUP(buffer_free) struct buffer escaped = {0};
    const char *separator = writer->lines->options->separator;

    for (; *text; text++) {
        if (!writer->is_json && *text == *separator)
            buffer_printf(&escaped, "\\x%02x", (unsigned char)*text);
        else
            buffer_append(&escaped, text, 1);
    }
    if (escaped.failed)
        writer->out->failed = true;
    add_text(writer, name, buffer_text(&escaped));
}

static void add_time(struct writer *writer)
{
    const struct lines *lines = writer->lines;

    if (lines->span == SPAN_INTERVAL) {
        begin_field(writer, "interval");
        buffer_printf(writer->out, "%*.9f", writer->is_json ? 0 : 16, lines->clock_s);
    } else if (lines->span == SPAN_SUMMARY && !writer->is_json &&
               !lines->options->no_summary_label) {
        add_text(writer, "interval", "         summary");
    }
}

static void add_cpus(struct writer *writer, const char *name, const struct buffer *label,
                     const struct result_key *key)
{
    add_text(writer, name, buffer_text(label));
    add_number(writer, "aggregate-number", 0, key->cpus);
}

/* A cgroup is not among these: it follows the event's name. */
static void add_key(struct writer *writer, size_t index)
{
    const struct results *results = writer->lines->results;
    CLEANUP(buffer_free) struct buffer label = {0};

    if (index == PMUD_TOTAL || results->by == PMUD_BY_CGROUP)
        return;

    const struct result_key *key = &results->keys[index];
    int package_length = (int)strcspn(key->id, ":");

    if (results->by == PMUD_BY_CPU) {
        buffer_printf(&label, "%s%s", writer->is_json ? "" : "CPU", key->id);
        add_text(writer, "cpu", buffer_text(&label));
    } else if (results->by == PMUD_BY_CORE && key->id[package_length]) {
        buffer_printf(&label, "S%.*s-D0-C%s", package_length, key->id,
                      key->id + package_length + 1);
        add_cpus(writer, "core", &label, key);
    } else if (results->by == PMUD_BY_PACKAGE) {
        buffer_printf(&label, "S%s", key->id);
        add_cpus(writer, "socket", &label, key);
    } else if (results->by == PMUD_BY_NODE) {
        buffer_printf(&label, "N%s", key->id);
        add_cpus(writer, "node", &label, key);
    } else {
        CLEANUP(free_pointer) char *name = lines_key_name(writer->lines, index);

        add_foreign_text(writer, "thread", name);
    }
}

/* NULL if the lines have no field for it. */
static const char *cgroup_of(const struct writer *writer, const struct result_series *series,
                             size_t key)
{
    const struct results *results = writer->lines->results;

    if (results->by == PMUD_BY_CGROUP && key != PMUD_TOTAL)
        return results->keys[key].id;
    return series->cgroup ? series->cgroup : writer->cgroups;
}

/* What the lines of one series share. */
struct series_facts {
    struct ratio_inputs ratio;
    /* A reading has no times for CPUs that counted throughout, as they have equal parts of the
     * total. */
    double seconds_for_each_cpu;
};

static double cpus_of(const struct results *results, size_t key)
{
    return fmax(results->keys[key].cpus, 1);
}

static struct series_facts find_facts(const struct results *results,
                                      const struct result_series *series)
{
    double cpus = 0;

    for (size_t key = 0; key < series->key_count; key++) {
        if (series->by_key[key].runs && series->by_key[key].status != PMUD_STATUS_UNSUPPORTED)
            cpus += cpus_of(results, key);
    }
    return (struct series_facts){ratio_find(results, series),
                                 cpus > 0 ? series->total.running_s / cpus : 0};
}

/* A count as perf would have it. */
struct count {
    /* NULL if there is a value. */
    const char *missing;
    const char *unit;
    double value;
    double running_s, coverage;
    /* perf scales it to this unit, and then prints two decimals. */
    bool is_scaled;
};

static struct count convert(const struct result_series *series, const struct result *result)
{
    struct count count = {
        .unit = series->unit ? series->unit : "",
        .value = result->value,
        .running_s = result->running_s,
        .coverage = coverage_from(result->status, result->enabled_s, result->running_s),
    };
    bool never_ran = series->kind == SERIES_COUNTER && result->enabled_s == 0 && count.value == 0;

    if (result->status == PMUD_STATUS_UNSUPPORTED)
        count.missing = "<not supported>";
    else if (isnan(count.value) || never_ran)
        count.missing = "<not counted>";
    if (isnan(count.coverage))
        count.coverage = 1;
    if (series->kind == SERIES_COUNTER && strcmp(count.unit, "ns") == 0) {
        count.unit = "msec";
        count.value /= (double)NS_PER_MS;
    } else if (strcmp(count.unit, "bytes") == 0) {
        count.unit = "MiB";
        count.value /= BYTES_PER_MIB;
    } else if (strcmp(count.unit, "joules") == 0) {
        count.unit = "Joules";
    }
    count.is_scaled = series->unit && count.unit != series->unit;
    return count;
}

static void add_value(struct writer *writer, const struct count *count, const struct result *result)
{
    bool is_whole = result_is_count(result) && !count->is_scaled;

    if (count->missing) {
        add_text(writer, "counter-value", count->missing);
        return;
    }
    begin_field(writer, "counter-value");
    if (writer->is_json && is_whole && result->runs == 1)
        buffer_printf(writer->out, "\"%s.000000\"", result->text);
    else if (writer->is_json)
        buffer_printf(writer->out, "\"%f\"", count->value);
    else if (is_whole)
        buffer_append_text(writer->out, result->text);
    else if (!*count->unit)
        buffer_printf(writer->out, "%.0f", count->value);
    else
        buffer_printf(writer->out, "%.2f", count->value);
}

static void add_ratio(struct writer *writer, struct ratio ratio)
{
    if (writer->is_json)
        add_number(writer, "metric-value", 6, isnan(ratio.value) ? 0 : ratio.value);
    else if (ratio.unit && !isnan(ratio.value))
        add_number(writer, "metric-value", ratio.decimals, ratio.value);
    else
        begin_field(writer, "metric-value");
    add_text(writer, "metric-unit", ratio.unit ? ratio.unit : "");
}

static void print_count(struct writer *writer, const struct line *line, size_t key,
                        const struct result *result, const struct series_facts *facts)
{
    const struct results *results = writer->lines->results;
    struct count count = convert(line->series, result);
    const char *cgroup = cgroup_of(writer, line->series, key);
    struct ratio ratio = {0};

    if (isnan(count.running_s) && !count.missing && key != PMUD_TOTAL)
        count.running_s = facts->seconds_for_each_cpu * cpus_of(results, key);
    if (isnan(count.running_s))
        count.running_s = 0;
    add_value(writer, &count, result);
    add_text(writer, "unit", count.unit);
    add_text(writer, "event", line->label);
    if (cgroup)
        add_foreign_text(writer, "cgroup", cgroup);
    if (lines_are_means(writer->lines)) {
        add_number(writer, "variance", 2, count.missing ? 0 : 100 * result_spread(result));
        buffer_append_text(writer->out, writer->is_json ? "" : "%");
    }
    add_number(writer, "event-runtime", 0, count.running_s * (double)NS_PER_S);
    add_number(writer, "pcnt-running", 2, 100 * count.coverage);
    if (!count.missing && result->status != PMUD_STATUS_PARTIAL)
        ratio = ratio_at(&facts->ratio, results, key, result->value);
    add_ratio(writer, ratio);
}

/* perf gives shares in percent, and puts a metric's unit before its name. */
static struct ratio convert_metric(const struct result_series *series, const struct result *result,
                                   struct buffer *unit)
{
    struct ratio ratio = {.value = result ? result->value : NAN};

    if (same_text(series->unit, "fraction")) {
        ratio.value *= 100;
        buffer_append_text(unit, "%  ");
    } else if (series->unit) {
        buffer_printf(unit, "%s  ", series->unit);
    }
    buffer_append_text(unit, series->name);
    ratio.unit = buffer_text(unit);
    ratio.decimals = fabs(ratio.value) < 1 ? 4 : 2;
    return ratio;
}

/* A line of its own, with the earlier fields empty, is how perf prints all but one metric. */
static void print_metric(struct writer *writer, const struct result_series *series, size_t key,
                         const struct result *result)
{
    CLEANUP(buffer_free) struct buffer unit = {0};
    const char *cgroup = cgroup_of(writer, series, key);
    int fields_after_cgroup = lines_are_means(writer->lines) ? 3 : 2;

    for (int i = 0; i < 3 && !writer->is_json; i++)
        begin_field(writer, "");
    if (cgroup)
        add_foreign_text(writer, "cgroup", cgroup);
    for (int i = 0; i < fields_after_cgroup && !writer->is_json; i++)
        begin_field(writer, "");
    add_ratio(writer, convert_metric(series, result, &unit));
}

/* What has no keys of its own goes with the first one, or with each if it is unsupported. */
static const struct result *result_at(const struct result_series *series, size_t key)
{
    const struct result *total = results_at(series, PMUD_TOTAL);

    if (series->key_count || !total)
        return results_at(series, key);
    if (key == 0 || key == PMUD_TOTAL || total->status == PMUD_STATUS_UNSUPPORTED)
        return total;
    return NULL;
}

static void print_line(struct writer *writer, const struct line *line, size_t key,
                       const struct series_facts *facts)
{
    const struct result *result = result_at(line->series, key);

    if (!result)
        return;
    /* A package's event has a line only for the one CPU that counts it. */
    if (result->status == PMUD_STATUS_UNSUPPORTED &&
        results_status(line->series) != PMUD_STATUS_UNSUPPORTED)
        return;
    add_time(writer);
    add_key(writer, key);
    if (line->series->kind == SERIES_METRIC)
        print_metric(writer, line->series, key, result);
    else
        print_count(writer, line, key, result, facts);
    end_line(writer);
}

/* For --metric-only. The heading has the metrics' names where a key's line has their values. */
static void print_metrics_heading(struct writer *writer)
{
    const struct lines *lines = writer->lines;
    enum pmud_by by = lines->results->by;

    if (lines->span == SPAN_INTERVAL)
        add_text(writer, "", "time");
    if (lines->results->key_count)
        add_text(writer, "", by == PMUD_BY_PACKAGE ? "socket" : pmud_by_name(by));
    if (by == PMUD_BY_CORE || by == PMUD_BY_PACKAGE || by == PMUD_BY_NODE)
        add_text(writer, "", "cpus");
    for (size_t i = 0; i < lines->count; i++) {
        CLEANUP(buffer_free) struct buffer unit = {0};

        add_text(writer, "", convert_metric(lines->items[i].series, NULL, &unit).unit);
    }
    begin_field(writer, "");
    end_line(writer);
}

static void print_metrics(struct writer *writer, size_t key)
{
    const struct lines *lines = writer->lines;

    add_time(writer);
    add_key(writer, key);
    if (lines->results->by == PMUD_BY_CGROUP && key != PMUD_TOTAL)
        add_foreign_text(writer, "cgroup", lines->results->keys[key].id);
    for (size_t i = 0; i < lines->count; i++) {
        const struct result_series *series = lines->items[i].series;
        CLEANUP(buffer_free) struct buffer unit = {0};
        CLEANUP(buffer_free) struct buffer name = {0};
        struct ratio ratio = convert_metric(series, result_at(series, key), &unit);

        escape_append(&name, ratio.unit, ESCAPE_JSON);
        add_text(writer, buffer_text(&name), figure_plain(ratio.value).text);
    }
    if (!writer->is_json)
        begin_field(writer, "");
    end_line(writer);
}

/* With no keys, there is one round, for the total. */
static size_t key_in_round(const struct results *results, size_t round)
{
    return results->key_count ? round : PMUD_TOTAL;
}

static void print_counts(struct writer *writer, size_t rounds)
{
    const struct lines *lines = writer->lines;
    const struct results *results = lines->results;
    CLEANUP(free_pointer)
    struct series_facts *facts = or_exit(calloc(lines->count + 1, sizeof(*facts)));

    for (size_t i = 0; i < lines->count; i++)
        facts[i] = find_facts(results, lines->items[i].series);
    /* perf goes event by event through CPUs and threads, and otherwise key by key. */
    if (results->by == PMUD_BY_CPU || (results->key_count && results->keys[0].name)) {
        for (size_t i = 0; i < lines->count; i++) {
            for (size_t round = 0; round < rounds; round++)
                print_line(writer, &lines->items[i], key_in_round(results, round), &facts[i]);
        }
        return;
    }
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < lines->count; i++)
            print_line(writer, &lines->items[i], key_in_round(results, round), &facts[i]);
    }
}

void perf_print(const struct lines *lines, struct buffer *out)
{
    const struct options *options = lines->options;
    const struct results *results = lines->results;
    CLEANUP(free_pointer) char *cgroups = strings_join(&options->cgroups, " ");
    struct writer writer = {lines, out, options->format == FORMAT_PERF_JSON, NULL, 0};
    size_t rounds = results->key_count ? results->key_count : 1;

    if (target_has_cgroups(options))
        writer.cgroups = cgroups;
    for (size_t i = 0; i < results->series_count; i++) {
        if (results->series[i].cgroup)
            writer.cgroups = "";
    }
    if (!options->metrics_only) {
        print_counts(&writer, rounds);
        return;
    }
    if (lines->is_first && !writer.is_json)
        print_metrics_heading(&writer);
    for (size_t round = 0; round < rounds && lines->count; round++)
        print_metrics(&writer, key_in_round(results, round));
}
