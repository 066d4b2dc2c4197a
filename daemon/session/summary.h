/* Makes a reading: sums a table's rows under their keys, over a span. */
#pragma once

#include "daemon/session/reading.h"
#include "daemon/session/table.h"

/* Scratch memory, kept from one reading to the next. Zeroed, it is empty. */
struct summary {
    struct buffer keys, row_keys, earlier_columns, sums, lines, cells, skipped, reason, units;
};

/*
 * Sets the reading's keys, counters, metrics and skipped cgroups for its `by`. They last until the
 * next call. `now` is a fresh snapshot of the table. False when out of memory.
 */
bool summary_make(struct summary *summary, const struct table *table, const struct snapshot *since,
                  const struct snapshot *now, struct reading *reading);
void summary_free(struct summary *summary);
