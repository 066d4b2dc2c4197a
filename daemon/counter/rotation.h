/* The groups of a PMU context that share their counters in time, and what keeps them rotating. */
#pragma once

#include "daemon/counter/draft.h"
#include "daemon/counter/pmu_context.h"
#include "daemon/mux/schedule.h"

struct rotation {
    struct pmu_context *pmu_ctx;
    struct group **groups;
    size_t count;
    /* With a delay group, the kernel rotates the groups. Without one, the daemon gives them turns.
     */
    struct group *delay_group;
    /* Every group carries cycles, to scale by. */
    bool has_reference;
    struct schedule schedule;
    struct timer timer;
    size_t current;

    /* What all groups gained at the last read. */
    uint64_t all_cycles, all_running_ns;
    /* Time in this interval when no group ran, and how much of that the daemon may have caused. */
    int64_t idle_ns, excused_ns;
    bool robbed;
};

/* rota_plan.c */

/*
 * Packs the virtual counters into the PMU context's share and sets their turns. The result is the
 * PMU context's own rotation if that has the same groups, or else a new one that is open but off.
 * Returns 0 or a negative errno.
 */
int rotation_plan(struct pmu_context *pmu_ctx, struct vcounter **vcounters, size_t count,
                  struct rotation **out);
/* Accepts NULL. */
void rotation_free(struct rotation *rotation);

/* rotation.c */

/* Makes it its PMU context's rotation. On failure it is freed. */
int rotation_start(struct rotation *rotation);
/* Turns the PMU context's rotation off and returns it, or NULL. Its virtual counters are left
 * without a source. */
struct rotation *rotation_stop(struct pmu_context *pmu_ctx);
/* Groups that are off have no enabled time to tell the span by. */
bool rotation_needs_clock(const struct rotation *rotation);
struct group *rotation_source(const struct rotation *rotation, const struct vcounter *vcounter);

/* The daemon itself has kept the groups off the counters for this long, and until the next tick. */
void rotation_excuse(struct rotation *rotation, uint64_t absence_ns);
/* Call once the groups are read, then feed each virtual counter. Returns whether others took its
 * time. */
bool rotation_account(struct rotation *rotation);
void rotation_feed(const struct rotation *rotation, struct vcounter *vcounter);
