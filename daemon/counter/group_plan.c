#include "daemon/counter/group_plan.h"

void group_plan_init(struct group_plan *plan, counter_mask share)
{
    assignment_init(&plan->assignment, share);
}

static size_t copies(const struct group_plan *plan, size_t end, const struct encoding *encoding)
{
    size_t found = 0;

    for (size_t i = 0; i < end; i++)
        found += encodings_count_the_same(plan->encodings[i], encoding);
    return found;
}

static bool append(struct group_plan *plan, const struct encoding *encoding, counter_mask allowed)
{
    if (!assignment_add(&plan->assignment, allowed))
        return false;
    plan->encodings[plan->assignment.count - 1] = encoding;
    return true;
}

bool group_plan_add(struct group_plan *plan, const struct encoding *encoding, counter_mask allowed)
{
    return copies(plan, plan->assignment.count, encoding) || append(plan, encoding, allowed);
}

void group_plan_add_unused_leader(struct group_plan *plan, const struct encoding *leader)
{
    plan->unused_leader = *leader;
    group_plan_add(plan, &plan->unused_leader, leader->counters);
}

bool group_plan_pad(struct group_plan *plan, const struct pmu *pmu)
{
    return append(plan, &pmu->filler, pmu->filler.counters);
}

/* The kernel knows nothing of shares: the member may land on any of the result's counters. */
static struct encoding as_opened(const struct group_plan *plan, size_t index)
{
    if (assignment_counter(&plan->assignment, index) & plan->encodings[index]->counters)
        return encoding_choose(plan->encodings[index], CODE_PRIMARY);
    return encoding_choose(plan->encodings[index], CODE_ALTERNATE);
}

static bool assign_all(struct assignment *assignment, const struct group_plan *plan)
{
    for (size_t i = 0; i < plan->assignment.count; i++)
        if (!assignment_add(assignment, as_opened(plan, i).counters))
            return false;
    return true;
}

bool group_plans_fit_together(const struct group_plan *first, const struct group_plan *second,
                              counter_mask room)
{
    struct assignment assignment;

    if (first->assignment.count + second->assignment.count > counter_count(room))
        return false;
    assignment_init(&assignment, room);
    return assign_all(&assignment, first) && assign_all(&assignment, second);
}

bool group_plan_keeps(const struct group_plan *plan, const struct member *member)
{
    for (size_t i = 0; i < plan->assignment.count; i++)
        if (encodings_count_the_same(plan->encodings[i], &member->encoding) &&
            assignment_counter(&plan->assignment, i) & member->encoding.counters)
            return true;
    return false;
}

/* Padding repeats an event, so the group needs as many copies as the plan has up to `index`. */
static bool is_open(const struct group_plan *plan, size_t index, const struct group *group)
{
    size_t opened = 0;

    for (size_t slot = 0; slot < group->count; slot++)
        opened += encodings_count_the_same(&group->members[slot].encoding, plan->encodings[index]);
    return opened >= copies(plan, index + 1, plan->encodings[index]);
}

bool group_plan_matches(const struct group_plan *plan, const struct group *group)
{
    if (!group)
        return plan->assignment.count == 0;
    if (group->count != plan->assignment.count)
        return false;
    for (size_t i = 0; i < group->count; i++)
        if (!group_plan_keeps(plan, &group->members[i]) || !is_open(plan, i, group))
            return false;
    return true;
}

size_t group_plan_missing(const struct group_plan *plan, const struct group *group,
                          struct encoding missing[PACK_COUNTERS_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < plan->assignment.count; i++)
        if (!is_open(plan, i, group))
            missing[count++] = as_opened(plan, i);
    return count;
}

bool group_plan_prune(const struct group_plan *plan, struct group *group)
{
    for (size_t slot = group->count; slot--;) {
        if (group_plan_keeps(plan, &group->members[slot]))
            continue;
        if (group_is_led_by(group, slot))
            return false;
        group_remove(group, slot);
    }
    return group->count > 0;
}
