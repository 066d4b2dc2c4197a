/* The groups of a rig that share their counters in time, and what keeps them rotating. */
#pragma once

#include "daemon/counter/draft.h"
#include "daemon/counter/rig.h"
#include "daemon/mux/schedule.h"

struct rota {
    struct rig *rig;
    struct group **groups;
    size_t count;
    /* With a spacer, the kernel rotates the groups. Without one, the daemon gives them turns. */
    struct group *spacer;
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
 * Packs the tallies into the rig's share and sets their turns. The result is the rig's own rota if
 * that has the same groups, or else a new one that is open but off. Returns 0 or a negative errno.
 */
int rota_plan(struct rig *rig, struct tally **tallies, size_t count, struct rota **out);
/* Accepts NULL. */
void rota_free(struct rota *rota);

/* rota.c */

/* Makes it its rig's rota. On failure it is freed. */
int rota_start(struct rota *rota);
/* Turns the rig's rota off and returns it, or NULL. Its tallies are left without a source. */
struct rota *rota_stop(struct rig *rig);
/* Groups that are off have no enabled time to tell the span by. */
bool rota_needs_clock(const struct rota *rota);
struct group *rota_source(const struct rota *rota, const struct tally *tally);

/* The daemon itself has kept the groups off the counters for this long, and until the next tick. */
void rota_excuse(struct rota *rota, uint64_t absence_ns);
/* Call once the groups are read, then feed each tally. Returns whether others took its time. */
bool rota_account(struct rota *rota);
void rota_feed(const struct rota *rota, struct tally *tally);
