/* The context of one request's look-ups: whose names they are, and how far to test an event. */
#pragma once

#include "daemon/catalog/definitions.h"
#include "daemon/catalog/tables/table_search.h"
#include "daemon/machine/encode.h"
#include "daemon/machine/machine.h"
#include "daemon/machine/terms.h"
#include "daemon/machine/unsupported.h"

#define RESOLVER_LITERALS 12

/*
 * Where a name was written. It can stand for a definition of that scope or of a later one, and the
 * earliest has it. So a user's definition keeps its name, and changes no built-in one.
 */
enum scope { SCOPE_SESSION, SCOPE_CONFIG, SCOPE_BUILTIN, SCOPE_TABLE };

/* Before a name, it passes over all scopes but that of perf's tables. */
#define TABLE_PREFIX "perf:"
#define RESOLVED_CORE_TYPES_MAX 32

/* The category or metric that a name stands for. */
struct resolved_definition {
    struct definition definition;
    enum scope scope;
    /* The type of core that a term of the portable metrics or one of perf's is meant for, or NULL.
     */
    const struct pmu *core;
    /* A bit for each type of core that has its own version, if there is none for the whole machine.
     */
    uint32_t core_types;
    /* Of one of perf's metrics: what takes its value into its unit, and its file and entry. */
    double scale;
    const char *origin;
};

static inline bool resolved_equal(const struct resolved_definition *first,
                                  const struct resolved_definition *second)
{
    return first->definition.name == second->definition.name && first->scope == second->scope &&
           first->core == second->core;
}

/* What is to be counted, since some metrics need another formula for a part of a core. */
struct catalog_target {
    enum { TARGET_WHOLE_CPUS, TARGET_SOME_TASKS } kind;
    /* NULL for all that are not isolated. */
    const struct cpuset *cpus;
};

struct resolver {
    struct machine *machine;
    const struct model *model;
    struct catalog_target target;
    struct definitions session;
    const struct definitions *config;
    struct table_search tables;
    enum encode_effort effort;
    /* A model has been given the PMUs of its table. */
    bool model_completed;
    /* Sysfs has been searched for new PMUs, which once in a request is enough. */
    bool searched;
    /* The name of the innermost definition that is being expanded, or was at a failure. */
    const char *innermost;
    /* literals.c looks each of them up once. */
    struct {
        bool known;
        double value;
    } literals[RESOLVER_LITERALS];
};
