/*
 * Which of a process's groups to keep off, and for how long.
 *
 * The kernel moves a process's groups on by one at each tick that finds it running. That can lock
 * onto a busy process, so one group is paused now and then, which changes the length of the round.
 * A process that works in short bursts may meet few ticks or none, and its last groups starve. The
 * pauses then give turns: all are off but as many as run at once. So they do in the first epoch,
 * and quickly, so that every group sees some of a program's start-up, or of a short command.
 *
 * One group, the anchor, stays on for a whole epoch of about a second, so that its enabled time is
 * the span. A software event's would not do: Linux may keep another clock for it, which leaves out
 * the cost of programming the counters at each wake-up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/random.h"

/* Zeroed, no group is off. */
struct pauses {
    size_t groups, anchor;
    /* Of the other groups, taken as a ring: the first that is off, and how many are. */
    size_t first, count;
    /* How many of them a turn has on, or 0 while the kernel's rotation serves. */
    size_t turn_size;
    /* It is the first epoch. */
    bool starting;
};

/* What the groups did in the epoch that has just ended. */
struct pause_report {
    uint64_t elapsed_ns;
    /* How long the process ran, and the sum of the groups' running times. */
    uint64_t span_ns, running_ns;
    /* The longest that it has run since some group's last turn. */
    uint64_t waited_ns;
};

/* Only for groups that are sure not to fit. About `at_once` of them do. */
void pauses_begin_first_epoch(struct pauses *pauses, size_t groups, size_t at_once,
                              struct random *random);
/* Call right after a read. */
void pauses_begin_epoch(struct pauses *pauses, size_t groups, const struct pause_report *report,
                        struct random *random);
/* Changes which groups are off, and returns how long that should last. */
uint64_t pauses_next(struct pauses *pauses, struct random *random);
bool pauses_is_off(const struct pauses *pauses, size_t group);
