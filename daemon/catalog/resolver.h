/* The context of one request's look-ups: whose names they are, and how far to test an event. */
#pragma once

#include "daemon/catalog/definitions.h"
#include "daemon/machine/encode.h"
#include "daemon/machine/machine.h"
#include "daemon/machine/terms.h"
#include "daemon/machine/unsupported.h"

#define RESOLVER_LITERALS 12

/*
 * Where a name was written. It can stand for a definition of that scope or of a later one, and the
 * earliest has it. So a user's definition keeps its name, and changes no built-in one.
 */
enum scope { SCOPE_SESSION, SCOPE_CONFIG, SCOPE_BUILTIN };

/* The category or metric that a name stands for. */
struct meaning {
    struct definition definition;
    enum scope scope;
    /* Of a term of the portable metrics: the type of core that it is meant for. */
    const struct pmu *core;
};

static inline bool meanings_equal(const struct meaning *first, const struct meaning *second)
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
    enum encode_effort effort;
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
