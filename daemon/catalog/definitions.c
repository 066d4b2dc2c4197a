#include "daemon/catalog/definitions.h"

#include <string.h>

static bool copy_one(struct definition *copy, const struct catalog_definition *given)
{
    copy->name = strdup(given->name);
    if (given->expression) {
        copy->description = "A metric from the configuration file";
        copy->expression = strdup(given->expression);
        return copy->name && copy->expression;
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

bool definitions_copy(struct definitions *out, const struct catalog_definition *given, size_t count)
{
    *out = (struct definitions){.items = calloc(count + 1, sizeof(struct definition))};
    while (out->items && out->count < count) {
        size_t index = out->count++;

        if (!copy_one(&out->items[index], &given[index]))
            return false;
    }
    return out->items;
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
