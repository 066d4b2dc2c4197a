/* How the drivers hand out counters. Only x86 moves an event that has one to make room. */
#include "tests/sim/kernel/driver.h"

/* A fixed counter comes first. Of the general ones, x86 takes the lowest and MIPS the highest. */
static uint32_t choose_counter(const struct meaning *event, uint32_t taken)
{
    uint32_t open = event->counters & ~taken;

    if (!open)
        return 0;
    if (event->driver->family == FAMILY_X86 && !(open & ~ALL_GENERAL))
        return open & -open;
    return UINT32_C(1) << (31 - __builtin_clz(open));
}

static bool seat_as_is(struct seats *seats, const struct meaning *event)
{
    uint32_t counter = choose_counter(event, seats->taken);

    if (!counter)
        return false;
    seats->taken |= counter;
    seats->events[seats->count] = event;
    seats->counters[seats->count++] = counter;
    return true;
}

/* Starts afresh, with the most constrained events first. */
static bool reseat_all(struct seats *seats, const struct meaning *event)
{
    struct seats fresh = {0};

    if (!(event->counters & ALL_GENERAL) || seats->count == ARRAY_LENGTH(seats->events))
        return false;
    for (int choices = 1; fresh.count <= seats->count; choices++) {
        for (size_t i = 0; i <= seats->count; i++) {
            const struct meaning *next = i < seats->count ? seats->events[i] : event;

            if (__builtin_popcount(next->counters) == choices && !seat_as_is(&fresh, next))
                return false;
        }
    }
    *seats = fresh;
    return true;
}

/* Events share a register if they need the same value in it. */
static bool has_offcore_register(const struct seats *seats, uint64_t response)
{
    uint64_t first = 0;
    bool full = false;

    for (size_t i = 0; i < seats->count; i++) {
        uint64_t held = seats->events[i]->offcore;

        if (held == response)
            return true;
        full |= held && first && held != first;
        first = first ? first : held;
    }
    return !full;
}

bool sim_seats_add(struct seats *seats, const struct meaning *event)
{
    if (event->offcore && !has_offcore_register(seats, event->offcore))
        return false;
    return seat_as_is(seats, event) ||
           (event->driver->family == FAMILY_X86 && reseat_all(seats, event));
}

void sim_seats_remove(struct seats *seats, const struct meaning *event)
{
    for (size_t i = 0; i < seats->count; i++) {
        if (seats->events[i] == event) {
            seats->taken &= ~seats->counters[i];
            seats->count--;
            seats->events[i] = seats->events[seats->count];
            seats->counters[i] = seats->counters[seats->count];
            return;
        }
    }
}
