/* One request's look-ups in perf's tables. It loads only what a name needs. */
#pragma once

#include "daemon/catalog/tables/name_index.h"
#include "daemon/catalog/tables/table_cache.h"
#include "daemon/machine/machine.h"

/* Set the first two, and zero the rest. */
struct table_search {
    struct table_cache *cache;
    /* The folder of the tables, or NULL. */
    const char *root;

    /* Each CPU's table is checked for changes once. */
    struct opened_table {
        const char *cpuid;
        struct table *table;
    } * opened;
    size_t opened_count;
    /* Empty if the folder has none. */
    struct buffer index;
    bool index_read;
};

void table_search_free(struct table_search *search);

/* All that can fail may do so with ERROR_NOT_READY. */

/* A core's table, which may not be loaded yet. */
enum lookup table_search_open(struct table_search *search, const struct pmu *core,
                              const struct table **out, struct error *error);
/* The same, loaded. Given a `name`, it is missing if the index tells that it lacks that. */
enum lookup table_search_load(struct table_search *search, const struct pmu *core, const char *name,
                              const struct table **out, struct error *error);
/* The folder's own index, which may be empty. */
const struct buffer *table_search_index(struct table_search *search);
/* Looks in the tables of all CPUs. `example` becomes the name of one that has it. */
enum lookup table_search_anywhere(struct table_search *search, const char *name,
                                  struct index_match *out, struct error *error);

/* Whether it is an event for that PMU, or a metric or group for that core. */
bool entry_applies(const struct table_entry *entry, const struct pmu *pmu,
                   const struct machine *machine);
/* Whether the machine has the PMU that it is for. */
bool entry_is_for_machine(const struct table_entry *entry, const struct machine *machine);
