/* What the catalog asks of a machine: to make an event's code into something that will count. */
#pragma once

#include "daemon/machine/sysfs.h"
#include "events/model.h"

/* A machine that answers from a model's table. It has no CPUs, and tries nothing. */
struct machine *machine_from_model(const struct model *model, struct error *error);

/* The model that all its cores are, or the generic one. */
const struct model *machine_model(const struct machine *machine);
/* The core PMUs in turn, then NULL. A machine without any still has one here, which cannot count.
 */
const struct pmu *machine_core_type(const struct machine *machine, size_t index);
uint32_t pmu_type(const struct pmu *pmu);
/* It belongs to this machine, and not to a model's. */
bool pmu_is_real(const struct pmu *pmu);
bool pmu_is_only_core(const struct pmu *pmu);
/* Why none of the PMU's events can count, or NULL. */
const char *pmu_trouble(const struct pmu *pmu);
const char *pmu_counter_name(counter_mask counter);

/* Looks again at core PMUs that were offline, forbidden or busy. */
bool machine_retry_counters(struct machine *machine, struct error *error);
/* Adds the PMUs of modules that were loaded since the last look. */
bool machine_find_new_pmus(struct machine *machine, struct error *error);
/* Whether a PMU is still there. Its module may have been unloaded, or reloaded with another type.
 */
enum lookup pmu_confirm(const struct pmu *pmu, struct error *error);
/* Fails with ERROR_PERMISSION_DENIED and the remedy if this process may not count. */
bool machine_check_access(struct machine *machine, struct error *error);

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
