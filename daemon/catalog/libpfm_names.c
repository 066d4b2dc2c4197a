/* The vendors' names that libpfm4 knows. */
#include "daemon/catalog/provider.h"
#include "daemon/machine/pfm.h"
#include "events/perf_names.h"

/* libpfm4 has a table for each box, so a name without its table would count just one of them. */
static enum lookup resolve_uncore(struct event_builder *builder, const char *name,
                                  struct error *error)
{
    const struct machine *machine = builder->resolver->machine;
    struct event_code code;

    for (size_t i = 0; strstr(name, "::") && i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);

        if (pmu->kind != PMU_CORE && pfm_encode(pmu, name, &code))
            return event_builder_add_part(builder, pmu, code, error);
    }
    return LOOKUP_MISSING;
}

static enum lookup resolve(struct event_builder *builder, const char *name, struct error *error)
{
    const struct pmu *core;
    const struct pmu *left_out = NULL;
    struct event_code code;

    for (size_t i = 0; (core = machine_core_type(builder->resolver->machine, i)); i++) {
        if (!pfm_encode(core, name, &code))
            left_out = core;
        else if (event_builder_add_part(builder, core, code, error) == LOOKUP_FAILED)
            return LOOKUP_FAILED;
    }
    if (!builder->event->part_count)
        return resolve_uncore(builder, name, error);
    /* With its table named, it is meant for that type of core alone. */
    if (left_out && !strstr(name, "::"))
        return event_builder_refuse(builder, error,
                                    "libpfm4 does not know it for the cores of %s; name the table "
                                    "of the others, as in table::%s, to count on those alone",
                                    left_out->name, name);
    return LOOKUP_FOUND;
}

static bool visit_event(void *context, const char *name, const char *description)
{
    const struct name_walk *walk = context;
    struct model_match match;
    struct perf_event event;

    /* Such a name belongs to an earlier provider, which has listed it. */
    if (model_find_event(walk->resolver->model, name, &match) || perf_event_find(name, &event))
        return true;
    return walk->visit(walk, (struct catalog_item){CATALOG_EVENT, name, .description = description,
                                                   .untested = true});
}

static bool walk_events(const struct name_walk *walk)
{
    const struct pmu *core = machine_core_type(walk->resolver->machine, 0);

    if (!pmu_is_real(core) || !pmu_is_only_core(core))
        return true;
    return pfm_visit(core, walk->initial, visit_event, (void *)walk);
}

const struct name_provider libpfm_provider = {resolve, walk_events};
