/* What a session wants counted wherever it counts, and which of its columns each part adds to. */
#pragma once

#include "daemon/arch/machine.h"

/* The line only tells the planner of a bundle. */
#define ORDER_NO_COLUMN SIZE_MAX

struct order_line {
    const struct encoding *encoding;
    /* As in struct pack_item. */
    uint64_t bundle;
    bool tight;
    size_t column;
};

struct order {
    struct order_line *lines;
    size_t count;
    size_t column_count;
    bool pinned;
};

static inline counter_mask encoding_any_counters(const struct encoding *encoding)
{
    return encoding->counters | encoding->spare_counters;
}
