/* Packs events that do not fit at once into groups, and chooses who rotates them. */
#pragma once

#include "daemon/counter/group_plan.h"
#include "daemon/counter/vcounter.h"

/* The part of a CPU's counters that one core PMU context may use. */
struct allocation {
    counter_mask pinned_share;
    counter_mask share;
    /* All that the kernel might give its rotating groups. */
    counter_mask room;
    /* What other programs hold, or have been lent. */
    counter_mask held;
    bool lent;
    /* Cgroups or processes need part of that room. */
    bool room_is_shared;
    /* Unpinned cgroups have a share, whose groups the kernel would rotate along with the CPU's. */
    bool has_cgroups;
    /* Members in the wrong order would land on counters that others need. See in_order.h. */
    bool order_matters;
};

/* Beyond the tick of a kernel with HZ=100, turns that the daemon gives are the better ones. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

/* Set the first six, and zero the rest. */
struct rotation_plan {
    const struct pmu *pmu;
    const struct place *place;
    const struct allocation *allocation;
    struct vcounter **vcounters;
    size_t vcounter_count;
    /* The most members that a group may have, or 0 for as many as fit. */
    size_t size_limit;

    /* One that takes no counter is not in the groups' plans. */
    struct pmu_reference reference;
    struct group_plan *groups;
    size_t count;
    /* Empty if the daemon gives turns. */
    struct group_plan delay_group;
    /* Parallel to the virtual counters. */
    struct pack_item *items;
};

/* Returns false when out of memory. */
bool rotation_plan_make(struct rotation_plan *plan);
/* Tells each virtual counter its turn, once the plan is sure to be used. */
void rotation_plan_commit(const struct rotation_plan *plan);
void rotation_plan_free(struct rotation_plan *plan);
