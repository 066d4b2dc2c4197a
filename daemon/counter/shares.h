/*
 * Decides who may use which of a CPU's counters. The consumers are those who can be counting at one
 * instant: the whole CPU, one process, and one cgroup for each level of nesting. Each kind has a
 * second consumer for its pinned events.
 */
#pragma once

#include "daemon/counter/pmu_context.h"
#include "daemon/counter/task_context.h"

/* Deeper cgroups get no counters. */
#define CGROUP_LEVELS 6

enum { KIND_CPU, KIND_PROCESS, KIND_CGROUP, KIND_COUNT = KIND_CGROUP + CGROUP_LEVELS };

/* The caller sets the first four fields. */
struct shares {
    const struct pmu *pmu;
    counter_mask available;
    const struct pmu_context_list *pmu_contexts;
    const struct task_list *tasks;
    /* The unpinned ones, then the pinned. */
    struct consumer consumers[2 * KIND_COUNT];
};

/* Returns whether everything fits. The functions below tell the results. */
bool shares_divide(struct shares *shares, enum placement_rule rule);
bool shares_are_wanted(const struct shares *shares);
struct allocation shares_allocation(const struct shares *shares, const struct pmu_context *pmu_ctx);
bool shares_fit_tasks(const struct shares *shares);
bool shares_starve_tasks(const struct shares *shares);
/* Whether what is pinned fits, and leaves a counter for all that is not. */
bool shares_admit_pinned(const struct shares *shares, int cpu, struct error *error);
