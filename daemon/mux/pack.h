/* Packs events that do not all fit on the counters at once into groups that do. */
#pragma once

#include "daemon/mux/assignment.h"

#define PACK_NOWHERE SIZE_MAX
#define PACK_CYCLES SIZE_MAX

struct pack_item {
    /* Items with the same number are the same event, and share a counter. */
    size_t event;
    counter_mask allowed;
    /* Items with the same non-zero bundle stay in one group if they fit in one. */
    uint64_t bundle;
    /* The bundle is a metric's: it stays together even if that counts an event in two groups. */
    bool tight;
    /* It takes two of the allowed counters. */
    bool paired;
    /* The result: a group's number, or PACK_NOWHERE if no available counter can count it. */
    size_t group;
};

/* Sets each item's group, using as few as it can, and their number. False: out of memory. */
bool pack_items(struct pack_item *items, size_t count, counter_mask available, size_t *groups);
/*
 * The same, but each group keeps one of the counters of `*reference` for cycles, to scale by, which
 * items with the event PACK_CYCLES share. If  * that would split a metric or leave an event without
 * a counter, `*reference` becomes 0 instead.
 */
bool pack_with_reference(struct pack_item *items, size_t count, counter_mask available,
                         counter_mask *reference, size_t *groups);
