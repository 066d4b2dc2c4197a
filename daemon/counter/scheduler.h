/* The machine's shared counters, seen as a whole. Sessions use them through counter_set.h. */
#pragma once

#include "daemon/counter/cgroup_ref.h"
#include "daemon/counter/env.h"
#include "daemon/counter/task_context.h"

struct scheduler;

struct scheduler *scheduler_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                                struct error *error);
/* Every counter set must be closed by now. */
void scheduler_free(struct scheduler *scheduler);
struct counter_env *scheduler_env(struct scheduler *scheduler);
struct cgroup_refs *scheduler_cgroups(struct scheduler *scheduler);

/* Call after machine_update(), with whether that succeeded. */
void scheduler_follow_hotplug(struct scheduler *scheduler, bool updated);

/* Gives up every core counter, or takes them back. It has happened once the counters settle. */
void scheduler_lend(struct scheduler *scheduler, bool lent);
bool scheduler_is_lent(const struct scheduler *scheduler);

/* Waits until the kernel's events match the counter sets. Zeroed, it is idle. */
struct scheduler_waiter {
    void (*done)(struct scheduler_waiter *waiter);
    uint64_t ticket;
    bool waiting;
    TAILQ_ENTRY(scheduler_waiter) link;
};

/* `done` is called from the loop, once all changes made so far have been carried out. */
void scheduler_await(struct scheduler *scheduler, struct scheduler_waiter *waiter,
                     void (*done)(struct scheduler_waiter *waiter));
void scheduler_cancel(struct scheduler *scheduler, struct scheduler_waiter *waiter);

struct scheduler_status {
    bool lent;
    /* CPUs whose counters are shared in time. */
    struct cpuset multiplexed;
    /* CPUs where other programs were found to hold counters, and the most they hold on one. */
    struct cpuset contested;
    unsigned most_held;
    /* Some CPU that is not isolated was found with every counter free. */
    bool has_free_cpu;
    /* Descriptors that counting holds, and may hold. */
    size_t descriptors;
    size_t descriptor_budget;
};

size_t scheduler_descriptor_budget(struct scheduler *scheduler);
void scheduler_status(struct scheduler *scheduler, struct scheduler_status *out);
/* Looks for other programs' events now, without stopping an exact count. */
void scheduler_survey(struct scheduler *scheduler);

/* For the owners of task contexts */

void scheduler_add_task(struct scheduler *scheduler, struct task_context *task);
/* Leaves it a share of each CPU's counters, once they settle. Only pinned events can be refused. */
bool scheduler_reserve_task(struct scheduler *scheduler, struct task_context *task,
                            struct error *error);
void scheduler_remove_task(struct scheduler *scheduler, struct task_context *task);
const struct task_list *scheduler_tasks(const struct scheduler *scheduler);
/* Whether on some CPU the events of processes do not all fit. */
bool scheduler_tasks_overcommitted(const struct scheduler *scheduler);
/* Whether on some CPU an event of a process has been left no counter that it can use. */
bool scheduler_tasks_starved(const struct scheduler *scheduler);
/* The counters that, on any CPU, are given to it or to a cgroup, or held by other programs. */
counter_mask scheduler_counters_in_use(const struct scheduler *scheduler);
/* How many probes there have been. Each takes the counters from unpinned processes for a moment. */
uint64_t scheduler_probe_count(const struct scheduler *scheduler);
/* Events that should have run did not, so another program may hold counters on some CPU. */
void scheduler_suspect_contention(struct scheduler *scheduler);

/* For counter sets */

struct cpu_context;

/* NULL if there is none. Opening makes one, and returns NULL only when out of memory. */
struct cpu_context *scheduler_find_cpu(const struct scheduler *scheduler, int cpu);
struct cpu_context *scheduler_open_cpu(struct scheduler *scheduler, int cpu);
/* Acts on the CPU context's flags. Call it after every call that changes a CPU context. */
void scheduler_follow_up(struct scheduler *scheduler, int cpu);
/* Steps a CPU context ahead of its place in the queue. Returns true if it has settled. */
bool scheduler_step(struct scheduler *scheduler, int cpu);
