/* The names that are compiled in: perf's generic events, raw codes, and the models' tables. */
#include <linux/perf_event.h>

#include "daemon/catalog/sysfs_names.h"
#include "events/perf_names.h"

static enum lookup add_on_cores(struct event_builder *builder, struct event_code code,
                                struct error *error)
{
    const struct pmu *core;

    for (size_t i = 0; (core = machine_core_type(builder->resolver->machine, i)); i++)
        if (event_builder_add_part(builder, core, code, error) == LOOKUP_FAILED)
            return LOOKUP_FAILED;
    return LOOKUP_FOUND;
}

static enum lookup resolve_generic(struct event_builder *builder, const char *name,
                                   struct error *error)
{
    const char *refusal = perf_event_refusal(name);
    struct perf_event event;

    if (refusal)
        return event_builder_refuse(builder, error, "%s", refusal);
    if (!perf_event_find(name, &event))
        return LOOKUP_MISSING;

    struct event_code code = {.type = event.type, .config = event.config};

    if (event.type != PERF_TYPE_SOFTWARE)
        return add_on_cores(builder, code, error);
    if (event_builder_set_unit(builder, event.unit, 1, error) == LOOKUP_FAILED)
        return LOOKUP_FAILED;
    return event_builder_add_part(builder, machine_pmu(builder->resolver->machine, 0), code, error);
}

static enum lookup resolve_raw_code(struct event_builder *builder, const char *name,
                                    struct error *error)
{
    struct event_code code = {.type = PERF_TYPE_RAW};

    if (!event_name_raw_code(name, &code.config))
        return LOOKUP_MISSING;
    return add_on_cores(builder, code, error);
}

static enum lookup resolve_model_event(struct event_builder *builder, const char *name,
                                       struct error *error)
{
    struct model_match match;

    if (!model_find_event(builder->resolver->model, name, &match))
        return LOOKUP_MISSING;
    if (match.event->refusal)
        return event_builder_refuse(builder, error, "%s", match.event->refusal);
    if (!match.event->source)
        return add_on_cores(
            builder, (struct event_code){.type = PERF_TYPE_RAW, .config = match.config}, error);

    if (!strchr(match.event->source, '/'))
        return file_provider.resolve(builder, match.event->source, error);

    enum lookup found = resolve_pmu_event(builder, match.event->source, error);

    if (found != LOOKUP_FOUND || match.event->scale == 0)
        return found;
    return event_builder_set_unit(builder, match.event->unit, match.event->scale, error);
}

/* One configuration serves a fleet of different CPUs, so another model's name is no mistake. */
static enum lookup resolve_other_model(struct event_builder *builder, const char *name,
                                       struct error *error)
{
    const struct model *model;
    struct model_match match;

    for (size_t i = 0; (model = model_at(i)); i++)
        if (model_find_event(model, name, &match) || model_find_category(model, name))
            return event_builder_refuse(builder, error,
                                        "it belongs to the %s model, and this CPU is not one; "
                                        "`pmuctl list` shows what it has",
                                        model->name);
    return LOOKUP_MISSING;
}

static bool visit_event(const struct name_walk *walk, const char *name, const char *alias,
                        const char *description)
{
    return walk->visit(
        walk, (struct catalog_item){CATALOG_EVENT, name, alias, .description = description});
}

static bool walk_generic(const struct name_walk *walk)
{
    struct perf_event event;

    for (size_t cursor = 0; perf_event_next(&cursor, &event);)
        if (!visit_event(walk, event.name, event.alias, event.description))
            return false;
    return true;
}

static bool walk_model(const struct name_walk *walk)
{
    const struct model *model = walk->resolver->model;
    const struct model_event *event;
    struct model_match match;
    struct definition metric;

    for (size_t i = 0; (event = model_event_table(model, i)); i++) {
        for (; event->name; event++) {
            /* An earlier table may have its own version. */
            if (i && model_find_event(model, event->name, &match) && match.event != event)
                continue;
            /* The name is the metric's. The event is listed under its PMU, if that has it. */
            if (model_find_portable(model, event->name, &metric))
                continue;
            if (!visit_event(walk, event->name, event->alias, event->description))
                return false;
        }
    }
    return true;
}

const struct name_provider generic_provider = {resolve_generic, walk_generic};
const struct name_provider raw_provider = {resolve_raw_code, NULL};
const struct name_provider model_provider = {resolve_model_event, walk_model};
const struct name_provider other_model_provider = {resolve_other_model, NULL};
