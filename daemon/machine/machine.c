#include "daemon/machine/encode.h"
#include "daemon/machine/state.h"

struct machine *machine_new(struct kernel *kernel, struct error *error)
{
    struct machine *machine = calloc(1, sizeof(*machine));

    if (!machine) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    machine->kernel = kernel;
    if (add_pmu_without_sysfs(machine, "software", PMU_SOFTWARE, PERF_TYPE_SOFTWARE, error) &&
        machine_update(machine, error))
        return machine;
    machine_free(machine);
    return NULL;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    for (size_t i = 0; i < machine->pmu_count; i++)
        free(machine->pmus[i]);
    free(machine->pmus);
    free(machine->absent_core);
    free(machine->places);
    free(machine->results);
    free(machine);
}

bool machine_retry_counters(struct machine *machine, struct error *error)
{
    for (size_t i = 0; i < machine->pmu_count; i++) {
        enum pmu_condition condition = machine->pmus[i]->pmu.condition;

        if (condition != PMU_READY && condition != PMU_DEAD &&
            !probe_counters(machine->pmus[i], error))
            return false;
    }
    return true;
}

bool machine_find_new_pmus(struct machine *machine, struct error *error)
{
    return !machine->kernel || discover_pmus(machine, error);
}

bool machine_update(struct machine *machine, struct error *error)
{
    if (!topology_update(machine, error))
        return false;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!pmu_update_cpus(machine->pmus[i], error))
            return false;
    return discover_pmus(machine, error) && machine_retry_counters(machine, error);
}

const struct cpuset *machine_online(const struct machine *machine)
{
    return &machine->online;
}

const struct cpuset *machine_isolated(const struct machine *machine)
{
    return &machine->isolated;
}

struct cpu_place machine_place(const struct machine *machine, int cpu)
{
    return cpuset_has(&machine->seen, cpu) ? machine->places[cpu] : (struct cpu_place){.core = cpu};
}

size_t machine_pmu_count(const struct machine *machine)
{
    return machine->pmu_count;
}

const struct pmu *machine_pmu(const struct machine *machine, size_t index)
{
    return &machine->pmus[index]->pmu;
}

const struct pmu *machine_core_pmu(const struct machine *machine, int cpu)
{
    for (size_t i = 0; i < machine->pmu_count; i++) {
        const struct pmu *pmu = machine_pmu(machine, i);

        if (pmu->counters && cpuset_has(&pmu->cpus, cpu))
            return pmu;
    }
    return NULL;
}

const struct pmu *machine_core_type(const struct machine *machine, size_t index)
{
    if (!machine->core_count)
        return index == 0 ? &machine->absent_core->pmu : NULL;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i]->pmu.kind == PMU_CORE && index-- == 0)
            return machine_pmu(machine, i);
    return NULL;
}

const struct model *machine_model(const struct machine *machine)
{
    const struct model *model = pmu_state_of(machine_core_type(machine, 0))->model;

    for (size_t i = 1; i < machine->core_count; i++)
        if (pmu_state_of(machine_core_type(machine, i))->model != model)
            return model_find("generic");
    return model;
}

uint32_t pmu_type(const struct pmu *pmu)
{
    return pmu_state_of(pmu)->type;
}

bool pmu_is_real(const struct pmu *pmu)
{
    return pmu_state_of(pmu)->machine->kernel;
}

bool pmu_is_only_core(const struct pmu *pmu)
{
    return pmu->kind == PMU_CORE && pmu_state_of(pmu)->machine->core_count <= 1;
}

const char *pmu_counter_name(counter_mask counter)
{
    static const char names[][sizeof("fixed0")] = {
        "0",  "1",  "2",  "3",  "4",  "5",  "6",  "7",  "8",      "9",      "10",     "11",
        "12", "13", "14", "15", "16", "17", "18", "19", "20",     "21",     "22",     "23",
        "24", "25", "26", "27", "28", "29", "30", "31", "fixed0", "fixed1", "fixed2", "cycle",
    };

    return names[__builtin_ctzll(counter)];
}
