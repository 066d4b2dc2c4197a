/*
 * When to act on one CPU's rotating groups. A schedule is a sequence of moves, each with the wait
 * that follows it. There are two kinds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/random.h"

/* A move that is this late means that the daemon has stalled. */
#define SCHEDULE_STALL_NS UINT64_C(250000000)

enum schedule_action {
    /* Read the groups, and end the interval or mark its tail. */
    SCHEDULE_CLOSE = 1 << 0,
    SCHEDULE_MARK = 1 << 1,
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

    /* Set it after a SCHEDULE_CLOSE, as estimator_disagreement() gives it. */
    double disagreement;

    uint64_t intervals, intervals_at_pace;
    /* Steps leave the rotation alone; each interval begins with a random jump; the delay group is
     * on. */
    bool still, jumping, holding;
    size_t step, steps, mark;
    /* How long a step takes. */
    uint64_t dwell_ns;
    size_t first;
    bool backwards;
};

/*
 * The kernel rotates the groups, one a tick, in a fixed order that locks onto periodic loads. An
 * extra group, the delay group, is enabled for a tick now and then, which delays the rotation by
 * exactly one slot. Each interval steps through all the phases a whole number of times, with the
 * same dwell at each, so a locked load shows every group all of itself.
 */
struct schedule_move schedule_next_shift(struct schedule *schedule);

/* The daemon gives the groups turns of about `turn_ns`, where the kernel will not rotate them. */
struct schedule_move schedule_next_turn(struct schedule *schedule, uint64_t turn_ns);
/*
 * Short turns sample better, and long ones cost less. So they grow with the number of such
 * rotations on the CPU, or for a whole CPU beside cgroups with the number of CPUs.
 */
uint64_t schedule_cgroup_turn_ns(size_t rotations);
uint64_t schedule_cpu_turn_ns(size_t cpus);
