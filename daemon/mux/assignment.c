#include "daemon/mux/assignment.h"

#include <assert.h>

void assignment_init(struct assignment *assignment, counter_mask available)
{
    assignment->available = available;
    assignment->taken = 0;
    assignment->count = 0;
}

/* An augmenting path of bipartite matching. It changes nothing unless it succeeds. */
static bool augment(struct assignment *assignment, uint8_t event, counter_mask *tried)
{
    counter_mask allowed = assignment->allowed[event];
    counter_mask vacant = allowed & ~assignment->taken;

    if (vacant) {
        assignment->taken |= highest_counter(vacant);
        assignment->event_on[highest_index(vacant)] = event;
        return true;
    }
    while (allowed & ~*tried) {
        unsigned counter = highest_index(allowed & ~*tried);

        *tried |= UINT64_C(1) << counter;
        if (augment(assignment, assignment->event_on[counter], tried)) {
            assignment->event_on[counter] = event;
            return true;
        }
    }
    return false;
}

bool assignment_add(struct assignment *assignment, counter_mask allowed)
{
    counter_mask tried = 0;

    if (assignment->taken == assignment->available)
        return false;
    assignment->allowed[assignment->count] = allowed & assignment->available;
    if (!augment(assignment, (uint8_t)assignment->count, &tried))
        return false;
    assignment->count++;
    return true;
}

bool assignment_add_pair(struct assignment *assignment, counter_mask allowed)
{
    struct assignment attempt = *assignment;

    for (int half = 0; half < 2; half++)
        if (!assignment_add(&attempt, allowed))
            return false;
    *assignment = attempt;
    return true;
}

counter_mask assignment_counter(const struct assignment *assignment, size_t index)
{
    counter_mask rest = assignment->taken;

    assert(index < assignment->count);
    while (assignment->event_on[highest_index(rest)] != index)
        rest &= ~highest_counter(rest);
    return highest_counter(rest);
}
