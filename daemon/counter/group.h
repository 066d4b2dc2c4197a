/* One kernel event group, and its deltas between the last two reads. Only group.c writes to it. */
#pragma once

#include <sys/queue.h>

#include "daemon/counter/event_list.h"
#include "daemon/mux/gap.h"

/* Where events count. */
struct place {
    struct kernel *kernel;
    int cpu;
    pid_t thread;
    kernel_handle cgroup;
};

enum group_role {
    /* Software events, or one event of a PMU that is not a core's. */
    GROUP_PLAIN,
    /* Core events that always count: those of pinned sessions, and the others if they fit. */
    GROUP_PINNED,
    GROUP_STEADY,
    GROUP_ROTATING,
    /* Counts nothing. Its enabled time is how long its target ran. */
    GROUP_CLOCK,
};

enum group_option {
    GROUP_WITH_PIN = 1 << 0,
    GROUP_ON_EXEC = 1 << 1,
    /*
     * Its first member leads it. Otherwise a dummy does, so that members can come and go, and so
     * that the group's shrinking shows when hotplug has killed it.
     */
    GROUP_WITHOUT_DUMMY = 1 << 2,
    /* It stays with its thread, and is not copied to those that the thread starts. */
    GROUP_NO_INHERIT = 1 << 3,
};

enum group_health {
    GROUP_HEALTHY,
    /* This read or the last one failed, or the group is pinned and had lost its counters. */
    GROUP_INTERRUPTED,
    /* Its CPU has been offline. The deltas are its last. */
    GROUP_DEAD,
    /* The same, and some of its last deltas could not be read. */
    GROUP_LOST,
};

/* Whether a group's present members have ever been on the counters together. */
enum group_proof {
    /* The next read still covers time before the last member joined. */
    GROUP_GROWN,
    GROUP_UNPROVEN,
    GROUP_PROVEN,
};

struct member {
    /* As it was opened, so it has no alternate. */
    struct encoding encoding;
    kernel_handle handle;
    uint64_t value;
    uint64_t delta;
};

struct group {
    struct place place;
    enum group_role role;
    unsigned options;
    kernel_handle leader;
    bool on;
    /* It is off only for a probe. */
    bool paused;
    struct member *members;
    size_t count;
    enum group_health health;
    /* The negative errno of the last read, or 0. */
    int unread;
    /* Why, if it is not healthy. */
    enum gap_cause cause;
    uint64_t enabled_ns, running_ns;
    uint64_t enabled_delta, running_delta;
    enum group_proof proof;
    /* Its enabled time since the last read in which it had run. */
    uint64_t waited_ns;
    TAILQ_ENTRY(group) link;
};

TAILQ_HEAD(group_list, group);

#define GROUP_MEMBERS_MAX (KERNEL_GROUP_MAX - 2)
#define GROUP_NO_SLOT SIZE_MAX

enum code_choice { CODE_PRIMARY, CODE_ALTERNATE };

/* The encoding as it is opened with that code, and so without an alternate. */
struct encoding encoding_choose(const struct encoding *encoding, enum code_choice choice);

/* These return 0 or a negative errno. A new group is off. */
int group_new(const struct place *place, enum group_role role, unsigned options,
              struct group **out);
int group_new_clock(const struct place *place, struct group **out);
int group_add(struct group *group, const struct encoding *encoding, enum code_choice choice);
/* Moves a live member to the end without losing a count. */
int group_move_last(struct group *group, size_t slot);
int group_enable(struct group *group);
int group_disable(struct group *group);
/* Turns it off if it is on. Resuming turns it on again, and does nothing to other groups. */
void group_pause(struct group *group);
int group_resume(struct group *group);
/* Tries a copy of it for the whole CPU. Returns -ENOSPC if that does not run. */
int group_prove(struct group *group);
/* If it is on: puts it back, with its inherited copies, should it have lost its pinned counters. */
void group_revive(const struct group *group);

/* The options that a group of this PMU needs. */
unsigned group_options_for(const struct pmu *pmu);
/* Whether closing this member would break the group up. */
bool group_is_led_by(const struct group *group, size_t slot);
/* Later members move down a slot. */
void group_remove(struct group *group, size_t slot);
void group_free(struct group *group);
size_t group_find(const struct group *group, const struct event_code *identity);
void group_read(struct group *group);

/* Why a core group that was planned to run has had to wait. */
enum gap_cause group_waiting_cause(const struct group *group);

/* Explains an errno from opening events on `target`, such as "CPU 3". Returns false. */
bool group_explain(int errnum, const char *target, struct error *error);
