/* A reading in words: what its rows are called, and what it leaves out and why. */
#pragma once

#include <pmud.h>

#include "base/buffer.h"

/* What stands in a column of keys for the total. */
#define TOTAL_KEY "(all)"
/* That column's title: "CPU", "CGROUP", ... */
const char *key_title(enum pmud_by by);

/* The counters and then the metrics, as one sequence. */
size_t series_count(const struct pmud_reading *reading);
const struct pmud_series *series_at(const struct pmud_reading *reading, size_t index);

struct event_note {
    const char *name;
    /* May be NULL. */
    const char *reason;
};

/* These append safe text, with a newline after each note. Events with one reason share a note. */
void notes_write(const struct event_note *notes, size_t count, struct buffer *out);
void notes_on_events(const struct pmud_reading *reading, struct buffer *out);
/* Skipped cgroups and isolated CPUs. */
void notes_on_target(const struct pmud_reading *reading, struct buffer *out);
