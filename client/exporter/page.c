/* The format wants each family's samples together, so the snapshot is walked once for each. */
#include "client/exporter/page.h"

#include <math.h>

#include "client/exporter/sample.h"

/* Where the walk stands. */
struct page {
    struct sample_writer writer;
    struct page_history *history;
    /* The daemon's unit for the counts that belong here. NULL takes those that no family names. */
    const char *unit;
    const char *session;
    /* NULL if the session could not be read. */
    const struct pmud_reading *reading;
    /* Each is NULL in a family that is not about one. */
    const struct pmud_series *counter;
    const struct pmud_series *metric;
};

struct page_family {
    struct family family;
    /* One of these writes the samples for the page's session, counter or metric. */
    void (*write_session)(struct page *page);
    void (*write_counter)(struct page *page);
    void (*write_metric)(struct page *page);
    const char *unit;
};

static const char *unit_with_family(const struct pmud_series *counter);

/* An event outside the cores is read on one CPU, but belongs to a cache, a package or the host. */
static void add_key_label(struct page *page, size_t key)
{
    const char *scope_id = page->counter ? pmud_series_scope_id(page->counter, key) : NULL;

    /* A star stands for several, which the key then sums. */
    if (!scope_id || strcmp(scope_id, "*") == 0)
        sample_label(&page->writer, pmud_by_name(pmud_reading_by(page->reading)),
                     pmud_reading_key(page->reading, key));
    else if (strcmp(pmud_series_scope(page->counter), "machine") != 0)
        sample_label(&page->writer, pmud_series_scope(page->counter), scope_id);
}

static void begin_sample(struct page *page, size_t key)
{
    sample_begin(&page->writer);
    sample_label(&page->writer, "session", page->session);
    if (page->counter)
        sample_label(&page->writer, "event", pmud_series_name(page->counter));
    if (page->metric)
        sample_label(&page->writer, "metric", pmud_series_name(page->metric));
    if (key != PMUD_TOTAL)
        add_key_label(page, key);
}

static void write_integer(struct page *page, size_t key, uint64_t value)
{
    begin_sample(page, key);
    sample_end_integer(&page->writer, value);
}

static bool has_cgroups(const struct page *page)
{
    return page->reading && pmud_reading_by(page->reading) == PMUD_BY_CGROUP;
}

static void write_keys(struct page *page, void (*write)(struct page *page, size_t key))
{
    if (pmud_reading_by(page->reading) == PMUD_BY_TOTAL)
        write(page, PMUD_TOTAL);
    for (size_t key = 0; key < pmud_reading_key_count(page->reading); key++)
        write(page, key);
}

static void write_cgroups_or_total(struct page *page, void (*write)(struct page *page, size_t key))
{
    if (has_cgroups(page))
        write_keys(page, write);
    else
        write(page, PMUD_TOTAL);
}

static void write_value(struct page *page, size_t key)
{
    const char *digits = pmud_series_text(page->counter, key);
    uint64_t ns = 0;

    if (!digits)
        return;
    begin_sample(page, key);
    if (!page->unit || strcmp(page->unit, "ns") != 0)
        sample_end_text(&page->writer, digits);
    else if (pmud_series_count(page->counter, key, &ns))
        sample_end_ns(&page->writer, ns);
    else
        sample_end_seconds(&page->writer, pmud_series_value(page->counter, key) / (double)NS_PER_S);
}

static void write_values(struct page *page)
{
    if (unit_with_family(page->counter) == page->unit)
        write_keys(page, write_value);
}

static bool is_supported(const struct pmud_series *series)
{
    return pmud_series_status(series, PMUD_TOTAL) != PMUD_STATUS_UNSUPPORTED;
}

static void write_time(struct page *page, size_t key, double seconds)
{
    if (isnan(seconds) || !is_supported(page->counter) || pmud_series_is_level(page->counter))
        return;
    begin_sample(page, key);
    sample_end_seconds(&page->writer, seconds);
}

static void write_enabled_time(struct page *page, size_t key)
{
    write_time(page, key, pmud_series_enabled_s(page->counter, key));
}

static void write_running_time(struct page *page, size_t key)
{
    write_time(page, key, pmud_series_running_s(page->counter, key));
}

static void write_enabled_times(struct page *page)
{
    write_cgroups_or_total(page, write_enabled_time);
}

static void write_running_times(struct page *page)
{
    write_cgroups_or_total(page, write_running_time);
}

static void write_gap_count(struct page *page, size_t key)
{
    uint64_t gaps = 0;

    for (size_t i = 0; i < pmud_reading_counter_count(page->reading); i++)
        gaps += pmud_series_gaps(pmud_reading_counter(page->reading, i), key);
    write_integer(page, key, gaps);
}

static void write_gaps(struct page *page)
{
    if (page->reading)
        write_cgroups_or_total(page, write_gap_count);
}

static void write_event_supported(struct page *page)
{
    write_integer(page, PMUD_TOTAL, is_supported(page->counter));
}

static void write_metric_supported(struct page *page)
{
    write_integer(page, PMUD_TOTAL,
                  is_supported(page->metric) && pmud_series_formula(page->metric));
}

static void write_session_up(struct page *page)
{
    write_integer(page, PMUD_TOTAL, page->reading != NULL);
}

static void write_skipped(struct page *page)
{
    if (has_cgroups(page))
        write_integer(page, PMUD_TOTAL, pmud_reading_skipped_count(page->reading));
}

static void write_cgroup_info(struct page *page, size_t key)
{
    const char *cgroup = pmud_reading_key(page->reading, key);

    /* Another session counts it too. */
    if (cgroup_names_was_asked(&page->history->names, cgroup))
        return;

    struct cgroup_name name = cgroup_names_find(&page->history->names, cgroup);

    sample_begin(&page->writer);
    sample_label(&page->writer, "cgroup", cgroup);
    sample_label(&page->writer, "namespace", name.namespace);
    sample_label(&page->writer, "pod", name.pod);
    sample_label(&page->writer, "uid", name.uid);
    sample_label(&page->writer, "container", name.container);
    sample_label(&page->writer, "unit", name.unit);
    sample_end_integer(&page->writer, 1);
}

static void write_cgroup_infos(struct page *page)
{
    if (has_cgroups(page))
        write_keys(page, write_cgroup_info);
}

static const struct page_family families[] = {
    {{"pmu_session_up", "gauge", "Whether the session could be read."},
     .write_session = write_session_up},
    {{"pmu_skipped_cgroups", "gauge", "Matching cgroups left out for want of descriptors."},
     .write_session = write_skipped},
    {{"pmu_cgroup_info", "gauge", "Which pod, container or unit a cgroup is."},
     .write_session = write_cgroup_infos},
    {{"pmu_events_total", "counter", "Events, estimated where counters are multiplexed."},
     .write_counter = write_values},
    {{"pmu_time_seconds_total", "counter", "Time counted by clock events."},
     .write_counter = write_values,
     .unit = "ns"},
    {{"pmu_energy_joules_total", "counter", "Energy used."},
     .write_counter = write_values,
     .unit = "joules"},
    {{"pmu_bytes_total", "counter", "Data moved."}, .write_counter = write_values, .unit = "bytes"},
    {{"pmu_temperature_celsius", "gauge", "The present temperature."},
     .write_counter = write_values,
     .unit = "celsius"},
    {{"pmu_event_enabled_seconds_total", "counter", "Time in which the event was to be counted."},
     .write_counter = write_enabled_times},
    {{"pmu_event_running_seconds_total", "counter", "Time in which the event was on a counter."},
     .write_counter = write_running_times},
    {{"pmu_gaps_total", "counter", "Grows while some count misses work, and so is partial."},
     .write_session = write_gaps},
    {{"pmu_event_supported", "gauge", "Whether this machine can count the event."},
     .write_counter = write_event_supported},
    {{"pmu_metric_supported", "gauge", "Whether this machine can give the metric."},
     .write_metric = write_metric_supported},
};

/* The very pointer that its family holds, or NULL. */
static const char *unit_with_family(const struct pmud_series *counter)
{
    const char *unit = pmud_series_unit(counter);

    for (size_t i = 0; unit && i < ARRAY_LENGTH(families); i++)
        if (families[i].unit && strcmp(families[i].unit, unit) == 0)
            return families[i].unit;
    return NULL;
}

static void write_family(const struct page_family *family, const struct snapshot *snapshot,
                         struct page_history *history, struct buffer *out)
{
    struct page page = {{.out = out, .family = &family->family}, history, .unit = family->unit};

    for (size_t i = 0; i < snapshot->count; i++) {
        page.session = snapshot->labels[i];
        page.reading = snapshot->readings[i];
        if (family->write_session)
            family->write_session(&page);
        if (!page.reading)
            continue;
        for (size_t j = 0; family->write_counter && j < pmud_reading_counter_count(page.reading);
             j++) {
            page.counter = pmud_reading_counter(page.reading, j);
            family->write_counter(&page);
        }
        for (size_t j = 0; family->write_metric && j < pmud_reading_metric_count(page.reading);
             j++) {
            page.metric = pmud_reading_metric(page.reading, j);
            family->write_metric(&page);
        }
    }
}

static void write_sum(struct sample_writer *writer, const struct metric_sum *sum, double value)
{
    sample_begin(writer);
    sample_label(writer, "session", sum->session);
    sample_label(writer, "metric", sum->metric);
    sample_label(writer, "cgroup", sum->cgroup[0] ? sum->cgroup : NULL);
    sample_end_real(writer, value);
}

static void write_metric_sums(const struct metric_sums *sums, struct buffer *out)
{
    static const struct family positive = {"pmu_metric_total", "counter",
                                           "A rate's sum over time, or a ratio's numerator."};
    static const struct family negative = {"pmu_metric_negative_total", "counter",
                                           "What must be taken from pmu_metric_total."};
    static const struct family weight = {"pmu_metric_weight_total", "counter",
                                         "A ratio's denominator."};
    struct sample_writer writer = {.out = out, .family = &positive};

    for (size_t i = 0; i < sums->count; i++)
        write_sum(&writer, metric_sums_at(sums, i), metric_sums_at(sums, i)->positive);
    writer = (struct sample_writer){.out = out, .family = &negative};
    for (size_t i = 0; i < sums->count; i++) {
        const struct metric_sum *sum = metric_sums_at(sums, i);

        if (!isnan(sum->negative))
            write_sum(&writer, sum, sum->negative);
    }
    writer = (struct sample_writer){.out = out, .family = &weight};
    for (size_t i = 0; i < sums->count; i++) {
        const struct metric_sum *sum = metric_sums_at(sums, i);

        if (!isnan(sum->weight))
            write_sum(&writer, sum, sum->weight);
    }
}

static void explain_counter(struct page *page)
{
    const char *reason = pmud_series_reason(page->counter);

    if (reason && !pmud_series_text(page->counter, PMUD_TOTAL))
        sample_comment_missing(page->writer.out, pmud_series_name(page->counter), reason);
}

static void explain_metric(struct page *page)
{
    const char *name = pmud_series_name(page->metric);
    const char *reason = pmud_series_reason(page->metric);

    if (reason && pmud_series_status(page->metric, PMUD_TOTAL) >= PMUD_STATUS_NOT_COUNTED)
        sample_comment_missing(page->writer.out, name, reason);
    else if (!pmud_series_formula(page->metric))
        sample_comment_missing(page->writer.out, name,
                               "its formula is too long to export; pmuctl read shows its value");
}

static void write_explanations(const struct snapshot *snapshot, struct buffer *out)
{
    if (snapshot->failure)
        sample_comment_missing(out, "all counts", snapshot->failure->message);
    if (snapshot->reload_error)
        sample_comment_missing(out, "the new configuration", snapshot->reload_error);
    for (size_t i = 0; i < snapshot->count; i++)
        if (!snapshot->readings[i])
            sample_comment_missing(out, snapshot->labels[i], snapshot->errors[i].message);
    write_family(
        &(struct page_family){.write_counter = explain_counter, .write_metric = explain_metric},
        snapshot, NULL, out);
}

static void write_flag(const struct family *family, bool value, struct buffer *out)
{
    struct sample_writer writer = {.out = out, .family = family};

    sample_begin(&writer);
    sample_end_integer(&writer, value);
}

void page_write(const struct snapshot *snapshot, struct page_history *history, struct buffer *out)
{
    static const struct family up = {"pmu_up", "gauge", "Whether pmud answered."};
    static const struct family reloaded = {
        "pmu_config_last_reload_successful", "gauge",
        "Whether pmud took the configuration that it last read."};

    buffer_truncate(out, 0);
    write_explanations(snapshot, out);
    write_flag(&up, !snapshot->failure, out);
    /* The history stays as it is, so that the next answer covers the time without one. */
    if (snapshot->failure)
        return;
    cgroup_names_begin_round(&history->names);
    metric_sums_update(&history->sums, snapshot);
    write_flag(&reloaded, !snapshot->reload_error, out);
    for (size_t i = 0; i < ARRAY_LENGTH(families); i++)
        write_family(&families[i], snapshot, history, out);
    write_metric_sums(&history->sums, out);
}

void page_history_free(struct page_history *history)
{
    cgroup_names_free(&history->names);
    metric_sums_free(&history->sums);
}
