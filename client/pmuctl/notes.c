#include "client/pmuctl/notes.h"

#include "client/pmuctl/memory.h"
#include "client/pmuctl/text.h"

#define MAX_SKIPPED_NAMED 5

const char *key_title(enum pmud_by by)
{
    static const char *const titles[] = {
        [PMUD_BY_TOTAL] = "",          [PMUD_BY_CPU] = "CPU",   [PMUD_BY_CORE] = "CORE",
        [PMUD_BY_PACKAGE] = "PACKAGE", [PMUD_BY_NODE] = "NODE", [PMUD_BY_CGROUP] = "CGROUP",
        [PMUD_BY_PROCESS] = "PROCESS",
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

static const char *reason_of(const struct event_note *note)
{
    return note->reason ? note->reason : "";
}

/* The first note from `index` on that has this reason, or `count`. */
static size_t find_reason(const struct event_note *notes, size_t count, size_t index,
                          const char *reason)
{
    while (index < count && strcmp(reason_of(&notes[index]), reason) != 0)
        index++;
    return index;
}

void notes_write(const struct event_note *notes, size_t count, struct buffer *out)
{
    for (size_t first = 0; first < count; first++) {
        const char *reason = reason_of(&notes[first]);

        if (!*reason || find_reason(notes, count, 0, reason) != first)
            continue;
        for (size_t i = first; i < count; i = find_reason(notes, count, i + 1, reason)) {
            buffer_append_text(out, i == first ? "" : ", ");
            text_append_safe(out, notes[i].name);
        }
        buffer_append_text(out, ": ");
        text_append_safe(out, reason);
        buffer_append_text(out, "\n");
    }
}

void notes_on_events(const struct pmud_reading *reading, struct buffer *out)
{
    size_t count = series_count(reading);
    CLEANUP(free_pointer) struct event_note *notes = or_exit(calloc(count + 1, sizeof(*notes)));

    for (size_t i = 0; i < count; i++) {
        const struct pmud_series *series = series_at(reading, i);

        notes[i] = (struct event_note){pmud_series_name(series), pmud_series_reason(series)};
    }
    notes_write(notes, count, out);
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
