#include "daemon/counter/group_plan.h"

void group_plan_init(struct group_plan *plan, counter_mask share)
{
    assignment_init(&plan->assignment, share);
    plan->count = 0;
}

static size_t copies(const struct group_plan *plan, size_t end, const struct encoding *encoding)
{
    size_t found = 0;

    for (size_t i = 0; i < end; i++)
        found += encodings_count_the_same(plan->members[i].encoding, encoding);
    return found;
}

static bool append(struct group_plan *plan, const struct encoding *encoding, counter_mask allowed)
{
    size_t place = plan->assignment.count;
    bool assigned = encoding->paired ? assignment_add_pair(&plan->assignment, allowed)
                                     : assignment_add(&plan->assignment, allowed);

    if (assigned)
        plan->members[plan->count++] = (struct planned_member){encoding, place};
    return assigned;
}

/* NULL if no member needs one. */
static const struct planned_member *find_leader(const struct group_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (encoding_is_leader(plan->members[i].encoding))
            return &plan->members[i];
    return NULL;
}

bool group_plan_add(struct group_plan *plan, const struct encoding *encoding, counter_mask allowed)
{
    if (copies(plan, plan->count, encoding))
        return true;
    if (!encoding->leader_config)
        return append(plan, encoding, allowed);
    if (!find_leader(plan)) {
        plan->own_leader = encoding_leader(encoding);
        if (!append(plan, &plan->own_leader, allowed))
            return false;
    }

    const struct planned_member *leader = find_leader(plan);

    if (!encodings_share_counter(leader->encoding, encoding))
        return false;
    if (!encoding_is_leader(encoding))
        plan->members[plan->count++] = (struct planned_member){encoding, leader->place};
    return true;
}

void group_plan_add_unused_leader(struct group_plan *plan, const struct encoding *leader)
{
    plan->own_leader = *leader;
    group_plan_add(plan, &plan->own_leader, leader->counters);
}

unsigned group_plan_options(const struct group_plan *plan, const struct pmu *pmu)
{
    return find_leader(plan) ? GROUP_WITHOUT_DUMMY : group_options_for(pmu);
}

bool group_plan_pad(struct group_plan *plan, const struct pmu *pmu)
{
    return append(plan, &pmu->filler, pmu->filler.counters);
}

/* The kernel knows nothing of shares: the member may land on any of the result's counters. */
static struct encoding as_opened(const struct group_plan *plan, size_t index)
{
    if (assignment_counter(&plan->assignment, plan->members[index].place) &
        plan->members[index].encoding->counters)
        return encoding_choose(plan->members[index].encoding, CODE_PRIMARY);
    return encoding_choose(plan->members[index].encoding, CODE_ALTERNATE);
}

static bool assign_all(struct assignment *assignment, const struct group_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct encoding member = as_opened(plan, i);

        if (member.leader_config && !encoding_is_leader(&member))
            continue;
        if (!(member.paired ? assignment_add_pair : assignment_add)(assignment, member.counters))
            return false;
    }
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
    for (size_t i = 0; i < plan->count; i++)
        if (encodings_count_the_same(plan->members[i].encoding, &member->encoding) &&
            assignment_counter(&plan->assignment, plan->members[i].place) &
                member->encoding.counters)
            return true;
    return false;
}

/* Padding repeats an event, so the group needs as many copies as the plan has up to `index`. */
static bool is_open(const struct group_plan *plan, size_t index, const struct group *group)
{
    size_t opened = 0;

    for (size_t slot = 0; slot < group->count; slot++)
        opened +=
            encodings_count_the_same(&group->members[slot].encoding, plan->members[index].encoding);
    return opened >= copies(plan, index + 1, plan->members[index].encoding);
}

bool group_plan_matches(const struct group_plan *plan, const struct group *group)
{
    if (!group)
        return plan->count == 0;

    /* A reference that takes no counter comes last. */
    size_t count = group->count;

    if (count && !group->members[count - 1].encoding.counters)
        count--;
    if (count != plan->count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!group_plan_keeps(plan, &group->members[i]) || !is_open(plan, i, group))
            return false;
    return true;
}

size_t group_plan_missing(const struct group_plan *plan, const struct group *group,
                          struct encoding missing[PACK_COUNTERS_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < plan->count; i++)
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
