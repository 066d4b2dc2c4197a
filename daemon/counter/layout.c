/*
 * Pinned events have a group that the kernel never rotates. The rest are in one of two states.
 * While they fit, they share one steady group, and members join and leave it without disturbing the
 * others. When they do not, a rotation takes the steady group's place. A clock group measures the
 * span where no other group is always enabled.
 *
 * Intel's slots have to lead the topdown-* events, and a group cannot change its leader. So outside
 * a rotation those events have a group to themselves, which is pinned if any of them is.
 *
 * Only the pinned group is pinned in the kernel's eyes, since that can cost other programs their
 * events. Planning rests on what is known of the counters. Where a driver refuses a planned group,
 * or accepts one that never runs, groups are limited to one member less, until they work.
 */
#include "daemon/counter/layout.h"

#include <errno.h>

#include "daemon/counter/in_order.h"
#include "daemon/machine/test_open.h"

static bool is_for_cgroup(const struct layout *layout)
{
    return layout->place.cgroup != KERNEL_NO_HANDLE;
}

void layout_demand(const struct layout *layout, enum placement_rule rule, struct demand *pinned,
                   struct demand *rest)
{
    struct placement placement = {layout->vcounters, layout->pinned, layout->steady, rule};

    placement_demand(&placement, pinned, rest);
}

counter_mask layout_counters(const struct layout *layout)
{
    return layout->allocation.share | layout->allocation.pinned_share;
}

enum allocation_effect layout_allocate(struct layout *layout, const struct allocation *allocation)
{
    struct allocation old = layout->allocation;
    bool same_share = old.share == allocation->share &&
                      old.pinned_share == allocation->pinned_share &&
                      old.order_matters == allocation->order_matters &&
                      old.held == allocation->held && old.lent == allocation->lent;
    bool same_room = old.room == allocation->room && old.has_cgroups == allocation->has_cgroups &&
                     old.room_is_shared == allocation->room_is_shared;

    layout->allocation = *allocation;
    if (same_share && (same_room || !layout->rotation))
        return ALLOCATION_SAME;
    if (counter_count(layout_counters(layout)) > counter_count(old.share | old.pinned_share))
        return ALLOCATION_GROWS;
    return ALLOCATION_SHRINKS;
}

void layout_reopen(struct layout *layout, unsigned which)
{
    layout->must_reopen |= which;
}

static void close_group(struct layout *layout, struct group **group)
{
    struct vcounter *vcounter;

    if (!*group)
        return;
    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        if (vcounter->group == *group)
            vcounter_attach(vcounter, NULL);
    TAILQ_REMOVE(layout->groups, *group, link);
    group_free(*group);
    *group = NULL;
}

/* Returns the rotation that was running, or NULL. */
static struct rotation *stop_rotation(struct layout *layout)
{
    struct rotation *rotation = layout->rotation;

    if (rotation)
        rotation_stop(rotation, layout->groups, layout->vcounters);
    layout->rotation = NULL;
    return rotation;
}

void layout_close_groups(struct layout *layout)
{
    rotation_free(stop_rotation(layout));
    close_group(layout, &layout->clock);
    close_group(layout, &layout->pinned);
    close_group(layout, &layout->steady);
    close_group(layout, &layout->slots);
}

/* Returns false if groups of that size cannot be split. */
static bool limit_size(struct layout *layout, size_t failed_size)
{
    if (failed_size < 2)
        return false;
    layout->size_limit = failed_size - 1;
    return true;
}

static size_t largest_group(const struct rotation_plan *plan)
{
    size_t largest = 0;

    for (size_t i = 0; i < plan->count; i++)
        if (plan->groups[i].assignment.count > largest)
            largest = plan->groups[i].assignment.count;
    return largest;
}

static int prepare_rotation(struct layout *layout, struct layout_change *change)
{
    struct vcounter *vcounter;
    size_t count = 0;

    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        count++;

    CLEANUP(free_pointer) struct vcounter **rotating = calloc(count + 1, sizeof(*rotating));
    CLEANUP(rotation_plan_free)
    struct rotation_plan plan = {.pmu = layout->pmu,
                                 .place = &layout->place,
                                 .allocation = &layout->allocation,
                                 .vcounters = rotating,
                                 .size_limit = layout->size_limit};

    if (!rotating)
        return -ENOMEM;
    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        if (!placement_has_pinned(layout->vcounters, &vcounter->encoding))
            rotating[plan.vcounter_count++] = vcounter;
    machine_follow_ticks(layout->cpu->env->machine, NS_PER_MS);
    if (!rotation_plan_make(&plan))
        return -ENOMEM;
    change->keeps_rotation = layout->rotation && !(layout->must_reopen & REOPEN_FLEXIBLE) &&
                             rotation_matches(layout->rotation, &plan);
    if (!change->keeps_rotation) {
        int status = rotation_open(layout->cpu, &plan, &change->standby);

        if (status == -EINVAL)
            change->refused = limit_size(layout, largest_group(&plan));
        if (status)
            return status;
    }
    rotation_plan_commit(&plan);
    if (rotation_needs_clock(change->keeps_rotation ? layout->rotation : change->standby))
        change->needs_clock = true;
    return 0;
}

static bool plan_steady(const struct layout *layout, const struct placement *placement,
                        struct group_plan *plan)
{
    if (!placement_plan(placement, GROUP_STEADY, layout->allocation.share, plan))
        return false;
    return !layout->size_limit || plan->assignment.count <= layout->size_limit;
}

static bool plan_slots(const struct layout *layout, const struct placement *placement,
                       struct layout_change *change)
{
    /* They all need the same counter, so beside pinned ones the others have none. */
    change->slots_role = GROUP_PINNED;
    placement_plan_slots(placement, GROUP_PINNED, layout->allocation.pinned_share, &change->slots);
    if (change->slots.count)
        return true;
    change->slots_role = GROUP_STEADY;
    return placement_plan_slots(placement, GROUP_STEADY, layout->allocation.share, &change->slots);
}

static int plan_groups(struct layout *layout, struct layout_change *change)
{
    const struct allocation *allocation = &layout->allocation;
    struct placement placement = {layout->vcounters, layout->pinned, layout->steady,
                                  PLACEMENT_KEEP_LIVE};
    const struct vcounter *vcounter;

    if (placement_plan(&placement, GROUP_PINNED, allocation->pinned_share, &change->pinned) &&
        plan_steady(layout, &placement, &change->steady) && plan_slots(layout, &placement, change))
        return 0;
    /* An event without a counter misses the time that its cgroup ran. */
    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        if (is_for_cgroup(layout) &&
            !(encoding_any_counters(&vcounter->encoding) & layout_counters(layout)))
            change->needs_clock = true;
    placement.rule = PLACEMENT_AFRESH;
    placement_plan(&placement, GROUP_PINNED, allocation->pinned_share, &change->pinned);
    if (plan_slots(layout, &placement, change) && plan_steady(layout, &placement, &change->steady))
        return 0;
    group_plan_init(&change->steady, 0);
    if (change->slots_role == GROUP_STEADY)
        group_plan_init(&change->slots, 0);
    return prepare_rotation(layout, change);
}

static bool must_reopen(const struct layout *layout, const struct group *group,
                        const struct group_plan *plan)
{
    if (!group)
        return false;
    if (layout->must_reopen & (group->role == GROUP_PINNED ? REOPEN_PINNED : REOPEN_FLEXIBLE))
        return true;
    return layout->allocation.order_matters && !in_order_stays_on_share(plan, group);
}

/* Linux only starts slots from 0, as topdown-* events need, if it has one of them by then. */
static bool must_reopen_slots(const struct layout *layout, const struct layout_change *change)
{
    if (!layout->slots)
        return false;
    return layout->must_reopen || layout->slots->role != change->slots_role ||
           (layout->slots->count == 1 && change->slots.count > 1);
}

static bool is_as_planned(const struct layout *layout, const struct layout_change *change)
{
    if (change->standby || (layout->rotation && !change->keeps_rotation))
        return false;
    return group_plan_matches(&change->pinned, layout->pinned) &&
           group_plan_matches(&change->steady, layout->steady) &&
           group_plan_matches(&change->slots, layout->slots) &&
           !must_reopen_slots(layout, change) &&
           !must_reopen(layout, layout->pinned, &change->pinned) &&
           !must_reopen(layout, layout->steady, &change->steady);
}

static void attach(const struct layout *layout, struct vcounter *vcounter)
{
    if (!vcounter_rotates(vcounter) && vcounter_attach(vcounter, vcounter->group))
        return;
    if (vcounter_attach(vcounter, layout->slots) || vcounter_attach(vcounter, layout->pinned) ||
        vcounter->pinned)
        return;
    if (!layout->rotation)
        vcounter_attach(vcounter, layout->steady);
    /* An event that waits for a counter in the pinned group has been given no turn. */
    else if (!placement_has_pinned(layout->vcounters, &vcounter->encoding))
        vcounter_attach(vcounter, rotation_source(layout->rotation, vcounter));
}

bool layout_prepare(struct layout *layout, struct layout_change *change)
{
    struct vcounter *vcounter;

    *change = (struct layout_change){0};
    change->failure = -plan_groups(layout, change);
    if (change->failure)
        return false;
    if (change->needs_clock && !layout->clock) {
        change->failure = -group_new_clock(&layout->place, &layout->clock);
        if (layout->clock)
            TAILQ_INSERT_HEAD(layout->groups, layout->clock, link);
        else if (change->standby)
            return false;
    }
    if (!is_as_planned(layout, change))
        return true;
    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        attach(layout, vcounter);
    layout->must_reopen = 0;
    change->done = true;
    return false;
}

static void prune(struct layout *layout, struct group **group, const struct group_plan *plan)
{
    struct vcounter *vcounter;

    if (!*group)
        return;
    if (must_reopen(layout, *group, plan) || !group_plan_prune(plan, *group)) {
        close_group(layout, group);
        return;
    }
    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        if (vcounter->group == *group)
            vcounter_attach(vcounter, *group);
}

static void note_failure(struct layout_change *change, int status)
{
    if (status)
        change->failure = -status;
}

static void fill(struct layout *layout, struct layout_change *change, struct group **group,
                 enum group_role role, const struct group_plan *plan)
{
    unsigned options = group_plan_options(plan, layout->pmu);

    if (*group) {
        int status = in_order_fill(plan, *group);

        if (!in_order_blames_leader(*group, status)) {
            note_failure(change, status);
            return;
        }
        close_group(layout, group);
    }
    if (plan->count == 0)
        return;
    if (role == GROUP_PINNED)
        options |= GROUP_WITH_PIN;
    note_failure(change, group_new(&layout->place, role, options, group));
    if (!*group)
        return;
    TAILQ_INSERT_TAIL(layout->groups, *group, link);
    note_failure(change, in_order_fill(plan, *group));
    if (in_order_must_precede_cgroups(layout->pmu, &layout->place))
        change->cgroups_must_reopen |= role == GROUP_PINNED ? REOPEN_PINNED : REOPEN_FLEXIBLE;
    if ((*group)->count)
        note_failure(change, group_enable(*group));
    if (!(*group)->on)
        close_group(layout, group);
}

void layout_switch(struct layout *layout, struct layout_change *change)
{
    struct rotation *next = change->standby;
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, layout->vcounters, link)
        vcounter->change = vcounter->group ? SOURCE_REPLACED : SOURCE_FIRST;
    change->standby = change->keeps_rotation ? NULL : stop_rotation(layout);
    prune(layout, &layout->steady, &change->steady);
    prune(layout, &layout->pinned, &change->pinned);
    if (must_reopen_slots(layout, change))
        close_group(layout, &layout->slots);
    prune(layout, &layout->slots, &change->slots);
    fill(layout, change, &layout->pinned, GROUP_PINNED, &change->pinned);
    fill(layout, change, &layout->steady, GROUP_STEADY, &change->steady);
    fill(layout, change, &layout->slots, change->slots_role, &change->slots);
    if (change->failure == EINVAL && !group_plan_matches(&change->steady, layout->steady))
        change->refused = limit_size(layout, change->steady.assignment.count);
    if (next) {
        int status = rotation_start(next, layout->groups, layout->clock);

        note_failure(change, status);
        if (status)
            rotation_free(next);
        else
            layout->rotation = next;
        if (in_order_must_precede_cgroups(layout->pmu, &layout->place))
            change->cgroups_must_reopen |= REOPEN_FLEXIBLE;
    }
    TAILQ_FOREACH (vcounter, layout->vcounters, link) {
        if (vcounter->group)
            vcounter->change = SOURCE_KEPT;
        attach(layout, vcounter);
    }
    layout->must_reopen = 0;
    change->done = true;
}

void layout_finish(struct layout *layout, struct layout_change *change)
{
    rotation_free(change->standby);
    if (change->done && !change->needs_clock)
        close_group(layout, &layout->clock);
}

bool layout_holds_counters(const struct layout *layout)
{
    return layout->pinned || layout->steady || layout->slots || layout->rotation;
}

static bool is_doubtful(const struct layout *layout, const struct group *group)
{
    if (group->count < 2 || group->proof == GROUP_PROVEN || group->options & GROUP_WITH_PIN)
        return false;
    if (layout->pmu->backend->knows_constraints)
        return false;
    /* The kernel's rotation would hide it for a while, and cost the other groups time. */
    return group->waited_ns || (group->role == GROUP_ROTATING && !is_for_cgroup(layout));
}

bool layout_has_doubtful_group(const struct layout *layout)
{
    const struct group *group;

    if (layout->pmu->kind != PMU_CORE)
        return false;
    TAILQ_FOREACH (group, layout->groups, link)
        if (is_doubtful(layout, group))
            return true;
    return false;
}

bool layout_split_stuck(struct layout *layout)
{
    struct group *group;

    if (layout->pmu->kind != PMU_CORE)
        return false;
    TAILQ_FOREACH (group, layout->groups, link)
        if (is_doubtful(layout, group) && status_is_refusal(group_prove(group)))
            return limit_size(layout, group->count);
    return false;
}

void layout_forget_splits(struct layout *layout)
{
    layout->size_limit = 0;
}
