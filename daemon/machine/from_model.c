/* A machine made from a model's table, which answers for a CPU that is not this one. */
#include "daemon/machine/encode.h"
#include "daemon/machine/state.h"
#include "events/perf_names.h"

struct pmu_state *core_from_model(struct machine *machine, const struct backend *backend,
                                  const struct model *model)
{
    struct pmu_state *pmu = pmu_state_new(machine, "cpu", PMU_CORE, PERF_TYPE_RAW);
    counter_mask counters = lowest_counters(model->general_counters);

    if (!pmu)
        return NULL;
    pmu->from_model = true;
    pmu->backend = backend;
    pmu->model = model;
    pmu->pmu.model = model->name;
    for (const struct counter_class *fixed = backend->fixed; fixed && fixed->counters; fixed++)
        counters |= backend->knows_constraints ? fixed->counters : 0;
    pmu_set_counters(pmu, counters, pmu_raw_code(pmu, backend->filler));
    return pmu;
}

bool add_pmu_without_sysfs(struct machine *machine, const char *name, enum pmu_kind kind,
                           uint32_t type, struct error *error)
{
    struct pmu_state *pmu = pmu_state_new(machine, name, kind, type);

    if (pmu)
        pmu->from_model = true;
    return machine_add_pmu(machine, pmu, error);
}

/* Linux numbers these PMUs as they register, from PERF_TYPE_MAX on, and so does this. */
static bool add_other_pmus(struct machine *machine, const struct model *model, struct error *error)
{
    uint32_t type = PERF_TYPE_MAX;

    for (const struct known_event *event = known_events; event->name; event++) {
        enum pmu_kind kind = strcmp(event->pmu, "msr") == 0 ? PMU_PER_CPU : PMU_UNCORE;

        if (strcmp(event->model, model->name) == 0 &&
            strcmp(event->pmu, machine->pmus[machine->pmu_count - 1]->name) != 0 &&
            !add_pmu_without_sysfs(machine, event->pmu, kind, type++, error))
            return false;
    }
    return true;
}

struct machine *machine_from_model(const struct model *model, struct error *error)
{
    struct machine *machine = calloc(1, sizeof(*machine));

    if (!machine) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    if (add_pmu_without_sysfs(machine, "software", PMU_SOFTWARE, PERF_TYPE_SOFTWARE, error) &&
        machine_add_pmu(machine, core_from_model(machine, backend_of_model(model), model), error) &&
        add_other_pmus(machine, model, error))
        return machine;
    machine_free(machine);
    return NULL;
}
