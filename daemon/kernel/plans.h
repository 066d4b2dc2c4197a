/* Each CPU's plan for the BPF program, and the events that it needs in the map. */
#pragma once

#include "daemon/kernel/kernel.h"

/* Charges the event up to now and takes it out of that CPU's plan, if it is still in it. */
void plans_remove_event(struct kernel *kernel, int cpu, kernel_handle event);
