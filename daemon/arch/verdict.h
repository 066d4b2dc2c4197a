/* Why the kernel would not count an event, in words that tell the user what to do. */
#pragma once

#include "daemon/arch/trial.h"

extern const char unmapped_reason[];

/* For an event that is not a core's: why its :u or :k cannot work, or NULL. */
const char *verdict_on_modes(const struct pmu_state *pmu, const struct event_code *code);
/* Sets `reason` to why the kernel refuses the code, or to NULL. Fails only for a fault. */
bool verdict_by_trial(const struct pmu_state *pmu, struct event_code code, bool measure,
                      struct trial_result *result, const char **reason, struct error *error);
