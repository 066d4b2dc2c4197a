#include "daemon/catalog/catalog.h"

#include <ctype.h>

#include "base/array.h"
#include "daemon/catalog/select.h"
#include "events/expression.h"
#include "events/perf_names.h"

#define DEFINITION_NAME_MAX 64

struct catalog {
    struct machine *machine;
    struct definitions definitions;
    /* Made when first asked for, and kept, since explanations point at their PMUs. */
    struct machine **models;
    size_t model_count;
};

struct catalog *catalog_new(struct machine *machine, struct error *error)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return error_no_memory(error);
    catalog->machine = machine;
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->model_count; i++)
        machine_free(catalog->models[i]);
    free(catalog->models);
    definitions_free(&catalog->definitions);
    free(catalog);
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

/* `model` may be NULL, for this machine. */
static bool resolver_init(struct resolver *resolver, struct catalog *catalog, const char *model,
                          enum encode_effort effort, struct error *error)
{
    *resolver = (struct resolver){
        .machine = catalog->machine, .definitions = &catalog->definitions, .effort = effort};
    if (model && !find_model_machine(catalog, model, &resolver->machine, error))
        return false;
    if (!model && !machine_retry_counters(catalog->machine, error))
        return false;
    resolver->model = machine_model(resolver->machine);
    return true;
}

struct selection *catalog_select(struct catalog *catalog, const char *const *names, size_t count,
                                 struct error *error)
{
    struct resolver resolver;

    if (!resolver_init(&resolver, catalog, NULL, ENCODE_AND_MEASURE, error))
        return NULL;

    /* A mistake in the names comes first, so that a configuration can be checked by anyone. */
    struct selection *selection = select_names(&resolver, names, count, error);

    if (!selection || machine_check_access(catalog->machine, error))
        return selection;
    selection_free(selection);
    return NULL;
}

bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  catalog_visitor *visit, void *context, struct error *error)
{
    struct resolver resolver;

    return resolver_init(&resolver, catalog, model, ENCODE_AND_TRY, error) &&
           list_names(&resolver, kinds, match, visit, context, error);
}

struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const char *const *names, size_t count, struct error *error)
{
    struct resolver resolver;

    if (!resolver_init(&resolver, catalog, model, ENCODE_AND_MEASURE, error))
        return NULL;

    struct selection *selection = select_names(&resolver, names, count, error);

    return selection ? explanation_new(selection, resolver.machine, error) : NULL;
}

static bool is_plain_name(const char *name)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_-.", name[length])))
        length++;
    return length && length <= DEFINITION_NAME_MAX && !name[length];
}

/* Short forms, and names from sysfs and libpfm4, give way to the user's and are no clash. */
static const char *find_clash(const struct model *model, const char *name)
{
    const struct definition *category = model_find_category(model, name);
    struct perf_event event;
    struct model_match match;
    uint64_t config;

    if (model_find_portable(model, name) || (category && model_names_equal(category->name, name)))
        return "a built-in category or metric";
    if (perf_event_find(name, &event) ||
        (model_find_event(model, name, &match) && model_names_equal(match.event->name, name)))
        return "an event";
    return event_name_raw_code(name, &config) ? "a raw code (r and hex digits)" : NULL;
}

static bool check_expression(const char *text, struct error *error)
{
    struct expression *expression = expression_parse(text, error);

    if (!expression)
        return false;

    size_t inputs = expression_input_count(expression);

    expression_free(expression);
    return inputs || FAIL(error, ERROR_INVALID,
                          "a metric needs at least one event in braces, as in {cycles}");
}

static bool check_alone(const struct resolver *resolver, const struct definition *definition,
                        struct error *error)
{
    if (!is_plain_name(definition->name))
        return FAIL(
            error, ERROR_INVALID,
            "\"%.80s\" cannot be a name: use up to %d letters, digits, \"-\", \"_\" and \".\"",
            definition->name, DEFINITION_NAME_MAX);

    const char *clash = find_clash(resolver->model, definition->name);

    if (clash)
        return FAIL(error, ERROR_INVALID, "\"%s\" already stands for %s; choose another name",
                    definition->name, clash);
    if (definitions_find(resolver->definitions, definition->name) != definition)
        return FAIL(error, ERROR_INVALID, "\"%s\" is defined twice; rename or remove one",
                    definition->name);
    if (definition->expression)
        return check_expression(definition->expression, error);
    if (!*definition->events)
        return FAIL(error, ERROR_INVALID, "the category \"%s\" needs at least one event",
                    definition->name);
    return true;
}

/* A limit is the fault of the whole, and anything else of the innermost definition expanded. */
static bool check_expands(struct resolver *resolver, size_t *culprit, struct error *error)
{
    const struct definition *items = resolver->definitions->items;
    struct selection *selection = select_names(resolver, &items[*culprit].name, 1, error);

    if (selection) {
        selection_free(selection);
        return true;
    }
    for (size_t i = 0; i < resolver->definitions->count; i++)
        if (error->kind != ERROR_LIMIT && resolver->failed_in == &items[i])
            *culprit = i;
    return false;
}

bool catalog_define(struct catalog *catalog, const struct catalog_definition *definitions,
                    size_t count, size_t *culprit, struct error *error)
{
    CLEANUP(definitions_free) struct definitions copies;
    struct resolver resolver = {.machine = catalog->machine,
                                .model = machine_model(catalog->machine),
                                .definitions = &copies,
                                .effort = ENCODE_ONLY};

    *culprit = 0;
    if (!definitions_copy(&copies, definitions, count))
        return FAIL_MEMORY(error);
    for (*culprit = 0; *culprit < count; ++*culprit)
        if (!check_alone(&resolver, &copies.items[*culprit], error))
            return false;
    for (*culprit = 0; *culprit < count; ++*culprit)
        if (!check_expands(&resolver, culprit, error))
            return false;

    struct definitions old = catalog->definitions;

    catalog->definitions = copies;
    copies = old;
    return true;
}
