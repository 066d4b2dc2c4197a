#include "daemon/machine/machine.h"

#include <assert.h>

#include "base/array.h"
#include "daemon/machine/discover.h"
#include "daemon/machine/probe.h"
#include "daemon/machine/terms.h"
#include "daemon/machine/unsupported.h"

struct machine {
    struct pmu_host host;
    /* The first is the software PMU. */
    struct pmu **pmus;
    size_t pmu_count;
    /* Stands in for the core PMU where there is none. It is not in the list. */
    struct pmu *absent_core;
    /* Read only when a core PMU needs it: on a large machine it is long, and slow to make. */
    struct buffer cpuinfo;
    bool may_count;
    uint64_t ticks_read_at;
};

/* Takes the PMU, which may be NULL for lack of memory, and frees it on failure. */
static bool add_pmu(struct machine *machine, struct pmu *pmu, struct error *error)
{
    if (!pmu || !ARRAY_RESERVE(machine->pmus, machine->pmu_count)) {
        free(pmu);
        return FAIL_MEMORY(error);
    }
    machine->pmus[machine->pmu_count++] = pmu;
    if (pmu->kind == PMU_CORE)
        machine->host.core_types++;
    return true;
}

static bool add_pmu_without_sysfs(struct machine *machine, const char *name, enum pmu_kind kind,
                                  uint32_t type, struct error *error)
{
    struct pmu *pmu = pmu_new(&machine->host, name, kind, type);

    if (pmu)
        pmu->from_model = true;
    return add_pmu(machine, pmu, error);
}

/* A machine that has only the software PMU so far. */
static struct machine *machine_alloc(struct kernel *kernel, struct error *error)
{
    struct machine *machine = calloc(1, sizeof(*machine));

    if (!machine)
        return error_no_memory(error);
    machine->host.kernel = kernel;
    if (add_pmu_without_sysfs(machine, "software", PMU_SOFTWARE, PERF_TYPE_SOFTWARE, error))
        return machine;
    machine_free(machine);
    return NULL;
}

struct machine *machine_new(struct kernel *kernel, struct error *error)
{
    struct machine *machine = machine_alloc(kernel, error);

    if (!machine || machine_update(machine, error))
        return machine;
    machine_free(machine);
    return NULL;
}

static bool add_pmus_of_model(struct machine *machine, const struct model *model,
                              struct error *error)
{
    /* Linux numbers other PMUs as they register, from here on. */
    uint32_t type = PERF_TYPE_MAX;

    if (!add_pmu(machine, discover_model_core(&machine->host, backend_of_model(model), model),
                 error))
        return false;
    for (const struct model_part *const *part = model->parts; part && *part; part++) {
        for (const char *const *name = (*part)->pmus; name && *name; name++) {
            enum pmu_kind kind = strcmp(*name, "msr") == 0 ? PMU_PER_CPU : PMU_UNCORE;

            if (!add_pmu_without_sysfs(machine, *name, kind, type++, error))
                return false;
        }
    }
    return true;
}

struct machine *machine_from_model(const struct model *model, struct error *error)
{
    struct machine *machine = machine_alloc(NULL, error);

    if (!machine || add_pmus_of_model(machine, model, error))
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
    topology_clear(&machine->host.topology);
    free(machine->host.results);
    free(machine);
}

bool machine_retry_counters(struct machine *machine, struct error *error)
{
    for (size_t i = 0; i < machine->pmu_count; i++) {
        struct pmu *pmu = machine->pmus[i];

        if (pmu->condition == PMU_READY || pmu->condition > PMU_BUSY)
            continue;
        if (!probe_counters(pmu, error))
            return false;
    }
    return true;
}

static bool has_pmu(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (strcmp(machine->pmus[i]->name, name) == 0)
            return true;
    return false;
}

static bool find_aperf(const struct pmu *msr, struct error *error)
{
    struct pmu_alias alias;
    enum lookup found = pmu_read_alias(msr, "aperf", &alias, error);

    if (found == LOOKUP_FOUND && !alias.refusal)
        msr->host->aperf =
            (struct encoding){.pmu = msr, .code = alias.code, .identity = alias.code};
    return found != LOOKUP_FAILED;
}

bool machine_add_model_pmu(struct machine *machine, const char *name, struct error *error)
{
    /* The first two are the software PMU and the core's, whose types are fixed. */
    uint32_t type = PERF_TYPE_MAX + (uint32_t)machine->pmu_count - 2;

    assert(!machine->host.kernel);
    if (strlen(name) > PMU_NAME_MAX || has_pmu(machine, name))
        return true;
    return add_pmu_without_sysfs(machine, name, PMU_UNCORE, type, error);
}

static bool add_if_new(void *context, const char *name, struct error *error)
{
    struct machine *machine = context;
    struct pmu *pmu;

    if (has_pmu(machine, name))
        return true;

    enum lookup found = discover_pmu(&machine->host, name, &machine->cpuinfo, &pmu, error);

    if (found != LOOKUP_FOUND)
        return found == LOOKUP_MISSING;
    if (!add_pmu(machine, pmu, error))
        return false;
    return strcmp(name, "msr") != 0 || find_aperf(pmu, error);
}

bool machine_find_new_pmus(struct machine *machine, struct error *error)
{
    if (!machine->host.kernel)
        return true;

    bool done =
        sysfs_list(machine->host.kernel, add_if_new, machine, error, PMU_FOLDER) != LOOKUP_FAILED;

    if (done && !machine->host.core_types && !machine->absent_core) {
        machine->absent_core = discover_absent_core(&machine->host, &machine->cpuinfo, error);
        done = machine->absent_core;
    }
    buffer_free(&machine->cpuinfo);
    return done;
}

enum lookup machine_confirm_pmu(struct machine *machine, const struct pmu *pmu, struct error *error)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i] == pmu)
            return discover_type_again(machine->pmus[i], error);
    assert(pmu == machine->absent_core);
    return LOOKUP_FOUND;
}

static bool find_mediated_pmu(struct pmu_host *host, struct error *error)
{
    static const char *const modules[] = {"kvm_intel", "kvm_amd"};
    CLEANUP(buffer_free) struct buffer setting = {0};
    bool found = false;

    for (size_t i = 0; i < ARRAY_LENGTH(modules) && !found; i++) {
        if (sysfs_read(host->kernel, &setting, error,
                       "/sys/module/%s/parameters/enable_mediated_pmu",
                       modules[i]) == LOOKUP_FAILED)
            return false;
        found = strcmp(buffer_text(&setting), "Y") == 0;
    }
    host->has_mediated_pmu = found;
    return true;
}

bool machine_update(struct machine *machine, struct error *error)
{
    if (!topology_update(&machine->host.topology, machine->host.kernel, error) ||
        !find_mediated_pmu(&machine->host, error))
        return false;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!discover_cpus_again(machine->pmus[i], error))
            return false;
    return machine_find_new_pmus(machine, error) && machine_retry_counters(machine, error);
}

void machine_follow_ticks(struct machine *machine, uint64_t max_age_ns)
{
    uint64_t now = kernel_now(machine->host.kernel);
    struct error ignored;

    if (now - machine->ticks_read_at < max_age_ns)
        return;
    machine->ticks_read_at = now;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i]->kind == PMU_CORE)
            discover_tick_again(machine->pmus[i], &ignored);
}

bool machine_check_access(struct machine *machine, struct error *error)
{
    if (!machine->may_count)
        machine->may_count = !machine->host.kernel || check_permission(machine->pmus[0], error);
    return machine->may_count;
}

const struct cpuset *machine_online(const struct machine *machine)
{
    return &machine->host.topology.online;
}

struct cpuset machine_online_now(const struct machine *machine)
{
    return topology_online_now(&machine->host.topology, machine->host.kernel);
}

const struct cpuset *machine_isolated(const struct machine *machine)
{
    return &machine->host.topology.isolated;
}

struct cpu_place machine_place(const struct machine *machine, int cpu)
{
    return topology_place(&machine->host.topology, cpu);
}

size_t machine_pmu_count(const struct machine *machine)
{
    return machine->pmu_count;
}

const struct pmu *machine_pmu(const struct machine *machine, size_t index)
{
    assert(index < machine->pmu_count);
    return machine->pmus[index];
}

static struct pmu *find_core_pmu(const struct machine *machine, int cpu)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i]->counters && cpuset_has(&machine->pmus[i]->cpus, cpu))
            return machine->pmus[i];
    return NULL;
}

const struct pmu *machine_core_pmu(const struct machine *machine, int cpu)
{
    return find_core_pmu(machine, cpu);
}

const struct pmu *machine_core_type(const struct machine *machine, size_t index)
{
    if (!machine->host.core_types)
        return index == 0 ? machine->absent_core : NULL;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i]->kind == PMU_CORE && index-- == 0)
            return machine->pmus[i];
    return NULL;
}

const struct model *machine_model(const struct machine *machine)
{
    const struct model *model = machine_core_type(machine, 0)->core.model;

    for (size_t i = 1; i < machine->host.core_types; i++) {
        const struct pmu *other = machine_core_type(machine, i);

        /* Arm's cores all have the events of the model that is named after their backend. */
        if (other->core.model != model && other->backend == machine_core_type(machine, 0)->backend)
            model = model_find(other->backend->family);
        else if (other->core.model != model)
            model = NULL;
        if (!model)
            return model_find("generic");
    }
    return model;
}

bool machine_probe_free_counters(struct machine *machine, int cpu, counter_mask in_use,
                                 counter_mask *free_counters, struct error *error)
{
    struct pmu *pmu = find_core_pmu(machine, cpu);

    *free_counters = 0;
    return !pmu || probe_free_counters(pmu, cpu, in_use, free_counters, error);
}
