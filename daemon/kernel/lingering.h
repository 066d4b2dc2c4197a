/*
 * Events that outlive their closing. A BPF map lets go of an event only after a grace period of
 * RCU, and until then it keeps its counter and its place in its group's readings. So an event that
 * has been in the map is disabled at its closing, and is left out of readings by its id.
 */
#pragma once

#include "base/buffer.h"

/* Zeroed, it is empty. */
struct lingering {
    /* For each descriptor, an int: the CPU whose plan it has been in, or -1. */
    struct buffer cpus;
    /* The events that were closed lately, by rising id. */
    struct closed_event *closed;
    size_t closed_count;
};

/* Call before the event goes into the map. False when out of memory. */
bool lingering_expect(struct lingering *lingering, int event, int cpu);
/* The CPU that lingering_expect() was given for this descriptor, or -1. */
int lingering_cpu_of(const struct lingering *lingering, int descriptor);
/* Call before such an event is closed. */
void lingering_add(struct lingering *lingering, int event, uint64_t now);
bool lingering_has(const struct lingering *lingering, uint64_t id);
void lingering_free(struct lingering *lingering);
