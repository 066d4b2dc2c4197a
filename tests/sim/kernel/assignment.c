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

static bool assign_as_is(struct assignment *assignment, const struct meaning *event)
{
    uint32_t counter = choose_counter(event, assignment->taken);

    if (!counter)
        return false;
    assignment->taken |= counter;
    assignment->events[assignment->count] = event;
    assignment->counters[assignment->count++] = counter;
    return true;
}

/* Starts afresh, with the most constrained events first. */
static bool reassign_all(struct assignment *assignment, const struct meaning *event)
{
    struct assignment fresh = {0};

    if (!(event->counters & ALL_GENERAL) || assignment->count == ARRAY_LENGTH(assignment->events))
        return false;
    for (int choices = 1; fresh.count <= assignment->count; choices++) {
        for (size_t i = 0; i <= assignment->count; i++) {
            const struct meaning *next = i < assignment->count ? assignment->events[i] : event;

            if (__builtin_popcount(next->counters) == choices && !assign_as_is(&fresh, next))
                return false;
        }
    }
    *assignment = fresh;
    return true;
}

/* Events share a register if they need the same value in it. */
static bool has_filter_register(const struct assignment *assignment, const struct meaning *event)
{
    const struct meaning *first = NULL;
    unsigned registers = event->filter_kind == FILTER_OFFCORE ? 2 : 1;
    unsigned used = 0;

    for (size_t i = 0; i < assignment->count; i++) {
        const struct meaning *other = assignment->events[i];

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

bool sim_assign(struct assignment *assignment, const struct meaning *event)
{
    if (event->filter_kind && !has_filter_register(assignment, event))
        return false;
    if (assign_as_is(assignment, event))
        return true;
    return (event->driver->family == FAMILY_X86 || event->driver->family == FAMILY_POWER) &&
           reassign_all(assignment, event);
}

void sim_unassign(struct assignment *assignment, const struct meaning *event)
{
    for (size_t i = 0; i < assignment->count; i++) {
        if (assignment->events[i] == event) {
            assignment->taken &= ~assignment->counters[i];
            assignment->count--;
            assignment->events[i] = assignment->events[assignment->count];
            assignment->counters[i] = assignment->counters[assignment->count];
            return;
        }
    }
}
