/* The CPUs that a session counts on. They join as they come online, and never leave. */
#pragma once

#include "daemon/machine/machine.h"
#include "daemon/source/rows.h"

struct cpu_list {
    const struct machine *machine;
    struct rows *table;
    /* NULL for every CPU that is not isolated. */
    const struct cpuset *wanted;
    /* Their rows, in the order that they joined. */
    struct row **rows;
    size_t count;
    /* How many the first update found. */
    size_t first_count;
    struct cpuset members;
    /* Those that it leaves alone. */
    struct cpuset isolated;
    bool avoids_isolated;
    /* CPUs may have come online since the last update. */
    bool stale;
    /* The session has opened, so a CPU that joins has been running uncounted. */
    bool counting;
};

bool cpu_list_wants(const struct cpu_list *list, int cpu);
/* Adds the wanted CPUs that are online, if it is stale. Fails for want of memory. */
bool cpu_list_update(struct cpu_list *list, struct error *error);
/* Adds gaps for the wanted CPUs that are running already, but whose counters are not open yet. */
void cpu_list_note_returns(const struct cpu_list *list);
/* Makes the session's total partial. */
void cpu_list_add_gap(const struct cpu_list *list, enum gap_cause cause);
