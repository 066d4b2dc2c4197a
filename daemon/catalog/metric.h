/* Turns a metric's expression into a formula over a selection's events. */
#pragma once

#include "daemon/catalog/selector.h"

/* Its events join the selection. `out` has to be cleared whatever the outcome. */
bool metric_bind(struct selector *selector, const struct member *member,
                 struct selected_metric *out);
