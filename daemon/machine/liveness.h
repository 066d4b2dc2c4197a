/*
 * Whether a core PMU really counts. Some hypervisors announce one and provide none: its events open
 * and run, and then read 0, or only the few instructions that the hypervisor emulates.
 */
#pragma once

#include "daemon/machine/pmu.h"

/* Returns PMU_READY, PMU_DEAD, PMU_ABSENT if it takes neither event, or a negative errno. */
int liveness_check(const struct pmu *pmu);
