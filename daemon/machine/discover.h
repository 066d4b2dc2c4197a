/* Describes PMUs, from sysfs or from a model's table. The caller frees each one. */
#pragma once

#include "daemon/machine/pmu.h"
#include "daemon/machine/sysfs.h"

/*
 * LOOKUP_MISSING for an entry of PMU_FOLDER that does not count. `cpuinfo` is filled in when it is
 * first needed, and serves the next call.
 */
enum lookup discover_pmu(struct pmu_host *host, const char *name, struct buffer *cpuinfo,
                         struct pmu **out, struct error *error);
/* The core PMU that this CPU would have. */
struct pmu *discover_absent_core(struct pmu_host *host, struct buffer *cpuinfo,
                                 struct error *error);
/* NULL when out of memory. */
struct pmu *discover_model_core(struct pmu_host *host, const struct backend *backend,
                                const struct model *model);

bool discover_cpus_again(struct pmu *pmu, struct error *error);
bool discover_tick_again(struct pmu *pmu, struct error *error);
enum lookup discover_type_again(struct pmu *pmu, struct error *error);
