#include "daemon/machine/pmu.h"

#include <assert.h>
#include <stdio.h>

#define DEFAULT_TICK_NS (4 * NS_PER_MS)
/* With fewer general counters, the extra groups cost about as much accuracy as a reference gains.
 */
#define FEWEST_TO_SPARE_ONE 4

struct pmu *pmu_new(struct pmu_host *host, const char *name, enum pmu_kind kind, uint32_t type)
{
    struct pmu *pmu = calloc(1, sizeof(*pmu));

    if (!pmu)
        return NULL;
    pmu->host = host;
    snprintf(pmu->name, sizeof(pmu->name), "%s", name);
    pmu->kind = kind;
    pmu->type = type;
    pmu->cpus = host->topology.seen;
    pmu->scope = scope_infer(name, &(struct cpuset){0}, &host->topology);
    pmu->tick_ns = DEFAULT_TICK_NS;
    return pmu;
}

void pmu_set_model(struct pmu *pmu, const struct backend *backend, const struct model *model)
{
    assert(pmu->kind == PMU_CORE);
    pmu->backend = backend;
    pmu->core = (struct core_type){.pmu_name = pmu->name, .pmu_type = pmu->type, .model = model};
    pmu->model = model->name;
    pmu->assigns_in_order = backend->assigns_in_order;
}

bool pmu_is_real(const struct pmu *pmu)
{
    return pmu->host->kernel;
}

bool pmu_is_only_core(const struct pmu *pmu)
{
    return pmu->kind == PMU_CORE && pmu->host->core_types <= 1;
}

struct event_code pmu_raw_code(const struct pmu *pmu, uint64_t config)
{
    return (struct event_code){.type = pmu_is_only_core(pmu) ? PERF_TYPE_RAW : pmu->type,
                               .config = config};
}

struct event_code pmu_code_to_open(const struct pmu *pmu, struct event_code code)
{
    if (pmu && pmu->kind == PMU_CORE && pmu->host->has_mediated_pmu && !code.exclude_host)
        code.exclude_guest = true;
    return code;
}

int pmu_first_in_unit(const struct pmu *pmu, const struct cpuset *cpus, int cpu)
{
    return scope_first_in_unit(pmu->scope, &pmu->host->topology, cpus, cpu);
}

int pmu_next_cpu(const struct pmu *pmu, int after)
{
    struct cpuset online = pmu->cpus;

    cpuset_intersect(&online, &pmu->host->topology.online);

    struct cpuset ordinary = online;

    cpuset_subtract(&ordinary, &pmu->host->topology.isolated);
    return cpuset_next(cpuset_count(&ordinary) ? &ordinary : &online, after + 1);
}

const char *pmu_counter_name(counter_mask counter)
{
    static const char names[][sizeof("fixed0")] = {
        "0",  "1",  "2",      "3",      "4",      "5",      "6",     "7",  "8",  "9",
        "10", "11", "12",     "13",     "14",     "15",     "16",    "17", "18", "19",
        "20", "21", "22",     "23",     "24",     "25",     "26",    "27", "28", "29",
        "30", "31", "fixed0", "fixed1", "fixed2", "fixed3", "cycle",
    };

    assert(counter_count(counter) == 1 && highest_index(counter) < ARRAY_LENGTH(names));
    return names[highest_index(counter)];
}

struct pmu_reference pmu_free_reference(const struct pmu *pmu, counter_mask share)
{
    counter_mask fixed = pmu->reference.counters & ~pmu->general & share;

    if (fixed)
        return (struct pmu_reference){&pmu->reference, fixed & -fixed};
    return (struct pmu_reference){.encoding = pmu->host->aperf.pmu ? &pmu->host->aperf : NULL};
}

struct pmu_reference pmu_best_reference(const struct pmu *pmu, counter_mask share)
{
    struct pmu_reference costless = pmu_free_reference(pmu, share);
    counter_mask general =
        (pmu->reference.counters | pmu->reference.alternate_counters) & pmu->general & share;

    if (costless.encoding || !general || counter_count(share & pmu->general) < FEWEST_TO_SPARE_ONE)
        return costless;
    return (struct pmu_reference){&pmu->reference, general};
}

bool pmu_can_run_accepted_groups(const struct pmu *pmu)
{
    return pmu->checks_groups || pmu->backend->knows_constraints;
}
