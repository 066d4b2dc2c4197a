/* Walks the names of perf's tables, which are thousands, for a list or for suggestions. */
#pragma once

#include "daemon/catalog/provider.h"

/* Loads the tables. Visits the or-ed `kinds` from `position` on, until the walk has a pause. */
bool walk_tables(const struct name_walk *walk, unsigned kinds, size_t *position);
/* Loads nothing, and gives only the names. */
bool walk_table_names(const struct name_walk *walk);
