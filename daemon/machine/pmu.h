/* One performance monitoring unit, as sysfs or a model describes it. Only this folder writes to it.
 */
#pragma once

#include "daemon/arch/backend.h"
#include "daemon/machine/scope.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PMU_NAME_MAX 63

enum pmu_kind {
    /* The kernel's own events, which need no counter. */
    PMU_SOFTWARE,
    /* The scarce counters of one type of core. Only these are planned and lent. */
    PMU_CORE,
    /* Any other PMU that counts on every CPU, such as msr. */
    PMU_PER_CPU,
    /* A PMU with a cpumask, such as a memory controller: it counts once for each of those CPUs. */
    PMU_UNCORE,
};

/* Whether a core PMU has counters. Up to PMU_BUSY, it is probed again as the machine changes. */
enum pmu_condition {
    PMU_READY,
    /* None of its CPUs has been online yet. */
    PMU_OFFLINE,
    /* This process may not open events. */
    PMU_DENIED,
    /* Another program has the whole PMU to itself. */
    PMU_BUSY,
    /* Its events run but count little or nothing, as under some hypervisors. */
    PMU_DEAD,
    /* It refuses even cycles, or is only there to give events the encoding that they would have. */
    PMU_ABSENT,
};

#define CONSTRAINTS_MAX 32

/* A set of counters that some events are limited to, with one such event. */
struct constraint {
    const struct pmu *pmu;
    struct event_code code;
    counter_mask counters;
};

/* What all PMUs of one machine have in common. */
struct pmu_host {
    /* NULL if the machine is only a model. */
    struct kernel *kernel;
    struct topology topology;
    /* How many core PMUs there are. */
    size_t core_types;
    /* The kernel is too old to let a generic event name one of several core PMUs. */
    bool lacks_extended_types;
    /* msr/aperf/, which counts cycles without a counter. Its `pmu` is NULL if there is none. */
    struct encoding aperf;
    /* KVM may hand the core counters to virtual machines. See pmu_code_to_open(). */
    bool has_mediated_pmu;
    /* What test opens have shown. */
    struct event_probe *results;
    size_t result_count;
    struct constraint constraints[CONSTRAINTS_MAX];
    size_t constraint_count;
};

struct pmu {
    struct pmu_host *host;
    char name[PMU_NAME_MAX + 1];
    enum pmu_kind kind;
    /* Its perf_event_attr.type. */
    uint32_t type;
    /* The CPUs of a core type, or an uncore PMU's cpumask. May name offline CPUs. */
    struct cpuset cpus;
    /* Of an uncore PMU. */
    enum pmu_scope scope;
    /* Its terms and events come from a model's table, and not from sysfs. */
    bool from_model;

    /* The rest is for core PMUs. */
    const struct backend *backend;
    struct core_type core;
    /* The name of the core's model. */
    const char *model;
    /* It counts on every CPU, having no `cpus` file. */
    bool everywhere;
    /* The raw codes that sysfs gives for perf's generic hardware events, or 0. */
    uint64_t generic_configs[PERF_COUNT_HW_MAX];
    /* How often the kernel rotates groups. */
    uint64_t tick_ns;

    /* These are found by probing. */
    enum pmu_condition condition;
    /* The counters that exist, busy or not. None unless it is ready. */
    counter_mask counters;
    counter_mask general;
    /* An event that runs on any general counter and on no fixed one. It serves to take up room. */
    struct encoding filler;
    /* Cycles. */
    struct encoding reference;
    /* Its driver refuses a group that is too large, while enabled and also while disabled. */
    bool checks_groups;
    bool checks_disabled_groups;
    /* Its driver accepts hardware events under a software leader, which MIPS's does not. */
    bool takes_software_leader;
    /* Its driver gives each event the highest free counter that suits it, and never moves one. */
    bool assigns_in_order;
};

/* NULL when out of memory. Release it with free(). */
struct pmu *pmu_new(struct pmu_host *host, const char *name, enum pmu_kind kind, uint32_t type);
void pmu_set_model(struct pmu *pmu, const struct backend *backend, const struct model *model);

/* It belongs to this machine, and not to a model's. */
bool pmu_is_real(const struct pmu *pmu);
bool pmu_is_only_core(const struct pmu *pmu);
struct event_code pmu_raw_code(const struct pmu *pmu, uint64_t config);
/*
 * KVM refuses to start a machine with a mediated PMU while any core event counts guests. So there,
 * events leave guests out, unless they ask for guests alone. `pmu` may be NULL for software events.
 */
struct event_code pmu_code_to_open(const struct pmu *pmu, struct event_code code);
/* The first of `cpus` that shares one of an uncore PMU's units with `cpu`, or -1. */
int pmu_first_in_unit(const struct pmu *pmu, const struct cpuset *cpus, int cpu);
/* Its next online CPU above `after`, or -1. That is an isolated one only if they all are. */
int pmu_next_cpu(const struct pmu *pmu, int after);
/* The name of one counter, given as a mask with one bit: "0", "3", "cycle", "fixed1". */
const char *pmu_counter_name(counter_mask counter);

/* The cycles that every multiplexed group carries, so that its other events can be scaled by them.
 */
struct pmu_reference {
    /* NULL if there is none. */
    const struct encoding *encoding;
    /* Those that it may take. 0 if it needs none. */
    counter_mask counters;
};

/* One that costs no general counter. */
struct pmu_reference pmu_free_reference(const struct pmu *pmu, counter_mask share);
/* The same if there is one. Otherwise it takes a general counter, if the share can spare that. */
struct pmu_reference pmu_best_reference(const struct pmu *pmu, counter_mask share);
/* Whether a group that was planned for it, and that its driver accepted, can surely run. */
bool pmu_can_run_accepted_groups(const struct pmu *pmu);
