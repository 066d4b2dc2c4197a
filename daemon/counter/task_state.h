/* The inside of a task, shared by the files that plan, attach and read it. */
#pragma once

#include "daemon/counter/station.h"
#include "daemon/counter/task.h"

#define TASK_NO_GROUP SIZE_MAX

/* A distinct event. Every thread has it in the same group and slot. */
struct task_event {
    const struct encoding *encoding;
    bool spare;
    size_t group, slot;
    uint64_t gain;
};

/* Group 0 always runs, so it is the clock. It holds the software events, unless they are loose. */
struct task_group {
    const struct pmu *pmu;
    size_t size;
    /* Summed over the threads since the columns were last fed. */
    uint64_t enabled_gain, running_gain;
    bool interrupted;
    /* If pinned: how far its enabled time has fallen behind group 0's, unexplained. */
    int64_t behind_ns;
};

struct task_column {
    struct series series;
    bool present;
    /* Enabled less running time that is not accounted for yet. */
    int64_t lag_ns;
};

struct thread {
    pid_t id;
    /* Parallel to the task's. NULL if the thread is not counted. */
    struct group **groups;
};

struct task {
    struct counters *counters;
    const struct order *order;
    struct task_target target;
    /* The process as it was at the attaching. */
    struct kernel_task process;
    struct task_event *events;
    size_t event_count;
    /* With `on_exec`, page faults show whether the counting outlived the exec. */
    struct encoding faults;
    size_t faults_event;
    bool has_faulted;
    /* The event of each line of the order. */
    size_t *line_events;
    struct task_group *groups;
    size_t group_count;
    size_t core_groups;
    /* Every event has a group of its own. */
    bool loose;
    bool has_room;
    struct task_column *columns;

    /* Sorted by id. */
    struct thread *threads;
    size_t thread_count, thread_capacity;
    /* The next thread to attach to or to read. */
    size_t position;
    unsigned attempts, thread_attempts;
    /* The errno of a thread that could not be attached to, or 0. */
    int refusal;
    bool attached;
    /* Another session counts some of the same threads. */
    bool overlaps;
    /* Some threads are not counted: they were born during the attaching, or gained privilege. */
    bool incomplete;

    uint64_t pass_began, read_at, probes;
    /* A core group was off for some of the time since the last pass. */
    bool paused;
    bool was_lent;

    /* While its events share counters. */
    struct timer timer;
    struct job job;
    uint64_t interval_end;
    bool contended, sharing;
    size_t resting;

    LIST_ENTRY(task) link;
};

/* What reading each thread's groups one after another can put between their times. */
static inline int64_t task_read_slack_ns(const struct task *task)
{
    return (int64_t)(NS_PER_MS * task->thread_count);
}

/* task.c */

/* Plans a detached task again, with no two events in one group. */
void task_loosen(struct task *task);

/* task_attach.c */

void task_detach(struct task *task);

/* task_pinned.c */

/* Once the task is attached. */
void task_pinned_begin(struct task *task);
/* Before the columns are fed: marks the groups that have lost their counters as interrupted. */
void task_pinned_check(struct task *task);

/* task_read.c */

/* Adds to the gains. */
void task_read_thread(struct task *task, const struct thread *thread);
/* As far as the last read shows. Enabling its groups now would start them early. */
bool task_awaits_exec(const struct task *task, const struct thread *thread);
/* Brings task_awaits_exec() up to date. */
void task_notice_exec(struct task *task);
bool task_group_is_core(const struct task *task, size_t group);
void task_follow_loan(struct task *task);
/* Starts the timer that ends intervals, unless it is running. */
void task_watch_sharing(struct task *task);
