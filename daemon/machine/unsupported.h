/* Why the kernel would not count an event, in words that tell the user what to do. */
#pragma once

#include "daemon/machine/test_open.h"

extern const char unmapped_reason[];

/* For an event that is not a core's: why its :u or :k cannot work, or NULL. */
const char *unsupported_mode_reason(const struct pmu_state *pmu, const struct event_code *code);
/* Sets `reason` to why the kernel refuses the code, or to NULL. Fails only for a fault. */
bool unsupported_reason(const struct pmu_state *pmu, struct event_code code, bool measure,
                        struct test_open_result *result, const char **reason, struct error *error);
