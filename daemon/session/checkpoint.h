/* Lets a session that a reload has edited carry on from the counts of the one that it replaces. */
#pragma once

#include "daemon/session/table.h"

/* Both tables must be fresh. False when out of memory, and then their counts are as they were. */
bool checkpoint_restore(struct table *table, struct table *older);
