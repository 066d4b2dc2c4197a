/* This machine's CPUs and PMUs, or those that a model's table describes. */
#pragma once

#include "daemon/machine/pmu.h"
#include "daemon/machine/sysfs.h"

struct machine;

/* Succeeds without a PMU, and also where this process may not count at all. */
struct machine *machine_new(struct kernel *kernel, struct error *error);
/* A machine that answers from a model's table. It has no CPUs, and opens nothing. */
struct machine *machine_from_model(const struct model *model, struct error *error);
/* Gives such a machine an uncore PMU, unless it has one of that name. */
bool machine_add_model_pmu(struct machine *machine, const char *name, struct error *error);
void machine_free(struct machine *machine);

/*
 * Follows hotplug: the online CPUs, their places, each PMU's CPUs, and the counters of a core type
 * that had no CPU online before. A `struct pmu` keeps its address for the machine's life.
 */
bool machine_update(struct machine *machine, struct error *error);
/*
 * Reads each core PMU's tick, which can be changed at any time and with no notice, unless that was
 * last done less than `max_age_ns` ago.
 */
void machine_follow_ticks(struct machine *machine, uint64_t max_age_ns);
/* Looks again at core PMUs that were offline, forbidden or busy. */
bool machine_retry_counters(struct machine *machine, struct error *error);
/* Adds the PMUs of modules that were loaded since the last look. */
bool machine_find_new_pmus(struct machine *machine, struct error *error);
/* Whether a PMU is still there. Its module may have been unloaded, or reloaded with another type.
 */
enum lookup machine_confirm_pmu(struct machine *machine, const struct pmu *pmu,
                                struct error *error);
/* Fails with ERROR_PERMISSION_DENIED and the remedy if this process may not count. */
bool machine_check_access(struct machine *machine, struct error *error);

const struct cpuset *machine_online(const struct machine *machine);
/* With those whose return has not been announced yet. It reads a file while any CPU is offline. */
struct cpuset machine_online_now(const struct machine *machine);
/* The CPUs of `isolcpus` and `nohz_full`. */
const struct cpuset *machine_isolated(const struct machine *machine);
/* Remembered while the CPU is offline. */
struct cpu_place machine_place(const struct machine *machine, int cpu);

/* The list only grows: when a module adds a PMU, an update or a name that needs it finds it. */
size_t machine_pmu_count(const struct machine *machine);
const struct pmu *machine_pmu(const struct machine *machine, size_t index);
/* NULL where the CPU has no usable counters. */
const struct pmu *machine_core_pmu(const struct machine *machine, int cpu);
/* The core PMUs in turn, then NULL. A machine without any has one here that is PMU_ABSENT. */
const struct pmu *machine_core_type(const struct machine *machine, size_t index);
/* The model that all its cores are, or the generic one. */
const struct model *machine_model(const struct machine *machine);

/*
 * Finds which counters of a CPU are free, by filling them for a moment. It does not try as many as
 * are known to be `in_use`. Where a driver hides which counters those are, it still gets their
 * number and class right. On a PMU whose size cannot be learnt while it is busy, this may also
 * enlarge `counters`.
 */
bool machine_probe_free_counters(struct machine *machine, int cpu, counter_mask in_use,
                                 counter_mask *free_counters, struct error *error);
