/*
 * The kernel layer's attribution: a BPF program reads CPU-wide events at each switch between
 * cgroups, and charges their increase to the one that ran. A CPU's charges gather in a buffer of
 * fixed size until the daemon collects them, so nothing in the kernel grows with the number of
 * cgroups, and a cgroup or process that has ended since still has its name.
 *
 * KERNEL_NOTICE_ATTRIBUTION comes when loading has ended, and when a CPU should be collected soon.
 * A buffer that fills up all the same loses detail, but no count. No user can take more than a
 * quarter of it for cgroups, and a quarter for processes.
 */
#pragma once

#include "daemon/kernel/kernel.h"

/* NULL if attribution should work here, and otherwise why not. It loads nothing. */
const char *kernel_attribution_obstacle(struct kernel *kernel);
/*
 * Returns 0 once the program is attached, or -EINPROGRESS: then call it again after the notice.
 * After any other failure, kernel_attribution_obstacle() says why.
 */
int kernel_attribution_start(struct kernel *kernel);
/* Detaches it and frees everything. Also while it loads, and if it never started. */
void kernel_attribution_stop(struct kernel *kernel);

#define KERNEL_ATTRIBUTED_MAX 64

/* What to charge on one CPU. */
struct kernel_attribution_plan {
    /* Otherwise it has no events, and the program returns at once there. Spans need no event. */
    bool active;
    size_t count;
    /* Distinct CPU-wide events of that CPU, with the members of a group next to each other. */
    kernel_handle events[KERNEL_ATTRIBUTED_MAX];
    /* It is in the same group as the one before: it shares its times, and is cheaper to read. */
    bool follows[KERNEL_ATTRIBUTED_MAX];
    /* Also reads them at each switch between the processes of one cgroup. */
    bool by_process;
};

/* Both times stand still while its group is disabled, or is pinned and has lost its counters. */
struct kernel_charge_delta {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* Processes that the buffer had no room for, and any process unless the plan is by process. */
#define KERNEL_PID_MERGED ((pid_t)-1)
/* A process outside the daemon's pid namespace. */
#define KERNEL_PID_HIDDEN ((pid_t)-2)

/* Users are told apart by a bucket of their real uid. Root is alone in the first. */
#define KERNEL_USER_BUCKETS 128
#define KERNEL_ROOT_BUCKET 0

/*
 * What one cgroup, without its descendants, or one process in it did on one CPU. A collection may
 * hold several charges for the same one, which add up.
 */
struct kernel_charge {
    uint64_t cgroup_id;
    /* As for kernel_cgroup_describe(), or NULL outside that tree. The idle task is in the root. */
    const char *cgroup;
    /* 0 for the idle task. */
    pid_t pid;
    /* With the pid, it names one process for good. Its unit is not that of a kernel_task. */
    uint64_t start_time;
    /* The name of its first thread at its latest charge, or "". */
    const char *command;
    /* Of the process's user at its latest charge. */
    unsigned user_bucket;
    /* With KERNEL_PID_MERGED: a bit for each bucket of those processes' users. None if unknown. */
    uint64_t merged_users[KERNEL_USER_BUCKETS / 64];
    /* How long it ran. */
    uint64_t span_ns;
    /*
     * A switch was missed, or a running task was moved from another CPU. Some of this may be
     * another's, or some of its own went to another, who is uncertain too.
     */
    bool uncertain;
    /* It holds the work of descendants that had no room, or whose path is too deep or too long. */
    bool merged;
    /* Bit i: the plan's event i could not be read for some of the span, as after its closing. */
    uint64_t unread;
    /* Bit i: it ran for less time than it was enabled. */
    uint64_t descheduled;
    /* Parallel to the plan that was in force, which is that of the previous collection. */
    const struct kernel_charge_delta *deltas;
};

/* The charge lasts for the call, which must not close an event nor call into attribution. */
typedef void kernel_charge_visitor(void *context, const struct kernel_charge *charge);

/*
 * Charges the task that is running, visits all charges since the last collection, and goes on under
 * `next`. An event that is in both plans loses nothing. A failure visits nothing, and the old plan
 * stays. An offline CPU's charges are visited too, and it has no new ones until it is collected
 * again. kernel_close() charges a planned event up to that moment, and takes it out by itself.
 */
int kernel_attribution_collect(struct kernel *kernel, int cpu,
                               const struct kernel_attribution_plan *next,
                               kernel_charge_visitor *visit, void *context);
/* After the notice: whether this CPU should be collected. It makes no system call. */
bool kernel_attribution_is_filling(struct kernel *kernel, int cpu);

/* Since it was attached, over all CPUs. All are 0 while it is not. */
struct kernel_attribution_cost {
    /* The switches at which it read events, and what one took on average, from a sample of them. */
    uint64_t switches;
    uint64_t switch_ns;
    uint64_t elapsed_ns;
    size_t map_bytes;
};

struct kernel_attribution_cost kernel_attribution_cost(struct kernel *kernel);
