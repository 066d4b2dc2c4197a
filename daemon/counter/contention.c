#include "daemon/counter/contention.h"

#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)

/* Leaves `held` as it is if the probe fails. */
static void find_held(const struct cpu_env *cpu, const struct pmu_context_list *pmu_contexts,
                      counter_mask *held)
{
    const struct pmu *pmu = machine_core_pmu(cpu->env->machine, cpu->id);
    counter_mask vacant = 0;
    struct assignment own;
    struct error error;
    struct pmu_context *pmu_ctx;

    if (!pmu)
        return;
    TAILQ_FOREACH (pmu_ctx, pmu_contexts, link)
        if (pmu_ctx->pmu == pmu)
            pmu_context_pause(pmu_ctx);

    uint64_t began = loop_now(cpu->env->loop);
    bool probed = machine_probe_free_counters(cpu->env->machine, cpu->id, &vacant, &error);

    /* The probe cannot tell the daemon's own pinned groups from others'. */
    assignment_init(&own, pmu->counters & ~vacant);
    TAILQ_FOREACH (pmu_ctx, pmu_contexts, link)
        if (pmu_ctx->pmu == pmu)
            pmu_context_resume(pmu_ctx, loop_now(cpu->env->loop) - began, &own);
    if (probed)
        *held = own.available & ~own.taken;
}

bool contention_probe(struct contention *contention, const struct cpu_env *cpu,
                      const struct pmu_context_list *pmu_contexts, enum probe_cost cost)
{
    counter_mask before = contention->held;

    find_held(cpu, pmu_contexts, &contention->held);
    if (contention->held != before || cost == PROBE_IS_FREE || !contention->pause_ns)
        contention->pause_ns = SHORTEST_PAUSE_NS;
    else if (contention->pause_ns < LONGEST_PAUSE_NS)
        contention->pause_ns *= 2;
    /* Finding all clear before counting starts must not delay the answer to a first holder. */
    if (cost == PROBE_IS_FREE && !contention->held)
        contention->next_probe = 0;
    else
        contention->next_probe = loop_now(cpu->env->loop) + contention->pause_ns;
    return contention->held != before;
}
