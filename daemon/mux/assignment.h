/* Assigns events to counters, where each event may only use some of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One bit for each counter of a PMU. */
typedef uint64_t counter_mask;
#define PACK_COUNTERS_MAX 64

static inline unsigned counter_count(counter_mask counters)
{
    return (unsigned)__builtin_popcountll(counters);
}

/* There must be at least one. */
static inline unsigned highest_index(counter_mask counters)
{
    return (unsigned)(63 - __builtin_clzll(counters));
}

/* The highest of them, or 0. */
static inline counter_mask highest_counter(counter_mask counters)
{
    return counters ? UINT64_C(1) << highest_index(counters) : 0;
}

/* Earlier events move aside for later ones where they can. */
struct assignment {
    counter_mask available;
    counter_mask taken;
    size_t count;
    counter_mask allowed[PACK_COUNTERS_MAX];
    /* Which event has each taken counter. */
    uint8_t event_on[PACK_COUNTERS_MAX];
};

void assignment_init(struct assignment *assignment, counter_mask available);
/* Puts one more event on its highest free counter, or changes nothing and returns false. */
bool assignment_add(struct assignment *assignment, counter_mask allowed);
/* The same for an event that takes any two of them. It counts as two. */
bool assignment_add_pair(struct assignment *assignment, counter_mask allowed);
/* The counter of the event that was added `index`th. */
counter_mask assignment_counter(const struct assignment *assignment, size_t index);
