/* Decides what kind of name a name is. docs/events.md gives the order, and this file keeps it. */
#include <linux/perf_event.h>

#include "daemon/catalog/resolver.h"
#include "daemon/machine/pfm.h"
#include "events/perf_names.h"

typedef enum lookup name_kind(struct draft *draft, const char *name, struct error *error);

static bool add_on_cores(struct draft *draft, struct event_code code, struct error *error)
{
    const struct pmu *core;

    for (size_t i = 0; (core = machine_core_type(draft->resolver->machine, i)); i++)
        if (!draft_add_part(draft, core, code, error))
            return false;
    return true;
}

static enum lookup resolve_perf_name(struct draft *draft, const char *name, struct error *error)
{
    const char *refusal = perf_event_refusal(name);
    struct perf_event event;

    if (refusal)
        return found_if(draft_refuse(draft, error, "%s", refusal));
    if (!perf_event_find(name, &event))
        return LOOKUP_MISSING;

    struct event_code code = {.type = event.type, .config = event.config};

    if (event.type != PERF_TYPE_SOFTWARE)
        return found_if(add_on_cores(draft, code, error));
    return found_if(draft_set_unit(draft, event.unit, 1, error) &&
                    draft_add_part(draft, machine_pmu(draft->resolver->machine, 0), code, error));
}

static enum lookup resolve_raw_code(struct draft *draft, const char *name, struct error *error)
{
    struct event_code code = {.type = PERF_TYPE_RAW};

    if (!event_name_raw_code(name, &code.config))
        return LOOKUP_MISSING;
    return found_if(add_on_cores(draft, code, error));
}

static enum lookup resolve_model_event(struct draft *draft, const char *name, struct error *error)
{
    struct model_match match;

    if (!model_find_event(draft->resolver->model, name, &match))
        return LOOKUP_MISSING;
    if (match.other)
        return found_if(FAIL(error, ERROR_UNKNOWN_EVENT,
                             "\"%s\" is ambiguous: write \"%s\" or \"%s\", which count different "
                             "things",
                             name, match.event->name, match.other->name));
    if (match.event->refusal)
        return found_if(draft_refuse(draft, error, "%s", match.event->refusal));
    if (!match.event->source)
        return found_if(add_on_cores(
            draft, (struct event_code){.type = PERF_TYPE_RAW, .config = match.config}, error));

    enum lookup found = resolve_pmu_event(draft, match.event->source, error);

    if (found != LOOKUP_FOUND || !match.event->unscaled)
        return found;
    return found_if(draft_set_unit(draft, NULL, 1, error));
}

static enum lookup resolve_libpfm_on_cores(struct draft *draft, const char *name,
                                           struct error *error)
{
    const struct pmu *core;
    const struct pmu *left_out = NULL;
    struct event_code code;

    for (size_t i = 0; (core = machine_core_type(draft->resolver->machine, i)); i++) {
        if (!pfm_encode(core, name, &code))
            left_out = core;
        else if (!draft_add_part(draft, core, code, error))
            return LOOKUP_FAILED;
    }
    if (!draft->event->part_count)
        return LOOKUP_MISSING;
    /* With its table named, it is meant for that type of core alone. */
    if (left_out && !strstr(name, "::"))
        return found_if(draft_refuse(draft, error,
                                     "libpfm4 does not know it for the cores of %s; name the table "
                                     "of the others, as in table::%s, to count on those alone",
                                     left_out->name, name));
    return LOOKUP_FOUND;
}

/* libpfm4 has a table for each box, so a name without its table would count just one of them. */
static enum lookup resolve_libpfm_uncore(struct draft *draft, const char *name, struct error *error)
{
    const struct machine *machine = draft->resolver->machine;
    struct event_code code;

    for (size_t i = 0; strstr(name, "::") && i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);

        if (pmu->kind != PMU_CORE && pfm_encode(pmu, name, &code))
            return found_if(draft_add_part(draft, pmu, code, error));
    }
    return LOOKUP_MISSING;
}

/* One configuration serves a fleet of different CPUs, so another model's name is no mistake. */
static enum lookup resolve_foreign(struct draft *draft, const char *name, struct error *error)
{
    const struct model *model;
    struct model_match match;

    for (size_t i = 0; (model = model_at(i)); i++)
        if (model_find_event(model, name, &match) || model_find_category(model, name))
            return found_if(draft_refuse(draft, error,
                                         "it belongs to the %s model, and this CPU is not one; "
                                         "`pmuctl list` shows what it has",
                                         model->name));
    return LOOKUP_MISSING;
}

const struct definition *resolve_definition(const struct resolver *resolver, const char *name)
{
    const struct definition *definition = definitions_find(resolver->definitions, name);
    struct perf_event event;
    struct model_match match;

    if (!definition)
        definition = model_find_portable(resolver->model, name);
    if (definition)
        return definition;
    definition = model_find_category(resolver->model, name);
    if (!definition || perf_event_find(name, &event) || model_find_event(resolver->model, name, &match))
        return NULL;
    return definition;
}

static enum lookup resolve_plain(struct draft *draft, const char *name, struct error *error)
{
    static name_kind *const kinds[] = {
        resolve_perf_name,       resolve_raw_code,      resolve_model_event, resolve_bare_alias,
        resolve_libpfm_on_cores, resolve_libpfm_uncore, resolve_foreign,
    };
    enum lookup found = LOOKUP_MISSING;

    for (size_t i = 0; found == LOOKUP_MISSING && i < ARRAY_LENGTH(kinds); i++)
        found = kinds[i](draft, name, error);
    return found;
}

enum lookup resolve_event(struct resolver *resolver, const struct event_name *name,
                          struct selected_event *out, struct error *error)
{
    struct draft draft = {
        .resolver = resolver, .event = out, .name = name->base, .mode = name->mode};

    out->scale = 1;

    enum lookup found = strchr(name->base, '/') ? resolve_pmu_event(&draft, name->base, error)
                                                : resolve_plain(&draft, name->base, error);

    return found == LOOKUP_FOUND ? found_if(draft_finish(&draft, error)) : found;
}
