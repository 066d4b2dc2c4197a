#include "daemon/catalog/definitions.h"

static bool copy_events(struct definition *definition, const struct catalog_definition *given)
{
    const char **events = calloc(given->event_count + 1, sizeof(*events));

    definition->events = events;
    for (size_t i = 0; events && i < given->event_count; i++) {
        events[i] = strdup(given->events[i]);
        if (!events[i])
            return false;
    }
    return events;
}

static bool copy_one(struct definition *definition, const struct catalog_definition *given)
{
    definition->description = given->expression ? "A metric from the configuration file"
                                            : "A category from the configuration file";
    definition->name = strdup(given->name);
    if (!definition->name)
        return false;
    if (!given->expression)
        return copy_events(definition, given);
    definition->expression = strdup(given->expression);
    return definition->expression;
}

bool definitions_copy(struct definitions *out, const struct catalog_definition *given, size_t count)
{
    *out = (struct definitions){.definitions = calloc(count + 1, sizeof(struct definition))};
    while (out->definitions && out->count < count) {
        size_t index = out->count++;

        if (!copy_one(&out->definitions[index], &given[index]))
            return false;
    }
    return out->definitions;
}

/* A definition's texts are constant to its readers, but these ones are ours. */
void definitions_free(struct definitions *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        struct definition *definition = &definitions->definitions[i];

        for (size_t j = 0; definition->events && definition->events[j]; j++)
            free((char *)definition->events[j]);
        free((void *)definition->events);
        free((char *)definition->expression);
        free((char *)definition->name);
    }
    free(definitions->definitions);
}

const struct definition *definitions_find(const struct definitions *definitions, const char *name)
{
    for (size_t i = 0; i < definitions->count; i++)
        if (strcasecmp(definitions->definitions[i].name, name) == 0)
            return &definitions->definitions[i];
    return NULL;
}
