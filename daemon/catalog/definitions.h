/* The user's own categories and metrics, copied so that they outlive the configuration. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "events/model.h"

struct definitions {
    struct definition *definitions;
    size_t count;
};

/* False when out of memory. `out` has to be freed either way. */
bool definitions_copy(struct definitions *out, const struct catalog_definition *given,
                      size_t count);
void definitions_free(struct definitions *definitions);
const struct definition *definitions_find(const struct definitions *definitions, const char *name);
