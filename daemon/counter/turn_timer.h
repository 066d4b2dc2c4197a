/*
 * Times the turns that the daemon gives to a rotation's groups, where the kernel does not rotate
 * them: how much the target runs, which their length follows, and what each group has had.
 */
#pragma once

#include "daemon/counter/env.h"
#include "daemon/counter/group.h"

struct turn_timer;

/* NULL when out of memory. */
struct turn_timer *turn_timer_new(struct cpu_env *cpu, size_t groups);
/* It must not be running. Accepts NULL. */
void turn_timer_free(struct turn_timer *timer);
/* The clock's enabled time is how long the target has run. */
void turn_timer_start(struct turn_timer *timer, const struct group *clock);
void turn_timer_stop(struct turn_timer *timer);

/* Call right after a read. */
void turn_timer_end_epoch(struct turn_timer *timer);
/* The part of the last epoch in which the target ran. */
double turn_timer_duty(const struct turn_timer *timer);

/* This group has had the turn since the last call. */
void turn_timer_charge(struct turn_timer *timer, size_t group);
/* Call at each read, after charging. */
void turn_timer_end_span(struct turn_timer *timer);
/* The part of that span in which the group had the turn. */
double turn_timer_share(const struct turn_timer *timer, size_t group);
