/* Expands categories and metrics into a selection of events. */
#pragma once

#include "daemon/catalog/resolver.h"
#include "daemon/catalog/selection.h"

/* The session's own metrics follow the names. */
struct selection *select_names(struct resolver *resolver, const char *const *names, size_t count,
                               struct error *error);
