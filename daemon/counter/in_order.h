/*
 * MIPS's driver gives each event the highest free counter that suits it, in the order of opening,
 * and never moves one. So a member that suits any counter can sit on the only one that suits a
 * later member, or on one outside its share. These are the rules that follow for groups;
 * mux/in_order.h has those for shares.
 */
#pragma once

#include "daemon/counter/group_plan.h"

/*
 * Opens the members that the group lacks, in an order that suits every driver. It tries them all,
 * and returns the last failure.
 */
int in_order_fill(const struct group_plan *plan, struct group *group);
/* Whether that failure may be due to the leader, which only opening the group anew can move. */
bool in_order_blames_leader(const struct group *group, int status);
/* Whether the group would still be on its share once pruned and filled. */
bool in_order_stays_on_share(const struct group_plan *plan, const struct group *group);
/*
 * Whether cgroups' groups have to be opened again after a new group in this place. The kernel
 * schedules groups oldest first, and the shares assume that cgroups come after the CPU.
 */
bool in_order_must_precede_cgroups(const struct pmu *pmu, const struct place *place);
