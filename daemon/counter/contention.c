/* Finds out which counters other programs hold. */
#include "daemon/counter/cpu_context.h"
#include "daemon/counter/rotation.h"

/* Probes that find nothing new come ever less often. */
#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)

void cpu_context_suspect(struct cpu_context *cpu_ctx)
{
    cpu_ctx->suspected = true;
    scheduler_enqueue(cpu_ctx);
}

bool rivals_probe_is_free(const struct cpu_context *cpu_ctx)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;
    const struct pmu_context *pmu_ctx;
    bool named = false;

    if (scheduler->lent || !cpu_ctx->online || task_list_holds_counters(&scheduler->tasks))
        return false;
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->pinned || pmu_ctx->steady || pmu_ctx->rotation)
            return false;
        named = true;
    }
    return named || !cpuset_has(machine_isolated(scheduler->env.machine), cpu_ctx->cpu);
}

/* The probe cannot tell the daemon's own pinned groups from others', if they were running. */
static void seat_own_pinned(const struct pmu_context *pmu_ctx, struct assignment *own)
{
    const struct group *group;

    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        bool ran = pmu_ctx->cgroup_ref ? group->running_delta > 0 : group->health == GROUP_HEALTHY;

        for (size_t slot = 0; ran && group->options & GROUP_WITH_PIN && slot < group->count; slot++)
            assignment_add(own, group->members[slot].encoding.counters);
    }
}

/*
 * Closing the probe's events would leave the counters empty until the next tick, but enabling a
 * group refills them at once. So the steady group is off for the probe, and its virtual counters
 * are bridged.
 */
static void step_aside(struct pmu_context *pmu_ctx, bool aside)
{
    struct vcounter *vcounter;

    if (!pmu_ctx->steady || pmu_ctx->cgroup_ref)
        return;
    if (group_switch(pmu_ctx->steady, !aside) && !aside) {
        pmu_context_drop_group(pmu_ctx, pmu_ctx->steady);
        cpu_context_mark(pmu_ctx, false);
        return;
    }
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->group == pmu_ctx->steady)
            vcounter->change = VCOUNTER_MOVED;
}

static counter_mask find_held(struct cpu_context *cpu_ctx, const struct pmu *pmu)
{
    counter_mask vacant = 0;
    struct assignment own;
    struct error error;
    struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->pmu == pmu && !TAILQ_EMPTY(&pmu_ctx->groups)) {
            pmu_context_read(pmu_ctx);
            step_aside(pmu_ctx, true);
        }
    }

    uint64_t began = loop_now(cpu_ctx->scheduler->env.loop);
    bool probed =
        machine_probe_free_counters(cpu_ctx->scheduler->env.machine, cpu_ctx->cpu, &vacant, &error);

    assignment_init(&own, pmu->counters & ~vacant);
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->pmu == pmu && !TAILQ_EMPTY(&pmu_ctx->groups)) {
            if (pmu_ctx->rotation)
                rotation_excuse(pmu_ctx->rotation, loop_now(cpu_ctx->scheduler->env.loop) - began);
            step_aside(pmu_ctx, false);
            pmu_context_read(pmu_ctx);
            seat_own_pinned(pmu_ctx, &own);
        }
    }
    return probed ? own.available & ~own.taken : cpu_ctx->held;
}

void rivals_probe(struct cpu_context *cpu_ctx)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;
    const struct pmu *pmu = machine_core_pmu(scheduler->env.machine, cpu_ctx->cpu);
    bool is_free = rivals_probe_is_free(cpu_ctx);
    counter_mask held = pmu ? find_held(cpu_ctx, pmu) : 0;
    uint64_t pause = held == cpu_ctx->held && !is_free ? 2 * cpu_ctx->probe_pause_ns : 0;

    scheduler->probes++;
    task_list_notify(&scheduler->tasks, TASK_NOTICE_PROBE);
    cpu_ctx->probe_pause_ns = pause < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
                              : pause > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                                         : pause;
    /* Finding all clear before counting starts must not delay the answer to a first rival. */
    cpu_ctx->next_probe =
        is_free && !held ? 0 : loop_now(scheduler->env.loop) + cpu_ctx->probe_pause_ns;
    cpu_ctx->suspected = false;
    if (held != cpu_ctx->held)
        cpu_context_redivide(cpu_ctx);
    cpu_ctx->held = held;
}
