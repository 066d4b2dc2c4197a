/*
 * A PMU context is all that one PMU counts for one target on one CPU: the whole CPU, or a cgroup.
 * Its virtual counters are what sessions asked for, and outlive the kernel groups that feed them.
 * Changing the virtual counters or the terms only marks the PMU context; its CPU context applies
 * the change later.
 */
#pragma once

#include "daemon/counter/cgroup_ref.h"
#include "daemon/counter/group.h"
#include "daemon/mux/divide.h"
#include "daemon/mux/estimator.h"

/* Virtual counters of one event differ in bundle or pinning, and share a member where they can. */
struct vcounter {
    struct encoding encoding;
    uint64_t bundle;
    bool tight;
    bool pinned;
    struct pmu_context *pmu_ctx;
    size_t references;
    /* Its source. NULL while it has none, which makes time go missing. */
    struct group *group;
    size_t slot;
    /* Its place in the rotation that was planned last, or PACK_NOWHERE. */
    size_t turn;
    /* Its source changed since the last read, and how. */
    enum { VCOUNTER_STAYED, VCOUNTER_MOVED, VCOUNTER_PLACED } change;
    struct estimator estimator;
    TAILQ_ENTRY(vcounter) link;
};

/* What a core PMU context may use. */
struct terms {
    counter_mask pinned_share;
    counter_mask share;
    /* All that the kernel might give its rotating groups. */
    counter_mask room;
    /* Cgroups or processes need part of that room. */
    bool crowded;
    /* Members in the wrong order would stray onto counters that others need. */
    bool orderly;
};

struct rotation;

struct pmu_context {
    struct cpu_context *cpu_ctx;
    /* NULL for the whole CPU. */
    struct cgroup_ref *cgroup_ref;
    const struct pmu *pmu;
    TAILQ_HEAD(, vcounter) vcounters;
    /* Everything that is read. The pointers below are into this list, or NULL. */
    struct group_list groups;
    struct group *pinned, *steady, *clock;
    struct rotation *rotation;
    struct terms terms;
    /* The errno that left a virtual counter without a source, or 0. */
    int failure;
    uint64_t read_at;
    /* The part of the time that its target was running, lately. */
    double duty;
    /* Ends the intervals of a PMU that is not a core's, while the kernel shares it in time. */
    struct timer timer;
    bool seen_shared;
    bool marked;
    /* Hotplug may have killed its groups. */
    bool doubted;
    /* Its groups have to be opened again, to come after a newer one. */
    bool ahead_of_turn;
    TAILQ_ENTRY(pmu_context) link, mark_link;
};

/* PMU context.c */

struct pmu_context *pmu_context_find(struct cpu_context *cpu_ctx,
                                     const struct cgroup_ref *cgroup_ref, const struct pmu *pmu);
/* Makes the PMU context and the virtual counter if need be. NULL when out of memory. */
struct vcounter *vcounter_get(struct cpu_context *cpu_ctx, struct cgroup_ref *cgroup_ref,
                              const struct event_item *line, bool pinned);
void vcounter_put(struct vcounter *vcounter);
/* Makes the kernel's events match the virtual counters and the terms. Frees a PMU context without
 * virtual counters. */
void pmu_context_apply(struct pmu_context *pmu_ctx);

/* Its CPU is, or for an uncore PMU any CPU of the package. */
bool pmu_context_is_online(const struct pmu_context *pmu_ctx);
struct place pmu_context_place(const struct pmu_context *pmu_ctx);
/* Closes a group of the list, which may be NULL, and leaves its virtual counters without a source.
 */
void pmu_context_drop_group(struct pmu_context *pmu_ctx, struct group *group);
void pmu_context_drop_groups(struct pmu_context *pmu_ctx);

/* feed.c */

/* Reads every group and feeds the virtual counters. */
void pmu_context_read(struct pmu_context *pmu_ctx);

/* plain.c and layout.c: pmu_context_apply() for the other PMUs and for a core's */

void plain_apply(struct pmu_context *pmu_ctx);
void layout_apply(struct pmu_context *pmu_ctx);
/* With `sticky`, no event that is counting exactly moves to another group or counter. */
void layout_demand(const struct pmu_context *pmu_ctx, bool sticky, struct demand *pinned,
                   struct demand *rest);
