#include "daemon/catalog/table_list.h"

#include <stdio.h>

#include "daemon/catalog/table_names.h"
#include "events/perf_names.h"

/* Whether the name would stand for something else, if it were not given as one of perf's. */
static bool is_taken(struct resolver *resolver, const char *name)
{
    struct definition definition;
    struct perf_event event;
    struct model_match match;
    uint64_t config;

    if (definitions_find(resolver->config, name) ||
        model_find_portable(resolver->model, name, &definition) ||
        model_find_category(resolver->model, name))
        return true;
    /* x86's `msr` PMU has an event called smi. */
    return perf_event_find(name, &event) || event_name_raw_code(name, &config) ||
           model_find_event(resolver->model, name, &match) || known_event_find("msr", name) ||
           table_has_event(resolver, name);
}

static bool visit_event(const struct name_walk *walk, const struct pmu *core,
                        const struct table_entry *entry, struct catalog_item item)
{
    char reason[128];
    struct model_match match;

    /* The model's own table has listed it. */
    if (pmu_is_only_core(core) && model_find_event(walk->resolver->model, entry->name, &match))
        return true;
    if (table_entry_is_for_cores(entry)) {
        item.test = TEST_ENCODING;
        return walk->visit(walk, item);
    }
    /* A server has some sixty boxes for each of these, too many to encode it for. */
    item.test = TEST_NOTHING;
    item.reason = entry->problem;
    if (!entry_is_for_machine(entry, walk->resolver->machine)) {
        snprintf(reason, sizeof(reason), "this machine has no PMU called %.80s", entry->pmu);
        item.reason = reason;
    }
    return walk->visit(walk, item);
}

/* A table has some names twice. What is not for a core goes with the first type of core. */
static bool is_listed(const struct table *table, const struct table_entry *entry,
                      const struct pmu *core, const struct machine *machine)
{
    const struct table_entry *first = table_find(table, entry->kind, entry->name, NULL);
    bool for_cores = table_entry_is_for_cores(entry);

    if ((!for_cores || entry->kind == ENTRY_GROUP) && core != machine_core_type(machine, 0))
        return false;
    if (entry->kind == ENTRY_EVENT && !for_cores)
        return entry->compat ? entry_is_for_machine(entry, machine) : entry == first;
    while (first && !entry_applies(first, core, machine))
        first = table_find(table, entry->kind, entry->name, first);
    return entry == first;
}

/* A group of metrics for other chips' PMUs is none of this machine's business. */
static bool has_member_here(const struct table *table, const struct table_entry *group,
                            const struct machine *machine)
{
    for (size_t i = 0; i < group->member_count; i++)
        for (const struct table_entry *metric = NULL;
             (metric = table_find(table, ENTRY_METRIC, group->members[i], metric));)
            if (!metric->compat || entry_is_for_machine(metric, machine))
                return true;
    return false;
}

static bool visit_entry(const struct name_walk *walk, unsigned kinds, const struct pmu *core,
                        const struct table *table, const struct table_entry *entry)
{
    static const enum catalog_kind kind_of[] = {[ENTRY_EVENT] = CATALOG_EVENT,
                                                [ENTRY_METRIC] = CATALOG_METRIC,
                                                [ENTRY_GROUP] = CATALOG_CATEGORY};
    const struct machine *machine = walk->resolver->machine;
    char name[EVENT_NAME_MAX + 1];
    struct catalog_item item = {kind_of[entry->kind], name,
                                .description = entry->description ? entry->description : ""};

    if (!(kinds & item.kind) || !is_listed(table, entry, core, machine))
        return true;
    if (entry->kind != ENTRY_GROUP && table_entry_is_for_cores(entry) && !pmu_is_only_core(core))
        snprintf(name, sizeof(name), "%s/%.180s/", core->name, entry->name);
    else if (entry->kind != ENTRY_EVENT && is_taken(walk->resolver, entry->name))
        snprintf(name, sizeof(name), TABLE_PREFIX "%s", entry->name);
    else
        snprintf(name, sizeof(name), "%s", entry->name);
    if (entry->kind == ENTRY_EVENT)
        return visit_event(walk, core, entry, item);
    if (entry->kind == ENTRY_METRIC) {
        item.expression = entry->definition;
        item.test = TEST_ENCODING;
        return walk->visit(walk, item);
    }
    item.description = "A group of perf's metrics";
    item.events = entry->members;
    item.event_count = entry->member_count;
    item.reason = pmu_trouble(core);
    item.test = TEST_NOTHING;
    return !has_member_here(table, entry, machine) || walk->visit(walk, item);
}

bool walk_tables(const struct name_walk *walk, unsigned kinds, size_t *position)
{
    const struct pmu *core;
    /* The position of the table's first entry. */
    size_t first = 0;

    for (size_t i = 0; (core = machine_core_type(walk->resolver->machine, i)); i++) {
        const struct table *table;
        enum lookup found = table_load(walk->resolver, core, NULL, &table, walk->error);

        if (found == LOOKUP_FAILED)
            return false;
        if (found == LOOKUP_MISSING)
            continue;
        for (; *position - first < table_size(table); ++*position) {
            if (name_walk_pauses(walk))
                return true;
            if (!visit_entry(walk, kinds, core, table, table_at(table, *position - first)))
                return false;
        }
        first += table_size(table);
    }
    return true;
}

static bool visit_name(void *context, const char *name)
{
    const struct name_walk *walk = context;

    return walk->visit(walk, (struct catalog_item){CATALOG_EVENT, .name = name});
}

bool walk_table_names(const struct name_walk *walk)
{
    struct resolver *resolver = walk->resolver;
    const struct table *table;
    enum lookup found = table_search_open(
        &resolver->tables, machine_core_type(resolver->machine, 0), &table, walk->error);

    if (found != LOOKUP_FOUND)
        return found == LOOKUP_MISSING;
    if (!table_is_loaded(table))
        return name_index_visit(table_search_index(&resolver->tables), table_name(table),
                                visit_name, (void *)walk);
    for (size_t i = 0; i < table_size(table); i++)
        if (!visit_name((void *)walk, table_at(table, i)->name))
            return false;
    return true;
}
