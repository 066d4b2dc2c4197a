/* The user's own categories and metrics, copied so that they outlive the configuration. */
#pragma once

#include "base/error.h"
#include "events/model.h"

/* One of the user's own categories or metrics. */
struct catalog_definition {
    const char *name;
    /* A category has events, and a metric has an expression. */
    const char *const *events;
    size_t event_count;
    const char *expression;
    /* A metric's, or NULL. */
    const char *unit;
};

struct definitions {
    struct definition *items;
    size_t count;
};

/*
 * Copies them, and checks each by itself. On failure, `culprit` is the index of the one at fault.
 * `out` has to be freed either way.
 */
bool definitions_copy(struct definitions *out, const struct catalog_definition *given, size_t count,
                      size_t *culprit, struct error *error);
/* Fails if the name is one of the portable ones that a configuration has never been able to take.
 */
bool definition_check_reserved(const struct definition *definition, struct error *error);
void definitions_free(struct definitions *definitions);
const struct definition *definitions_find(const struct definitions *definitions, const char *name);
