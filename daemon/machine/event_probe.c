#include "daemon/machine/event_probe.h"

#include <errno.h>

#include "base/array.h"
#include "daemon/machine/test_open.h"

/* Clients choose the codes, so the memory of them is bounded. */
#define RESULTS_MAX 2048
#define CPUS_TRIED_MAX 3
/* Placing an event goes through every set of counters. */
#define PLACED_COUNTERS_MAX 12

static struct event_probe *cache_find(const struct pmu *pmu, const struct event_code *code)
{
    const struct pmu_host *host = pmu->host;

    for (size_t i = 0; i < host->result_count; i++)
        if (host->results[i].pmu == pmu && event_codes_equal(&host->results[i].code, code))
            return &host->results[i];
    return NULL;
}

static bool cache_store(const struct event_probe *result, struct error *error)
{
    struct pmu_host *host = result->pmu->host;
    struct event_probe *place = cache_find(result->pmu, &result->code);

    if (!place) {
        host->result_count %= RESULTS_MAX;
        if (!ARRAY_RESERVE(host->results, host->result_count))
            return FAIL_MEMORY(error);
        place = &host->results[host->result_count++];
    }
    *place = *result;
    return true;
}

/* Whether the set shares just as many counters with each known one as the event was seen to. */
static bool overlaps_as_seen(const struct pmu *pmu, counter_mask counters, const unsigned *shared)
{
    for (size_t i = 0; i < pmu->host->constraint_count; i++) {
        const struct constraint *known = &pmu->host->constraints[i];

        if (known->pmu == pmu && counter_count(counters & known->counters) != shared[i])
            return false;
    }
    return true;
}

static void remember_constraint(const struct event_probe *result)
{
    struct pmu_host *host = result->pmu->host;

    for (size_t i = 0; i < host->constraint_count; i++)
        if (host->constraints[i].pmu == result->pmu &&
            host->constraints[i].counters == result->counters)
            return;
    if (host->constraint_count < CONSTRAINTS_MAX)
        host->constraints[host->constraint_count++] =
            (struct constraint){result->pmu, result->code, result->counters};
}

/*
 * Finds the counters of an event that has only some. With the counters of an earlier such event all
 * taken, the copies that no longer fit are the counters that the two have in common.
 */
static int place(struct event_probe *result, int cpu)
{
    const struct pmu *pmu = result->pmu;
    unsigned shared[CONSTRAINTS_MAX] = {0};

    for (size_t i = 0; i < pmu->host->constraint_count; i++) {
        const struct constraint *known = &pmu->host->constraints[i];

        if (known->pmu != pmu)
            continue;

        int fitted = test_open_count_disabled(pmu, cpu, known->code, counter_count(known->counters),
                                              result->code, result->copies);

        if (fitted < 0)
            return fitted;
        shared[i] = result->copies - (unsigned)fitted;
    }
    for (counter_mask counters = 1; counters < pmu->general; counters++) {
        if (counter_count(counters) == result->copies && overlaps_as_seen(pmu, counters, shared)) {
            result->counters = counters;
            remember_constraint(result);
            break;
        }
    }
    return 0;
}

static int measure(struct event_probe *result, int cpu)
{
    const struct pmu *pmu = result->pmu;
    unsigned general = counter_count(pmu->general);
    int copies = test_open_count_disabled(pmu, cpu, result->code, 0, result->code, general + 1);

    if (copies < 0)
        return copies;
    result->copies = (unsigned)copies;
    result->measured = true;
    if (result->copies >= general)
        return 0;

    /* Few may fit because it has few counters to choose from, or because it takes two at once. */
    int beside = test_open_count_disabled(pmu, cpu, result->code, 1, pmu->filler.code, general);

    if (beside < 0)
        return beside;
    if ((unsigned)beside + 1 < general) {
        result->copies = 0;
        return 0;
    }
    /* A backend that narrows the counters takes them to be the lowest. */
    if (pmu->backend->constrain || general > PLACED_COUNTERS_MAX)
        return 0;
    return place(result, cpu);
}

/* A CPU may have gone offline before the news of it has reached us. */
static void try_on_cpus(struct event_probe *result, enum event_probe_depth depth)
{
    int cpu = pmu_next_cpu(result->pmu, -1);

    for (int tried = 0; cpu >= 0 && tried < CPUS_TRIED_MAX; tried++) {
        struct test_open test = test_open_begin(result->pmu, cpu, TEST_OPEN_DISABLED);

        result->status = test_open_add(&test, result->code);
        test_open_end(&test);
        if (result->status == 0 && depth == EVENT_PROBE_CONSTRAINTS)
            result->status = measure(result, cpu);
        if (result->status != -ENODEV)
            return;
        cpu = pmu_next_cpu(result->pmu, cpu);
    }
}

bool event_probe(const struct pmu *pmu, const struct event_code *code, enum event_probe_depth depth,
                 struct event_probe *out, struct error *error)
{
    const struct event_probe *known = cache_find(pmu, code);

    if (known && (known->status || known->measured || depth == EVENT_PROBE_ACCEPTANCE)) {
        *out = *known;
        return true;
    }
    /* A PMU whose CPUs are all offline, like one that is busy, may well have the event. */
    *out = (struct event_probe){.pmu = pmu, .code = *code, .status = -EBUSY};
    try_on_cpus(out, depth);
    if (out->status == 0 || status_is_refusal(out->status))
        return cache_store(out, error);
    if (out->status == -EBUSY)
        out->status = 0;
    return out->status == 0 || out->status == -ENODEV || status_is_denial(out->status) ||
           test_open_fail(pmu, out->status, error);
}
