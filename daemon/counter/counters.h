/* The machine's shared counters, seen as a whole. Sessions use them through watch.h. */
#pragma once

#include "daemon/arch/machine.h"
#include "daemon/loop/loop.h"

struct counters;

struct counters *counters_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                              struct error *error);
/* Every watch must be closed by now. */
void counters_free(struct counters *counters);

/* Call after machine_update(), with whether that succeeded. */
void counters_follow_hotplug(struct counters *counters, bool updated);

/* Gives up every core counter, or takes them back. It has happened once the counters settle. */
void counters_lend(struct counters *counters, bool lent);

/* Waits until the kernel's events match what is watched. Zeroed, it is idle. */
struct counters_waiter {
    void (*done)(struct counters_waiter *waiter);
    uint64_t turn;
    bool waiting;
    TAILQ_ENTRY(counters_waiter) link;
};

/* `done` is called from the loop, once all changes made so far have been carried out. */
void counters_await(struct counters *counters, struct counters_waiter *waiter,
                    void (*done)(struct counters_waiter *waiter));
void counters_cancel(struct counters *counters, struct counters_waiter *waiter);

struct counters_status {
    bool lent;
    /* CPUs whose counters are shared in time. */
    struct cpuset multiplexed;
    /* CPUs where other programs were found to hold counters, and the most they hold on one. */
    struct cpuset contested;
    unsigned most_held;
    /* Descriptors that counting holds, and may hold. */
    size_t descriptors;
    size_t descriptor_budget;
};

size_t counters_descriptor_budget(struct counters *counters);
void counters_status(struct counters *counters, struct counters_status *out);
/* Looks for other programs' pinned events on the CPUs where that disturbs no count. */
void counters_survey(struct counters *counters);
