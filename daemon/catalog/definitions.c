#include "daemon/catalog/definitions.h"

#include <ctype.h>
#include <string.h>

#include "events/expression.h"
#include "events/name.h"
#include "events/perf_names.h"

#define DEFINITION_NAME_MAX 64
#define UNIT_MAX 64

static bool copy_one(struct definition *copy, const struct catalog_definition *given)
{
    copy->name = strdup(given->name);
    if (given->expression) {
        copy->description = "A metric from the configuration file";
        copy->expression = strdup(given->expression);
        copy->unit = given->unit ? strdup(given->unit) : NULL;
        return copy->name && copy->expression && (copy->unit || !given->unit);
    }

    const char **events = calloc(given->event_count + 1, sizeof(*events));

    copy->description = "A category from the configuration file";
    copy->events = events;
    for (size_t i = 0; events && i < given->event_count; i++) {
        events[i] = strdup(given->events[i]);
        if (!events[i])
            return false;
    }
    return copy->name && events;
}

static bool is_plain_name(const char *name)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_-.", name[length])))
        length++;
    return length && length <= DEFINITION_NAME_MAX && !name[length];
}

static bool fail_taken(const char *name, const char *resolved, struct error *error)
{
    return FAIL(error, ERROR_INVALID, "\"%s\" already stands for %s; choose another name", name,
                resolved);
}

/* This list never grows: a file that one release opens has to open in all later ones. */
bool definition_check_reserved(const struct definition *definition, struct error *error)
{
    static const char *const reserved[] = {"basic",
                                           "os",
                                           "cache",
                                           "branch",
                                           "tlb",
                                           "stalls",
                                           "memory",
                                           "power",
                                           "ipc",
                                           "cache-miss-ratio",
                                           "branch-miss-ratio",
                                           "cache-mpki",
                                           "branch-mpki"};

    for (size_t i = 0; i < ARRAY_LENGTH(reserved); i++)
        if (strcasecmp(reserved[i], definition->name) == 0)
            return fail_taken(definition->name, "a built-in category or metric", error);
    return true;
}

static bool check_name(const char *name, struct error *error)
{
    struct perf_event event;
    uint64_t config;

    if (!is_plain_name(name))
        return FAIL(
            error, ERROR_INVALID,
            "\"%.80s\" cannot be a name: use up to %d letters, digits, \"-\", \"_\" and \".\"",
            name, DEFINITION_NAME_MAX);
    if (perf_event_find(name, &event))
        return fail_taken(name, "an event", error);
    if (event_name_raw_code(name, &config))
        return fail_taken(name, "a raw code (r and hex digits)", error);
    return true;
}

static bool check_metric(const struct definition *metric, struct error *error)
{
    struct expression tree;

    if (metric->unit && (!*metric->unit || strlen(metric->unit) > UNIT_MAX))
        return FAIL(error, ERROR_INVALID, "the unit of \"%s\" must have 1 to %d bytes",
                    metric->name, UNIT_MAX);
    if (!expression_parse(&tree, metric->expression, SYNTAX_PMUD, error))
        return false;
    expression_free(&tree);
    if (!strchr(metric->expression, '{'))
        return FAIL(error, ERROR_INVALID,
                    "a metric needs at least one event in braces, as in {cycles}");
    return true;
}

static bool check(const struct definitions *all, const struct definition *definition,
                  struct error *error)
{
    if (!check_name(definition->name, error))
        return false;
    if (definitions_find(all, definition->name) != definition)
        return FAIL(error, ERROR_INVALID, "\"%s\" is defined twice; rename or remove one",
                    definition->name);
    if (definition->expression)
        return check_metric(definition, error);
    if (!*definition->events)
        return FAIL(error, ERROR_INVALID, "the category \"%s\" needs at least one event",
                    definition->name);
    return true;
}

bool definitions_copy(struct definitions *out, const struct catalog_definition *given, size_t count,
                      size_t *culprit, struct error *error)
{
    *out = (struct definitions){.items = calloc(count + 1, sizeof(struct definition))};
    *culprit = 0;
    if (!out->items)
        return FAIL_MEMORY(error);
    for (; *culprit < count; ++*culprit) {
        struct definition *copy = &out->items[out->count++];

        if (!copy_one(copy, &given[*culprit]))
            return FAIL_MEMORY(error);
        if (!check(out, copy, error))
            return false;
    }
    return true;
}

/* A definition's texts are constant to its readers, but these ones are ours. */
void definitions_free(struct definitions *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        struct definition *definition = &definitions->items[i];

        for (size_t j = 0; definition->events && definition->events[j]; j++)
            free((char *)definition->events[j]);
        free((void *)definition->events);
        free((char *)definition->expression);
        free((char *)definition->unit);
        free((char *)definition->name);
    }
    free(definitions->items);
}

const struct definition *definitions_find(const struct definitions *definitions, const char *name)
{
    for (size_t i = 0; i < definitions->count; i++)
        if (strcasecmp(definitions->items[i].name, name) == 0)
            return &definitions->items[i];
    return NULL;
}
