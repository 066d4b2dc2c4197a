/* The kernel groups of every PMU but a core's, whose events need no planning. */
#pragma once

#include "daemon/counter/vcounter.h"

/* Makes the groups match the virtual counters. Returns 0 or a negative errno. */
int noncore_apply(const struct place *place, struct vcounter_list *vcounters,
                  struct group_list *groups);
