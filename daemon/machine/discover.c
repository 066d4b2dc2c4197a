/* Finds the PMUs in sysfs, and tells their kinds apart. */
#include <stdio.h>

#include "base/array.h"
#include "daemon/machine/encode.h"
#include "daemon/machine/state.h"

#define DEFAULT_TICK_MS 4

struct discovery {
    struct machine *machine;
    /* Read only when a core PMU needs it: on a large machine it is long, and slow to make. */
    struct buffer cpuinfo;
};

struct pmu_state *pmu_state_new(struct machine *machine, const char *name, enum pmu_kind kind,
                                uint32_t type)
{
    struct pmu_state *pmu = calloc(1, sizeof(*pmu));

    if (!pmu)
        return NULL;
    snprintf(pmu->name, sizeof(pmu->name), "%s", name);
    pmu->pmu.name = pmu->name;
    pmu->pmu.kind = kind;
    pmu->pmu.cpus = machine->seen;
    pmu->pmu.tick_ns = DEFAULT_TICK_MS * NS_PER_MS;
    pmu->machine = machine;
    pmu->type = type;
    return pmu;
}

bool machine_add_pmu(struct machine *machine, struct pmu_state *pmu, struct error *error)
{
    if (!pmu || !ARRAY_RESERVE(machine->pmus, machine->pmu_count)) {
        free(pmu);
        return FAIL_MEMORY(error);
    }
    machine->pmus[machine->pmu_count++] = pmu;
    machine->core_count += pmu->pmu.kind == PMU_CORE;
    return true;
}

bool pmu_update_cpus(struct pmu_state *pmu, struct error *error)
{
    struct kernel *kernel = pmu->machine->kernel;
    struct cpuset cpus = {0};

    if (pmu->pmu.kind == PMU_UNCORE)
        return sysfs_read_cpus(kernel, &pmu->pmu.cpus, error, PMU_FOLDER "/%s/cpumask",
                               pmu->name) != LOOKUP_FAILED;
    if (pmu->pmu.kind != PMU_CORE || pmu->everywhere) {
        pmu->pmu.cpus = pmu->machine->seen;
        return true;
    }
    if (sysfs_read_cpus(kernel, &cpus, error, PMU_FOLDER "/%s/cpus", pmu->name) == LOOKUP_FAILED)
        return false;
    /* Intel's file drops a CPU while it is offline. */
    CPUSET_FOREACH (cpu, &cpus)
        cpuset_add(&pmu->pmu.cpus, cpu);
    return true;
}

enum lookup pmu_confirm(const struct pmu *pmu, struct error *error)
{
    struct pmu_state *state = pmu_state_of(pmu);
    long type = (long)state->type;

    if (state->from_model || pmu->kind == PMU_CORE)
        return LOOKUP_FOUND;

    enum lookup found =
        sysfs_read_number(state->machine->kernel, &type, error, PMU_FOLDER "/%s/type", state->name);

    state->type = (uint32_t)type;
    return found;
}

static bool read_cpuinfo(struct discovery *discovery, struct error *error)
{
    return discovery->cpuinfo.length || sysfs_read(discovery->machine->kernel, &discovery->cpuinfo,
                                                   error, "/proc/cpuinfo") != LOOKUP_FAILED;
}

/* On x86 these files are made from the very table that maps the generic events. */
static bool read_generic_configs(struct pmu_state *pmu, struct error *error)
{
    static const char *const files[] = {
        "cpu-cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branch-instructions",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
    };

    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        struct pmu_alias alias;
        enum lookup found = pmu_read_alias(pmu, files[i], &alias, error);

        if (found == LOOKUP_FAILED)
            return false;
        if (found == LOOKUP_FOUND && !alias.refusal && !alias.code.config1)
            pmu->generic_configs[i] = alias.code.config;
    }
    return true;
}

static bool describe_core(struct discovery *discovery, struct pmu_state *pmu, struct error *error)
{
    long tick_ms = 0;

    if (!read_cpuinfo(discovery, error) ||
        sysfs_read_number(pmu->machine->kernel, &tick_ms, error,
                          PMU_FOLDER "/%s/perf_event_mux_interval_ms", pmu->name) == LOOKUP_FAILED)
        return false;
    if (tick_ms)
        pmu->pmu.tick_ns = (uint64_t)tick_ms * NS_PER_MS;
    pmu->backend = backend_detect(buffer_text(&discovery->cpuinfo), pmu->name, &pmu->model);
    pmu->pmu.model = pmu->model->name;
    pmu->pmu.condition = PMU_OFFLINE;
    if (!pmu->model->generics && !read_generic_configs(pmu, error))
        return false;
    return !pmu->backend->prepare || pmu->backend->prepare(pmu, error);
}

/*
 * A PMU is taken only if it has the shape of one that counts: a core's, a shared part's with its
 * cpumask, or one with named events. Probes, breakpoints and tracers have none of these.
 */
static enum lookup classify(struct pmu_state *pmu, struct error *error)
{
    struct kernel *kernel = pmu->machine->kernel;
    enum lookup found;

    pmu->pmu.kind = PMU_CORE;
    found = sysfs_read_cpus(kernel, &pmu->pmu.cpus, error, PMU_FOLDER "/%s/cpus", pmu->name);
    if (found != LOOKUP_MISSING)
        return found;
    pmu->everywhere = pmu->type == PERF_TYPE_RAW || strcmp(pmu->name, "cpum_cf") == 0;
    if (pmu->everywhere)
        return LOOKUP_FOUND;
    pmu->pmu.kind = PMU_UNCORE;
    found = sysfs_read_cpus(kernel, &pmu->pmu.cpus, error, PMU_FOLDER "/%s/cpumask", pmu->name);
    if (found != LOOKUP_MISSING)
        return found;
    pmu->pmu.kind = PMU_PER_CPU;
    return sysfs_list(kernel, NULL, NULL, error, PMU_FOLDER "/%s/events", pmu->name);
}

static bool is_known(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (strcmp(machine->pmus[i]->name, name) == 0)
            return true;
    return false;
}

static bool consider(void *context, const char *name, struct error *error)
{
    struct discovery *discovery = context;
    struct machine *machine = discovery->machine;
    long type = 0;

    if (strlen(name) > PMU_NAME_MAX || is_known(machine, name))
        return true;
    if (sysfs_read_number(machine->kernel, &type, error, PMU_FOLDER "/%s/type", name) ==
        LOOKUP_FAILED)
        return false;
    if (type < PERF_TYPE_MAX && type != PERF_TYPE_RAW)
        return true;

    struct pmu_state *pmu = pmu_state_new(machine, name, PMU_CORE, (uint32_t)type);

    if (!pmu)
        return FAIL_MEMORY(error);

    enum lookup found = classify(pmu, error);

    if (found == LOOKUP_FOUND &&
        (pmu->pmu.kind != PMU_CORE || describe_core(discovery, pmu, error)))
        return machine_add_pmu(machine, pmu, error);
    free(pmu);
    return found == LOOKUP_MISSING;
}

static bool add_absent_core(struct discovery *discovery, struct error *error)
{
    struct machine *machine = discovery->machine;
    const struct model *model;

    if (machine->core_count || machine->absent_core)
        return true;
    if (!read_cpuinfo(discovery, error))
        return false;

    const struct backend *backend = backend_detect(buffer_text(&discovery->cpuinfo), NULL, &model);

    machine->absent_core = core_from_model(machine, backend, model);
    return machine->absent_core || FAIL_MEMORY(error);
}

bool discover_pmus(struct machine *machine, struct error *error)
{
    struct discovery discovery = {.machine = machine};
    bool done =
        sysfs_list(machine->kernel, consider, &discovery, error, PMU_FOLDER) != LOOKUP_FAILED &&
        add_absent_core(&discovery, error);

    buffer_free(&discovery.cpuinfo);
    return done;
}
