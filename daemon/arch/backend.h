/* What differs between families of core PMUs. A backend does no I/O: it only knows the rules. */
#pragma once

#include "daemon/arch/cpuinfo.h"
#include "daemon/arch/encoding.h"
#include "events/model.h"

/* Some counters, and an event that tells whether they are free. Lists end with no counters. */
struct counter_class {
    counter_mask counters;
    uint64_t config;
};

/* What a backend is told of one core PMU. */
struct core_type {
    const char *pmu_name;
    uint32_t pmu_type;
    /* As in struct model, or empty. */
    char cpuid[CPUID_SIZE];
    const struct model *model;
    /* Which events sysfs lists, in bits that the backend's `note_listed` assigns. */
    uint64_t listed[2];
};

struct backend {
    /* As a model names it. */
    const char *family;
    /*
     * The model that a core PMU is, or NULL if this backend does not know it. `pmu_name` is NULL
     * on a machine that has no core PMU. Models with ids or a `cpuinfo_key` need none.
     */
    const struct model *(*detect)(const char *cpuinfo, const char *pmu_name);
    /* Told of each event in the PMU's `events` folder in sysfs. Optional. */
    void (*note_listed)(struct core_type *core, uint64_t config);
    /*
     * Narrows `counters`, which begins as all general ones, and settles the identity and the
     * alternate. `config` is the raw code or the best guess at it; only a backend that does not
     * know the constraints is given CONFIG_UNKNOWN. Returns why it cannot count, or NULL. Optional.
     */
    const char *(*constrain)(const struct core_type *core, uint64_t config,
                             struct encoding *encoding);
    /* `constrain` knows the counters of every raw code, so that no test open has to find them. */
    bool knows_constraints;
    /* As in struct pmu, where that matters: some events suit all counters, and others only some. */
    bool assigns_in_order;
    /* Where its model says that a generic event's code varies, the code given is that of old
     * kernels. */
    bool maps_as_old_kernels;
    /* A raw code for any general counter and no fixed one, if it knows the constraints. */
    uint64_t filler;
    /* The bits of `config` that its driver reads, or 0 if that is not known. */
    uint64_t config_bits;
    /* Why :u and :k cannot work, or NULL. */
    const char *mode_refusal;
    /* Its driver ignores exclude_host, so :G would count the host. */
    bool lacks_guest_mode;
    /*
     * The fixed counters that it may have, each with a generic hardware event that it counts or,
     * from PERF_COUNT_HW_MAX on, with a raw code.
     */
    const struct counter_class *fixed;
    /* Sets of general counters that some events are limited to, each with such a raw code. */
    const struct counter_class *limited;
};

#define CONFIG_UNKNOWN UINT64_MAX

extern const struct backend backend_arm64, backend_armv7, backend_cortex_a9, backend_skylake,
    backend_icelake, backend_golden_cove, backend_gracemont, backend_zen,
    backend_intel_leaky_threads, backend_intel, backend_mips74k, backend_xtensa, backend_generic;

/* Cycles, instructions and reference cycles, numbered as Intel does. */
extern const struct counter_class usual_fixed_counters[];

const struct backend *backend_of_model(const struct model *model);
/* Never fails: an unknown CPU gets the generic backend and model. */
const struct backend *backend_detect(const char *cpuinfo, const char *cpuid, const char *pmu_name,
                                     const struct model **model);
