/* A source of names, such as sysfs or libpfm4. resolve.c asks the providers in order. */
#pragma once

#include "daemon/catalog/event_builder.h"
#include "daemon/catalog/list.h"

/* Passes names to `visit`, which returns false, with the error set, to end the walk. */
struct name_walk {
    struct resolver *resolver;
    bool (*visit)(const struct name_walk *walk, struct catalog_item item);
    void *context;
    struct error *error;
    /* Unless NUL, a slow provider may pass over names with another first letter. */
    char initial;
    /* The work that is left before a pause, which `visit` counts down. NULL for no pauses. */
    long *budget;
};

static inline bool name_walk_pauses(const struct name_walk *walk)
{
    return walk->budget && *walk->budget <= 0;
}

struct name_provider {
    /* LOOKUP_MISSING leaves the builder as it was, for the next provider. */
    enum lookup (*resolve)(struct event_builder *builder, const char *name, struct error *error);
    /* Visits its events. Optional. */
    bool (*walk)(const struct name_walk *walk);
};

extern const struct name_provider generic_provider, file_provider, raw_provider, model_provider,
    sysfs_provider, table_event_provider, libpfm_provider, table_metric_provider,
    other_model_provider, other_table_provider;
