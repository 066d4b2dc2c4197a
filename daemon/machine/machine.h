/* This machine's CPUs and PMUs, as the rest of the daemon sees them. */
#pragma once

#include "base/cpuset.h"
#include "daemon/kernel/kernel.h"
#include "daemon/mux/pack.h"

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

/* Whether a core PMU has counters. All but the last are tried again as the machine changes. */
enum pmu_condition {
    PMU_READY,
    /* None of its CPUs has been online yet. */
    PMU_OFFLINE,
    /* This process may not open events. */
    PMU_DENIED,
    /* Another program has the whole PMU to itself. */
    PMU_BUSY,
    /* It refuses even cycles, or they run and stay at 0, as under some hypervisors. */
    PMU_DEAD,
};

struct pmu;

/* One way to count an event on one PMU. */
struct encoding {
    const struct pmu *pmu;
    /* What is opened. */
    struct event_code code;
    /* Equal for every spelling of the same event on this PMU, such as `cycles` and `r11`. */
    struct event_code identity;
    /*
     * The counters that `code` may use; 0 unless the PMU is a core's. While the PMU's size is not
     * settled, they include some that it may not have.
     */
    counter_mask counters;
    /* Another code that counts the same on other counters, if `alternate_counters` is not 0. */
    struct event_code alternate_code;
    counter_mask alternate_counters;
};

static inline bool event_codes_equal(const struct event_code *a, const struct event_code *b)
{
    return a->config == b->config && a->type == b->type && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel;
}

static inline bool encodings_count_the_same(const struct encoding *a, const struct encoding *b)
{
    return a->pmu == b->pmu && event_codes_equal(&a->identity, &b->identity);
}

struct pmu {
    const char *name;
    enum pmu_kind kind;
    /* Where it counts: the CPUs of a core type, or an uncore PMU's cpumask. May name offline CPUs.
     */
    struct cpuset cpus;

    /* The rest is for core PMUs. */
    const char *model;
    /* `counters` is 0 unless it is ready. */
    enum pmu_condition condition;
    /* The counters that exist, busy or not. Fixed ones have higher bits than general ones. */
    counter_mask counters;
    counter_mask general;
    /* An event that runs on any general counter and on no fixed one. It serves to take up room. */
    struct encoding filler;
    /* Cycles, if a fixed counter can count them; otherwise its `counters` is 0. */
    struct encoding reference;
    /* Its driver accepts hardware events under a software leader, which MIPS's does not. */
    bool takes_software_leader;
    /* Its driver gives each event the highest free counter that suits it, and never moves one. */
    bool seats_in_order;
    /* How often the kernel rotates groups. */
    uint64_t tick_ns;
};

struct cpu_place {
    int package;
    int core;
    int node;
};

struct machine;

/* Succeeds without a PMU, and also where this process may not count at all. */
struct machine *machine_new(struct kernel *kernel, struct error *error);
void machine_free(struct machine *machine);
/*
 * Follows hotplug: the online CPUs, their places, each PMU's CPUs, and the counters of a core type
 * that had no CPU online before. A `struct pmu` keeps its address for the machine's life.
 */
bool machine_update(struct machine *machine, struct error *error);

const struct cpuset *machine_online(const struct machine *machine);
/* The CPUs of `isolcpus` and `nohz_full`. */
const struct cpuset *machine_isolated(const struct machine *machine);
/* Remembered while the CPU is offline. */
struct cpu_place machine_place(const struct machine *machine, int cpu);

/* The list only grows: when a module adds a PMU, an update or a name that needs it finds it. */
size_t machine_pmu_count(const struct machine *machine);
const struct pmu *machine_pmu(const struct machine *machine, size_t index);
/* NULL where the CPU has no usable counters. */
const struct pmu *machine_core_pmu(const struct machine *machine, int cpu);

/*
 * Finds which counters of a CPU no pinned event holds, by filling them with pinned events for a
 * moment. Where a driver hides which counters those are, it still gets their number and class
 * right. On a PMU whose size cannot be learnt while it is busy, this may also enlarge `counters`.
 */
bool machine_probe_free_counters(struct machine *machine, int cpu, counter_mask *free_counters,
                                 struct error *error);
