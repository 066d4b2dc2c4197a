/*
 * A probe never pins. A pinned event could take the counter of another program's pinned one, which
 * Linux then stops for good. So the probe's events queue behind everyone's, and get what is left.
 *
 * If nothing is left, it cannot tell pinned holders, which have to be planned around, from ones
 * that take turns, which give way by themselves. The plan then stays as it is for as long as the
 * daemon's groups get turns, and gives up one more counter each time that they do not.
 */
#include "daemon/counter/contention.h"

#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)
/* A group that takes turns with others has had one after this many ticks. */
#define STARVED_TICKS 48

struct probe {
    const struct cpu_env *cpu;
    const struct pmu *pmu;
    const struct pmu_context_list *pmu_contexts;
    counter_mask vacant;
    /* The daemon's own events among those that had the other counters. */
    struct assignment own;
    /* One of the daemon's flexible groups ran throughout, so nobody is waiting for a turn. */
    bool no_queue;
    /* A tick gave the counters of such a group to the probe, one of whose events had none. */
    bool displaced;
    /* Cgroups ran for only part of the probe, so a holder may have been taken for them. */
    bool own_is_unsure;
};

static void pause_all(const struct probe *probe, enum pause_depth depth)
{
    struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        if (pmu_ctx->pmu == probe->pmu)
            pmu_context_pause(pmu_ctx, depth);
}

static void resume_all(struct probe *probe, uint64_t paused_at)
{
    struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        if (pmu_ctx->pmu == probe->pmu &&
            pmu_context_resume(pmu_ctx, loop_now(probe->cpu->env->loop) - paused_at))
            probe->displaced = true;
}

/* Adds the members of the groups that had counters during the last read's span, or have them now.
 */
static void add_running(struct probe *probe, const struct pmu_context *pmu_ctx)
{
    const struct group *group;

    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        if (!group->on || group->role == GROUP_CLOCK || group->health != GROUP_HEALTHY)
            continue;
        if (pmu_ctx->cgroup && (!group->running_delta || group->role == GROUP_ROTATING))
            continue;
        for (size_t slot = 0; slot < group->count; slot++)
            assignment_add(&probe->own, group->members[slot].encoding.counters);
        if (!pmu_ctx->cgroup && group->role == GROUP_STEADY)
            probe->no_queue = true;
    }
}

/* Cgroups with the same share run one at a time, so each share counts once. */
static void add_cgroups(struct probe *probe)
{
    const struct pmu_context *pmu_ctx;
    counter_mask counted = 0;
    double duty = 0;

    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link) {
        if (pmu_ctx->pmu != probe->pmu || !pmu_ctx->cgroup || pmu_ctx->duty == 0)
            continue;

        size_t before = probe->own.count;

        duty += pmu_ctx->duty;
        if (!(layout_counters(&pmu_ctx->layout) & counted))
            add_running(probe, pmu_ctx);
        if (probe->own.count > before)
            counted |= layout_counters(&pmu_ctx->layout);
    }
    probe->own_is_unsure = counted && duty < 0.9;
}

static bool find_vacant(struct probe *probe, counter_mask held, enum probe_kind kind)
{
    struct counter_env *env = probe->cpu->env;
    uint64_t began = loop_now(env->loop);
    struct pmu_context *pmu_ctx;
    struct error error;

    pause_all(probe, kind == PROBE_SUSPECTED ? PAUSE_CPU_GROUPS : PAUSE_ROTATIONS);
    /* An event that does not fit makes the kernel rotate, so the counters in use are not tried. */
    assignment_init(&probe->own, probe->pmu->counters & ~held);
    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        if (pmu_ctx->pmu == probe->pmu && !pmu_ctx->cgroup)
            add_running(probe, pmu_ctx);

    struct assignment cpu_wide = probe->own;
    bool probed = machine_probe_free_counters(env->machine, probe->cpu->id, cpu_wide.taken,
                                              &probe->vacant, &error);

    resume_all(probe, began);
    assignment_init(&probe->own, probe->pmu->counters & ~probe->vacant & ~cpu_wide.taken);
    add_cgroups(probe);
    return probed;
}

/* Nothing shows whether a pinned process was on this CPU, so it is taken to have been. */
static void add_pinned_tasks(struct probe *probe, const struct task_list *tasks)
{
    struct consumer unpinned = {0};
    struct consumer pinned = {0};

    task_list_demand(tasks, probe->pmu, &unpinned, &pinned);
    for (size_t i = 0; i < pinned.demand.class_count; i++)
        for (size_t n = 0; n < pinned.demand.classes[i].events; n++)
            assignment_add(&probe->own, pinned.demand.classes[i].allowed);
}

static bool is_starved(const struct probe *probe)
{
    const struct pmu_context *pmu_ctx;
    const struct group *group;

    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        if (pmu_ctx->pmu == probe->pmu)
            TAILQ_FOREACH (group, &pmu_ctx->groups, link)
                if (group->waited_ns > STARVED_TICKS * probe->pmu->tick_ns)
                    return true;
    return false;
}

/* Finds the groups that cannot run even with the counters to themselves. */
static void split_stuck_groups(struct probe *probe)
{
    uint64_t began = loop_now(probe->cpu->env->loop);
    struct pmu_context *pmu_ctx;
    bool doubtful = false;

    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        if (layout_has_doubtful_group(&pmu_ctx->layout))
            doubtful = true;
    if (!doubtful)
        return;
    pause_all(probe, PAUSE_ALL);
    TAILQ_FOREACH (pmu_ctx, probe->pmu_contexts, link)
        pmu_context_split_stuck(pmu_ctx);
    resume_all(probe, began);
}

static bool are_alike(const struct pmu *pmu, counter_mask first, counter_mask second)
{
    return counter_count(first) == counter_count(second) &&
           (first & ~pmu->general) == (second & ~pmu->general);
}

static void examine(struct contention *contention, struct probe *probe,
                    const struct task_list *tasks, enum probe_kind kind)
{
    counter_mask general = probe->pmu->general;
    counter_mask before = contention->held;
    bool has_pinned_tasks = task_list_holds_pinned(tasks);

    if (!find_vacant(probe, before, kind))
        return;
    /* That shows only that something is held. */
    if (probe->displaced) {
        if (!contention->busy)
            contention->busy = highest_counter(general);
        return;
    }
    if (has_pinned_tasks)
        add_pinned_tasks(probe, tasks);

    counter_mask busy = probe->own.available & ~probe->own.taken;

    if (probe->own_is_unsure && counter_count(busy) < counter_count(contention->busy))
        return;
    contention->busy = busy;

    bool all_taken = contention->busy & general && !(probe->vacant & general) && !probe->no_queue;

    /* Which of equal counters are the daemon's own is a guess, and no reason to plan again. */
    if (!all_taken && (kind == PROBE_FREE || probe->pmu->assigns_in_order ||
                       !are_alike(probe->pmu, contention->busy, before)))
        contention->held = contention->busy;
    if ((all_taken || has_pinned_tasks) && is_starved(probe) &&
        counter_count(contention->held) <= counter_count(before))
        contention->held = before | highest_counter(general & ~before);
    if (!all_taken && contention->held == before)
        split_stuck_groups(probe);
}

bool contention_probe(struct contention *contention, const struct cpu_env *cpu,
                      const struct pmu_context_list *pmu_contexts, const struct task_list *tasks,
                      enum probe_kind kind)
{
    struct probe probe = {.cpu = cpu,
                          .pmu = machine_core_pmu(cpu->env->machine, cpu->id),
                          .pmu_contexts = pmu_contexts};
    counter_mask before = contention->held;

    if (probe.pmu)
        examine(contention, &probe, tasks, kind);
    if (contention->held != before || kind == PROBE_FREE || !contention->pause_ns)
        contention->pause_ns = SHORTEST_PAUSE_NS;
    else if (contention->pause_ns < LONGEST_PAUSE_NS)
        contention->pause_ns *= 2;
    /* Finding all clear before counting starts must not delay the answer to a first holder. */
    if (kind == PROBE_FREE && !contention->busy)
        contention->next_probe = 0;
    else
        contention->next_probe = loop_now(cpu->env->loop) + contention->pause_ns;
    return contention->held != before;
}
