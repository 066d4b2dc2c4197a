/* Decides which core events belong in the pinned group, and which share the steady one. */
#pragma once

#include "daemon/counter/group_plan.h"
#include "daemon/counter/vcounter.h"
#include "daemon/mux/divide.h"

enum placement_rule {
    /* No event that is counting exactly moves to another group or counter, which leaves a gap. */
    PLACEMENT_KEEP_LIVE,
    PLACEMENT_AFRESH,
};

struct placement {
    const struct vcounter_list *vcounters;
    /* The groups as they are now. Either may be NULL. */
    const struct group *pinned, *steady;
    enum placement_rule rule;
};

/* Whether this or another virtual counter has the event pinned, or one that shares its counter. */
bool placement_has_pinned(const struct vcounter_list *vcounters, const struct encoding *encoding);
void placement_demand(const struct placement *placement, struct demand *pinned,
                      struct demand *steady);
/*
 * Plans the GROUP_PINNED or the GROUP_STEADY, and returns whether all its events fit. When placing
 * afresh, those that no counter of the share can count are left out.
 */
bool placement_plan(const struct placement *placement, enum group_role role, counter_mask share,
                    struct group_plan *plan);
/* The same for the events that need a leader, which that leaves out. */
bool placement_plan_slots(const struct placement *placement, enum group_role role,
                          counter_mask share, struct group_plan *plan);
