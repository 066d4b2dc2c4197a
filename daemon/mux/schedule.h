/*
 * When to act on one CPU's rotating groups. A schedule is a sequence of moves, each with the wait
 * that follows it. It is planned in epochs of about a second. There are two kinds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/random.h"

/* A move that is this late means that the daemon has stalled. */
#define SCHEDULE_STALL_NS UINT64_C(250000000)

enum schedule_action {
    /* Both read the groups first. */
    SCHEDULE_END_EPOCH = 1 << 0,
    SCHEDULE_READ = 1 << 1,
    SCHEDULE_DELAY_GROUP_ON = 1 << 2,
    SCHEDULE_DELAY_GROUP_OFF = 1 << 3,
    /* Enable `group` in place of the one before. */
    SCHEDULE_TURN = 1 << 4,
};

struct schedule_move {
    unsigned actions;
    size_t group;
    uint64_t wait_ns;
};

/* Set the first three, and zero the rest. */
struct schedule {
    struct random random;
    size_t groups;
    uint64_t tick_ns;

    /* For shifts, set it at the end of each epoch to disagreement_of() the groups. */
    double disagreement;

    uint64_t epochs, epochs_at_pace;
    /* Steps leave the rotation alone. */
    bool still;
    /* The delay group is on. */
    bool holding;
    size_t step, steps;
    /* How long a step takes. */
    uint64_t dwell_ns;
    /* The group that has this epoch's first turn. */
    size_t first;
};

/*
 * The kernel rotates the groups, one a tick, in a fixed order that locks onto periodic loads. An
 * extra group, the delay group, is enabled for a tick now and then, which delays the rotation by
 * exactly one slot. Each epoch steps through all the phases a whole number of times, with the same
 * whole number of rounds at each, so a locked load shows every group all of itself.
 */
struct schedule_move schedule_next_shift(struct schedule *schedule);

/* The daemon gives the groups turns of about `turn_ns`, where the kernel will not rotate them. */
struct schedule_move schedule_next_turn(struct schedule *schedule, uint64_t turn_ns);
/*
 * The turn for a target that runs `duty` of the time. `all_duty` is the sum for all such rotations
 * of the machine, and `neighbours` is how many there are on this CPU.
 */
uint64_t schedule_turn_ns(double duty, double all_duty, size_t neighbours);
