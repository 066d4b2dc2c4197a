#include "daemon/counter/cpu_context.h"

#define RETRY_NS NS_PER_S

void cpu_context_mark(struct pmu_context *pmu_ctx, bool shrinks)
{
    struct cpu_context *cpu_ctx = pmu_ctx->cpu_ctx;

    if (pmu_ctx->marked && shrinks)
        TAILQ_REMOVE(&cpu_ctx->marked, pmu_ctx, mark_link);
    if (shrinks)
        TAILQ_INSERT_HEAD(&cpu_ctx->marked, pmu_ctx, mark_link);
    else if (!pmu_ctx->marked)
        TAILQ_INSERT_TAIL(&cpu_ctx->marked, pmu_ctx, mark_link);
    pmu_ctx->marked = true;
    cpu_ctx->needs_division |= pmu_ctx->pmu->kind == PMU_CORE;
    scheduler_enqueue(cpu_ctx);
}

void cpu_context_redivide(struct cpu_context *cpu_ctx)
{
    cpu_ctx->needs_division = true;
    scheduler_enqueue(cpu_ctx);
}

static void review(struct timer *timer)
{
    struct cpu_context *cpu_ctx = CONTAINER_OF(timer, struct cpu_context, timer);
    struct pmu_context *pmu_ctx;
    /* A probe disturbs exact counts, so a suspicion that had to wait must be raised afresh. */
    bool recheck = cpu_ctx->suspected;

    cpu_ctx->suspected = false;
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->failure)
            cpu_context_mark(pmu_ctx, false);
        else if (recheck && (pmu_ctx->pinned || pmu_ctx->steady || pmu_ctx->rotation))
            pmu_context_read(pmu_ctx);
    }
    scheduler_enqueue(cpu_ctx);
}

/*
 * What others held may be free again, and that matters as soon as something does not fit. But it is
 * not worth a gap in a pinned process's counts.
 */
static bool wants_probe(const struct cpu_context *cpu_ctx)
{
    return cpu_ctx->online && !cpu_ctx->scheduler->lent &&
           (cpu_ctx->suspected || (cpu_ctx->held && !cpu_ctx->all_fit &&
                                   !task_list_holds_pinned(&cpu_ctx->scheduler->tasks)));
}

/* A CPU context in good order has no timer. */
static void plan_review(struct cpu_context *cpu_ctx)
{
    struct loop *loop = cpu_ctx->scheduler->env.loop;
    uint64_t deadline = wants_probe(cpu_ctx) ? cpu_ctx->next_probe : KERNEL_NEVER;
    uint64_t retry = loop_now(loop) + RETRY_NS;
    const struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (pmu_ctx->failure && pmu_context_is_online(pmu_ctx) && retry < deadline)
            deadline = retry;
    if (deadline == KERNEL_NEVER)
        timer_stop(loop, &cpu_ctx->timer);
    else if (!cpu_ctx->timer.armed || deadline < cpu_ctx->timer.deadline)
        timer_start(loop, &cpu_ctx->timer, deadline, review);
}

bool cpu_context_step(struct cpu_context *cpu_ctx)
{
    struct pmu_context *pmu_ctx = TAILQ_FIRST(&cpu_ctx->marked);

    if (cpu_ctx->needs_division) {
        shares_divide(cpu_ctx);
        cpu_ctx->needs_division = false;
    } else if (wants_probe(cpu_ctx) &&
               loop_now(cpu_ctx->scheduler->env.loop) >= cpu_ctx->next_probe) {
        rivals_probe(cpu_ctx);
    } else if (pmu_ctx) {
        TAILQ_REMOVE(&cpu_ctx->marked, pmu_ctx, mark_link);
        pmu_ctx->marked = false;
        pmu_context_apply(pmu_ctx);
    } else {
        plan_review(cpu_ctx);
        return true;
    }
    return false;
}
