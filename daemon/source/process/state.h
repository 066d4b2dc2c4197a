/* The inside of a process, shared by the files that plan, attach and read it. */
#pragma once

#include "daemon/counter/group.h"
#include "daemon/source/process/process.h"

#define PROCESS_NO_GROUP SIZE_MAX

/* A distinct event. Every thread has it in the same group and slot. */
struct process_event {
    const struct encoding *encoding;
    bool alternate;
    size_t group, slot;
    uint64_t delta;
};

/* Group 0 always runs, so it is the clock. It holds the software events, unless they are loose. */
struct process_group {
    const struct pmu *pmu;
    size_t size;
    /* Summed over the threads since the columns were last fed. */
    uint64_t enabled_delta, running_delta;
    bool interrupted;
    /* If pinned: how far its enabled time has fallen behind group 0's, unexplained. */
    int64_t behind_ns;
};

struct process_column {
    struct estimator estimator;
    bool present;
    /* Enabled less running time that is not accounted for yet. */
    int64_t lag_ns;
};

struct thread {
    pid_t id;
    /* Parallel to the process's. NULL if the thread is not counted. */
    struct group **groups;
};

struct process {
    struct scheduler *scheduler;
    struct counter_env *env;
    struct task_context task;
    const struct event_list *event_list;
    struct process_target target;
    /* The process as it was at the attaching. */
    struct kernel_task at_attach;
    struct process_event *events;
    size_t event_count;
    /* With `on_exec`, page faults show whether the counting outlived the exec. */
    struct encoding faults;
    size_t faults_event;
    bool has_faulted;
    /* The event of each line of the event list. */
    size_t *line_events;
    struct process_group *groups;
    size_t group_count;
    size_t core_groups;
    /* Every event has a group of its own. */
    bool loose;
    struct process_column *columns;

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
};

/* What reading each thread's groups one after another can put between their times. */
static inline int64_t process_read_slack_ns(const struct process *process)
{
    return (int64_t)(NS_PER_MS * process->thread_count);
}

/* process.c */

/* Plans a detached process again, with no two events in one group. */
void process_loosen(struct process *process);

/* process_attach.c */

void process_detach(struct process *process);

/* process_pinned.c */

/* Once the process is attached. */
void process_pinned_begin(struct process *process);
/* Before the columns are fed: marks the groups that have lost their counters as interrupted. */
void process_pinned_check(struct process *process);
/* A probe has put its pinned groups off their counters. */
void process_pinned_revive(struct process *process);

/* process_read.c */

/* Adds to the deltas. */
void process_read_thread(struct process *process, const struct thread *thread);
/* As far as the last read shows. Enabling its groups now would start them early. */
bool process_awaits_exec(const struct process *process, const struct thread *thread);
/* Brings process_awaits_exec() up to date. */
void process_notice_exec(struct process *process);
bool process_group_is_core(const struct process *process, size_t group);
void process_follow_loan(struct process *process);
/* Starts the timer that ends intervals, unless it is running. */
void process_monitor_sharing(struct process *process);
