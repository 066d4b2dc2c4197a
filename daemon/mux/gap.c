#include "daemon/mux/gap.h"

#include <errno.h>

static const struct {
    const char *name;
    const char *text;
} causes[GAP_CAUSE_COUNT] = {
    [GAP_LENT] = {"lent", "the counters were lent to a program that reserved them"},
    [GAP_OTHER_PROGRAM] = {"other_program",
                           "another program was using the counters (`pmuctl doctor` says more)"},
    [GAP_NO_COUNTER] = {"no_counter", "other sessions had every counter that can count it"},
    [GAP_NO_TURN] = {"no_turn", "it has had no turn on a counter (count for longer, or ask for "
                                "fewer events)"},
    [GAP_GROUP_TOO_LARGE] =
        {"group_too_large",
         "the kernel accepted its group, which then did not fit on the free counters"},
    [GAP_HOTPLUG] = {"hotplug", "a CPU came online or went offline, or the machine slept"},
    [GAP_DESCRIPTORS] = {"descriptors",
                         "the daemon had no descriptor to open it with (raise LimitNOFILE)"},
    [GAP_KERNEL_ERROR] = {"kernel_error", "the kernel refused to open or to read it"},
    [GAP_RELOAD] = {"reload", "a reload added the event, or a CPU or cgroup, after the start"},
    [GAP_CGROUP_SKIPPED] = {"cgroup_skipped", "a matching cgroup was skipped for a time (match "
                                              "fewer, or raise LimitNOFILE)"},
    [GAP_CORE_TYPE] = {"core_type", "the process was multiplexed, and some types of core lack the "
                                    "event, so it cannot be scaled"},
    [GAP_PRIVILEGE] = {"privilege", "a process ran a setuid or setgid program, which Linux does "
                                    "not let us count"},
    [GAP_THREADS] = {"threads", "threads were created too fast to attach to them all"},
    [GAP_SENSOR] = {"sensor", "a sensor has gone, or cannot be read just now"},
    [GAP_NO_MATCH] =
        {"no_match",
         "the session waits for one (a path begins at the cgroup root, as in /proc/PID/cgroup)"},
    [GAP_CGROUP_LATE] = {"cgroup_late", "a new cgroup may have run before its counters were open "
                                        "(attribution avoids this; see `pmuctl doctor`)"},
    [GAP_CGROUPS_UNWATCHED] =
        {"cgroups_unwatched",
         "new cgroups may be going unseen (raise fs.inotify.max_user_watches)"},
    [GAP_CGROUPS_UNREADABLE] = {"cgroups_unreadable",
                                "the pattern leads through a cgroup that the daemon may not read "
                                "(make its folder readable)"},
    [GAP_ISOLATED] = {"isolated_cpus", "a cgroup may have run on isolated CPUs (name them in "
                                       "`cpus`, or with -C, to count there)"},
    [GAP_SWITCH_MISSED] = {"switch_missed", "a context switch was missed or a running task was "
                                            "moved, so some work may have been charged to another"},
    [GAP_ATTRIBUTION_FULL] = {"attribution_full",
                              "there were too many cgroups or processes to tell them all apart"},
    [GAP_TOO_MANY_EVENTS] = {"too_many_events",
                             "sessions want more events attributed than a CPU can have (count "
                             "fewer, or set attribution = native)"},
    [GAP_STALL] = {"stall", "the daemon was stopped or kept from running, and gave it no turn"},
};

_Static_assert(GAP_CAUSE_COUNT <= 8 * sizeof(gap_set), "a gap_set has a bit for each cause");

void gaps_note(struct gaps *gaps, enum gap_cause cause)
{
    gaps->count++;
    gaps->by_cause[cause]++;
    gaps->ever |= gap_bit(cause);
}

void gaps_add(struct gaps *gaps, const struct gaps *term)
{
    if (!term->ever)
        return;
    gaps->count += term->count;
    gaps->ever |= term->ever;
    for (size_t i = 0; i < GAP_CAUSE_COUNT; i++)
        gaps->by_cause[i] = (uint16_t)(gaps->by_cause[i] + term->by_cause[i]);
}

void gaps_subtract(struct gaps *gaps, const struct gaps *term)
{
    if (!term->ever)
        return;
    gaps->count -= term->count;
    gaps->ever |= term->ever;
    for (size_t i = 0; i < GAP_CAUSE_COUNT; i++)
        gaps->by_cause[i] = (uint16_t)(gaps->by_cause[i] - term->by_cause[i]);
}

gap_set gaps_causes(const struct gaps *gaps)
{
    gap_set found = 0;

    if (gaps->count == 0)
        return 0;
    for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (gaps->by_cause[cause])
            found |= gap_bit(cause);
    return found ? found : gaps->ever;
}

const char *gap_name(enum gap_cause cause)
{
    return causes[cause].name;
}

const char *gap_text(enum gap_cause cause)
{
    return causes[cause].text;
}

enum gap_cause gap_cause_of_errno(int errnum)
{
    switch (errnum) {
    case EMFILE:
    case ENFILE:
        return GAP_DESCRIPTORS;
    /* Someone has the PMU to itself, or a pinned group has lost its counters. */
    case EBUSY:
    case ENODATA:
        return GAP_OTHER_PROGRAM;
    case ENODEV:
        return GAP_HOTPLUG;
    default:
        return GAP_KERNEL_ERROR;
    }
}
