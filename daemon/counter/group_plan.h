/* The members that a core group should have, each assigned to a counter of a share. */
#pragma once

#include "daemon/counter/group.h"

struct group_plan {
    struct assignment assignment;
    size_t count;
    struct planned_member {
        const struct encoding *encoding;
        /* Its place in the assignment, which it shares with its leader if it needs one. */
        size_t place;
    } members[GROUP_MEMBERS_MAX];
    /* A leader that is only there for the sake of the others. */
    struct encoding own_leader;
};

void group_plan_init(struct group_plan *plan, counter_mask share);
/* Returns whether the event found a counter among `allowed`, or had one. It brings its leader. */
bool group_plan_add(struct group_plan *plan, const struct encoding *encoding, counter_mask allowed);
/* Keeps a copy, since the group's own moves when the group changes. */
void group_plan_add_unused_leader(struct group_plan *plan, const struct encoding *leader);
/* Takes up one more general counter, if there is one. */
bool group_plan_pad(struct group_plan *plan, const struct pmu *pmu);
/* Whether the kernel could run both at once on `room`. */
bool group_plans_fit_together(const struct group_plan *first, const struct group_plan *second,
                              counter_mask room);

/* The options that the group needs. */
unsigned group_plan_options(const struct group_plan *plan, const struct pmu *pmu);
/* Whether the group, which may be NULL, has just these members. */
bool group_plan_matches(const struct group_plan *plan, const struct group *group);
bool group_plan_keeps(const struct group_plan *plan, const struct member *member);
/* Lists the events that the group lacks, as they are to be opened, and returns their number. */
size_t group_plan_missing(const struct group_plan *plan, const struct group *group,
                          struct encoding missing[PACK_COUNTERS_MAX]);
/* Closes the members that the plan does not keep. Returns false if the whole group has to go. */
bool group_plan_prune(const struct group_plan *plan, struct group *group);
