/* The insides of a machine, for the files of this folder. */
#pragma once

#include <linux/perf_event.h>

#include "daemon/arch/backend.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PMU_NAME_MAX 63

struct pmu_state {
    struct pmu pmu;
    struct machine *machine;
    char name[PMU_NAME_MAX + 1];
    uint32_t type;
    /* Its terms and events come from the tables, and not from sysfs. */
    bool from_model;

    /* The rest is for core PMUs. */
    const struct backend *backend;
    const struct model *model;
    /* It counts on every CPU, having no `cpus` file. */
    bool everywhere;
    /* Its driver refuses a group that is too large, while enabled and also while disabled. */
    bool checks_groups;
    bool checks_idle_groups;
    /* The raw codes that sysfs gives for perf's generic hardware events, or 0. */
    uint64_t generic_configs[PERF_COUNT_HW_MAX];
    /* One bit for each code below 64 that sysfs says the CPU lacks. */
    uint64_t lacking;
};

/* What a test open found out about one event. */
struct test_open_result {
    const struct pmu_state *pmu;
    struct event_code code;
    /* 0, or the negative errno that it was refused with. */
    int status;
    /* How many of it fit in one group, if `measured`; 0 if one takes several counters. */
    unsigned copies;
    bool measured;
};

struct machine {
    /* NULL for a model. */
    struct kernel *kernel;
    struct cpuset online;
    struct cpuset isolated;
    /* The CPUs that have been online at some time. */
    struct cpuset seen;
    struct cpu_place *places;
    size_t place_count;

    struct pmu_state **pmus;
    size_t pmu_count;
    size_t core_count;
    /* Where there is no core PMU, this gives hardware events the encoding that they would have. */
    struct pmu_state *absent_core;
    /* The kernel is too old to let a generic event name one of several core PMUs. */
    bool lacks_extended_types;

    bool may_count;
    struct test_open_result *results;
    size_t result_count;
};

static inline struct pmu_state *pmu_state_of(const struct pmu *pmu)
{
    return CONTAINER_OF(pmu, struct pmu_state, pmu);
}

static inline bool code_is_generic(const struct event_code *code)
{
    return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE;
}

/* topology.c: reads the online and isolated CPUs, and the places of those that came online. */
bool topology_update(struct machine *machine, struct error *error);

/* discover.c */
struct pmu_state *pmu_state_new(struct machine *machine, const char *name, enum pmu_kind kind,
                                uint32_t type);
/* Takes the PMU, which may be NULL for lack of memory, and frees it on failure. */
bool machine_add_pmu(struct machine *machine, struct pmu_state *pmu, struct error *error);
/* Adds the PMUs of sysfs that the machine does not have yet. */
bool discover_pmus(struct machine *machine, struct error *error);
bool pmu_update_cpus(struct pmu_state *pmu, struct error *error);

/* from_model.c: a core PMU as the tables describe it. NULL when out of memory. */
struct pmu_state *core_from_model(struct machine *machine, const struct backend *backend,
                                  const struct model *model);
/* Adds any other PMU that needs nothing from sysfs. */
bool add_pmu_without_sysfs(struct machine *machine, const char *name, enum pmu_kind kind,
                           uint32_t type, struct error *error);

/* probe.c: finds the counters of a core PMU that has none yet, or notes what prevents it. */
bool probe_counters(struct pmu_state *pmu, struct error *error);

/* encode.c */
struct event_code pmu_raw_code(const struct pmu_state *pmu, uint64_t config);
/* What to open for a generic event on this PMU. False if there is no way to ask for it. */
bool pmu_generic_code(const struct pmu_state *pmu, struct event_code *code);
/* Sets the counters, and the filler and reference that go with them. */
void pmu_set_counters(struct pmu_state *pmu, counter_mask counters, struct event_code filler);
