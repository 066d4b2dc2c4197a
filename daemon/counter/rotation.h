/* Groups that share their counters in time, and what keeps them rotating. */
#pragma once

#include "daemon/counter/env.h"
#include "daemon/counter/rotation_plan.h"

struct rotation;

/* Opens the plan's groups, which stay off. Returns 0 or a negative errno. */
int rotation_open(struct cpu_env *cpu, const struct rotation_plan *plan, struct rotation **out);
/* It must not be running. Accepts NULL. */
void rotation_free(struct rotation *rotation);
bool rotation_matches(const struct rotation *rotation, const struct rotation_plan *plan);
/* The kernel's tick has changed since it was planned. */
bool rotation_is_stale(const struct rotation *rotation);
/* The daemon gives the turns, and groups that are off have no enabled time to tell the span by. */
bool rotation_needs_clock(const struct rotation *rotation);

/* Adds its groups to those that are read. Returns 0 or a negative errno. */
int rotation_start(struct rotation *rotation, struct group_list *groups, const struct group *clock);
/* Takes its groups back, and leaves its virtual counters without a source. */
void rotation_stop(struct rotation *rotation, struct group_list *groups,
                   struct vcounter_list *vcounters);
struct group *rotation_source(const struct rotation *rotation, const struct vcounter *vcounter);

/* The event that every group carries, to scale by, or NULL. */
const struct encoding *rotation_reference(const struct rotation *rotation);
/* Its slot in one of the groups, or GROUP_NO_SLOT if there is none. */
size_t rotation_reference_slot(const struct rotation *rotation, const struct group *group);
unsigned rotation_turns(const struct rotation *rotation);
/* About how long its target runs before a group has its next turn. Never 0. */
uint64_t rotation_round_ns(const struct rotation *rotation);
/* Its groups, then the delay group if it has one, and then NULL. */
const struct group *rotation_group(const struct rotation *rotation, size_t index);
/* Whether, before the last read, the kernel rotated the groups while the daemon had stalled. */
bool rotation_may_have_locked(const struct rotation *rotation);
/* Whether, before the last read, groups missed turns that were theirs. If so, it says why. */
bool rotation_was_interrupted(const struct rotation *rotation, enum gap_cause *cause);

/* When the next move is due. */
uint64_t rotation_deadline(const struct rotation *rotation);
/* Chooses that move. Returns whether the groups have to be read before it is made. */
bool rotation_choose_move(struct rotation *rotation);
void rotation_make_move(struct rotation *rotation);

/* The daemon itself has kept the groups off the counters for this long, and until the next tick. */
void rotation_excuse(struct rotation *rotation, uint64_t absence_ns);
/* Call once the groups are read. Returns whether other programs took some of their time. */
bool rotation_account(struct rotation *rotation);
/* Then call this for each virtual counter that rotates. */
void rotation_update(const struct rotation *rotation, struct vcounter *vcounter);
