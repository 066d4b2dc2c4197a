/* A CPU context is one CPU: its PMU contexts, and the division of its core counters among them. */
#pragma once

#include "daemon/counter/pmu_context.h"
#include "daemon/counter/task_context.h"

/* What a call has left for the scheduler to do. */
enum cpu_flag {
    /* Call cpu_context_step() until it has settled. */
    CPU_FLAG_UNSETTLED = 1 << 0,
    CPU_FLAG_PROBED = 1 << 1,
};

/* What a CPU context knows of its scheduler. */
struct cpu_owner {
    const struct task_list *tasks;
    const bool *lent;
    /* Called after a timer has fired, since a timer has no caller to take the flags. */
    void (*take_flags)(struct cpu_owner *owner);
};

struct cpu_context;

/* NULL when out of memory. */
struct cpu_context *cpu_context_new(struct counter_env *env, int cpu, struct cpu_owner *owner);
/* Every virtual counter must have been put back. */
void cpu_context_free(struct cpu_context *cpu_ctx);
/* Returns the flags that calls have raised since the last time. */
unsigned cpu_context_take_flags(struct cpu_context *cpu_ctx);
/* Does one short piece of what is waiting. Returns true if nothing was. */
bool cpu_context_step(struct cpu_context *cpu_ctx);

/* NULL if there is none. Opening makes one, and returns NULL only when out of memory. */
struct pmu_context *cpu_context_find(const struct cpu_context *cpu_ctx,
                                     const struct cgroup_ref *cgroup, const struct pmu *pmu);
struct pmu_context *cpu_context_open(struct cpu_context *cpu_ctx, struct cgroup_ref *cgroup,
                                     const struct pmu *pmu);
/* Acts on the PMU context's flags. Call it after every call that changes a PMU context. */
void cpu_context_follow_up(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx);

void cpu_context_redivide(struct cpu_context *cpu_ctx);
/* Whether what is pinned here fits, and leaves a counter for all that is not. */
bool cpu_context_admit_pinned(struct cpu_context *cpu_ctx, struct error *error);
/* Another program seems to hold counters here. */
void cpu_context_suspect(struct cpu_context *cpu_ctx);
/* Looks for other programs' events, without stopping an exact count. */
void cpu_context_survey(struct cpu_context *cpu_ctx);
void cpu_context_follow_hotplug(struct cpu_context *cpu_ctx);
/* The list of online CPUs could not be read, so an offline one may be back. */
void cpu_context_doubt_offline(struct cpu_context *cpu_ctx);

bool cpu_context_fits_tasks(const struct cpu_context *cpu_ctx);
bool cpu_context_starves_tasks(const struct cpu_context *cpu_ctx);

struct cpu_status {
    bool multiplexed;
    /* `held` means nothing until it is. */
    bool probed;
    /* By other programs, and by PMU contexts. */
    counter_mask held, allocated;
};

struct cpu_status cpu_context_status(const struct cpu_context *cpu_ctx);
