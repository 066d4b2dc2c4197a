/* Turns what a PMU context's groups gained into exact counts, estimates and gaps. */
#include <errno.h>

#include "daemon/counter/cpu_context.h"
#include "daemon/counter/rotation.h"
#include "daemon/mux/accounting.h"

/* No kernel clock is so coarse that it stands still for this long. */
#define FROZEN_NS (50 * NS_PER_MS)

/* One read of a PMU context. */
struct pass {
    struct pmu_context *pmu_ctx;
    /* How long the target ran since the last one: measured if a group could, else a guess. */
    uint64_t span_ns;
    /* The CPU was online for some of that time. */
    bool was_online;
    bool dead;
    bool robbed;
};

static void end_uncore_interval(struct timer *timer)
{
    struct pmu_context *pmu_ctx = CONTAINER_OF(timer, struct pmu_context, timer);
    struct loop *loop = pmu_ctx->cpu_ctx->scheduler->env.loop;
    struct vcounter *vcounter;

    pmu_context_read(pmu_ctx);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        account_interval_end(&vcounter->estimator,
                             pmu_ctx->seen_shared ? SHARING_TURNS : SHARING_NONE,
                             ESTIMATOR_INTERVAL_NS / 50);
    if (pmu_ctx->seen_shared)
        timer_start(loop, timer, loop_now(loop) + ESTIMATOR_INTERVAL_NS, end_uncore_interval);
    pmu_ctx->seen_shared = false;
}

static void feed_uncore(struct pmu_context *pmu_ctx, struct vcounter *vcounter, uint64_t raw)
{
    struct loop *loop = pmu_ctx->cpu_ctx->scheduler->env.loop;
    struct slice slice = {.raw = raw,
                          .running_ns = vcounter->group->running_delta,
                          .span_ns = vcounter->group->enabled_delta};

    if (account_kernel_rotated(&vcounter->estimator, &slice, ESTIMATOR_INTERVAL_NS / 4) !=
        SHARING_TURNS)
        return;
    pmu_ctx->seen_shared = true;
    if (!pmu_ctx->timer.armed)
        timer_start(loop, &pmu_ctx->timer, loop_now(loop) + ESTIMATOR_INTERVAL_NS,
                    end_uncore_interval);
}

/* The daemon planned for it to run all the time, so any shortfall is another program's doing. */
static void feed_steady(struct pass *pass, struct vcounter *vcounter, uint64_t raw)
{
    const struct group *group = vcounter->group;
    bool can_wait = group->role == GROUP_STEADY && !(group->options & GROUP_WITH_PIN);
    struct slice slice = {
        .raw = raw, .running_ns = group->running_delta, .span_ns = group->enabled_delta};

    if (!can_wait)
        estimator_add_exact(&vcounter->estimator, raw, group->running_delta);
    else if (account_unscaled(&vcounter->estimator, &slice))
        pass->robbed = true;
}

static void feed_from_source(struct pass *pass, struct vcounter *vcounter)
{
    const struct group *group = vcounter->group;
    uint64_t before = vcounter->estimator.enabled_ns;
    enum pmu_kind kind = pass->pmu_ctx->pmu->kind;

    if (group->role == GROUP_ROTATING)
        rotation_feed(pass->pmu_ctx->rotation, vcounter);
    else if (kind == PMU_CORE || kind == PMU_SOFTWARE)
        feed_steady(pass, vcounter, group->members[vcounter->slot].delta);
    else
        feed_uncore(pass->pmu_ctx, vcounter, group->members[vcounter->slot].delta);

    uint64_t covered = vcounter->estimator.enabled_ns - before;

    if (group->health == GROUP_INTERRUPTED || group->health == GROUP_LOST ||
        (pass->dead && pmu_context_is_online(pass->pmu_ctx)))
        account_gap(&vcounter->estimator, pass->span_ns, covered);
    pass->robbed |= group->health == GROUP_INTERRUPTED && kind == PMU_CORE;
}

/* Nothing runs in a cgroup that has been removed, so nothing is missed. */
static bool has_lost_its_target(const struct pmu_context *pmu_ctx)
{
    return pmu_ctx->cgroup_ref && pmu_ctx->failure == ENOENT;
}

static void feed(struct pass *pass, struct vcounter *vcounter)
{
    struct pmu_context *pmu_ctx = pass->pmu_ctx;

    if (vcounter->change == VCOUNTER_MOVED) {
        if (pass->span_ns)
            estimator_bridge(&vcounter->estimator, pass->span_ns);
        if (!vcounter->group || vcounter->group->role != GROUP_ROTATING)
            estimator_finish(&vcounter->estimator);
    } else if (vcounter->group && vcounter->change == VCOUNTER_STAYED) {
        feed_from_source(pass, vcounter);
    } else if (pass->was_online && (pass->span_ns || !pmu_ctx->clock) &&
               !has_lost_its_target(pmu_ctx)) {
        account_gap(&vcounter->estimator, pass->span_ns, 0);
    }
    vcounter->change = VCOUNTER_STAYED;
}

/* A lone event cannot shrink when hotplug kills it, but its clock stops. */
static bool is_frozen(const struct group *group, uint64_t elapsed_ns)
{
    return group->options & GROUP_WITHOUT_DUMMY && group->place.cgroup == KERNEL_NO_HANDLE &&
           group->role != GROUP_ROTATING && group->health == GROUP_HEALTHY &&
           !group->enabled_delta && elapsed_ns > FROZEN_NS;
}

static void read_groups(struct pass *pass, uint64_t elapsed_ns)
{
    struct pmu_context *pmu_ctx = pass->pmu_ctx;
    const struct group *witness = NULL;
    struct group *group;

    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        /* A group that is read for the first time has not seen the whole span. */
        bool was_read = group->enabled_ns > 0;

        group_read(group);
        if (was_read && is_frozen(group, elapsed_ns))
            group->health = GROUP_DEAD;
        pass->dead |= group->health == GROUP_DEAD || group->health == GROUP_LOST;
        if ((was_read || pmu_ctx->duty == 0) && group->health == GROUP_HEALTHY &&
            group->role != GROUP_ROTATING)
            witness = group;
    }
    pass->span_ns = elapsed_ns;
    if (!pmu_ctx->cgroup_ref || TAILQ_EMPTY(&pmu_ctx->groups))
        return;
    pass->span_ns =
        witness ? witness->enabled_delta : (uint64_t)((double)elapsed_ns * pmu_ctx->duty);
    if (witness && elapsed_ns)
        pmu_ctx->duty = (double)witness->enabled_delta / (double)elapsed_ns;
}

void pmu_context_read(struct pmu_context *pmu_ctx)
{
    struct pass pass = {.pmu_ctx = pmu_ctx,
                        .was_online = pmu_context_is_online(pmu_ctx) ||
                                      pmu_ctx->read_at < pmu_ctx->cpu_ctx->left_at};
    uint64_t now = loop_now(pmu_ctx->cpu_ctx->scheduler->env.loop);
    struct vcounter *vcounter;

    read_groups(&pass, now - pmu_ctx->read_at);
    pmu_ctx->read_at = now;
    if (pmu_ctx->rotation)
        pass.robbed = rotation_account(pmu_ctx->rotation);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        feed(&pass, vcounter);
    if (pass.dead) {
        pmu_context_drop_groups(pmu_ctx);
        cpu_context_mark(pmu_ctx, false);
    } else if (pass.robbed) {
        cpu_context_suspect(pmu_ctx->cpu_ctx);
    }
}
