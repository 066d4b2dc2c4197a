/* The kernel groups that count the virtual counters of a core PMU. */
#pragma once

#include "daemon/counter/placement.h"
#include "daemon/counter/rotation.h"

/* Groups to open again at the next change. */
enum reopen { REOPEN_PINNED = 1 << 0, REOPEN_FLEXIBLE = 1 << 1 };

/* The owner sets the first five fields and zeroes the rest, which only layout.c writes to. */
struct layout {
    struct cpu_env *cpu;
    const struct pmu *pmu;
    struct place place;
    struct vcounter_list *vcounters;
    /* The owner reads these. The pointers below are into this list, or NULL. */
    struct group_list *groups;

    struct group *pinned, *steady, *slots, *clock;
    struct rotation *rotation;
    struct allocation allocation;
    /* Of enum reopen. */
    unsigned must_reopen;
    /* The most members that an unpinned group may have, or 0 for as many as fit. */
    size_t size_limit;
};

/* One change of the layout, from layout_prepare() to layout_finish(). */
struct layout_change {
    struct group_plan pinned, steady, slots;
    enum group_role slots_role;
    /* The rotation that is open but not running: the next one, and later the last. Or NULL. */
    struct rotation *standby;
    bool keeps_rotation;
    bool needs_clock;
    /* The groups are as planned. */
    bool done;
    /* The last errno that left a virtual counter without a source, or 0. */
    int failure;
    /* See in_order_must_precede_cgroups(). */
    unsigned cgroups_must_reopen;
    /* The driver refused a group, and the next change will split it. */
    bool refused;
};

enum allocation_effect { ALLOCATION_SAME, ALLOCATION_GROWS, ALLOCATION_SHRINKS };

void layout_demand(const struct layout *layout, enum placement_rule rule, struct demand *pinned,
                   struct demand *rest);
/* These two take effect at the next change. */
enum allocation_effect layout_allocate(struct layout *layout, const struct allocation *allocation);
void layout_reopen(struct layout *layout, unsigned which);

/* Does the slow work that disturbs no count. Returns whether layout_switch() is needed. */
bool layout_prepare(struct layout *layout, struct layout_change *change);
/* Comes between two reads, so that events which change their source miss only a moment. */
void layout_switch(struct layout *layout, struct layout_change *change);
void layout_finish(struct layout *layout, struct layout_change *change);
void layout_close_groups(struct layout *layout);

bool layout_holds_counters(const struct layout *layout);
counter_mask layout_counters(const struct layout *layout);

/* A group that the driver accepted, and that may be unable ever to run. */
bool layout_has_doubtful_group(const struct layout *layout);
/* Tries those while all others are paused. Returns true if the next change will split one. */
bool layout_split_stuck(struct layout *layout);
/* An event has left, and may have been the one that groups had to be split for. */
void layout_forget_splits(struct layout *layout);
