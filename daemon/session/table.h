/* What a session counts and has counted: its columns, its rows, and the sources that fill them. */
#pragma once

#include "daemon/session/columns.h"
#include "daemon/source/source.h"

struct table {
    struct selection *selection;
    struct columns columns;
    struct source_context context;
    TAILQ_HEAD(source_list, source) sources;
    /* It has no patterns unless the session counts cgroups. */
    struct scan_request cgroups;
};

/* Closes everything that it counts with. */
void table_free_sources(struct table *table);
/* Does one short read of counts older than `not_before`. Returns false if there were none. */
bool table_refresh(struct table *table, uint64_t not_before);
/* Finds when its counts were read, and returns how many reads a sweep takes. */
size_t table_read_times(const struct table *table, struct read_times *times);
/* False when out of memory. */
bool table_snapshot(struct table *table, struct snapshot *snapshot);
