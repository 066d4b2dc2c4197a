/* Every name that a machine offers, for lists and for suggestions. */
#include <stdio.h>

#include "daemon/catalog/resolver.h"
#include "daemon/machine/pfm.h"
#include "events/perf_names.h"
#include "events/suggest.h"

struct tour {
    const struct resolver *resolver;
    unsigned kinds;
    known_name_visitor *visit;
    void *context;
    struct error *error;
    /* The PMU whose folder is being visited. */
    const struct pmu *pmu;
    /* Unless NUL, libpfm4's events with another first letter are passed over, as they are slow. */
    char initial;
};

static bool offer_event(const struct tour *tour, const char *name, const char *alias,
                        const char *description)
{
    struct known_name known = {CATALOG_EVENT, name, description, false, alias};

    return tour->visit(tour->context, &known, tour->error);
}

static bool visit_perf_names(const struct tour *tour)
{
    struct perf_event event;

    for (size_t cursor = 0; perf_event_next(&cursor, &event);)
        if (!offer_event(tour, event.name, event.alias, event.description))
            return false;
    return true;
}

static bool visit_model_events(const struct tour *tour)
{
    const struct model_event *event = tour->resolver->model->events;

    for (; event && event->name; event++)
        if (!offer_event(tour, event->name, event->alias, event->description))
            return false;
    return true;
}

static bool visit_alias(void *context, const char *alias, struct error *error)
{
    const struct tour *tour = context;
    char family[EVENT_NAME_MAX / 2];
    char name[EVENT_NAME_MAX + 1];
    char description[EVENT_NAME_MAX];

    (void)error;
    snprintf(family, sizeof(family), "%.*s", (int)pmu_family_length(tour->pmu), tour->pmu->name);
    if ((size_t)snprintf(name, sizeof(name), "%s/%s/", family, alias) >= sizeof(name))
        return true;

    const struct known_event *known = known_event_find(family, alias);
    struct model_match match;

    snprintf(description, sizeof(description), "An event that sysfs lists for %s", family);
    if (tour->pmu->kind == PMU_CORE && model_find_event(tour->resolver->model, alias, &match))
        return offer_event(tour, name, NULL, match.event->description);
    return offer_event(tour, name, NULL, known ? known->description : description);
}

static bool is_first_box(const struct machine *machine, size_t index)
{
    const struct pmu *pmu = machine_pmu(machine, index);
    size_t length = pmu_family_length(pmu);

    for (size_t i = 0; i < index; i++)
        if (pmu_family_length(machine_pmu(machine, i)) == length &&
            strncmp(machine_pmu(machine, i)->name, pmu->name, length) == 0)
            return false;
    return true;
}

static bool visit_sysfs_events(struct tour *tour)
{
    const struct machine *machine = tour->resolver->machine;

    for (size_t i = 0; i < machine_pmu_count(machine); i++) {
        tour->pmu = machine_pmu(machine, i);
        if (is_first_box(machine, i) &&
            !pmu_visit_aliases(tour->pmu, visit_alias, tour, tour->error))
            return false;
    }
    return true;
}

static bool visit_libpfm_event(void *context, const char *name, const char *description)
{
    const struct tour *tour = context;
    struct known_name known = {CATALOG_EVENT, name, description, true, NULL};
    struct model_match match;
    struct perf_event event;

    /* Such a name would stand for the earlier kind, which is listed already. */
    if (model_find_event(tour->resolver->model, name, &match) || perf_event_find(name, &event))
        return true;
    return tour->visit(tour->context, &known, tour->error);
}

static bool visit_events(struct tour *tour)
{
    const struct pmu *core = machine_core_type(tour->resolver->machine, 0);

    return visit_perf_names(tour) && visit_model_events(tour) && visit_sysfs_events(tour) &&
           (!pmu_is_real(core) || !pmu_is_only_core(core) ||
            pfm_visit(core, tour->initial, visit_libpfm_event, tour));
}

static bool visit_definitions(const struct tour *tour, const struct definition *definitions)
{
    for (const struct definition *definition = definitions; definition && definition->name; definition++) {
        struct known_name known = {definition->expression ? CATALOG_METRIC : CATALOG_CATEGORY,
                                   definition->name, definition->description, false, NULL};

        /* One without a description is a model's version of a portable one. */
        if (known.description && tour->kinds & known.kind &&
            !tour->visit(tour->context, &known, tour->error))
            return false;
    }
    return true;
}

static bool visit_all(struct tour tour)
{
    return (!(tour.kinds & CATALOG_EVENT) || visit_events(&tour)) &&
           visit_definitions(&tour, portable_definitions) &&
           visit_definitions(&tour, tour.resolver->model->definitions) &&
           visit_definitions(&tour, tour.resolver->definitions->definitions);
}

bool visit_known_names(const struct resolver *resolver, unsigned kinds, known_name_visitor *visit,
                       void *context, struct error *error)
{
    return visit_all((struct tour){resolver, kinds, visit, context, error, NULL, '\0'});
}

static bool suggest(void *context, const struct known_name *known, struct error *error)
{
    (void)error;
    suggestions_offer(context, known->name);
    if (known->alias)
        suggestions_offer(context, known->alias);
    return true;
}

/* Such as "cycles:pp", which perf would take. */
static bool has_perf_modifiers(const char *name)
{
    const char *colon = strrchr(name, ':');

    return colon && colon[1] && !colon[1 + strspn(colon + 1, "ukhpPGHISDWeb")];
}

bool fail_unknown_name(const struct resolver *resolver, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};
    CLEANUP(buffer_free) struct buffer advice = {0};

    if (!visit_all((struct tour){resolver, ~0U, suggest, &suggestions, error, NULL, *name}))
        return false;
    if (strchr(name, ',') && !strchr(name, '/'))
        buffer_append_text(&advice, "give each name as an item of its own; ");
    else if (has_perf_modifiers(name))
        buffer_append_text(&advice, "the only suffixes are :u and :k; ");
    if (suggestions.count) {
        buffer_append_text(&advice, "did you mean ");
        suggestions_format(&suggestions, &advice);
        buffer_append_text(&advice, "? ");
    }
    if (advice.failed)
        return FAIL_MEMORY(error);
    return FAIL(error, ERROR_UNKNOWN_EVENT,
                "unknown event \"%.120s\"; %s`pmuctl list` shows every name", name,
                buffer_text(&advice));
}
