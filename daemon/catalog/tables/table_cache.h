/*
 * The tables that names have needed lately. Loading is a job, so a request that needs it fails with
 * ERROR_NOT_READY, waits, and is made again. A table is dropped when its files change, and when
 * nobody has used it for a minute or two: a selection keeps nothing of it.
 */
#pragma once

#include "daemon/catalog/tables/table.h"
#include "daemon/loop/loop.h"

struct table_cache;

/* Without a loop, loading takes place at once. NULL when out of memory. */
struct table_cache *table_cache_new(struct loop *loop);
void table_cache_free(struct table_cache *cache);

/*
 * Finds the table for a CPU below `root`, without loading it. `out` is NULL if there is none, and
 * otherwise lasts until the next call for that CPU, or the loop's next turn.
 */
bool table_cache_open(struct table_cache *cache, const char *root, const char *cpuid,
                      struct table **out, struct error *error);
bool table_cache_load(struct table_cache *cache, struct table *table, struct error *error);
/* Makes the index of a folder that has none. It lasts until the loop's next turn. */
const struct buffer *table_cache_make_index(struct table_cache *cache, const char *root,
                                            struct error *error);

/* Zeroed, it is idle. */
struct table_waiter {
    void (*ready)(struct table_waiter *waiter);
    LIST_ENTRY(table_waiter) link;
};

/* After ERROR_NOT_READY. Calls back once, when loading has ended. */
void table_cache_await(struct table_cache *cache, struct table_waiter *waiter,
                       void (*ready)(struct table_waiter *waiter));
void table_waiter_cancel(struct table_waiter *waiter);
