#include "daemon/counter/placement.h"

bool placement_has_pinned(const struct vcounter_list *vcounters, const struct encoding *encoding)
{
    const struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, vcounters, link)
        if (vcounter->pinned && encodings_share_counter(&vcounter->encoding, encoding))
            return true;
    return false;
}

static enum group_role role_of(const struct placement *placement, const struct vcounter *vcounter)
{
    const struct event_code *identity = &vcounter->encoding.identity;

    if (vcounter->pinned)
        return GROUP_PINNED;
    if (placement->rule == PLACEMENT_KEEP_LIVE && !vcounter->encoding.leader_config) {
        if (vcounter->group && vcounter->group == placement->pinned)
            return GROUP_PINNED;
        /* It stays even if the event is pinned too, and is then counted twice. */
        if (group_find(placement->steady, identity) != GROUP_NO_SLOT)
            return GROUP_STEADY;
        if (group_find(placement->pinned, identity) != GROUP_NO_SLOT)
            return GROUP_PINNED;
    }
    if (placement_has_pinned(placement->vcounters, &vcounter->encoding))
        return GROUP_PINNED;
    return GROUP_STEADY;
}

static const struct group *group_of(const struct placement *placement, enum group_role role)
{
    return role == GROUP_PINNED ? placement->pinned : placement->steady;
}

static counter_mask allowed_counters(const struct placement *placement,
                                     const struct vcounter *vcounter, enum group_role role)
{
    const struct group *group = group_of(placement, role);
    size_t slot = group_find(group, &vcounter->encoding.identity);

    if (slot == GROUP_NO_SLOT || (role == GROUP_STEADY && placement->rule == PLACEMENT_AFRESH))
        return encoding_any_counters(&vcounter->encoding);
    return group->members[slot].encoding.counters;
}

static bool repeats_event(const struct placement *placement, const struct vcounter *vcounter,
                          enum group_role role)
{
    for (const struct vcounter *other = TAILQ_FIRST(placement->vcounters); other != vcounter;
         other = TAILQ_NEXT(other, link))
        if (encodings_share_counter(&other->encoding, &vcounter->encoding) &&
            role_of(placement, other) == role)
            return true;
    return false;
}

/* Where no dummy can lead, a leader that nobody wants stays for the sake of its members. */
static const struct encoding *unused_leader(const struct placement *placement, enum group_role role)
{
    const struct group *group = group_of(placement, role);
    const struct vcounter *vcounter;

    if (!group || !group_is_led_by(group, 0) ||
        vcounter_find(placement->vcounters, &group->members[0].encoding))
        return NULL;
    TAILQ_FOREACH (vcounter, placement->vcounters, link)
        if (vcounter->group == group)
            return &group->members[0].encoding;
    return NULL;
}

void placement_demand(const struct placement *placement, struct demand *pinned,
                      struct demand *steady)
{
    const struct encoding *pinned_leader = unused_leader(placement, GROUP_PINNED);
    const struct encoding *steady_leader = unused_leader(placement, GROUP_STEADY);
    const struct vcounter *vcounter;

    pinned->class_count = steady->class_count = 0;
    pinned->has_pair = steady->has_pair = false;
    if (pinned_leader)
        demand_add(pinned, pinned_leader->counters, 1);
    if (steady_leader && placement->rule == PLACEMENT_KEEP_LIVE)
        demand_add(steady, steady_leader->counters, 1);
    TAILQ_FOREACH (vcounter, placement->vcounters, link) {
        enum group_role role = role_of(placement, vcounter);
        struct demand *demand = role == GROUP_PINNED ? pinned : steady;

        if (repeats_event(placement, vcounter, role))
            continue;
        if (vcounter->encoding.paired)
            demand_add_pair(demand, vcounter->encoding.counters);
        else
            demand_add(demand, allowed_counters(placement, vcounter, role), 1);
    }
}

enum led_events { WITHOUT_LEADER, WITH_LEADER };

static bool add_events(const struct placement *placement, enum group_role role,
                       enum led_events kind, counter_mask share, struct group_plan *plan)
{
    const struct vcounter *vcounter;
    bool fits = true;

    group_plan_init(plan, share);
    TAILQ_FOREACH (vcounter, placement->vcounters, link) {
        enum led_events own = vcounter->encoding.leader_config ? WITH_LEADER : WITHOUT_LEADER;

        if (own != kind || role_of(placement, vcounter) != role)
            continue;
        if (group_plan_add(plan, &vcounter->encoding, allowed_counters(placement, vcounter, role)))
            continue;
        if (placement->rule == PLACEMENT_KEEP_LIVE ||
            encoding_any_counters(&vcounter->encoding) & share)
            fits = false;
    }
    return fits;
}

bool placement_plan(const struct placement *placement, enum group_role role, counter_mask share,
                    struct group_plan *plan)
{
    const struct encoding *leader = unused_leader(placement, role);
    bool fits = add_events(placement, role, WITHOUT_LEADER, share, plan);

    if (leader)
        group_plan_add_unused_leader(plan, leader);
    return fits;
}

bool placement_plan_slots(const struct placement *placement, enum group_role role,
                          counter_mask share, struct group_plan *plan)
{
    return add_events(placement, role, WITH_LEADER, share, plan);
}
