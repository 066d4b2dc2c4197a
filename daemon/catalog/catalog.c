#include "daemon/catalog/catalog.h"

#include <assert.h>

#include "base/array.h"
#include "daemon/catalog/select.h"

struct catalog {
    struct machine *machine;
    struct definitions definitions;
    struct table_cache *tables;
    /* The folders of perf's tables: the configuration's, and else the installed one. Or NULL. */
    char *chosen_tables;
    const char *installed_tables;
    /* Made when first asked for, and kept, since explanations point at their PMUs. */
    struct machine **models;
    size_t model_count;
};

struct catalog *catalog_new(struct machine *machine, struct loop *loop, const char *tables,
                            struct error *error)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return error_no_memory(error);
    catalog->machine = machine;
    catalog->installed_tables = tables;
    catalog->tables = table_cache_new(loop);
    if (catalog->tables)
        return catalog;
    free(catalog);
    return error_no_memory(error);
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->model_count; i++)
        machine_free(catalog->models[i]);
    free(catalog->models);
    definitions_free(&catalog->definitions);
    table_cache_free(catalog->tables);
    free(catalog->chosen_tables);
    free(catalog);
}

bool catalog_choose_tables(struct catalog *catalog, const char *folder, struct error *error)
{
    char *copy = folder ? strdup(folder) : NULL;

    if (folder && !copy)
        return FAIL_MEMORY(error);
    free(catalog->chosen_tables);
    catalog->chosen_tables = copy;
    return true;
}

void catalog_await(struct catalog *catalog, struct table_waiter *waiter,
                   void (*ready)(struct table_waiter *waiter))
{
    table_cache_await(catalog->tables, waiter, ready);
}

static bool fail_unknown_model(const char *name, struct error *error)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    for (size_t i = 0; model_at(i); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", model_at(i)->name);
    if (names.failed)
        return FAIL_MEMORY(error);
    return FAIL(error, ERROR_INVALID, "unknown model \"%.60s\"; the models are %s", name,
                names.data);
}

static bool find_model_machine(struct catalog *catalog, const char *name, struct machine **out,
                               struct error *error)
{
    const struct model *model = model_find(name);

    if (!model)
        return fail_unknown_model(name, error);
    for (size_t i = 0; i < catalog->model_count; i++) {
        *out = catalog->models[i];
        if (machine_model(*out) == model)
            return true;
    }
    if (!ARRAY_RESERVE(catalog->models, catalog->model_count))
        return FAIL_MEMORY(error);
    *out = machine_from_model(model, error);
    if (*out)
        catalog->models[catalog->model_count++] = *out;
    return *out;
}

static struct resolver resolver_of(struct catalog *catalog, enum encode_effort effort)
{
    return (struct resolver){.machine = catalog->machine,
                             .model = machine_model(catalog->machine),
                             .config = &catalog->definitions,
                             .tables = {.cache = catalog->tables,
                                        .root = catalog->chosen_tables ? catalog->chosen_tables
                                                                       : catalog->installed_tables},
                             .effort = effort};
}

static void resolver_free(struct resolver *resolver)
{
    table_search_free(&resolver->tables);
}

/* `model` may be NULL, for this machine. Free the resolver also if this fails. */
static bool resolver_init(struct resolver *resolver, struct catalog *catalog, const char *model,
                          enum encode_effort effort, struct error *error)
{
    *resolver = resolver_of(catalog, effort);
    if (model && !find_model_machine(catalog, model, &resolver->machine, error))
        return false;
    if (!model && !machine_retry_counters(catalog->machine, error))
        return false;
    resolver->model = machine_model(resolver->machine);
    return true;
}

static struct selection *select_request(struct resolver *resolver,
                                        const struct catalog_request *request, struct error *error)
{
    struct selection *selection = NULL;
    size_t culprit;

    if (request->metric_count > SELECTION_EVENTS_MAX) {
        error_set(error, ERROR_LIMIT, "one request may define up to %d metrics; split it",
                  SELECTION_EVENTS_MAX);
        return NULL;
    }
    resolver->target = request->target;
    if (definitions_copy(&resolver->session, request->metrics, request->metric_count, &culprit,
                         error))
        selection = select_names(resolver, request->names, request->count, error);
    definitions_free(&resolver->session);
    return selection;
}

struct selection *catalog_select(struct catalog *catalog, const struct catalog_request *request,
                                 struct error *error)
{
    CLEANUP(resolver_free) struct resolver resolver;

    if (!resolver_init(&resolver, catalog, NULL, ENCODE_AND_MEASURE, error))
        return NULL;

    /* A mistake in the names comes first, so that a configuration can be checked by anyone. */
    struct selection *selection = select_request(&resolver, request, error);

    if (!selection || machine_check_access(catalog->machine, error))
        return selection;
    selection_free(selection);
    return NULL;
}

bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  struct list_position *position, catalog_visitor *visit, void *context,
                  struct error *error)
{
    CLEANUP(resolver_free) struct resolver resolver;

    return resolver_init(&resolver, catalog, model, ENCODE_AND_TRY, error) &&
           list_names(&resolver, kinds, match, position, visit, context, error);
}

struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const struct catalog_request *request, struct error *error)
{
    CLEANUP(resolver_free) struct resolver resolver;

    if (!resolver_init(&resolver, catalog, model, ENCODE_AND_MEASURE, error))
        return NULL;

    struct selection *selection = select_request(&resolver, request, error);

    return selection ? explanation_new(selection, resolver.machine, error) : NULL;
}

/* A limit is the fault of the whole, and anything else of the innermost definition expanded. */
static bool check_expands(struct resolver *resolver, size_t *culprit, struct error *error)
{
    const struct definition *items = resolver->config->items;
    struct selection *selection = select_names(resolver, &items[*culprit].name, 1, error);

    if (selection) {
        selection_free(selection);
        return true;
    }
    for (size_t i = 0; i < resolver->config->count; i++)
        if (error->kind != ERROR_LIMIT && resolver->innermost == items[i].name)
            *culprit = i;
    return false;
}

static void swap_definitions(struct catalog *catalog, struct definitions *other)
{
    struct definitions old = catalog->definitions;

    catalog->definitions = *other;
    *other = old;
}

bool catalog_define(struct catalog *catalog, const struct catalog_definition *definitions,
                    size_t count, size_t *culprit, struct error *error)
{
    CLEANUP(definitions_free) struct definitions copies;
    CLEANUP(resolver_free) struct resolver resolver = resolver_of(catalog, ENCODE_ONLY);

    resolver.config = &copies;
    if (!definitions_copy(&copies, definitions, count, culprit, error))
        return false;
    for (*culprit = 0; *culprit < count; ++*culprit)
        if (!definition_check_reserved(&copies.items[*culprit], error))
            return false;
    for (*culprit = 0; *culprit < count; ++*culprit)
        if (!check_expands(&resolver, culprit, error))
            return false;
    swap_definitions(catalog, &copies);
    return true;
}

bool catalog_restore(struct catalog *catalog, const struct catalog_definition *definitions,
                     size_t count, size_t *culprit, struct error *error)
{
    CLEANUP(definitions_free) struct definitions copies;

    if (!definitions_copy(&copies, definitions, count, culprit, error))
        return false;
    swap_definitions(catalog, &copies);
    return true;
}

/* Counters that this process may not use, or not now, say nothing about the event. */
static bool is_never_counted(const struct selected_event *event)
{
    for (size_t i = 0; i < event->part_count; i++) {
        enum pmu_condition condition = event->parts[i].pmu->condition;

        if (condition == PMU_OFFLINE || condition == PMU_DENIED || condition == PMU_BUSY)
            return false;
    }
    return event->reason;
}

bool catalog_check_metric(struct catalog *catalog, const char *name, struct error *error)
{
    CLEANUP(resolver_free) struct resolver resolver;

    if (!resolver_init(&resolver, catalog, NULL, ENCODE_ONLY, error))
        return false;

    struct selection *selection = select_names(&resolver, &name, 1, error);

    if (!selection)
        return false;
    assert(selection->metric_count == 1);

    bool has_value = !selection->metrics->reason ||
                     FAIL(error, ERROR_UNSUPPORTED, "%s", selection->metrics->reason);

    for (size_t i = 0; has_value && i < selection->event_count; i++)
        if (is_never_counted(&selection->events[i]))
            has_value = FAIL(error, ERROR_UNSUPPORTED, "%s: %s", selection->events[i].name,
                             selection->events[i].reason);
    selection_free(selection);
    return has_value;
}
