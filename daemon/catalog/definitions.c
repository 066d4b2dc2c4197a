#include "daemon/catalog/definitions.h"

static bool copy_events(struct recipe *recipe, const struct catalog_definition *given)
{
    const char **events = calloc(given->event_count + 1, sizeof(*events));

    recipe->events = events;
    for (size_t i = 0; events && i < given->event_count; i++) {
        events[i] = strdup(given->events[i]);
        if (!events[i])
            return false;
    }
    return events;
}

static bool copy_one(struct recipe *recipe, const struct catalog_definition *given)
{
    recipe->description = given->expression ? "A metric from the configuration file"
                                            : "A category from the configuration file";
    recipe->name = strdup(given->name);
    if (!recipe->name)
        return false;
    if (!given->expression)
        return copy_events(recipe, given);
    recipe->expression = strdup(given->expression);
    return recipe->expression;
}

bool definitions_copy(struct definitions *out, const struct catalog_definition *given, size_t count)
{
    *out = (struct definitions){.recipes = calloc(count + 1, sizeof(struct recipe))};
    while (out->recipes && out->count < count) {
        size_t index = out->count++;

        if (!copy_one(&out->recipes[index], &given[index]))
            return false;
    }
    return out->recipes;
}

/* A recipe's texts are constant to its readers, but these ones are ours. */
void definitions_free(struct definitions *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        struct recipe *recipe = &definitions->recipes[i];

        for (size_t j = 0; recipe->events && recipe->events[j]; j++)
            free((char *)recipe->events[j]);
        free((void *)recipe->events);
        free((char *)recipe->expression);
        free((char *)recipe->name);
    }
    free(definitions->recipes);
}

const struct recipe *definitions_find(const struct definitions *definitions, const char *name)
{
    for (size_t i = 0; i < definitions->count; i++)
        if (strcasecmp(definitions->recipes[i].name, name) == 0)
            return &definitions->recipes[i];
    return NULL;
}
