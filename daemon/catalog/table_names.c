#include "daemon/catalog/table_names.h"

#include <math.h>
#include <stdio.h>

/* A model has the PMUs that its table has events for. */
static bool complete_model(struct resolver *resolver, const struct table *table,
                           struct error *error)
{
    const char *previous = "";

    if (pmu_is_real(machine_core_type(resolver->machine, 0)) || resolver->model_completed)
        return true;
    resolver->model_completed = true;
    for (size_t i = 0; i < table_size(table); i++) {
        const struct table_entry *entry = table_at(table, i);

        if (table_entry_is_for_cores(entry) || entry->compat || strcmp(entry->pmu, previous) == 0)
            continue;
        previous = entry->pmu;
        if (!entry_is_for_machine(entry, resolver->machine) &&
            !machine_add_model_pmu(resolver->machine, entry->pmu, error))
            return false;
    }
    /* Intel's metrics also use these, whose events are in sysfs. */
    if (!starts_with(machine_core_type(resolver->machine, 0)->core.cpuid, "GenuineIntel"))
        return true;
    return machine_add_model_pmu(resolver->machine, "cstate_core", error) &&
           machine_add_model_pmu(resolver->machine, "cstate_pkg", error);
}

enum lookup table_load(struct resolver *resolver, const struct pmu *core, const char *name,
                       const struct table **out, struct error *error)
{
    enum lookup found = table_search_load(&resolver->tables, core, name, out, error);

    if (found == LOOKUP_FOUND && !complete_model(resolver, *out, error))
        return LOOKUP_FAILED;
    return found;
}

static enum lookup find_entry(struct resolver *resolver, const struct pmu *pmu,
                              enum entry_kind kind, const char *name, const struct table **table,
                              const struct table_entry **out, struct error *error)
{
    const struct pmu *core = pmu->kind == PMU_CORE ? pmu : machine_core_type(resolver->machine, 0);
    enum lookup found = table_load(resolver, core, name, table, error);

    if (found != LOOKUP_FOUND)
        return found;
    for (*out = NULL; (*out = table_find(*table, kind, name, *out));)
        if (entry_applies(*out, pmu, resolver->machine))
            return LOOKUP_FOUND;
    return LOOKUP_MISSING;
}

enum lookup table_find_alias(struct event_builder *builder, const struct pmu *pmu, const char *name,
                             struct pmu_alias *out, struct error *error)
{
    const struct table *table;
    const struct table_entry *entry;
    enum lookup found =
        find_entry(builder->resolver, pmu, ENTRY_EVENT, name, &table, &entry, error);

    if (found != LOOKUP_FOUND)
        return found;
    *out = (struct pmu_alias){.code.type = pmu->type, .scale = 1};
    if (entry->problem)
        return event_builder_refuse(builder, error, "%s", entry->problem);
    if (!pmu_make_alias(pmu, entry->definition, entry->scale, entry->unit, out, error))
        return LOOKUP_FAILED;
    out->counters = table_counter_limit(table, entry);
    if (!out->refusal)
        return LOOKUP_FOUND;
    return event_builder_refuse(builder, error, "perf's table has it as %s/%s/, and %s", pmu->name,
                                entry->definition,
                                pmu->from_model ? "only a real PMU tells where those terms go"
                                                : "this kernel's driver does not take those terms");
}

enum lookup table_find_pmu(struct resolver *resolver, const char *event, const char **out,
                           struct error *error)
{
    const struct table *table;
    enum lookup found =
        table_load(resolver, machine_core_type(resolver->machine, 0), event, &table, error);

    if (found != LOOKUP_FOUND)
        return found;

    const struct table_entry *entry = table_find(table, ENTRY_EVENT, event, NULL);

    if (!entry)
        return LOOKUP_MISSING;
    *out = table_entry_is_for_cores(entry) ? "cpu" : entry->pmu;
    return LOOKUP_FOUND;
}

static enum lookup add_on_pmu(struct event_builder *builder, const struct pmu *pmu,
                              const char *name, struct error *error)
{
    struct pmu_alias alias;
    enum lookup found = table_find_alias(builder, pmu, name, &alias, error);

    /* A code that lacks some of its terms would be another event's. */
    if (found != LOOKUP_FOUND || builder->event->reason)
        return found;
    return event_builder_add_alias(builder, pmu, &alias, error);
}

static enum lookup add_on_cores(struct event_builder *builder, const char *name,
                                struct error *error)
{
    const struct pmu *core;
    const struct pmu *left_out = NULL;
    enum lookup outcome = LOOKUP_MISSING;

    for (size_t i = 0; (core = machine_core_type(builder->resolver->machine, i)); i++) {
        enum lookup found = add_on_pmu(builder, core, name, error);

        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_FOUND)
            outcome = found;
        else
            left_out = core;
    }
    if (outcome == LOOKUP_FOUND && left_out)
        event_builder_note_unable(builder, left_out, "perf's table has no such event");
    return outcome;
}

static enum lookup add_on_boxes(struct event_builder *builder, const struct table *table,
                                const char *name, struct error *error)
{
    struct machine *machine = builder->resolver->machine;
    enum lookup outcome = LOOKUP_MISSING;

    for (size_t i = 0; i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);
        const struct table_entry *entry = table_find(table, ENTRY_EVENT, name, NULL);
        enum lookup found = LOOKUP_MISSING;

        while (entry && !entry_applies(entry, pmu, machine))
            entry = table_find(table, ENTRY_EVENT, name, entry);
        if (entry)
            found = machine_confirm_pmu(machine, pmu, error);
        if (found == LOOKUP_FOUND)
            found = add_on_pmu(builder, pmu, name, error);
        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_FOUND)
            outcome = found;
    }
    return outcome;
}

static enum lookup resolve_event(struct event_builder *builder, const char *name,
                                 struct error *error)
{
    struct resolver *resolver = builder->resolver;
    const struct table *table;
    enum lookup found = add_on_cores(builder, name, error);

    if (found != LOOKUP_MISSING)
        return found;
    found = table_load(resolver, machine_core_type(resolver->machine, 0), name, &table, error);
    if (found != LOOKUP_FOUND)
        return found;

    const struct table_entry *entry = table_find(table, ENTRY_EVENT, name, NULL);

    if (!entry)
        return LOOKUP_MISSING;
    if (!resolver->searched) {
        resolver->searched = true;
        if (!machine_find_new_pmus(resolver->machine, error))
            return LOOKUP_FAILED;
    }
    found = add_on_boxes(builder, table, name, error);
    if (found != LOOKUP_MISSING)
        return found;
    return event_builder_refuse(builder, error, "this machine has no PMU called %s%s", entry->pmu,
                                entry->compat ? " of that make" : "");
}

static struct resolved_definition resolve_in_scope(const struct table_entry *entry,
                                                   const struct pmu *core)
{
    return (struct resolved_definition){.definition = {.name = entry->name,
                                                       .description = entry->description,
                                                       .events = entry->members,
                                                       .expression = entry->definition,
                                                       .unit = entry->unit,
                                                       .refusal = entry->problem},
                                        .scope = SCOPE_TABLE,
                                        .core = core,
                                        .scale = entry->scale,
                                        .origin = entry->origin};
}

static enum lookup find_on_core(struct resolver *resolver, const struct pmu *core, const char *name,
                                const struct table_entry **out, struct error *error)
{
    const struct table *table;
    enum lookup found = find_entry(resolver, core, ENTRY_METRIC, name, &table, out, error);

    if (found == LOOKUP_MISSING && table)
        found = find_entry(resolver, core, ENTRY_GROUP, name, &table, out, error);
    return found;
}

/* What all types of core have as one entry is for the whole machine. Otherwise each has its own. */
static enum lookup find_on_all_cores(struct resolver *resolver, const char *name,
                                     struct resolved_definition *out, struct error *error)
{
    const struct table_entry *first = NULL;
    const struct pmu *core;
    uint32_t core_types = 0;
    bool shared = true;

    for (size_t i = 0;
         i < RESOLVED_CORE_TYPES_MAX && (core = machine_core_type(resolver->machine, i)); i++) {
        const struct table_entry *entry = NULL;
        enum lookup found = find_on_core(resolver, core, name, &entry, error);

        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_FOUND)
            core_types |= UINT32_C(1) << i;
        if (!first)
            first = entry;
        if (!entry || entry != first)
            shared = false;
    }
    if (!first)
        return LOOKUP_MISSING;
    *out = resolve_in_scope(first, NULL);
    if (!shared && table_entry_is_for_cores(first))
        out->core_types = core_types;
    return LOOKUP_FOUND;
}

enum lookup table_find_definition(struct resolver *resolver, const struct pmu *core,
                                  const char *name, struct resolved_definition *out,
                                  struct error *error)
{
    const struct table_entry *entry;
    struct event_terms terms;
    struct error malformed;

    if (strchr(name, '/')) {
        if (!event_terms_parse(name, &terms, &malformed) || terms.count > 1 ||
            terms.terms->has_value)
            return LOOKUP_MISSING;
        name = terms.terms->key;
        for (size_t i = 0; (core = machine_core_type(resolver->machine, i)); i++)
            if (strcasecmp(core->name, terms.pmu) == 0)
                break;
        if (!core)
            return LOOKUP_MISSING;
    }
    if (!core && pmu_is_only_core(machine_core_type(resolver->machine, 0)))
        core = machine_core_type(resolver->machine, 0);
    if (!core)
        return find_on_all_cores(resolver, name, out, error);

    enum lookup found = find_on_core(resolver, core, name, &entry, error);

    if (found == LOOKUP_FOUND)
        *out = resolve_in_scope(entry, core);
    return found;
}

bool table_mean_latency(struct resolver *resolver, const struct pmu *core, const char *event,
                        double *out, struct error *error)
{
    const struct table *table;
    const struct table_entry *entry;
    enum lookup found = find_entry(resolver, core, ENTRY_EVENT, event, &table, &entry, error);

    *out = found == LOOKUP_FOUND && !entry->problem ? entry->mean_latency : NAN;
    return found != LOOKUP_FAILED;
}

static const struct table *loaded_table(struct resolver *resolver)
{
    const struct table *table;
    struct error error;

    if (table_search_open(&resolver->tables, machine_core_type(resolver->machine, 0), &table,
                          &error) != LOOKUP_FOUND)
        return NULL;
    return table_is_loaded(table) ? table : NULL;
}

bool table_has_event(struct resolver *resolver, const char *name)
{
    const struct table *table = loaded_table(resolver);

    return table && table_find(table, ENTRY_EVENT, name, NULL);
}

bool table_has_core_event(struct resolver *resolver, const struct pmu *core, const char *name)
{
    const struct table *table;
    const struct table_entry *entry;
    struct error error;

    return find_entry(resolver, core, ENTRY_EVENT, name, &table, &entry, &error) == LOOKUP_FOUND;
}

const char *table_problem_here(struct resolver *resolver)
{
    const struct table *table = loaded_table(resolver);

    return table ? table_problem(table) : NULL;
}

bool tables_exist(const struct resolver *resolver)
{
    return resolver->tables.root && mapfiles_exist(resolver->tables.root);
}

static enum lookup resolve_metric(struct event_builder *builder, const char *name,
                                  struct error *error)
{
    return table_find_definition(builder->resolver, NULL, name, builder->resolved, error);
}

/* One configuration serves a fleet of different CPUs, so another's name is no mistake. */
static enum lookup resolve_elsewhere(struct event_builder *builder, const char *name,
                                     struct error *error)
{
    struct resolver *resolver = builder->resolver;
    const char *problem = table_problem_here(resolver);
    const struct table *table;
    struct index_match match;
    struct event_terms terms;
    struct error malformed;

    if (strchr(name, '/') && event_terms_parse(name, &terms, &malformed))
        name = terms.terms->key;
    else if (strncasecmp(name, TABLE_PREFIX, strlen(TABLE_PREFIX)) == 0)
        name += strlen(TABLE_PREFIX);

    enum lookup found = table_search_anywhere(&resolver->tables, name, &match, error);

    if (found != LOOKUP_FOUND)
        return found;
    if (problem)
        return event_builder_refuse(builder, error, "it is not among what could be read, and %s",
                                    problem);
    if (table_search_open(&resolver->tables, machine_core_type(resolver->machine, 0), &table,
                          error) == LOOKUP_MISSING)
        return event_builder_refuse(
            builder, error, "perf has it for %s, and none of the tables in %.200s is for this CPU",
            match.example, resolver->tables.root);
    return event_builder_refuse(
        builder, error,
        "perf's tables have it for %s, and not for this %s; `pmuctl list` shows what there is",
        match.example, strchr(builder->name->base, '/') ? "PMU" : "CPU");
}

const struct name_provider table_event_provider = {resolve_event, NULL};
const struct name_provider table_metric_provider = {resolve_metric, NULL};
const struct name_provider other_table_provider = {resolve_elsewhere, NULL};
