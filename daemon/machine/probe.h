/* Finds a core PMU's counters by opening events on it. */
#pragma once

#include "daemon/machine/pmu.h"

/* For a PMU that has no counters yet: sets them, or the condition that prevents it. */
bool probe_counters(struct pmu *pmu, struct error *error);
/* See machine_probe_free_counters(). */
bool probe_free_counters(struct pmu *pmu, int cpu, counter_mask in_use, counter_mask *free_counters,
                         struct error *error);
