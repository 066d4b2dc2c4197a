/* The kernel groups that count the virtual counters of a core PMU. */
#pragma once

#include "daemon/counter/placement.h"
#include "daemon/counter/rotation.h"

/* The owner sets the first five fields and zeroes the rest, which only layout.c writes to. */
struct layout {
    struct cpu_env *cpu;
    const struct pmu *pmu;
    struct place place;
    struct vcounter_list *vcounters;
    /* The owner reads these. The pointers below are into this list, or NULL. */
    struct group_list *groups;

    struct group *pinned, *steady, *clock;
    struct rotation *rotation;
    struct allocation allocation;
    bool must_reopen;
};

/* One change of the layout, from layout_prepare() to layout_finish(). */
struct layout_change {
    struct group_plan pinned, steady;
    /* The rotation that is open but not running: the next one, and later the last. Or NULL. */
    struct rotation *standby;
    bool keeps_rotation;
    bool needs_clock;
    /* The groups are as planned. */
    bool done;
    /* The last errno that left a virtual counter without a source, or 0. */
    int failure;
    /* See in_order_must_precede_cgroups(). */
    bool cgroups_must_reopen;
};

enum allocation_effect { ALLOCATION_SAME, ALLOCATION_GROWS, ALLOCATION_SHRINKS };

void layout_demand(const struct layout *layout, enum placement_rule rule, struct demand *pinned,
                   struct demand *rest);
/* These two take effect at the next change. */
enum allocation_effect layout_allocate(struct layout *layout, const struct allocation *allocation);
void layout_reopen(struct layout *layout);

/* Does the slow work that disturbs no count. Returns whether layout_switch() is needed. */
bool layout_prepare(struct layout *layout, struct layout_change *change);
/* Comes between two reads, so that events which change their source miss only a moment. */
void layout_switch(struct layout *layout, struct layout_change *change);
void layout_finish(struct layout *layout, struct layout_change *change);
void layout_close_groups(struct layout *layout);

bool layout_holds_counters(const struct layout *layout);
counter_mask layout_counters(const struct layout *layout);

/* Call just after a read, and around a probe. Resuming returns false if a group was lost. */
void layout_pause(struct layout *layout);
bool layout_resume(struct layout *layout, uint64_t paused_ns);
