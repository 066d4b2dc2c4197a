/*
 * Adds attributed counts to rows. An exact count goes straight in. Multiplexed ones go to a pool:
 * one estimator for a row's event on all the CPUs that rotate it alike. An estimator for each CPU
 * would take memory for every pair of cgroup and CPU, and see too little of a cgroup that moves
 * about.
 */
#pragma once

#include "daemon/counter/attribution.h"
#include "daemon/source/cpu_list.h"

struct pools {
    struct loop *loop;
    struct rows *rows;
    LIST_HEAD(, row_pools) all;
    /* Runs while there are any, to end their intervals and to free those that are idle. */
    struct timer timer;
    uint64_t interval_began;
    /* Something was multiplexed since the timer's last tick. */
    bool fed;
};

/* Whatever the row gains, `cpu` gains too, unless that is NULL. */
void pools_add(struct pools *pools, struct row *row, struct row *cpu,
               const struct attributed_count *count);
/* Call when every CPU has been read. An interval that is too young stays open. */
void pools_close_interval(struct pools *pools);
void pools_add_to(const struct pools *pools, const struct cpu_list *cpus,
                  struct snapshot *snapshot);
void pools_free(struct pools *pools);
