#include "daemon/counter/pmu_context.h"

#include <assert.h>
#include <errno.h>

#include "daemon/counter/attribution.h"
#include "daemon/counter/noncore.h"
#include "daemon/counter/update.h"

/* No kernel clock is so coarse that it stands still for this long. */
#define FROZEN_NS (50 * NS_PER_MS)
/* A guess at how long the kernel takes to go round another PMU's events. */
#define NONCORE_ROUND_NS (20 * NS_PER_MS)

static uint64_t now(const struct pmu_context *pmu_ctx)
{
    return loop_now(pmu_ctx->cpu->env->loop);
}

/* An uncore PMU's unit can be reached through any of its CPUs. */
static int reachable_cpu(const struct pmu_context *pmu_ctx)
{
    const struct pmu *pmu = pmu_ctx->pmu;
    int own = pmu_ctx->cpu->id;

    if (pmu_ctx->cpu->online || pmu->kind != PMU_UNCORE)
        return own;

    int other = pmu_first_in_unit(pmu, &pmu->cpus, own);

    return other < 0 ? own : other;
}

bool pmu_context_is_online(const struct pmu_context *pmu_ctx)
{
    return pmu_ctx->cpu->online || reachable_cpu(pmu_ctx) != pmu_ctx->cpu->id;
}

static struct place place_of(const struct pmu_context *pmu_ctx)
{
    return (struct place){.kernel = pmu_ctx->cpu->env->kernel,
                          .cpu = reachable_cpu(pmu_ctx),
                          .cgroup = pmu_ctx->cgroup ? pmu_ctx->cgroup->handle : KERNEL_NO_HANDLE};
}

struct pmu_context *pmu_context_new(struct cpu_env *cpu, struct cgroup_ref *cgroup,
                                    const struct pmu *pmu)
{
    struct pmu_context *pmu_ctx = malloc(sizeof(*pmu_ctx));

    if (!pmu_ctx)
        return NULL;
    *pmu_ctx = (struct pmu_context){
        .cpu = cpu,
        .cgroup = cgroup,
        .pmu = pmu,
        .flags = PMU_FLAG_NEEDS_APPLY,
        .read_at = loop_now(cpu->env->loop),
        .duty = cgroup ? 0 : 1,
        .interval_began = loop_now(cpu->env->loop),
        .epoch_end = KERNEL_NEVER,
        .had_mediated_pmu = pmu->host->has_mediated_pmu,
    };
    TAILQ_INIT(&pmu_ctx->vcounters);
    TAILQ_INIT(&pmu_ctx->groups);
    pmu_ctx->layout = (struct layout){.cpu = cpu,
                                      .pmu = pmu,
                                      .place = place_of(pmu_ctx),
                                      .vcounters = &pmu_ctx->vcounters,
                                      .groups = &pmu_ctx->groups};
    if (cgroup)
        cgroup_ref_add_user(cgroup, pmu);
    return pmu_ctx;
}

static bool is_attributable(const struct pmu_context *pmu_ctx)
{
    return !pmu_ctx->cgroup && pmu_ctx->pmu->kind != PMU_UNCORE;
}

static void tell_attribution(struct pmu_context *pmu_ctx)
{
    if (is_attributable(pmu_ctx))
        attribution_follow_groups(pmu_ctx->cpu->attribution, pmu_ctx->pmu, pmu_ctx->layout.rotation,
                                  &pmu_ctx->vcounters);
}

static void close_groups(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;

    layout_close_groups(&pmu_ctx->layout);
    for (struct group *group = TAILQ_FIRST(&pmu_ctx->groups), *next; group; group = next) {
        next = TAILQ_NEXT(group, link);
        group_free(group);
    }
    TAILQ_INIT(&pmu_ctx->groups);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        vcounter_attach(vcounter, NULL);
        vcounter->was_absent = true;
        vcounter->absence = GAP_HOTPLUG;
        estimator_finish(&vcounter->estimator);
    }
    tell_attribution(pmu_ctx);
}

void pmu_context_free(struct pmu_context *pmu_ctx)
{
    assert(TAILQ_EMPTY(&pmu_ctx->vcounters));
    close_groups(pmu_ctx);
    if (pmu_ctx->cgroup)
        cgroup_ref_remove_user(pmu_ctx->cgroup, pmu_ctx->pmu);
    free(pmu_ctx);
}

unsigned pmu_context_take_flags(struct pmu_context *pmu_ctx)
{
    unsigned flags = pmu_ctx->flags;

    pmu_ctx->flags = 0;
    return flags;
}

struct vcounter *pmu_context_get(struct pmu_context *pmu_ctx, const struct event_item *item,
                                 enum pinning pinning)
{
    struct vcounter *vcounter = vcounter_get(&pmu_ctx->vcounters, item, pinning);

    if (vcounter && !vcounter->group)
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
    return vcounter;
}

void pmu_context_put(struct pmu_context *pmu_ctx, struct vcounter *vcounter)
{
    if (!vcounter_put(&pmu_ctx->vcounters, vcounter))
        return;
    layout_forget_splits(&pmu_ctx->layout);
    pmu_ctx->flags |= PMU_FLAG_SHRINKS;
}

void pmu_context_allocate(struct pmu_context *pmu_ctx, const struct allocation *allocation)
{
    enum allocation_effect effect = layout_allocate(&pmu_ctx->layout, allocation);

    if (effect == ALLOCATION_GROWS)
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
    else if (effect == ALLOCATION_SHRINKS)
        pmu_ctx->flags |= PMU_FLAG_SHRINKS;
}

bool pmu_context_reopen(struct pmu_context *pmu_ctx, unsigned which)
{
    if (TAILQ_EMPTY(&pmu_ctx->groups))
        return false;
    layout_reopen(&pmu_ctx->layout, which);
    return true;
}

void pmu_context_follow_hotplug(struct pmu_context *pmu_ctx, const struct cpu_env *before)
{
    /* A CPU does no work while it is offline, so none of that time is a gap. */
    if (!before->online && TAILQ_EMPTY(&pmu_ctx->groups) &&
        pmu_ctx->read_at >= pmu_ctx->cpu->left_at)
        pmu_ctx->read_at = now(pmu_ctx);
    if (pmu_ctx->had_mediated_pmu != pmu_ctx->pmu->host->has_mediated_pmu)
        layout_reopen(&pmu_ctx->layout, REOPEN_PINNED | REOPEN_FLEXIBLE);
    pmu_ctx->had_mediated_pmu = pmu_ctx->pmu->host->has_mediated_pmu;
    /* It may have gone and come back since the last notice, which only a read shows. */
    pmu_ctx->after_hotplug = true;
    pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
}

/* A lone event cannot shrink when hotplug kills it, but its clock stops. */
static bool is_frozen(const struct group *group, uint64_t elapsed_ns)
{
    if (!(group->options & GROUP_WITHOUT_DUMMY) || group->place.cgroup != KERNEL_NO_HANDLE)
        return false;
    return group->role != GROUP_ROTATING && !group->enabled_delta && elapsed_ns > FROZEN_NS;
}

/* Finds how long the target ran. Returns false if hotplug has killed the groups. */
static bool read_groups(struct pmu_context *pmu_ctx, uint64_t *span_ns)
{
    uint64_t began = now(pmu_ctx);
    uint64_t elapsed_ns = began - pmu_ctx->read_at;
    const struct group *clock = NULL;
    struct group *group;
    bool alive = true;

    pmu_ctx->read_at = began;
    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        /* A group that is read for the first time has not seen the whole span. */
        bool was_read = group->enabled_ns > 0;

        group_read(group);
        if (group->health == GROUP_INTERRUPTED)
            continue;
        if (group->health != GROUP_HEALTHY || (was_read && is_frozen(group, elapsed_ns)))
            alive = false;
        else if (group->role != GROUP_ROTATING && (was_read || pmu_ctx->duty == 0))
            clock = group;
    }
    if (!pmu_ctx->cgroup || TAILQ_EMPTY(&pmu_ctx->groups)) {
        *span_ns = elapsed_ns;
    } else if (clock) {
        *span_ns = clock->enabled_delta;
        if (elapsed_ns)
            pmu_ctx->duty = (double)*span_ns / (double)elapsed_ns;
    } else {
        *span_ns = (uint64_t)((double)elapsed_ns * pmu_ctx->duty);
    }
    return alive;
}

static void close_interval(struct pmu_context *pmu_ctx)
{
    const struct rotation *rotation = pmu_ctx->layout.rotation;
    uint64_t round_ns = rotation ? rotation_round_ns(rotation) : NONCORE_ROUND_NS;
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        estimator_close(&vcounter->estimator, round_ns);
}

enum read_kind { READ_PLAIN, READ_AFTER_PROBE };

/* Returns whether a probe has displaced the steady group. */
static bool read_and_update(struct pmu_context *pmu_ctx, enum read_kind kind)
{
    struct rotation *rotation = pmu_ctx->layout.rotation;
    bool online = pmu_context_is_online(pmu_ctx);
    struct update update = {.rotation = rotation,
                            .after_probe = kind == READ_AFTER_PROBE,
                            .may_have_run = online || pmu_ctx->read_at < pmu_ctx->cpu->left_at};
    bool alive = read_groups(pmu_ctx, &update.span_ns);
    struct vcounter *vcounter;

    /* Nothing runs in a cgroup that has been removed. */
    if (pmu_ctx->cgroup && pmu_ctx->failure == ENOENT)
        update.may_have_run = false;
    if (update.span_ns == 0 && pmu_ctx->layout.clock)
        update.may_have_run = false;
    update.outlived_groups = !alive && online;
    if (rotation)
        update.contended = rotation_account(rotation);
    /* Estimators have to hear of the parts before the whole. */
    if (alive)
        tell_attribution(pmu_ctx);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        update_vcounter(&update, vcounter);
    if (estimator_interval_ends(&pmu_ctx->interval_began, pmu_ctx->read_at))
        close_interval(pmu_ctx);
    if (update.kernel_rotates) {
        pmu_ctx->kernel_rotated = true;
        if (pmu_ctx->epoch_end == KERNEL_NEVER)
            pmu_ctx->epoch_end = now(pmu_ctx) + ESTIMATOR_INTERVAL_NS;
    }
    if (update.outlived_groups && is_attributable(pmu_ctx))
        attribution_note_death(pmu_ctx->cpu->attribution);
    if (!alive) {
        close_groups(pmu_ctx);
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
        return false;
    }
    if (update.contended)
        pmu_ctx->flags |= PMU_FLAG_CONTENDED;
    return update.displaced;
}

void pmu_context_read(struct pmu_context *pmu_ctx)
{
    read_and_update(pmu_ctx, READ_PLAIN);
}

static void apply_layout(struct pmu_context *pmu_ctx)
{
    struct layout_change change;
    bool switches = layout_prepare(&pmu_ctx->layout, &change);

    pmu_ctx->failure = change.failure;
    if (switches)
        pmu_context_read(pmu_ctx);
    /* If a read has found the groups dead, the plan is out of date. */
    if (switches && !(pmu_ctx->flags & PMU_FLAG_NEEDS_APPLY)) {
        layout_switch(&pmu_ctx->layout, &change);
        pmu_ctx->failure = change.failure;
        pmu_context_read(pmu_ctx);
    }
    layout_finish(&pmu_ctx->layout, &change);
    if (change.refused)
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
    else if (switches && layout_has_doubtful_group(&pmu_ctx->layout))
        pmu_ctx->flags |= PMU_FLAG_DOUBTFUL;
    if (change.cgroups_must_reopen & REOPEN_PINNED)
        pmu_ctx->flags |= PMU_FLAG_NEW_PINNED;
    if (change.cgroups_must_reopen & REOPEN_FLEXIBLE)
        pmu_ctx->flags |= PMU_FLAG_NEW_FLEXIBLE;
}

static void apply_noncore(struct pmu_context *pmu_ctx)
{
    struct place place = place_of(pmu_ctx);
    const struct vcounter *vcounter;

    pmu_ctx->failure = -noncore_apply(&place, &pmu_ctx->vcounters, &pmu_ctx->groups);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->change == SOURCE_FIRST)
            pmu_context_read(pmu_ctx);
}

/* Why the virtual counter has no source, now that the groups are as good as they can be. */
static enum gap_cause absence_of(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter)
{
    const struct allocation *allocation = &pmu_ctx->layout.allocation;

    if (!pmu_context_is_online(pmu_ctx))
        return GAP_HOTPLUG;
    if (allocation->lent)
        return GAP_LENT;
    if (pmu_ctx->failure)
        return gap_cause_of_errno(pmu_ctx->failure);
    if (encoding_any_counters(&vcounter->encoding) & ~allocation->held)
        return GAP_NO_COUNTER;
    return GAP_OTHER_PROGRAM;
}

static void explain_absences(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;
    bool cause_changes = false;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (!vcounter->was_absent)
            vcounter->absence = absence_of(pmu_ctx, vcounter);
        else if (!vcounter->group && vcounter->absence != absence_of(pmu_ctx, vcounter))
            cause_changes = true;
    }
    /* The time so far is missing for the earlier cause. */
    if (cause_changes)
        pmu_context_read(pmu_ctx);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        vcounter->was_absent = !vcounter->group;
        vcounter->absence = vcounter->group ? GAP_KERNEL_ERROR : absence_of(pmu_ctx, vcounter);
    }
}

void pmu_context_apply(struct pmu_context *pmu_ctx)
{
    if (pmu_ctx->after_hotplug)
        pmu_context_read(pmu_ctx);
    pmu_ctx->after_hotplug = false;
    pmu_ctx->failure = 0;
    /* The kernel moves an uncore PMU's events to another CPU by itself. */
    if (!pmu_ctx->cpu->online && pmu_ctx->pmu->kind != PMU_UNCORE)
        close_groups(pmu_ctx);
    else if (pmu_ctx->pmu->kind == PMU_CORE)
        apply_layout(pmu_ctx);
    else
        apply_noncore(pmu_ctx);
    if (!(pmu_ctx->flags & PMU_FLAG_NEEDS_APPLY))
        explain_absences(pmu_ctx);
}

uint64_t pmu_context_deadline(const struct pmu_context *pmu_ctx)
{
    const struct rotation *rotation = pmu_ctx->layout.rotation;

    return rotation ? rotation_deadline(rotation) : pmu_ctx->epoch_end;
}

static void end_noncore_epoch(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;

    pmu_context_read(pmu_ctx);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (!pmu_ctx->kernel_rotated)
            estimator_finish(&vcounter->estimator);
    pmu_ctx->epoch_end =
        pmu_ctx->kernel_rotated ? now(pmu_ctx) + ESTIMATOR_INTERVAL_NS : KERNEL_NEVER;
    pmu_ctx->kernel_rotated = false;
}

void pmu_context_tick(struct pmu_context *pmu_ctx)
{
    struct rotation *rotation = pmu_ctx->layout.rotation;

    if (!rotation) {
        end_noncore_epoch(pmu_ctx);
        return;
    }
    if (rotation_is_stale(rotation))
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
    if (rotation_choose_move(rotation))
        pmu_context_read(pmu_ctx);
    /* That read may have found the groups dead. */
    if (pmu_ctx->layout.rotation)
        rotation_make_move(rotation);
}

static bool pauses(const struct pmu_context *pmu_ctx, const struct group *group,
                   enum pause_depth depth)
{
    if (group->role == GROUP_ROTATING)
        return true;
    if (group->role == GROUP_CLOCK || group->options & GROUP_WITH_PIN)
        return false;
    /* A group that finds no counters blocks those behind it. */
    if (pmu_ctx->cgroup)
        return depth == PAUSE_ALL || group->waited_ns;
    return depth != PAUSE_ROTATIONS;
}

void pmu_context_pause(struct pmu_context *pmu_ctx, enum pause_depth depth)
{
    struct vcounter *vcounter;
    struct group *group;

    if (TAILQ_EMPTY(&pmu_ctx->groups))
        return;
    pmu_context_read(pmu_ctx);
    TAILQ_FOREACH (group, &pmu_ctx->groups, link)
        if (pauses(pmu_ctx, group, depth))
            group_pause(group);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->group && vcounter->group->paused)
            vcounter->change = SOURCE_REPLACED;
}

bool pmu_context_resume(struct pmu_context *pmu_ctx, uint64_t paused_ns)
{
    struct group *group;

    if (TAILQ_EMPTY(&pmu_ctx->groups))
        return false;
    if (pmu_ctx->layout.rotation)
        rotation_excuse(pmu_ctx->layout.rotation, paused_ns);
    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        if (group_resume(group) < 0) {
            layout_reopen(&pmu_ctx->layout, REOPEN_FLEXIBLE);
            pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
        }
    }
    if (!read_and_update(pmu_ctx, READ_AFTER_PROBE) || !pmu_ctx->layout.steady)
        return false;
    /* Closing the probe's events has left the counters empty. Enabling a group refills them. */
    group_pause(pmu_ctx->layout.steady);
    if (group_resume(pmu_ctx->layout.steady) < 0 && pmu_context_reopen(pmu_ctx, REOPEN_FLEXIBLE))
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
    read_and_update(pmu_ctx, READ_AFTER_PROBE);
    return true;
}

void pmu_context_split_stuck(struct pmu_context *pmu_ctx)
{
    if (layout_split_stuck(&pmu_ctx->layout))
        pmu_ctx->flags |= PMU_FLAG_NEEDS_APPLY;
}
