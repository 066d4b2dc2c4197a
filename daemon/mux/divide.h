/*
 * Divides one CPU's counters between consumers: the kinds of event that can be running at the same
 * instant. The kernel is not fair between them, so each gets a share and multiplexes inside it.
 */
#pragma once

#include "daemon/mux/pack.h"

#define DEMAND_CLASSES_MAX 12

/* How many events want each set of counters. Zeroed, it is empty. */
struct demand {
    size_t class_count;
    /* One of the events takes two counters, and is counted here as two. */
    bool has_pair;
    struct demand_class {
        counter_mask allowed;
        size_t events;
        /* How many of them a division lets run at once. */
        size_t granted;
    } classes[DEMAND_CLASSES_MAX];
};

void demand_add(struct demand *demand, counter_mask allowed, size_t events);
void demand_add_pair(struct demand *demand, counter_mask allowed);
/* For events that run instead of those of `demand`. */
void demand_cover(struct demand *demand, const struct demand *other);
size_t demand_size(const struct demand *demand);

/* The order in which the kernel puts groups on the counters. */
enum precedence {
    PRECEDENCE_CPU_PINNED,
    PRECEDENCE_CGROUP_PINNED,
    PRECEDENCE_TASK_PINNED,
    PRECEDENCE_CPU,
    PRECEDENCE_CGROUP,
    PRECEDENCE_TASK,
    PRECEDENCE_COUNT,
};

struct consumer {
    struct demand demand;
    /* The counters that it takes at once, if it has groups that cannot be split. */
    size_t largest_group;
    enum precedence precedence;
    /* It gets all of its demand before anyone else gets any. */
    bool pinned;

    counter_mask share;
    /* All of its events can run at once. */
    bool fits;
    /* Some of its events cannot run at all. */
    bool starved;
};

struct counter_pool {
    counter_mask available;
    counter_mask general;
    /* The driver gives each event the highest free counter that suits it, and never moves one. */
    bool in_order;
};

/*
 * Fills in the results, which must be zero. The first consumer is the one that the kernel rotates,
 * which only works while it holds most of the general counters, so it gets those before the others
 * get their fill. Returns whether all fit.
 */
bool divide(struct consumer *consumers, size_t count, struct counter_pool pool);
