/* What a session wants counted wherever it counts, and which of its columns each part adds to. */
#pragma once

#include "daemon/machine/machine.h"

/* The item only tells the planner of a bundle. */
#define EVENT_NO_COLUMN SIZE_MAX

enum pinning { UNPINNED, PINNED };

struct event_item {
    const struct encoding *encoding;
    /* As in struct pack_item. */
    uint64_t bundle;
    bool tight;
    size_t column;
};

struct event_list {
    struct event_item *items;
    size_t count;
    size_t column_count;
    bool pinned;
};

static inline counter_mask encoding_any_counters(const struct encoding *encoding)
{
    return encoding->counters | encoding->alternate_counters;
}
