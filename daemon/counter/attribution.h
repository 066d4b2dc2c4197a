/*
 * Shares one CPU's CPU-wide counts out among the cgroups and processes that ran on it. The kernel
 * layer charges the increase of a planned list of events to whoever ran. A collection turns those
 * charges into counts for each client, and plans the list afresh, so it follows every regrouping.
 */
#pragma once

#include "daemon/counter/rotation.h"
#include "daemon/kernel/attribution.h"

/* What one of a client's events counted for one charge. */
struct attributed_count {
    size_t column;
    const struct pmu *pmu;
    /* How many groups take turns. 0 if the event is to run all the time, and needs no scaling. */
    unsigned turns;
    /* Without the time that is missing. */
    struct slice slice;
    /* With `partial`, time in which the event could not count, and why. */
    bool partial;
    uint64_t missing_ns;
    enum gap_cause cause;
};

struct attribution_client;

struct attribution_listener {
    bool by_process;
    /* Ask attribution_count() for what the charge holds. */
    void (*charged)(struct attribution_listener *listener, const struct attribution_client *client,
                    const struct kernel_charge *charge);
    /* The CPU has done work that was charged to nobody. */
    void (*lost)(struct attribution_listener *listener, const struct attribution_client *client,
                 enum gap_cause cause);
};

struct attributed_event {
    const struct vcounter *vcounter;
    size_t column;

    /* The rest is attribution.c's: what the plan in force has for it. */
    enum { EVENT_UNPLANNED, EVENT_STEADY, EVENT_ROTATING, EVENT_REFERENCE } role;
    uint8_t index, reference_index;
    bool had_source;
    /* Hotplug has killed it, which its own PMU context may not have seen yet. */
    bool dead;
};

/* The owner sets all but the link. */
struct attribution_client {
    struct attribution *attribution;
    struct attribution_listener *listener;
    struct attributed_event *events;
    size_t count;
    /* It hears of charges. Set it after a collection, since none before that has its events. */
    bool listening;
    TAILQ_ENTRY(attribution_client) link;
};

struct attribution {
    struct cpu_env *cpu;
    /* Oldest first, which is who gets a place in a full plan. */
    TAILQ_HEAD(, attribution_client) clients;
    /* The CPU-wide rotation at the last read of the core's groups, or NULL. */
    const struct rotation *rotation;
    /* While there is one, the virtual counters of its PMU context. They are told of each charge. */
    struct vcounter_list *vcounters;
    /* Its groups missed turns before that read, and why. */
    bool interrupted;
    enum gap_cause interruption;
    bool may_have_locked;
    uint64_t collected_at;
    /* The CPU was offline then, so it has made no charges since. */
    bool collected_offline;

    /* Of the plan in force. */
    bool has_core_events;
    unsigned turns;
    /* The index of each rotating group's reference. */
    uint64_t references;
    /* For the charge that is being delivered: summed over those. */
    struct kernel_charge_delta all_references;
};

void attribution_init(struct attribution *attribution, struct cpu_env *cpu);
/* The next collection plans its events. */
void attribution_join(struct attribution_client *client);
void attribution_leave(struct attribution_client *client);

void attribution_collect(struct attribution *attribution);
/* Call when the CPU-wide groups of a PMU have been read or closed. It collects if it has to. */
void attribution_follow_groups(struct attribution *attribution, const struct pmu *pmu,
                               const struct rotation *rotation, struct vcounter_list *vcounters);
/* Call before that, if hotplug has killed the groups and the CPU has been running since. */
void attribution_note_death(struct attribution *attribution);

struct attributed_count attribution_count(const struct attribution_client *client, size_t index,
                                          const struct kernel_charge *charge);
