/* What differs between families of core PMUs. */
#pragma once

#include "daemon/machine/machine.h"
#include "events/model.h"

#define GENERAL_COUNTERS_MAX 32
#define GENERAL_COUNTERS ((counter_mask)UINT32_MAX)
#define FIXED_COUNTER(number) (UINT64_C(1) << (GENERAL_COUNTERS_MAX + (number)))
#define CYCLE_COUNTER FIXED_COUNTER(3)

/* The first `count` general counters. */
static inline counter_mask lowest_counters(unsigned count)
{
    return (UINT64_C(1) << count) - 1;
}

/* Some counters, and an event that tells whether they are free. Lists end with no counters. */
struct counter_class {
    counter_mask counters;
    uint64_t config;
};

struct pmu_state;

struct backend {
    /* As a model names it. */
    const char *family;
    /*
     * The model that a core PMU is, or NULL if this backend does not know it. `pmu_name` is NULL
     * on a machine that has no core PMU. Models with a `cpuinfo_key` are found without it.
     */
    const struct model *(*detect)(const char *cpuinfo, const char *pmu_name);
    /* Reads what more it needs from sysfs. Optional. */
    bool (*prepare)(struct pmu_state *pmu, struct error *error);
    /*
     * Narrows `counters`, which begins as all general ones, and settles the identity and the
     * alternate. `config` is the raw code or the best guess at it; only a backend that does not
     * know the constraints is given CONFIG_UNKNOWN. Returns why it cannot count, or NULL. Optional.
     */
    const char *(*constrain)(const struct pmu_state *pmu, uint64_t config,
                             struct encoding *encoding);
    /* `constrain` knows the counters of every raw code, so that no test open has to find them. */
    bool knows_constraints;
    /* As in struct pmu, where that matters: some events suit all counters, and others only some. */
    bool seats_in_order;
    /* A raw code for any general counter and no fixed one, if it knows the constraints. */
    uint64_t filler;
    /* The bits of `config` that its driver reads, or 0 if that is not known. */
    uint64_t config_bits;
    /* Why :u and :k cannot work, or NULL. */
    const char *mode_refusal;
    /* The fixed counters that it may have, each with a generic hardware event that it counts. */
    const struct counter_class *fixed;
    /* Sets of general counters that some events are limited to, each with such a raw code. */
    const struct counter_class *limited;
};

#define CONFIG_UNKNOWN UINT64_MAX

extern const struct backend backend_arm64, backend_armv7, backend_cortex_a9, backend_skylake,
    backend_intel_leaky_threads, backend_intel, backend_mips74k, backend_xtensa, backend_generic;

/* Cycles, instructions and reference cycles, numbered as Intel does. */
extern const struct counter_class usual_fixed_counters[];

const struct backend *backend_of_model(const struct model *model);
const struct backend *backend_detect(const char *cpuinfo, const char *pmu_name,
                                     const struct model **model);

/* What follows the first "key : " in /proc/cpuinfo, to the end of the text, or "". */
const char *cpuinfo_value(const char *cpuinfo, const char *key);
/* Decimal or hexadecimal. 0 if the key is absent. */
unsigned long cpuinfo_number(const char *cpuinfo, const char *key);
bool starts_with(const char *text, const char *prefix);
