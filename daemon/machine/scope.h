/*
 * What a PMU outside the cores counts for. Its hardware comes in units, such as one for each L3
 * cache, and its cpumask names one CPU of each unit. No file says what kind of unit that is.
 */
#pragma once

#include "daemon/machine/topology.h"

/* From the largest to the smallest. */
enum pmu_scope { SCOPE_MACHINE, SCOPE_PACKAGE, SCOPE_DIE, SCOPE_L3, SCOPE_CORE };

enum pmu_scope scope_infer(const char *pmu_name, const struct cpuset *cpumask,
                           const struct topology *topology);
const char *scope_name(enum pmu_scope scope);
bool scope_shares_unit(enum pmu_scope scope, const struct topology *topology, int first,
                       int second);
/* The first of `cpus` that is in the same unit as `cpu`, or -1. */
int scope_first_in_unit(enum pmu_scope scope, const struct topology *topology,
                        const struct cpuset *cpus, int cpu);

struct unit_name {
    char text[24];
};

/* Tells a CPU's unit from the others, as "1" for a package or "1:12" for one of its cores. */
struct unit_name scope_unit_name(enum pmu_scope scope, const struct topology *topology, int cpu);
