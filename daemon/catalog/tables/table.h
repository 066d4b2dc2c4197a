/*
 * perf's table for one CPU: its folder's events and metrics, and those of the architecture's "sys"
 * folders, which are for a chip's other PMUs. It is loaded in steps, and has no entry before that.
 */
#pragma once

#include "daemon/catalog/tables/mapfile.h"
#include "daemon/catalog/tables/table_entry.h"

struct table;

/* Only lists its files. NULL when out of memory. */
struct table *table_new(const char *root, const struct table_place *place);
void table_free(struct table *table);

/* Loads a few entries. A broken one is logged and costs no other. False when out of memory. */
bool table_load_step(struct table *table);
bool table_is_loaded(const struct table *table);
/* Whether its files have changed since table_new(). */
bool table_is_stale(const struct table *table);

/* Such as "x86/skylakex". */
const char *table_name(const struct table *table);
/* The first problem that has no entry to be reported with, or NULL. */
const char *table_problem(const struct table *table);

/* The rest needs it loaded. */

size_t table_size(const struct table *table);
const struct table_entry *table_at(const struct table *table, size_t index);
/* Those of one name in turn, then NULL. Names are compared as by model_names_equal(). */
const struct table_entry *table_find(const struct table *table, enum entry_kind kind,
                                     const char *name, const struct table_entry *after);
/* The counters that an event is limited to, or 0 if it may use all that its PMU's events do. */
uint32_t table_counter_limit(const struct table *table, const struct table_entry *event);
