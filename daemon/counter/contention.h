/*
 * Which of a CPU's counters other programs hold. Linux does not say, so a probe has to try them.
 * That costs the daemon's own groups a moment, so probes that find nothing new come ever less
 * often.
 */
#pragma once

#include "daemon/counter/pmu_context.h"
#include "daemon/counter/task_context.h"

/* Zeroed, nothing is held and a probe may come at once. Only contention.c writes to it. */
struct contention {
    /* What the last probe could not get, and what the daemon's plans leave alone. */
    counter_mask busy, held;
    uint64_t next_probe, pause_ns;
};

enum probe_kind {
    /* The daemon has no group on the counters. */
    PROBE_FREE,
    /* Groups that count exactly go on running. */
    PROBE_ROUTINE,
    /* Some group has been kept off the counters. */
    PROBE_SUSPECTED,
};

/* The PMU contexts have flags to take afterwards. Returns whether `held` has changed. */
bool contention_probe(struct contention *contention, const struct cpu_env *cpu,
                      const struct pmu_context_list *pmu_contexts, const struct task_list *tasks,
                      enum probe_kind kind);
