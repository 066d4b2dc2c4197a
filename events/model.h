/* What a model of CPU can count, as a compiled-in table. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* Every list here ends with an entry that is all zero. */

struct model_event {
    const char *name;
    /* Of a PERF_TYPE_RAW event. */
    uint64_t config;
    const char *description;
    /* The name that the vendor or sysfs has for it, or NULL. */
    const char *alias;
    /* An event of another PMU, "pmu/event/", or a level, which stands in for `config`. */
    const char *source;
    /* Unless `scale` is 0, these replace the source's. */
    double scale;
    const char *unit;
    /* Why Linux cannot count it at all, or NULL. It then has no `config`. */
    const char *refusal;
};

/* A category, or a metric. */
struct definition {
    const char *name;
    /* NULL in a term, and in a model's own version of a portable definition. */
    const char *description;
    /* A category's events, ending with NULL. */
    const char *const *events;
    const char *expression;
    /* A metric's: "fraction" for a share, another unit, or NULL. */
    const char *unit;
    /* Why a metric has no expression on this CPU, or NULL. */
    const char *refusal;
};

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EVENTS(...) .events = NAME_LIST(__VA_ARGS__)

/* What the model's driver makes of one of perf's generic events. */
struct generic_mapping {
    const char *name;
    uint64_t config;
    /* Other cores or kernels choose another code, or `config` is not the whole of it. */
    bool varies;
};

/* A file in a PMU's `format` folder, such as "umask" with "config:8-15". */
struct model_format {
    const char *name;
    const char *layout;
};

/*
 * What several CPUs have in common. A definition here is either their version of a portable metric,
 * or a term: a quantity that portable metrics are written in, as portable.c describes.
 */
struct model_part {
    const struct model_event *events;
    const struct definition *definitions;
    /* The PMUs beside the core's that a typical machine has, ending with NULL. */
    const char *const *pmus;
};

#define PARTS(...) ((const struct model_part *const[]){__VA_ARGS__, NULL})

struct model {
    const char *name;
    /* The backend that knows its driver. Without one, the generic backend learns by trial. */
    const char *family;
    /*
     * Globs for the ids that perf gives to its CPUs, ending with NULL, and one such id. On x86 that
     * is VENDOR-FAMILY-MODEL-STEPPING, the last two in hex, and on Arm the main ID register.
     */
    const char *const *cpuids;
    const char *typical_cpuid;
    /* The name of its PMU, if it is one type of core of a hybrid CPU. */
    const char *core_pmu;
    /* Without ids: a line of /proc/cpuinfo, and the start of its value, that tell this CPU from all
     * others. */
    const char *cpuinfo_key;
    const char *cpuinfo_value;
    /* libpfm4's name for it, or NULL. */
    const char *libpfm_name;
    /* How the names of libpfm4's tables for such CPUs begin, ending with NULL. NULL for any. */
    const char *const *libpfm_tables;
    /* How many general counters a typical one has. A real machine's are found by trial. */
    unsigned general_counters;
    /* How many operations the pipeline can take in a cycle, or 0 if no formula needs it. */
    unsigned slots;
    /* The bits of `config` that names like "INSN:JX+CALLX" combine, or 0. */
    uint64_t mask_bits;
    const struct model_event *events;
    const struct definition *definitions;
    /* Ending with NULL. They come before its own events and definitions, and the first has a name.
     */
    const struct model_part *const *parts;
    /* NULL if only a trial can tell which generic events exist. */
    const struct generic_mapping *generics;
    const struct model_format *formats;
};

/* The models in turn, then NULL. */
const struct model *model_at(size_t index);
const struct model *model_find(const char *name);
/* The first model that the id fits, or NULL. `pmu_name` may be NULL. */
const struct model *model_find_cpuid(const char *cpuid, const char *pmu_name);
/* Its tables of events in turn, those of its parts first, then NULL. */
const struct model_event *model_event_table(const struct model *model, size_t index);

/* Names ignore letter case, and the vendor's "L2_RQSTS.MISS" is libpfm4's "L2_RQSTS:MISS". */
bool model_names_equal(const char *a, const char *b);

struct model_match {
    const struct model_event *event;
    /* The event's own, but for combined masks. */
    uint64_t config;
};

/* Finds a full name, an alias, a name without its group, a bare selector or combined masks. */
bool model_find_event(const struct model *model, const char *name, struct model_match *out);
const struct model_event *model_find_config(const struct model *model, uint64_t config);
const struct generic_mapping *model_find_generic(const struct model *model, const char *name);

/* A portable category or metric, as this model makes it. */
bool model_find_portable(const struct model *model, const char *name, struct definition *out);
/* A term of the portable metrics, as this model makes it, or NULL. */
const struct definition *model_find_term(const struct model *model, const char *name);
/* One of the model's own categories, with or without its group. */
const struct definition *model_find_category(const struct model *model, const char *name);

/* The categories and metrics that every model has, as a CPU without a table makes them. */
extern const struct definition portable_definitions[];
/* The terms that they are written in, as a CPU without a table makes them. */
extern const struct definition portable_terms[];
