/*
 * Why part of a count is missing. To add a cause, add it here, to the table in gap.c, and to the
 * table in docs/multiplexing.md.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum gap_cause {
    GAP_LENT,
    GAP_OTHER_PROGRAM,
    GAP_NO_COUNTER,
    GAP_NO_TURN,
    GAP_GROUP_TOO_LARGE,
    GAP_HOTPLUG,
    GAP_DESCRIPTORS,
    GAP_KERNEL_ERROR,
    GAP_RELOAD,
    GAP_CGROUP_SKIPPED,
    GAP_CORE_TYPE,
    GAP_PRIVILEGE,
    GAP_THREADS,
    GAP_NO_MATCH,
    GAP_CGROUP_LATE,
    GAP_CGROUPS_UNWATCHED,
    GAP_CGROUPS_UNREADABLE,
    GAP_ISOLATED,
    GAP_SWITCH_MISSED,
    GAP_ATTRIBUTION_FULL,
    GAP_TOO_MANY_EVENTS,
    GAP_STALL,
    GAP_SENSOR,
    GAP_CAUSE_COUNT,
};

typedef uint32_t gap_set;

static inline gap_set gap_bit(enum gap_cause cause)
{
    return UINT32_C(1) << cause;
}

/* How many gaps there have been. Like counts, these are added over CPUs and subtracted over time.
 */
struct gaps {
    uint64_t count;
    /* Modular, to keep this small. `ever` stands in when they have all come full circle. */
    uint16_t by_cause[GAP_CAUSE_COUNT];
    gap_set ever;
};

void gaps_note(struct gaps *gaps, enum gap_cause cause);
void gaps_add(struct gaps *gaps, const struct gaps *term);
void gaps_subtract(struct gaps *gaps, const struct gaps *term);
/* Empty only if there were no gaps. */
gap_set gaps_causes(const struct gaps *gaps);

/* A stable word for programs. */
const char *gap_name(enum gap_cause cause);
/* A clause for people, with the remedy if there is one. */
const char *gap_text(enum gap_cause cause);
/* The cause of a gap that a failed kernel call leaves. */
enum gap_cause gap_cause_of_errno(int errnum);
