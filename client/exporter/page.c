/* The format wants each family's samples together, so the snapshot is walked once for each. */
#include "client/exporter/page.h"

#include <math.h>

#include "base/escape.h"

/* Where the walk stands. */
struct page {
    struct buffer *out;
    const struct family *family;
    /* A family is introduced at its first sample, and so not at all if it has none. */
    bool introduced;
    const char *session;
    const struct pmud_reading *reading;
    /* NULL in a family with one sample for each session. */
    const struct pmud_series *counter;
};

struct family {
    const char *name;
    const char *type;
    const char *help;
    /* One of these writes the samples for the page's session, or for its counter. */
    void (*write_session)(struct page *page);
    void (*write_counter)(struct page *page);
    /* The daemon's unit for the counts that belong here. NULL takes those that no family names. */
    const char *unit;
};

static const char *unit_with_family(const struct pmud_series *counter);

static void append_label(struct buffer *out, const char *name, const char *value)
{
    buffer_append_text(out, name);
    buffer_append_text(out, "=\"");
    escape_append(out, value, ESCAPE_LABEL);
    buffer_append_text(out, "\"");
}

/* printf would take most of the time of writing a page. */
static void append_decimal(struct buffer *out, uint64_t whole, uint64_t billionths)
{
    buffer_append_u64(out, whole + billionths / NS_PER_S);
    billionths %= NS_PER_S;
    if (!billionths)
        return;

    char digits[] = ".000000000";
    size_t length = strlen(digits);

    for (size_t place = length - 1; billionths; place--, billionths /= 10)
        digits[place] = (char)('0' + billionths % 10);
    while (digits[length - 1] == '0')
        length--;
    buffer_append(out, digits, length);
}

/* To the nanosecond, without zeroes at the end. */
static void append_seconds(struct buffer *out, double seconds)
{
    if (!(seconds >= 0 && seconds < 0x1p63)) {
        buffer_printf(out, "%.17g", seconds);
        return;
    }

    uint64_t whole = (uint64_t)seconds;
    double half_billionths = (seconds - (double)whole) * 2 * (double)NS_PER_S;

    append_decimal(out, whole, ((uint64_t)half_billionths + 1) / 2);
}

static void begin_sample(struct page *page, size_t key)
{
    const struct family *family = page->family;
    struct buffer *out = page->out;

    if (!page->introduced) {
        const char *words[] = {"# HELP ",    family->name, " ",          family->help, "\n# TYPE ",
                               family->name, " ",          family->type, "\n"};

        for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
            buffer_append_text(out, words[i]);
        page->introduced = true;
    }
    buffer_append_text(out, family->name);
    append_label(out, "{session", page->session);
    if (page->counter)
        append_label(out, ",event", pmud_series_name(page->counter));
    if (key != PMUD_TOTAL) {
        buffer_append_text(out, ",");
        append_label(out, pmud_by_name(pmud_reading_by(page->reading)),
                     pmud_reading_key(page->reading, key));
    }
    buffer_append_text(out, "} ");
}

static void write_gauge(struct page *page, uint64_t value)
{
    begin_sample(page, PMUD_TOTAL);
    buffer_append_u64(page->out, value);
    buffer_append_text(page->out, "\n");
}

static void write_keys(struct page *page, void (*write)(struct page *page, size_t key))
{
    if (pmud_reading_by(page->reading) == PMUD_BY_TOTAL)
        write(page, PMUD_TOTAL);
    for (size_t key = 0; key < pmud_reading_key_count(page->reading); key++)
        write(page, key);
}

static void write_count(struct page *page, size_t key)
{
    const char *digits = pmud_series_text(page->counter, key);
    uint64_t ns = 0;

    if (!digits)
        return;
    begin_sample(page, key);
    if (!page->family->unit || strcmp(page->family->unit, "ns") != 0)
        buffer_append_text(page->out, digits);
    else if (pmud_series_count(page->counter, key, &ns))
        append_decimal(page->out, 0, ns);
    else
        append_seconds(page->out, pmud_series_value(page->counter, key) / (double)NS_PER_S);
    buffer_append_text(page->out, "\n");
}

static void write_counts(struct page *page)
{
    if (unit_with_family(page->counter) == page->family->unit)
        write_keys(page, write_count);
}

static bool is_supported(const struct pmud_series *counter)
{
    return pmud_series_status(counter, PMUD_TOTAL) != PMUD_STATUS_UNSUPPORTED;
}

static bool has_cgroups(const struct page *page)
{
    return page->reading && pmud_reading_by(page->reading) == PMUD_BY_CGROUP;
}

static void write_time(struct page *page, size_t key, double seconds)
{
    if (isnan(seconds) || !is_supported(page->counter))
        return;
    begin_sample(page, key);
    append_seconds(page->out, seconds);
    buffer_append_text(page->out, "\n");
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
    if (has_cgroups(page))
        write_keys(page, write_enabled_time);
    else
        write_enabled_time(page, PMUD_TOTAL);
}

static void write_running_times(struct page *page)
{
    if (has_cgroups(page))
        write_keys(page, write_running_time);
    else
        write_running_time(page, PMUD_TOTAL);
}

static void write_supported(struct page *page)
{
    write_gauge(page, is_supported(page->counter));
}

static void write_session_up(struct page *page)
{
    write_gauge(page, page->reading != NULL);
}

static void write_skipped(struct page *page)
{
    if (has_cgroups(page))
        write_gauge(page, pmud_reading_skipped_count(page->reading));
}

static const struct family FAMILIES[] = {
    {"pmu_session_up", "gauge", "Whether the session could be read.",
     .write_session = write_session_up},
    {"pmu_skipped_cgroups", "gauge", "Matching cgroups left out for want of descriptors.",
     .write_session = write_skipped},
    {"pmu_events_total", "counter", "Events, estimated where counters are multiplexed.",
     .write_counter = write_counts},
    {"pmu_time_seconds_total", "counter", "Time counted by clock events.",
     .write_counter = write_counts, .unit = "ns"},
    {"pmu_energy_joules_total", "counter", "Energy used.", .write_counter = write_counts,
     .unit = "joules"},
    {"pmu_bytes_total", "counter", "Data moved.", .write_counter = write_counts, .unit = "bytes"},
    {"pmu_event_enabled_seconds_total", "counter", "Time in which the event was to be counted.",
     .write_counter = write_enabled_times},
    {"pmu_event_running_seconds_total", "counter", "Time in which the event was on a counter.",
     .write_counter = write_running_times},
    {"pmu_event_supported", "gauge", "Whether this machine can count the event.",
     .write_counter = write_supported},
};

/* The very pointer that its family holds, or NULL. */
static const char *unit_with_family(const struct pmud_series *counter)
{
    const char *unit = pmud_series_unit(counter);

    for (size_t i = 0; unit && i < ARRAY_LENGTH(FAMILIES); i++)
        if (FAMILIES[i].unit && strcmp(FAMILIES[i].unit, unit) == 0)
            return FAMILIES[i].unit;
    return NULL;
}

/* Prometheus skips comments. They tell a person with curl why a series is missing. */
static void write_comment(struct buffer *out, const char *subject, const char *cause)
{
    buffer_append_text(out, "# Missing: ");
    escape_append(out, subject, ESCAPE_TERMINAL);
    buffer_append_text(out, ": ");
    escape_append(out, cause, ESCAPE_TERMINAL);
    buffer_append_text(out, "\n");
}

static void explain_counter(struct page *page)
{
    const char *reason = pmud_series_reason(page->counter);

    if (reason && !pmud_series_text(page->counter, PMUD_TOTAL))
        write_comment(page->out, pmud_series_name(page->counter), reason);
}

static void write_family(const struct family *family, const struct snapshot *snapshot,
                         struct buffer *out)
{
    struct page page = {.out = out, .family = family};

    for (size_t i = 0; i < snapshot->count; i++) {
        page.session = snapshot->labels[i];
        page.reading = snapshot->readings[i];
        if (family->write_session)
            family->write_session(&page);
        if (!family->write_counter || !page.reading)
            continue;
        for (size_t j = 0; j < pmud_reading_counter_count(page.reading); j++) {
            page.counter = pmud_reading_counter(page.reading, j);
            family->write_counter(&page);
        }
    }
}

static void write_explanations(const struct snapshot *snapshot, struct buffer *out)
{
    if (snapshot->failure)
        write_comment(out, "all counts", snapshot->failure->message);
    for (size_t i = 0; i < snapshot->count; i++)
        if (!snapshot->readings[i])
            write_comment(out, snapshot->labels[i], snapshot->errors[i].message);
    write_family(&(struct family){.write_counter = explain_counter}, snapshot, out);
}

void page_write(const struct snapshot *snapshot, struct buffer *out)
{
    buffer_truncate(out, 0);
    write_explanations(snapshot, out);
    buffer_append_text(out, "# HELP pmu_up Whether pmud answered.\n# TYPE pmu_up gauge\n");
    buffer_append_text(out, snapshot->failure ? "pmu_up 0\n" : "pmu_up 1\n");
    for (size_t i = 0; i < ARRAY_LENGTH(FAMILIES); i++)
        write_family(&FAMILIES[i], snapshot, out);
}
