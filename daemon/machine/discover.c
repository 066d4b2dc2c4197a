#include "daemon/machine/discover.h"

#include <stdio.h>

#include "daemon/machine/encode.h"
#include "daemon/machine/terms.h"

/* A unit whose CPUs are all offline is not in the cpumask, so only a smaller scope is news. */
static void narrow_scope(struct pmu *pmu)
{
    enum pmu_scope scope = scope_infer(pmu->name, &pmu->cpus, &pmu->host->topology);

    if (scope > pmu->scope)
        pmu->scope = scope;
}

bool discover_tick_again(struct pmu *pmu, struct error *error)
{
    long tick_ms = 0;

    if (sysfs_read_number(pmu->host->kernel, &tick_ms, error,
                          PMU_FOLDER "/%s/perf_event_mux_interval_ms", pmu->name) == LOOKUP_FAILED)
        return false;
    if (tick_ms > 0)
        pmu->tick_ns = (uint64_t)tick_ms * NS_PER_MS;
    return true;
}

bool discover_cpus_again(struct pmu *pmu, struct error *error)
{
    struct kernel *kernel = pmu->host->kernel;
    struct cpuset cpus = {0};

    if (pmu->kind == PMU_UNCORE) {
        if (sysfs_read_cpus(kernel, &pmu->cpus, error, PMU_FOLDER "/%s/cpumask", pmu->name) ==
            LOOKUP_FAILED)
            return false;
        narrow_scope(pmu);
        return true;
    }
    if (pmu->kind != PMU_CORE || pmu->everywhere) {
        pmu->cpus = pmu->host->topology.seen;
        return true;
    }
    if (sysfs_read_cpus(kernel, &cpus, error, PMU_FOLDER "/%s/cpus", pmu->name) == LOOKUP_FAILED)
        return false;
    /* Intel's file drops a CPU while it is offline. */
    CPUSET_FOREACH (cpu, &cpus)
        cpuset_add(&pmu->cpus, cpu);
    return true;
}

enum lookup discover_type_again(struct pmu *pmu, struct error *error)
{
    long type = (long)pmu->type;

    if (pmu->from_model || pmu->kind == PMU_CORE)
        return LOOKUP_FOUND;

    enum lookup found =
        sysfs_read_number(pmu->host->kernel, &type, error, PMU_FOLDER "/%s/type", pmu->name);

    pmu->type = (uint32_t)type;
    return found;
}

static bool read_cpuinfo(struct kernel *kernel, struct buffer *cpuinfo, struct error *error)
{
    return cpuinfo->length || sysfs_read(kernel, cpuinfo, error, "/proc/cpuinfo") != LOOKUP_FAILED;
}

/* On x86 these files are made from the very table that maps the generic events. */
static bool read_generic_configs(struct pmu *pmu, struct error *error)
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

static bool note_listed(void *context, const char *name, struct error *error)
{
    struct pmu *pmu = context;
    struct pmu_alias alias;
    enum lookup found = pmu_read_alias(pmu, name, &alias, error);

    if (found == LOOKUP_FOUND)
        pmu->backend->note_listed(&pmu->core, alias.code.config);
    return found != LOOKUP_FAILED;
}

static bool describe_core(struct pmu *pmu, struct buffer *cpuinfo, struct error *error)
{
    const struct model *model;
    char cpuid[CPUID_SIZE];

    if (!read_cpuinfo(pmu->host->kernel, cpuinfo, error) || !discover_tick_again(pmu, error))
        return false;
    cpuinfo_cpuid(buffer_text(cpuinfo), pmu_next_cpu(pmu, -1), cpuid);

    const struct backend *backend = backend_detect(buffer_text(cpuinfo), cpuid, pmu->name, &model);

    pmu_set_model(pmu, backend, model);
    memcpy(pmu->core.cpuid, cpuid, sizeof(cpuid));
    pmu->condition = PMU_OFFLINE;
    if (!model->generics && !read_generic_configs(pmu, error))
        return false;
    return !backend->note_listed || pmu_visit_aliases(pmu, note_listed, pmu, error);
}

/*
 * A PMU is taken only if it has the shape of one that counts: a core's, a shared part's with its
 * cpumask, or one with named events. Probes, breakpoints and tracers have none of these.
 */
static enum lookup classify(struct pmu *pmu, struct error *error)
{
    struct kernel *kernel = pmu->host->kernel;
    enum lookup found;

    pmu->kind = PMU_CORE;
    found = sysfs_read_cpus(kernel, &pmu->cpus, error, PMU_FOLDER "/%s/cpus", pmu->name);
    if (found != LOOKUP_MISSING)
        return found;
    pmu->everywhere = pmu->type == PERF_TYPE_RAW || strcmp(pmu->name, "cpum_cf") == 0;
    if (pmu->everywhere)
        return LOOKUP_FOUND;
    pmu->kind = PMU_UNCORE;
    found = sysfs_read_cpus(kernel, &pmu->cpus, error, PMU_FOLDER "/%s/cpumask", pmu->name);
    if (found == LOOKUP_FOUND)
        narrow_scope(pmu);
    if (found != LOOKUP_MISSING)
        return found;
    pmu->kind = PMU_PER_CPU;
    return sysfs_list(kernel, NULL, NULL, error, PMU_FOLDER "/%s/events", pmu->name);
}

enum lookup discover_pmu(struct pmu_host *host, const char *name, struct buffer *cpuinfo,
                         struct pmu **out, struct error *error)
{
    long type = 0;

    if (strlen(name) > PMU_NAME_MAX)
        return LOOKUP_MISSING;
    if (sysfs_read_number(host->kernel, &type, error, PMU_FOLDER "/%s/type", name) == LOOKUP_FAILED)
        return LOOKUP_FAILED;
    if (type < PERF_TYPE_MAX && type != PERF_TYPE_RAW)
        return LOOKUP_MISSING;

    struct pmu *pmu = pmu_new(host, name, PMU_CORE, (uint32_t)type);

    if (!pmu) {
        (void)FAIL_MEMORY(error);
        return LOOKUP_FAILED;
    }

    enum lookup found = classify(pmu, error);

    if (found == LOOKUP_FOUND && pmu->kind == PMU_CORE && !describe_core(pmu, cpuinfo, error))
        found = LOOKUP_FAILED;
    if (found == LOOKUP_FOUND)
        *out = pmu;
    else
        free(pmu);
    return found;
}

struct pmu *discover_model_core(struct pmu_host *host, const struct backend *backend,
                                const struct model *model)
{
    struct pmu *pmu =
        pmu_new(host, model->core_pmu ? model->core_pmu : "cpu", PMU_CORE, PERF_TYPE_RAW);
    counter_mask counters = lowest_counters(model->general_counters);

    if (!pmu)
        return NULL;
    pmu->from_model = true;
    pmu_set_model(pmu, backend, model);
    if (model->typical_cpuid)
        snprintf(pmu->core.cpuid, sizeof(pmu->core.cpuid), "%s", model->typical_cpuid);
    for (const struct counter_class *fixed = backend->fixed; fixed && fixed->counters; fixed++)
        if (backend->knows_constraints)
            counters |= fixed->counters;
    pmu_set_counters(pmu, counters, pmu_raw_code(pmu, backend->filler));
    return pmu;
}

struct pmu *discover_absent_core(struct pmu_host *host, struct buffer *cpuinfo, struct error *error)
{
    const struct model *model;
    char cpuid[CPUID_SIZE];

    if (!read_cpuinfo(host->kernel, cpuinfo, error))
        return NULL;

    cpuinfo_cpuid(buffer_text(cpuinfo), cpuset_next(&host->topology.online, 0), cpuid);

    const struct backend *backend = backend_detect(buffer_text(cpuinfo), cpuid, NULL, &model);
    struct pmu *pmu = discover_model_core(host, backend, model);

    if (!pmu)
        return error_no_memory(error);
    memcpy(pmu->core.cpuid, cpuid, sizeof(cpuid));
    pmu->condition = PMU_ABSENT;
    return pmu;
}
