/*
 * The inside of daemon/counter. A CPU context is one CPU: its PMU contexts, and the division of its
 * counters. Changes put it in the counters' queue, and it then settles in short steps.
 */
#pragma once

#include "daemon/counter/pmu_context.h"

struct cpu_context {
    struct scheduler *scheduler;
    int cpu;
    bool online;
    /* From when it is known to have been offline; KERNEL_NEVER while that cannot be known. */
    uint64_t left_at;
    TAILQ_HEAD(, pmu_context) pmu_contexts;
    /* The PMU contexts that wait to be applied. Those that give counters up come first. */
    TAILQ_HEAD(, pmu_context) marked;
    bool needs_division;
    bool all_fit;
    bool processes_fit;
    /* Rotations whose turns the daemon gives. */
    size_t turning;

    /* What other programs' pinned events were last found to hold. */
    counter_mask held;
    bool suspected;
    uint64_t next_probe, probe_pause_ns;
    struct timer timer;

    /* Its place in the queue, or 0. */
    uint64_t ticket;
    TAILQ_ENTRY(cpu_context) link;
};

struct scheduler {
    struct counter_env env;
    bool lent;
    /* By CPU id. NULL for a CPU that nothing has counted on. */
    struct cpu_context **cpu_contexts;
    int cpu_context_count;
    LIST_HEAD(, cgroup_ref) cgroup_refs;
    struct task_list tasks;
    /* CPU contexts where the processes' events do not all fit. */
    size_t tight_cpu_contexts;
    /* Probes so far. Each takes the counters from processes for a moment. */
    uint64_t probes;

    TAILQ_HEAD(, cpu_context) queue;
    uint64_t last_ticket;
    TAILQ_HEAD(, scheduler_waiter) waiters;
    struct job job;
};

/* counters.c */

/* NULL when out of memory. */
struct cpu_context *scheduler_cpu_context(struct scheduler *scheduler, int cpu);
void scheduler_enqueue(struct cpu_context *cpu_ctx);
/* Calls a function on every CPU context. */
void scheduler_visit(struct scheduler *scheduler, void (*visit)(struct cpu_context *cpu_ctx));

/* CPU context.c */

void cpu_context_mark(struct pmu_context *pmu_ctx, bool shrinks);
void cpu_context_redivide(struct cpu_context *cpu_ctx);
/* Does one short piece of what is waiting. Returns true if nothing was. */
bool cpu_context_step(struct cpu_context *cpu_ctx);

/* shares.c */

/* Gives each core PMU context its terms, and marks those whose terms change. */
void shares_divide(struct cpu_context *cpu_ctx);
/* Whether what is pinned here fits, and leaves a counter for all that is not. */
bool shares_admit_pinned(struct cpu_context *cpu_ctx, struct error *error);

/* rivals.c */

/* Another program seems to hold counters here. */
void cpu_context_suspect(struct cpu_context *cpu_ctx);
/* Whether a probe would disturb no count. */
bool rivals_probe_is_free(const struct cpu_context *cpu_ctx);
void rivals_probe(struct cpu_context *cpu_ctx);
