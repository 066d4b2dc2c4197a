/*
 * The kernel's rotation is only unbiased if exactly one group runs at a time, whatever else is on
 * the counters. Packing ensures that while the rotation has them to itself. Beside processes and
 * pinned cgroups, groups are padded until no two fit together, and where even that fails the daemon
 * gives turns.
 *
 * So it does for cgroups, and for the whole CPU beside them. Their groups wait in one queue, and if
 * the kernel rotated that, a cgroup would take turns from the CPU exactly while it is busy.
 */
#include "daemon/counter/rotation_plan.h"

static void begin_group(const struct rotation_plan *plan, struct group_plan *group)
{
    group_plan_init(group, plan->allocation->share);
    if (plan->reference.counters)
        group_plan_add(group, plan->reference.encoding, plan->reference.counters);
}

static struct pack_item describe(const struct rotation_plan *plan, size_t index)
{
    const struct vcounter *vcounter = plan->vcounters[index];
    struct pack_item item = {
        .bundle = vcounter->bundle, .tight = vcounter->tight, .paired = vcounter->encoding.paired};

    item.allowed = encoding_any_counters(&vcounter->encoding);
    if (encodings_count_the_same(&vcounter->encoding, &plan->pmu->reference)) {
        item.event = PACK_CYCLES;
        return item;
    }
    while (!encodings_share_counter(&plan->vcounters[item.event]->encoding, &vcounter->encoding))
        item.event++;
    return item;
}

/* Moves the items that are past the limit in their group to new groups. */
static void limit_groups(struct rotation_plan *plan)
{
    for (size_t group = 0; plan->size_limit && group < plan->count; group++) {
        size_t size = 0;

        for (size_t i = 0; i < plan->vcounter_count; i++)
            if (plan->items[i].group == group && ++size > plan->size_limit)
                plan->items[i].group = plan->count;
        if (size > plan->size_limit)
            plan->count++;
    }
}

static bool pack_groups(struct rotation_plan *plan)
{
    for (size_t i = 0; i < plan->vcounter_count; i++)
        plan->items[i] = describe(plan, i);
    if (!pack_with_reference(plan->items, plan->vcounter_count, plan->allocation->share,
                             &plan->reference.counters, &plan->count))
        return false;
    /* If it has lost its counter, one that needs none may take its place. */
    if (plan->reference.encoding && !plan->reference.counters)
        plan->reference = pmu_free_reference(plan->pmu, 0);
    limit_groups(plan);
    free(plan->groups);
    plan->groups = calloc(plan->count + 1, sizeof(*plan->groups));
    if (!plan->groups)
        return false;
    for (size_t i = 0; i < plan->count; i++)
        begin_group(plan, &plan->groups[i]);
    for (size_t i = 0; i < plan->vcounter_count; i++)
        if (plan->items[i].group != PACK_NOWHERE)
            group_plan_add(&plan->groups[plan->items[i].group], &plan->vcounters[i]->encoding,
                           plan->items[i].allowed);
    return true;
}

/* Whether the group can run beside none of the plan's first `count`. */
static bool excludes(const struct rotation_plan *plan, const struct group_plan *group, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (group_plans_fit_together(group, &plan->groups[i], plan->allocation->room))
            return false;
    return true;
}

/* Returns whether the kernel can rotate the groups. */
static bool make_exclusive(struct rotation_plan *plan)
{
    for (size_t i = 0; i < plan->count && plan->allocation->room_is_shared; i++) {
        while (group_plan_pad(&plan->groups[i], plan->pmu))
            continue;
        if (!excludes(plan, &plan->groups[i], i))
            return false;
    }
    begin_group(plan, &plan->delay_group);
    while (!excludes(plan, &plan->delay_group, plan->count))
        if (!group_plan_pad(&plan->delay_group, plan->pmu))
            return false;
    return true;
}

static bool needs_timed_turns(const struct rotation_plan *plan)
{
    return plan->place->cgroup != KERNEL_NO_HANDLE || plan->allocation->has_cgroups ||
           plan->pmu->tick_ns > LONGEST_TICK_NS;
}

bool rotation_plan_make(struct rotation_plan *plan)
{
    plan->items = calloc(plan->vcounter_count + 1, sizeof(*plan->items));
    if (!plan->items)
        return false;
    /* Where a limit was needed, nothing says which groups exclude each other. */
    if (plan->size_limit)
        return pack_groups(plan);
    plan->reference = pmu_best_reference(plan->pmu, plan->allocation->share);
    if (!pack_groups(plan))
        return false;
    if (plan->count <= 1)
        plan->reference = (struct pmu_reference){0};
    else if (needs_timed_turns(plan) || make_exclusive(plan))
        return true;
    group_plan_init(&plan->delay_group, 0);
    return pack_groups(plan);
}

void rotation_plan_commit(const struct rotation_plan *plan)
{
    for (size_t i = 0; i < plan->vcounter_count; i++)
        plan->vcounters[i]->turn = plan->items[i].group;
}

void rotation_plan_free(struct rotation_plan *plan)
{
    free(plan->groups);
    free(plan->items);
}
