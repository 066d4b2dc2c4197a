#include "daemon/catalog/tables/table_search.h"

#include <stdio.h>

#include "base/array.h"
#include "base/files.h"

void table_search_free(struct table_search *search)
{
    free(search->opened);
    buffer_free(&search->index);
}

static enum lookup open_table(struct table_search *search, const struct pmu *core,
                              struct table **out, struct error *error)
{
    const char *cpuid = core->core.cpuid;
    size_t i = 0;

    if (!search->root || !*cpuid)
        return LOOKUP_MISSING;
    while (i < search->opened_count && strcmp(search->opened[i].cpuid, cpuid) != 0)
        i++;
    if (i == search->opened_count) {
        if (!ARRAY_RESERVE(search->opened, search->opened_count)) {
            (void)FAIL_MEMORY(error);
            return LOOKUP_FAILED;
        }
        if (!table_cache_open(search->cache, search->root, cpuid, &search->opened[i].table, error))
            return LOOKUP_FAILED;
        search->opened[search->opened_count++].cpuid = cpuid;
    }
    *out = search->opened[i].table;
    return *out ? LOOKUP_FOUND : LOOKUP_MISSING;
}

enum lookup table_search_open(struct table_search *search, const struct pmu *core,
                              const struct table **out, struct error *error)
{
    struct table *table = NULL;
    enum lookup found = open_table(search, core, &table, error);

    *out = table;
    return found;
}

/* An index that cannot be read only costs time, as a folder without one does. */
const struct buffer *table_search_index(struct table_search *search)
{
    char path[PATH_MAX];

    if (search->root && !search->index_read) {
        search->index_read = true;
        snprintf(path, sizeof(path), "%s/" NAME_INDEX_FILE, search->root);
        if (file_read(AT_FDCWD, path, &search->index) != 0)
            buffer_free(&search->index);
        else
            buffer_append_text(&search->index, "\n");
    }
    return &search->index;
}

enum lookup table_search_load(struct table_search *search, const struct pmu *core, const char *name,
                              const struct table **out, struct error *error)
{
    struct table *table;
    enum lookup found = open_table(search, core, &table, error);

    *out = NULL;
    if (found != LOOKUP_FOUND)
        return found;
    if (name && !table_is_loaded(table) && table_search_index(search)->length &&
        !name_index_find(&search->index, name, table_name(table)).in_table)
        return LOOKUP_MISSING;
    if (!table_cache_load(search->cache, table, error))
        return LOOKUP_FAILED;
    *out = table;
    return LOOKUP_FOUND;
}

enum lookup table_search_anywhere(struct table_search *search, const char *name,
                                  struct index_match *out, struct error *error)
{
    const struct buffer *index = table_search_index(search);

    if (!index->length) {
        if (!search->root || !mapfiles_exist(search->root))
            return LOOKUP_MISSING;
        index = table_cache_make_index(search->cache, search->root, error);
        if (!index)
            return LOOKUP_FAILED;
    }
    *out = name_index_find(index, name, NULL);
    return *out->example ? LOOKUP_FOUND : LOOKUP_MISSING;
}

static bool is_compatible(const struct table_entry *entry, const struct pmu *pmu)
{
    CLEANUP(buffer_free) struct buffer identifier = {0};
    struct error error;

    if (!entry->compat)
        return true;
    if (!pmu_is_real(pmu) || sysfs_read(pmu->host->kernel, &identifier, &error,
                                        PMU_FOLDER "/%s/identifier", pmu->name) != LOOKUP_FOUND)
        return false;
    return regex_matches_whole(entry->compat, buffer_text(&identifier));
}

static bool entry_is_for_pmu(const struct table_entry *entry, const struct pmu *pmu)
{
    if (table_entry_is_for_cores(entry) != (pmu->kind == PMU_CORE))
        return false;
    if (pmu->kind != PMU_CORE)
        return table_entry_fits_pmu(entry, pmu->name) && is_compatible(entry, pmu);
    if (!entry->pmu || strcmp(entry->pmu, pmu->name) == 0)
        return true;
    /* A hybrid chip whose small cores are absent or turned off has a plain PMU. */
    return strcmp(entry->pmu, "cpu_core") == 0 && strcmp(pmu->name, "cpu") == 0;
}

bool entry_is_for_machine(const struct table_entry *entry, const struct machine *machine)
{
    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        if (entry_is_for_pmu(entry, machine_pmu(machine, i)))
            return true;
    return entry_is_for_pmu(entry, machine_core_type(machine, 0));
}

/* A metric of another PMU goes with every core. Its events tell whether that PMU is there. */
bool entry_applies(const struct table_entry *entry, const struct pmu *pmu,
                   const struct machine *machine)
{
    if (entry->kind == ENTRY_EVENT || table_entry_is_for_cores(entry))
        return entry_is_for_pmu(entry, pmu);
    return !entry->compat || entry_is_for_machine(entry, machine);
}
