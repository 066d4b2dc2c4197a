#include "daemon/catalog/resolve.h"

#include <stdio.h>

#include "daemon/catalog/sysfs_names.h"
#include "daemon/catalog/table_list.h"
#include "daemon/catalog/table_names.h"
#include "events/perf_names.h"
#include "events/suggest.h"

static const struct name_provider pmu_provider = {resolve_pmu_event, NULL};

/* In each list, the first that knows a name has it. An event stays an event, so perf's metrics come
 * late. */
static const struct name_provider *const providers[] = {
    &generic_provider,
    &file_provider,
    &raw_provider,
    &model_provider,
    &sysfs_provider,
    &table_event_provider,
    &libpfm_provider,
    &table_metric_provider,
    &other_model_provider,
    &other_table_provider,
    NULL,
};
static const struct name_provider *const providers_with_slash[] = {
    &pmu_provider, &table_metric_provider, &other_table_provider, NULL};
/* perf's metrics are written in the names that perf has. */
static const struct name_provider *const providers_in_tables[] = {
    &generic_provider, &table_event_provider, &raw_provider,
    &model_provider,   &sysfs_provider,       NULL};
static const struct name_provider *const providers_with_slash_in_tables[] = {&pmu_provider, NULL};

const char *scope_prefix(enum scope scope)
{
    static const char *const prefixes[] = {"", "config:", "builtin:", TABLE_PREFIX};

    return prefixes[scope];
}

static bool find_builtin(const struct resolver *resolver, const char *name, struct definition *out)
{
    const struct definition *category = model_find_category(resolver->model, name);
    struct perf_event event;
    struct model_match match;

    /* The types of core of a hybrid CPU share their memory controllers, so any of them will do. */
    if (model_find_portable(machine_core_type(resolver->machine, 0)->core.model, name, out))
        return true;
    if (!category || perf_event_find(name, &event) ||
        model_find_event(resolver->model, name, &match))
        return false;
    *out = *category;
    return true;
}

/* libpfm4 has a table called perf, as in "perf::cycles". */
static const char *take_prefix(const char *name, enum scope *scope)
{
    for (enum scope named = SCOPE_CONFIG; named <= SCOPE_TABLE; named++) {
        size_t length = strlen(scope_prefix(named));

        if (strncasecmp(name, scope_prefix(named), length) == 0 && name[length] != ':') {
            *scope = named;
            return name + length;
        }
    }
    return name;
}

static bool find_outside_tables(const struct resolver *resolver, enum scope scope, const char *name,
                                struct resolved_definition *out)
{
    for (; scope <= SCOPE_BUILTIN; scope++) {
        const struct definition *definition = NULL;
        struct definition builtin;

        if (scope != SCOPE_BUILTIN)
            definition = definitions_find(
                scope == SCOPE_CONFIG ? resolver->config : &resolver->session, name);
        else if (find_builtin(resolver, name, &builtin))
            definition = &builtin;
        if (definition) {
            *out = (struct resolved_definition){*definition, .scope = scope};
            return true;
        }
    }
    return false;
}

enum lookup resolve_definition(struct resolver *resolver, const struct resolved_definition *outer,
                               const char *name, struct resolved_definition *out,
                               struct error *error)
{
    enum scope scope = outer ? outer->scope : SCOPE_SESSION;

    name = take_prefix(name, &scope);
    if (scope != SCOPE_TABLE)
        return find_outside_tables(resolver, scope, name, out) ? LOOKUP_FOUND : LOOKUP_MISSING;

    enum lookup found =
        table_find_definition(resolver, outer ? outer->core : NULL, name, out, error);

    /* An event may have the name of a group, which has no place in an expression. */
    if (found == LOOKUP_FOUND && out->definition.events && outer && outer->scope == SCOPE_TABLE &&
        outer->definition.expression) {
        *out = (struct resolved_definition){0};
        return LOOKUP_MISSING;
    }
    return found;
}

bool is_hidden(const struct resolver *resolver, const char *name,
               const struct resolved_definition *resolved)
{
    struct resolved_definition first;

    return find_outside_tables(resolver, SCOPE_SESSION, name, &first) &&
           first.scope < resolved->scope;
}

static bool walk_definitions(const struct name_walk *walk, unsigned kinds, enum scope scope,
                             const struct definition *list)
{
    for (; list && list->name; list++) {
        char prefixed[EVENT_NAME_MAX + 1];
        struct catalog_item item = {list->events ? CATALOG_CATEGORY : CATALOG_METRIC, list->name,
                                    .description = list->description};

        /* One without a description is a model's version of a portable one. */
        if (!item.description || !(kinds & item.kind))
            continue;
        if (scope == SCOPE_BUILTIN &&
            is_hidden(walk->resolver, list->name, &(struct resolved_definition){.scope = scope})) {
            snprintf(prefixed, sizeof(prefixed), "%s%s", scope_prefix(scope), list->name);
            item.name = prefixed;
        }
        if (!walk->visit(walk, item))
            return false;
    }
    return true;
}

/* A stage is a provider's events, and then all definitions. */
static bool walk_stage(const struct name_walk *walk, unsigned kinds, size_t stage)
{
    if (providers[stage])
        return !(kinds & CATALOG_EVENT) || !providers[stage]->walk || providers[stage]->walk(walk);
    return walk_definitions(walk, kinds, SCOPE_BUILTIN, portable_definitions) &&
           walk_definitions(walk, kinds, SCOPE_BUILTIN, walk->resolver->model->definitions) &&
           walk_definitions(walk, kinds, SCOPE_CONFIG, walk->resolver->config->items);
}

bool walk_names(const struct name_walk *walk, unsigned kinds, struct list_position *position)
{
    const struct pmu *core;
    const struct table *table;

    /* A stage cannot stop halfway, and what it lists depends on the tables. */
    for (size_t i = 0; (core = machine_core_type(walk->resolver->machine, i)); i++)
        if (table_load(walk->resolver, core, NULL, &table, walk->error) == LOOKUP_FAILED)
            return false;
    for (; position->stage < ARRAY_LENGTH(providers); position->stage++) {
        if (name_walk_pauses(walk))
            return true;
        if (!walk_stage(walk, kinds, position->stage))
            return false;
    }
    if (!walk_tables(walk, kinds, &position->entry))
        return false;
    position->finished = !name_walk_pauses(walk);
    return true;
}

static bool suggest(const struct name_walk *walk, struct catalog_item item)
{
    suggestions_offer(walk->context, item.name);
    if (item.alias)
        suggestions_offer(walk->context, item.alias);
    return true;
}

/* perf would take these for a tracepoint, a probe or a breakpoint. */
static bool is_for_tracing(const char *name)
{
    static const char *const subsystems[] = {
        "block", "btrfs",  "cgroup", "compaction", "exceptions",   "ext4", "filemap",
        "irq",   "jbd2",   "kmem",   "kvm",        "irq_vectors",  "lock", "mem",
        "net",   "nvme",   "power",  "probe",      "raw_syscalls", "rcu",  "sched",
        "scsi",  "signal", "skb",    "sock",       "syscalls",     "task", "tcp",
        "timer", "tlb",    "vmscan", "workqueue",  "writeback",    "xfs",  "migrate"};
    size_t length = strcspn(name, ":");

    if (!name[length])
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(subsystems); i++)
        if (strlen(subsystems[i]) == length && strncmp(name, subsystems[i], length) == 0)
            return true;
    return strncmp(name, "probe_", strlen("probe_")) == 0 ||
           strncmp(name, "sdt_", strlen("sdt_")) == 0 || strchr(name + length, '*');
}

bool fail_unknown_name(struct resolver *resolver, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};
    struct name_walk walk = {resolver, suggest, &suggestions, error, .initial = *name};
    CLEANUP(buffer_free) struct buffer advice = {0};

    if (is_for_tracing(name))
        return FAIL(error, ERROR_UNKNOWN_EVENT,
                    "\"%.120s\" names a tracepoint, probe or breakpoint, which pmud does not "
                    "count; use perf stat or bpftrace for it",
                    name);
    for (size_t stage = 0; stage < ARRAY_LENGTH(providers); stage++)
        if (!walk_stage(&walk, ~0U, stage))
            return false;
    if (!walk_table_names(&walk))
        return false;
    if (strchr(name, ',') && !strchr(name, '/'))
        buffer_append_text(&advice, "give each name as an item of its own; ");
    if (suggestions.count) {
        buffer_append_text(&advice, "did you mean ");
        suggestions_format(&suggestions, &advice);
        buffer_append_text(&advice, "? ");
    } else if (strchr(name, ':')) {
        buffer_append_text(&advice, "if it is a tracepoint, count it with perf stat; ");
    }
    if (table_problem_here(resolver))
        buffer_printf(&advice, "%s; ", table_problem_here(resolver));
    else if ((!suggestions.count || strpbrk(name, "._")) && !tables_exist(resolver))
        buffer_append_text(
            &advice, "for the vendors' events and metrics, install the package pmud-events; ");
    if (advice.failed)
        return FAIL_MEMORY(error);
    return FAIL(error, ERROR_UNKNOWN_EVENT,
                "unknown event \"%.120s\"; %s`pmuctl list` shows every name", name,
                buffer_text(&advice));
}

static const struct name_provider *const *providers_for(enum scope scope, const char *name)
{
    if (strchr(name, '/') && strncmp(name, "mem:", strlen("mem:")) != 0)
        return scope == SCOPE_TABLE ? providers_with_slash_in_tables : providers_with_slash;
    return scope == SCOPE_TABLE ? providers_in_tables : providers;
}

enum lookup resolve_name(struct resolver *resolver, enum scope scope, const struct event_name *name,
                         struct selected_event *event, struct resolved_definition *resolved,
                         struct error *error)
{
    struct event_builder builder = {
        .resolver = resolver, .event = event, .name = name, .resolved = resolved};
    const struct name_provider *const *provider = providers_for(scope, name->base);
    enum lookup found = LOOKUP_MISSING;

    event->scale = 1;
    for (; found == LOOKUP_MISSING && *provider; provider++)
        found = (*provider)->resolve(&builder, name->base, error);
    if (found != LOOKUP_FOUND || resolved->definition.name)
        return found;
    return event_builder_finish(&builder, error);
}
