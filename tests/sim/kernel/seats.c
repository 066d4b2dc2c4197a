/* How the drivers hand out counters. Only x86 and POWER move an event that has one to make room. */
#include "tests/sim/kernel/driver.h"

/* A fixed counter comes first. Of the general ones, x86 takes the lowest and MIPS the highest. */
static uint32_t choose_counter(const struct meaning *event, uint32_t taken)
{
    uint32_t open = event->counters & ~taken;

    if (event->paired)
        open &= ~taken >> 1;
    if (!open)
        return 0;
    if (event->paired)
        return (open & -open) * 3;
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
static bool has_filter_register(const struct seats *seats, const struct meaning *event)
{
    const struct meaning *first = NULL;
    unsigned registers = event->filter_kind == FILTER_OFFCORE ? 2 : 1;
    unsigned used = 0;

    for (size_t i = 0; i < seats->count; i++) {
        const struct meaning *other = seats->events[i];

        if (other->filter_kind != event->filter_kind)
            continue;
        if (other->filter == event->filter)
            return true;
        if (!first) {
            first = other;
            used = 1;
        } else if (other->filter != first->filter) {
            used = 2;
        }
    }
    return used < registers;
}

bool sim_seats_add(struct seats *seats, const struct meaning *event)
{
    if (event->filter_kind && !has_filter_register(seats, event))
        return false;
    if (seat_as_is(seats, event))
        return true;
    return (event->driver->family == FAMILY_X86 || event->driver->family == FAMILY_POWER) &&
           reseat_all(seats, event);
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
