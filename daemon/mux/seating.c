#include "daemon/mux/pack.h"

void seating_init(struct seating *seating, counter_mask available)
{
    seating->available = available;
    seating->taken = 0;
    seating->count = 0;
}

/* An augmenting path of bipartite matching. It changes nothing unless it succeeds. */
static bool seat(struct seating *seating, uint8_t event, counter_mask *tried)
{
    counter_mask allowed = seating->allowed[event];
    counter_mask vacant = allowed & ~seating->taken;

    if (vacant) {
        seating->taken |= highest_counter(vacant);
        seating->occupant[highest_index(vacant)] = event;
        return true;
    }
    while (allowed & ~*tried) {
        unsigned counter = highest_index(allowed & ~*tried);

        *tried |= UINT64_C(1) << counter;
        if (seat(seating, seating->occupant[counter], tried)) {
            seating->occupant[counter] = event;
            return true;
        }
    }
    return false;
}

bool seating_add(struct seating *seating, counter_mask allowed)
{
    counter_mask tried = 0;

    if (seating->taken == seating->available)
        return false;
    seating->allowed[seating->count] = allowed & seating->available;
    if (!seat(seating, (uint8_t)seating->count, &tried))
        return false;
    seating->count++;
    return true;
}

counter_mask seating_counter(const struct seating *seating, size_t index)
{
    for (counter_mask rest = seating->taken; rest;) {
        unsigned counter = highest_index(rest);

        if (seating->occupant[counter] == index)
            return UINT64_C(1) << counter;
        rest &= ~(UINT64_C(1) << counter);
    }
    return 0;
}
