/* The part of a CPU's counters that one core PMU context may use. */
#pragma once

#include "daemon/mux/pack.h"

struct allocation {
    counter_mask pinned_share;
    counter_mask share;
    /* All that the kernel might give its rotating groups. */
    counter_mask room;
    /* Cgroups or processes need part of that room. */
    bool room_is_shared;
    /* Members in the wrong order would land on counters that others need. See in_order.h. */
    bool order_matters;
};
