/* Fits events onto counters, and packs those that do not fit at once into groups. */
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

/* Events seated on counters. Earlier events move aside for later ones where they can. */
struct assignment {
    counter_mask available;
    counter_mask taken;
    size_t count;
    counter_mask allowed[PACK_COUNTERS_MAX];
    /* Which event sits on each taken counter. */
    uint8_t occupant[PACK_COUNTERS_MAX];
};

void assignment_init(struct assignment *assignment, counter_mask available);
/* Seats one more event, on its highest free counter, or changes nothing and returns false. */
bool assignment_add(struct assignment *assignment, counter_mask allowed);
/* The counter of the event that was added `index`th. */
counter_mask assignment_counter(const struct assignment *assignment, size_t index);

#define PACK_NOWHERE SIZE_MAX

struct pack_item {
    /* Items with the same number are the same event, and share a counter. */
    size_t event;
    counter_mask allowed;
    /* Items with the same non-zero bundle stay in one group if they fit in one. */
    uint64_t bundle;
    /* The bundle is a metric's: it stays together even if that counts an event in two groups. */
    bool tight;
    /* The result: a group's number, or PACK_NOWHERE if no available counter can count it. */
    size_t group;
};

/* Sets each item's group, using as few as it can, and their number. False: out of memory. */
bool pack_items(struct pack_item *items, size_t count, counter_mask available, size_t *groups);
