/* Which PMUs the helper opens events on: those that can do nothing but count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Remembers the types that were found harmless. Zeroed, it knows none. */
struct pmu_policy {
    bool allowed[1024];
};

/* Returns 0, -EOPNOTSUPP for a PMU that does more than count, or -ENOENT for no such PMU. */
int pmu_policy_check(struct pmu_policy *policy, uint32_t type);
