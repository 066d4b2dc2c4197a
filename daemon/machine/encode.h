/* Makes an event's code into something that will count on a PMU, or says why it will not. */
#pragma once

#include "daemon/machine/pmu.h"

enum encode_effort {
    /* What the tables and sysfs say. */
    ENCODE_ONLY,
    /* Also whether the kernel accepts it. */
    ENCODE_AND_TRY,
    /* Also which counters it can use, where the backend does not know. */
    ENCODE_AND_MEASURE,
};

/*
 * On a core PMU, `code` may be a generic event or have PERF_TYPE_RAW. The encoding is filled in
 * even if `reason`, a constant text, says why it cannot count. Fails only for a fault.
 */
bool pmu_encode(const struct pmu *pmu, struct event_code code, enum encode_effort effort,
                struct encoding *out, const char **reason, struct error *error);
/* What to open for a generic event on this PMU. False if there is no way to ask for it. */
bool pmu_generic_code(const struct pmu *pmu, struct event_code *code);
/* Sets the counters, and encodes the filler and the reference for them. */
void pmu_set_counters(struct pmu *pmu, counter_mask counters, struct event_code filler);
