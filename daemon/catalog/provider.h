/* A source of event names, such as sysfs or libpfm4. resolve.c asks the providers in order. */
#pragma once

#include "daemon/catalog/event_builder.h"
#include "daemon/catalog/list.h"

/* Passes names to `visit`, which returns false, with the error set, to end the walk. */
struct name_walk {
    const struct resolver *resolver;
    bool (*visit)(const struct name_walk *walk, struct catalog_item item);
    void *context;
    struct error *error;
    /* Unless NUL, a slow provider may pass over names with another first letter. */
    char initial;
};

struct name_provider {
    /* LOOKUP_MISSING leaves the builder as it was, for the next provider. */
    enum lookup (*resolve)(struct event_builder *builder, const char *name, struct error *error);
    /* Visits its events. Optional. */
    bool (*walk)(const struct name_walk *walk);
};

extern const struct name_provider generic_provider, raw_provider, model_provider, sysfs_provider,
    libpfm_provider, other_model_provider;
