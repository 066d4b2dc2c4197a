#include "client/pmuctl/notes.h"

#include "client/pmuctl/text.h"

#define MAX_SKIPPED_NAMED 5

const char *key_title(enum pmud_by by)
{
    static const char *const titles[] = {
        [PMUD_BY_TOTAL] = "",          [PMUD_BY_CPU] = "CPU",   [PMUD_BY_CORE] = "CORE",
        [PMUD_BY_PACKAGE] = "PACKAGE", [PMUD_BY_NODE] = "NODE", [PMUD_BY_CGROUP] = "CGROUP",
    };

    return titles[by];
}

size_t series_count(const struct pmud_reading *reading)
{
    return pmud_reading_counter_count(reading) + pmud_reading_metric_count(reading);
}

const struct pmud_series *series_at(const struct pmud_reading *reading, size_t index)
{
    size_t counters = pmud_reading_counter_count(reading);

    return index < counters ? pmud_reading_counter(reading, index)
                            : pmud_reading_metric(reading, index - counters);
}

static const char *reason_of(const struct pmud_reading *reading, size_t index)
{
    const struct pmud_series *series = series_at(reading, index);
    enum pmud_status status = pmud_series_status(series, PMUD_TOTAL);

    if (pmud_series_reason(series))
        return pmud_series_reason(series);
    if (status == PMUD_STATUS_PARTIAL)
        return "part of the count is missing: counters were lent or held by another program (see "
               "'pmuctl doctor'), a CPU or cgroup joined late or has had no turn yet, a reload "
               "added the event, or a process ran a setuid program";
    return status == PMUD_STATUS_NOT_COUNTED
               ? "no turn on a counter yet; count for longer, or ask for fewer events"
               : "";
}

/* The first series from `index` on that has this reason. */
static size_t find_reason(const struct pmud_reading *reading, size_t index, const char *reason)
{
    while (index < series_count(reading) && strcmp(reason_of(reading, index), reason) != 0)
        index++;
    return index;
}

void notes_on_events(const struct pmud_reading *reading, struct buffer *out)
{
    for (size_t first = 0; first < series_count(reading); first++) {
        const char *reason = reason_of(reading, first);

        if (!*reason || find_reason(reading, 0, reason) != first)
            continue;
        for (size_t i = first; i < series_count(reading); i = find_reason(reading, i + 1, reason)) {
            buffer_append_text(out, i == first ? "" : ", ");
            text_append_safe(out, pmud_series_name(series_at(reading, i)));
        }
        buffer_append_text(out, ": ");
        text_append_safe(out, reason);
        buffer_append_text(out, "\n");
    }
}

static void note_skipped(const struct pmud_reading *reading, size_t count, struct buffer *out)
{
    buffer_printf(out, "%zu cgroup%s skipped for want of descriptors (", count,
                  count == 1 ? "" : "s");
    for (size_t i = 0; i < count && i < MAX_SKIPPED_NAMED; i++) {
        buffer_append_text(out, i ? ", " : "");
        text_append_safe(out, pmud_reading_skipped(reading, i));
    }
    buffer_printf(out, "%s); match fewer, or raise the daemon's descriptor limit\n",
                  count > MAX_SKIPPED_NAMED ? ", ..." : "");
}

bool target_never_ran(const struct pmud_reading *reading)
{
    bool counted = false;

    for (size_t i = 0; i < pmud_reading_counter_count(reading); i++) {
        double enabled_s = pmud_series_enabled_s(pmud_reading_counter(reading, i), PMUD_TOTAL);

        if (enabled_s > 0)
            return false;
        counted |= enabled_s == 0;
    }
    return counted;
}

void notes_on_target(const struct pmud_reading *reading, struct buffer *out)
{
    if (pmud_reading_skipped_count(reading))
        note_skipped(reading, pmud_reading_skipped_count(reading), out);
    if (pmud_reading_isolated(reading)) {
        buffer_append_text(out, "isolated CPUs are left alone (");
        text_append_safe(out, pmud_reading_isolated(reading));
        buffer_append_text(out, "); name them, as with -C, to count there\n");
    }
}
