/*
 * Which of a CPU's counters other programs hold. Linux does not say, so a probe has to try them.
 * That costs the daemon's own groups a moment, so probes that find nothing new come ever less
 * often.
 */
#pragma once

#include "daemon/counter/pmu_context.h"

/* Zeroed, nothing is held and a probe may come at once. Only contention.c writes to it. */
struct contention {
    counter_mask held;
    uint64_t next_probe, pause_ns;
};

enum probe_cost { PROBE_IS_FREE, PROBE_DISTURBS };

/* The PMU contexts have flags to take afterwards. Returns whether `held` has changed. */
bool contention_probe(struct contention *contention, const struct cpu_env *cpu,
                      const struct pmu_context_list *pmu_contexts, enum probe_cost cost);
