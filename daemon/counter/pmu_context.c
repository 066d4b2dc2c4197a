#include "daemon/counter/pmu_context.h"

#include "daemon/counter/cpu_context.h"
#include "daemon/counter/rotation.h"

struct pmu_context *pmu_context_find(struct cpu_context *cpu_ctx,
                                     const struct cgroup_ref *cgroup_ref, const struct pmu *pmu)
{
    struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (pmu_ctx->cgroup_ref == cgroup_ref && pmu_ctx->pmu == pmu)
            break;
    return pmu_ctx;
}

static struct pmu_context *pmu_context_new(struct cpu_context *cpu_ctx,
                                           struct cgroup_ref *cgroup_ref, const struct pmu *pmu)
{
    struct pmu_context *pmu_ctx = malloc(sizeof(*pmu_ctx));

    if (!pmu_ctx)
        return NULL;
    *pmu_ctx = (struct pmu_context){
        .cpu_ctx = cpu_ctx,
        .cgroup_ref = cgroup_ref,
        .pmu = pmu,
        .read_at = loop_now(cpu_ctx->scheduler->env.loop),
        .duty = cgroup_ref ? 0 : 1,
    };
    TAILQ_INIT(&pmu_ctx->vcounters);
    TAILQ_INIT(&pmu_ctx->groups);
    TAILQ_INSERT_TAIL(&cpu_ctx->pmu_contexts, pmu_ctx, link);
    if (cgroup_ref) {
        cgroup_ref->references++;
        cgroup_ref->core_pmu_contexts += pmu->kind == PMU_CORE;
    }
    cpu_context_mark(pmu_ctx, false);
    return pmu_ctx;
}

static void pmu_context_free(struct pmu_context *pmu_ctx)
{
    pmu_context_drop_groups(pmu_ctx);
    timer_stop(pmu_ctx->cpu_ctx->scheduler->env.loop, &pmu_ctx->timer);
    TAILQ_REMOVE(&pmu_ctx->cpu_ctx->pmu_contexts, pmu_ctx, link);
    if (pmu_ctx->cgroup_ref)
        pmu_ctx->cgroup_ref->core_pmu_contexts -= pmu_ctx->pmu->kind == PMU_CORE;
    cgroup_ref_put(pmu_ctx->cgroup_ref);
    free(pmu_ctx);
}

static struct vcounter *vcounter_find(const struct pmu_context *pmu_ctx,
                                      const struct event_item *line, bool pinned)
{
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->bundle == line->bundle && vcounter->pinned == pinned &&
            encodings_count_the_same(&vcounter->encoding, line->encoding))
            break;
    return vcounter;
}

struct vcounter *vcounter_get(struct cpu_context *cpu_ctx, struct cgroup_ref *cgroup_ref,
                              const struct event_item *line, bool pinned)
{
    const struct pmu *pmu = line->encoding->pmu;
    struct pmu_context *pmu_ctx = pmu_context_find(cpu_ctx, cgroup_ref, pmu);

    if (!pmu_ctx && !(pmu_ctx = pmu_context_new(cpu_ctx, cgroup_ref, pmu)))
        return NULL;
    pinned &= pmu->kind == PMU_CORE;

    struct vcounter *vcounter = vcounter_find(pmu_ctx, line, pinned);

    if (!vcounter) {
        vcounter = malloc(sizeof(*vcounter));
        if (!vcounter)
            return NULL;
        *vcounter = (struct vcounter){
            .encoding = *line->encoding,
            .bundle = line->bundle,
            .tight = line->tight,
            .pinned = pinned,
            .pmu_ctx = pmu_ctx,
        };
        TAILQ_INSERT_TAIL(&pmu_ctx->vcounters, vcounter, link);
    }
    vcounter->references++;
    if (!vcounter->group)
        cpu_context_mark(pmu_ctx, false);
    return vcounter;
}

void vcounter_put(struct vcounter *vcounter)
{
    if (--vcounter->references)
        return;
    TAILQ_REMOVE(&vcounter->pmu_ctx->vcounters, vcounter, link);
    cpu_context_mark(vcounter->pmu_ctx, true);
    free(vcounter);
}

/* An uncore PMU can be reached through any CPU of its package. */
static int reachable_cpu(const struct pmu_context *pmu_ctx)
{
    const struct machine *machine = pmu_ctx->cpu_ctx->scheduler->env.machine;
    int own = pmu_ctx->cpu_ctx->cpu;

    if (pmu_ctx->cpu_ctx->online || pmu_ctx->pmu->kind != PMU_UNCORE)
        return own;
    CPUSET_FOREACH (cpu, &pmu_ctx->pmu->cpus)
        if (machine_place(machine, cpu).package == machine_place(machine, own).package)
            return cpu;
    return own;
}

bool pmu_context_is_online(const struct pmu_context *pmu_ctx)
{
    return pmu_ctx->cpu_ctx->online || reachable_cpu(pmu_ctx) != pmu_ctx->cpu_ctx->cpu;
}

struct place pmu_context_place(const struct pmu_context *pmu_ctx)
{
    return (struct place){
        .kernel = pmu_ctx->cpu_ctx->scheduler->env.kernel,
        .cpu = reachable_cpu(pmu_ctx),
        .cgroup = pmu_ctx->cgroup_ref ? pmu_ctx->cgroup_ref->handle : KERNEL_NO_HANDLE,
    };
}

void pmu_context_drop_group(struct pmu_context *pmu_ctx, struct group *group)
{
    struct vcounter *vcounter;

    if (!group)
        return;
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->group == group)
            vcounter->group = NULL;
    pmu_ctx->pinned = pmu_ctx->pinned == group ? NULL : pmu_ctx->pinned;
    pmu_ctx->steady = pmu_ctx->steady == group ? NULL : pmu_ctx->steady;
    pmu_ctx->clock = pmu_ctx->clock == group ? NULL : pmu_ctx->clock;
    TAILQ_REMOVE(&pmu_ctx->groups, group, link);
    group_free(group);
}

void pmu_context_drop_groups(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;

    rotation_free(rotation_stop(pmu_ctx));
    while (!TAILQ_EMPTY(&pmu_ctx->groups))
        pmu_context_drop_group(pmu_ctx, TAILQ_FIRST(&pmu_ctx->groups));
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        estimator_finish(&vcounter->estimator);
}

void pmu_context_apply(struct pmu_context *pmu_ctx)
{
    if (TAILQ_EMPTY(&pmu_ctx->vcounters)) {
        pmu_context_free(pmu_ctx);
        return;
    }
    if (pmu_ctx->doubted)
        pmu_context_read(pmu_ctx);
    pmu_ctx->doubted = false;
    pmu_ctx->failure = 0;
    /* The kernel moves an uncore PMU's events to another CPU by itself. */
    if (!pmu_ctx->cpu_ctx->online && pmu_ctx->pmu->kind != PMU_UNCORE)
        pmu_context_drop_groups(pmu_ctx);
    else if (pmu_ctx->pmu->kind == PMU_CORE)
        layout_apply(pmu_ctx);
    else
        plain_apply(pmu_ctx);
}
