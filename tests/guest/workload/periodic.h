/* Known work that comes in bursts. */
#pragma once

#include "base/spin.h"

/*
 * Is busy for the first `duty` (0 to 1) of each period and asleep for the rest, for the whole
 * periods within `duration_ns`. Returns the instructions of its loops. About 40 a period are
 * outside them.
 */
uint64_t spin_periodically(uint64_t period_ns, double duty, uint64_t duration_ns);
/* The same with this many instructions in each period, so that it need not first measure its speed.
 */
uint64_t spin_in_bursts(uint64_t period_ns, uint64_t instructions, uint64_t duration_ns);
/* How fast spin() goes. It runs a quarter of a million instructions to find out. */
double measure_instructions_per_ns(void);
