/* The kernel's groups on one thread. Their counts include those of whatever it starts. */
#pragma once

#include "daemon/counter/group.h"
#include "daemon/source/process/plan.h"

struct thread {
    pid_t id;
    /* Parallel to the plan's. NULL if the thread is not counted. */
    struct group **groups;
};

/* What a process's threads have counted since its columns were last updated. */
struct process_deltas {
    uint64_t clock_ns;
    /* Summed over the core groups. The cycles are those of the plan's reference. */
    uint64_t all_running_ns, all_cycles;
    /* Parallel to the plan's. */
    struct event_delta {
        uint64_t count, enabled_ns, running_ns, cycles;
        bool interrupted;
        enum gap_cause cause;
    } * events;
    /* A core group was off for some of that time: at the daemon's own wish, or for a loan. */
    bool paused, lent;
    /* The daemon was not running when a pause should have ended. */
    bool stalled;
};

/* How long the process ran by the core groups' clock, if one of them was never off. */
uint64_t process_deltas_core_ns(const struct process_deltas *deltas, const struct plan *plan);

enum thread_option {
    THREAD_ON_EXEC = 1 << 0,
    THREAD_CORE_GROUPS_OFF = 1 << 1,
    THREAD_NO_INHERIT = 1 << 2,
};

/* Returns 0 or a negative errno. Close it in either case. */
int thread_open(struct thread *thread, const struct plan *plan, struct kernel *kernel,
                unsigned options);
void thread_close(struct thread *thread, const struct plan *plan);
void thread_read(const struct thread *thread, const struct plan *plan,
                 struct process_deltas *deltas);
/* As far as the last read shows. Enabling its groups now would start them early. */
bool thread_awaits_exec(const struct thread *thread);
