/* The vendors' names that libpfm4 knows. */
#include "daemon/catalog/table_names.h"
#include "daemon/machine/pfm.h"
#include "events/perf_names.h"

static enum lookup resolve_on(struct event_builder *builder, const struct pmu *pmu,
                              const char *name, struct error *error)
{
    struct event_code code;
    enum pfm_outcome outcome = pfm_encode(pmu, name, &code);

    if (outcome == PFM_NAME_UNKNOWN)
        return LOOKUP_MISSING;
    if (outcome == PFM_NAME_ENCODED)
        return event_builder_add_part(builder, pmu, code, error);
    error_set(
        error, ERROR_INVALID,
        "\"%.200s\" has a modifier that pmud cannot honour: it counts host and guests together, "
        "and tells only :u from :k; leave it out",
        name);
    return LOOKUP_FAILED;
}

/* libpfm4 has a table for each box, so a name without its table would count just one of them. */
static enum lookup resolve_uncore(struct event_builder *builder, const char *name,
                                  struct error *error)
{
    const struct machine *machine = builder->resolver->machine;

    for (size_t i = 0; strstr(name, "::") && i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);
        enum lookup found =
            pmu->kind == PMU_CORE ? LOOKUP_MISSING : resolve_on(builder, pmu, name, error);

        if (found != LOOKUP_MISSING)
            return found;
    }
    return LOOKUP_MISSING;
}

static enum lookup resolve(struct event_builder *builder, const char *name, struct error *error)
{
    const struct pmu *core;
    const struct pmu *left_out = NULL;

    for (size_t i = 0; (core = machine_core_type(builder->resolver->machine, i)); i++) {
        enum lookup found = resolve_on(builder, core, name, error);

        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_MISSING)
            left_out = core;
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
    if (model_find_event(walk->resolver->model, name, &match) || perf_event_find(name, &event) ||
        table_has_event(walk->resolver, name))
        return true;
    return walk->visit(
        walk,
        (struct catalog_item){CATALOG_EVENT, name, .description = description,
                              .reason = pmu_trouble(machine_core_type(walk->resolver->machine, 0)),
                              .test = TEST_NOTHING});
}

static bool walk_events(const struct name_walk *walk)
{
    const struct pmu *core = machine_core_type(walk->resolver->machine, 0);

    if (!pmu_is_real(core) || !pmu_is_only_core(core))
        return true;
    return pfm_visit(core, walk->initial, visit_event, (void *)walk);
}

const struct name_provider libpfm_provider = {resolve, walk_events};
