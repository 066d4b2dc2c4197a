#include "daemon/catalog/resolve.h"

#include <stdio.h>

#include "daemon/catalog/sysfs_names.h"
#include "events/perf_names.h"
#include "events/suggest.h"

/* The first that knows a name has it. */
static const struct name_provider *const providers[] = {
    &generic_provider, &raw_provider,    &model_provider,
    &sysfs_provider,   &libpfm_provider, &other_model_provider,
};

const char *scope_prefix(enum scope scope)
{
    static const char *const prefixes[] = {"", "config:", "builtin:"};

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

bool resolve_definition(const struct resolver *resolver, enum scope scope, const char *name,
                        struct meaning *out)
{
    for (enum scope named = SCOPE_CONFIG; named <= SCOPE_BUILTIN; named++) {
        size_t length = strlen(scope_prefix(named));

        if (strncasecmp(name, scope_prefix(named), length) == 0) {
            name += length;
            scope = named;
        }
    }
    for (; scope <= SCOPE_BUILTIN; scope++) {
        const struct definition *definition = NULL;
        struct definition builtin;

        if (scope != SCOPE_BUILTIN)
            definition = definitions_find(
                scope == SCOPE_CONFIG ? resolver->config : &resolver->session, name);
        else if (find_builtin(resolver, name, &builtin))
            definition = &builtin;
        if (definition) {
            *out = (struct meaning){*definition, .scope = scope};
            return true;
        }
    }
    return false;
}

bool is_hidden(const struct resolver *resolver, const char *name, const struct meaning *meaning)
{
    struct meaning first;

    return resolve_definition(resolver, SCOPE_SESSION, name, &first) &&
           first.scope < meaning->scope;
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
            is_hidden(walk->resolver, list->name, &(struct meaning){.scope = scope})) {
            snprintf(prefixed, sizeof(prefixed), "%s%s", scope_prefix(scope), list->name);
            item.name = prefixed;
        }
        if (!walk->visit(walk, item))
            return false;
    }
    return true;
}

bool walk_names(const struct name_walk *walk, unsigned kinds)
{
    for (size_t i = 0; kinds & CATALOG_EVENT && i < ARRAY_LENGTH(providers); i++)
        if (providers[i]->walk && !providers[i]->walk(walk))
            return false;
    return walk_definitions(walk, kinds, SCOPE_BUILTIN, portable_definitions) &&
           walk_definitions(walk, kinds, SCOPE_BUILTIN, walk->resolver->model->definitions) &&
           walk_definitions(walk, kinds, SCOPE_CONFIG, walk->resolver->config->items);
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

bool fail_unknown_name(const struct resolver *resolver, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};
    CLEANUP(buffer_free) struct buffer advice = {0};

    if (is_for_tracing(name))
        return FAIL(error, ERROR_UNKNOWN_EVENT,
                    "\"%.120s\" names a tracepoint, probe or breakpoint, which pmud does not "
                    "count; use perf stat or bpftrace for it",
                    name);
    if (!walk_names(&(struct name_walk){resolver, suggest, &suggestions, error, *name}, ~0U))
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
    if (advice.failed)
        return FAIL_MEMORY(error);
    return FAIL(error, ERROR_UNKNOWN_EVENT,
                "unknown event \"%.120s\"; %s`pmuctl list` shows every name", name,
                buffer_text(&advice));
}

enum lookup resolve_event(struct resolver *resolver, const struct event_name *name,
                          struct selected_event *out, struct error *error)
{
    struct event_builder builder = {.resolver = resolver, .event = out, .name = name};
    enum lookup found = LOOKUP_MISSING;

    out->scale = 1;
    if (strchr(name->base, '/') && strncmp(name->base, "mem:", strlen("mem:")) != 0)
        found = resolve_pmu_event(&builder, name->base, error);
    else
        for (size_t i = 0; found == LOOKUP_MISSING && i < ARRAY_LENGTH(providers); i++)
            found = providers[i]->resolve(&builder, name->base, error);
    return found == LOOKUP_FOUND ? event_builder_finish(&builder, error) : found;
}
