/*
 * A PMU context is all that one PMU counts for one target on one CPU: the whole CPU, or a cgroup.
 * It has virtual counters, and the kernel groups that are their sources. Changes to the first reach
 * the second at pmu_context_apply(), which the CPU context calls when it gets round to it.
 */
#pragma once

#include "daemon/counter/cgroup_ref.h"
#include "daemon/counter/layout.h"

/* What a call has found that the CPU context has to act on. */
enum pmu_flag {
    PMU_FLAG_NEEDS_APPLY = 1 << 0,
    /* The same, and it will give counters up. */
    PMU_FLAG_SHRINKS = 1 << 1,
    /* Other programs seem to hold counters. */
    PMU_FLAG_CONTENDED = 1 << 2,
    /* It has a group that may be unable to run. */
    PMU_FLAG_DOUBTFUL = 1 << 3,
    /* Such groups of cgroups have to be opened again, to come after its new one. */
    PMU_FLAG_NEW_PINNED = 1 << 4,
    PMU_FLAG_NEW_FLEXIBLE = 1 << 5,
};

struct pmu_context {
    /* These never change. `cgroup` is NULL for the whole CPU. */
    struct cpu_env *cpu;
    struct cgroup_ref *cgroup;
    const struct pmu *pmu;

    /* The CPU context's. */
    TAILQ_ENTRY(pmu_context) link, pending_link;
    bool pending;
    /* Of a cgroup's: its events have changed since it got its allocation; what they were then. */
    bool needs_allocation;
    uint64_t allocated_for;
    struct timer timer;

    /* Only pmu_context.c writes to the rest. */
    struct vcounter_list vcounters;
    struct group_list groups;
    /* Stays empty unless the PMU is a core's. */
    struct layout layout;
    unsigned flags;
    /* The errno that left a virtual counter without a source, or 0. */
    int failure;
    uint64_t read_at;
    /* The part of the time that its target was running, lately. */
    double duty;
    /* When its estimators' open interval began. */
    uint64_t interval_began;
    /* While the kernel rotates another PMU's events: when to see whether it still does. */
    uint64_t epoch_end;
    bool kernel_rotated;
    bool after_hotplug;
    /* What its core groups were opened under. */
    bool had_mediated_pmu;
};

TAILQ_HEAD(pmu_context_list, pmu_context);

/* NULL when out of memory. */
struct pmu_context *pmu_context_new(struct cpu_env *cpu, struct cgroup_ref *cgroup,
                                    const struct pmu *pmu);
/* It must have no virtual counters. */
void pmu_context_free(struct pmu_context *pmu_ctx);
/* Returns the flags that calls have raised since the last time. */
unsigned pmu_context_take_flags(struct pmu_context *pmu_ctx);

/* NULL when out of memory. */
struct vcounter *pmu_context_get(struct pmu_context *pmu_ctx, const struct event_item *item,
                                 enum pinning pinning);
void pmu_context_put(struct pmu_context *pmu_ctx, struct vcounter *vcounter);
void pmu_context_allocate(struct pmu_context *pmu_ctx, const struct allocation *allocation);
/* The next apply opens these groups again (enum reopen). Returns false if it has none. */
bool pmu_context_reopen(struct pmu_context *pmu_ctx, unsigned which);
/* Call with its CPU's state before the notice. */
void pmu_context_follow_hotplug(struct pmu_context *pmu_ctx, const struct cpu_env *before);
void pmu_context_apply(struct pmu_context *pmu_ctx);

/* Reads every group and updates the virtual counters. */
void pmu_context_read(struct pmu_context *pmu_ctx);
/* When pmu_context_tick() is due, or KERNEL_NEVER. */
uint64_t pmu_context_deadline(const struct pmu_context *pmu_ctx);
void pmu_context_tick(struct pmu_context *pmu_ctx);

/* Which flexible groups make way for a probe. Each depth includes those before it. */
enum pause_depth { PAUSE_ROTATIONS, PAUSE_CPU_GROUPS, PAUSE_ALL };

/* Around a probe. Both read the groups, and the time between is bridged for those that paused. */
void pmu_context_pause(struct pmu_context *pmu_ctx, enum pause_depth depth);
/* Returns whether a tick has put one of the groups that went on behind the probe's events. */
bool pmu_context_resume(struct pmu_context *pmu_ctx, uint64_t paused_ns);
/* See layout_split_stuck(). */
void pmu_context_split_stuck(struct pmu_context *pmu_ctx);

/* Its CPU is, or for an uncore PMU any CPU of its unit. */
bool pmu_context_is_online(const struct pmu_context *pmu_ctx);
