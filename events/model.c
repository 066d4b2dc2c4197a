#include "events/model.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "events/name.h"

#define DECLARE(id) extern const struct model model_##id;
#define ADDRESS(id) &model_##id,

/* One line registers a model. A CPU is the first one whose ids it fits. */
// clang-format off
#define MODELS(MODEL) \
    MODEL(arm64) \
    MODEL(cortex_a76) \
    MODEL(neoverse_n1) \
    MODEL(neoverse_v1) \
    MODEL(neoverse_n2_r0p2) \
    MODEL(neoverse_n2) \
    MODEL(neoverse_v2) \
    MODEL(armv7) \
    MODEL(cortex_a9) \
    MODEL(skylake) \
    MODEL(skylakex) \
    MODEL(cascadelakex) \
    MODEL(icelake) \
    MODEL(tigerlake) \
    MODEL(icelakex) \
    MODEL(sapphirerapids) \
    MODEL(emeraldrapids) \
    MODEL(graniterapids) \
    MODEL(alderlake_p) \
    MODEL(alderlake_e) \
    MODEL(zen1) \
    MODEL(zen2) \
    MODEL(zen3) \
    MODEL(zen4) \
    MODEL(zen5) \
    MODEL(mips74k) \
    MODEL(xtensa) \
    MODEL(generic)
// clang-format on

MODELS(DECLARE)
static const struct model *const models[] = {MODELS(ADDRESS)};

const struct model *model_at(size_t index)
{
    return index < ARRAY_LENGTH(models) ? models[index] : NULL;
}

const struct model *model_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(models); i++)
        if (strcasecmp(models[i]->name, name) == 0)
            return models[i];
    return NULL;
}

static bool has_cpuid(const struct model *model, const char *cpuid)
{
    for (const char *const *pattern = model->cpuids; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, cpuid, 0) == 0)
            return true;
    return false;
}

const struct model *model_find_cpuid(const char *cpuid, const char *pmu_name)
{
    const struct model *first = NULL;

    for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
        if (!has_cpuid(models[i], cpuid))
            continue;
        if (pmu_name && models[i]->core_pmu && strcmp(models[i]->core_pmu, pmu_name) == 0)
            return models[i];
        if (!first)
            first = models[i];
    }
    return first;
}

const struct model_event *model_event_table(const struct model *model, size_t index)
{
    for (const struct model_part *const *part = model->parts; part && *part; part++)
        if ((*part)->events && index-- == 0)
            return (*part)->events;
    return index == 0 ? model->events : NULL;
}

static int fold(char letter)
{
    return letter == '.' ? ':' : tolower((unsigned char)letter);
}

bool model_names_equal(const char *a, const char *b)
{
    while (*a && fold(*a) == fold(*b))
        a++, b++;
    return !*a && !*b;
}

static bool fits_without_group(const char *full, const char *name)
{
    const char *colon = strchr(full, ':');

    return colon && model_names_equal(colon + 1, name);
}

static const struct model_event *find_named(const struct model *model, const char *name)
{
    const struct model_event *event;

    for (size_t i = 0; (event = model_event_table(model, i)); i++)
        for (; event->name; event++)
            if (model_names_equal(event->name, name) ||
                (event->alias && model_names_equal(event->alias, name)))
                return event;
    return NULL;
}

/* Where two groups have the name, the first has the event that libpfm4 calls so. */
static void find_without_group(const struct model *model, const char *name, struct model_match *out)
{
    for (const struct model_event *event = model->events; event && event->name; event++) {
        if (fits_without_group(event->name, name)) {
            /* A part may have its own version of the event. */
            *out = (struct model_match){find_named(model, event->name), event->config};
            return;
        }
    }
}

static bool find_masks(const struct model *model, const char *name, struct model_match *out)
{
    int selector = (int)strcspn(name, ":.");
    const char *masks = name[selector] ? name + selector + 1 : "ALL";
    char row[EVENT_NAME_MAX + sizeof(":ALL")];

    for (;;) {
        int length = (int)strcspn(masks, "+");

        snprintf(row, sizeof(row), "%.*s:%.*s", selector, name, length, masks);
        out->event = find_named(model, row);
        if (!out->event)
            return false;
        out->config |= out->event->config;
        if (!masks[length])
            return true;
        masks += length + 1;
    }
}

/* "skl::L2_RQSTS:MISS" names the same row as "L2_RQSTS:MISS". */
static const char *skip_libpfm_prefix(const struct model *model, const char *name)
{
    size_t length = model->libpfm_name ? strlen(model->libpfm_name) : 0;

    if (length && strncasecmp(name, model->libpfm_name, length) == 0 &&
        strncmp(name + length, "::", 2) == 0)
        return name + length + 2;
    return name;
}

bool model_find_event(const struct model *model, const char *name, struct model_match *out)
{
    *out = (struct model_match){0};
    if (model->mask_bits)
        return find_masks(model, name, out);
    out->event = find_named(model, skip_libpfm_prefix(model, name));
    if (out->event)
        out->config = out->event->config;
    else
        find_without_group(model, name, out);
    return out->event;
}

const struct model_event *model_find_config(const struct model *model, uint64_t config)
{
    for (const struct model_event *event = model->events; event && event->name; event++)
        if (event->config == config && !event->source && !event->refusal)
            return event;
    return NULL;
}

const struct generic_mapping *model_find_generic(const struct model *model, const char *name)
{
    for (const struct generic_mapping *entry = model->generics; entry && entry->name; entry++)
        if (strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

static const struct definition *find_definition(const struct definition *definitions,
                                                const char *name)
{
    for (const struct definition *definition = definitions; definition && definition->name;
         definition++)
        if (model_names_equal(definition->name, name))
            return definition;
    return NULL;
}

static const struct definition *find_in_parts(const struct model *model, const char *name)
{
    for (const struct model_part *const *part = model->parts; part && *part; part++) {
        const struct definition *found = find_definition((*part)->definitions, name);

        if (found)
            return found;
    }
    return NULL;
}

bool model_find_portable(const struct model *model, const char *name, struct definition *out)
{
    const struct definition *portable = find_definition(portable_definitions, name);

    if (!portable)
        return false;

    const struct definition *own = find_in_parts(model, name);

    if (!own)
        own = find_definition(model->definitions, name);
    *out = own ? *own : *portable;
    out->description = portable->description;
    out->unit = portable->unit;
    return true;
}

const struct definition *model_find_term(const struct model *model, const char *name)
{
    const struct definition *own = find_in_parts(model, name);

    if (find_definition(portable_definitions, name))
        return NULL;
    return own ? own : find_definition(portable_terms, name);
}

const struct definition *model_find_category(const struct model *model, const char *name)
{
    const struct definition *found = find_definition(model->definitions, name);

    for (const struct definition *definition = model->definitions;
         !found && definition && definition->name; definition++)
        if (fits_without_group(definition->name, name))
            found = definition;
    return found;
}
