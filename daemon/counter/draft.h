/* The members of a core group that is still on paper, seated on a share of the counters. */
#pragma once

#include "daemon/counter/group.h"

struct draft {
    struct assignment assignment;
    /* Parallel to the assignment's events. */
    const struct encoding *encodings[PACK_COUNTERS_MAX];
    struct encoding idle_leader;
};

void draft_init(struct draft *draft, counter_mask share);
/* Whether the event found a seat among `allowed`, or had one. */
bool draft_include(struct draft *draft, const struct encoding *encoding, counter_mask allowed);
/* Keeps a copy, since the group's own moves when the group changes. */
void draft_include_idle_leader(struct draft *draft, const struct encoding *leader);
/* Takes up one more general counter, if there is one. */
bool draft_pad(struct draft *draft, const struct pmu *pmu);
/* Whether the kernel could run both at once on `room`. */
bool drafts_fit_together(const struct draft *first, const struct draft *second, counter_mask room);

/* Whether the group, which may be NULL, has just these members. */
bool draft_matches(const struct draft *draft, const struct group *group);
/* Whether the group would stay on the share once pruned and filled, if seated in order. */
bool draft_is_orderly(const struct draft *draft, const struct group *group);
/* Closes the group's members that the draft lacks. Returns false if the whole group has to go. */
bool draft_prune(const struct draft *draft, struct group *group);
/* Opens the members that the group lacks. It tries them all, and returns the last failure. */
int draft_fill(const struct draft *draft, struct group *group);
