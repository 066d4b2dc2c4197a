/* The user's own categories and metrics, copied so that they outlive the configuration. */
#pragma once

#include "events/model.h"

/* One of the user's own categories or metrics. */
struct catalog_definition {
    const char *name;
    /* A category has events, and a metric has an expression. */
    const char *const *events;
    size_t event_count;
    const char *expression;
};

struct definitions {
    struct definition *items;
    size_t count;
};

/* False when out of memory. `out` has to be freed either way. */
bool definitions_copy(struct definitions *out, const struct catalog_definition *given,
                      size_t count);
void definitions_free(struct definitions *definitions);
const struct definition *definitions_find(const struct definitions *definitions, const char *name);
