/* Why the kernel would not count an event, in words that tell the user what to do. */
#pragma once

#include "daemon/machine/event_probe.h"

extern const char unmapped_reason[];

/* Why none of the PMU's events can count, or NULL. */
const char *pmu_trouble(const struct pmu *pmu);
/* For an event that is not a core's: why its :u or :k cannot work, or NULL. */
const char *unsupported_mode_reason(const struct pmu *pmu, const struct event_code *code);
/* Sets `reason` to why the kernel refuses the code, or to NULL. Fails only for a fault. */
bool unsupported_reason(const struct pmu *pmu, struct event_code code, enum event_probe_depth depth,
                        struct event_probe *result, const char **reason, struct error *error);
/* Fails with ERROR_PERMISSION_DENIED and the remedy if even a software event cannot be opened. */
bool check_permission(const struct pmu *software, struct error *error);
