/*
 * A CPU's count, divided among the cgroups that ran on it. Programs differ far more from each other
 * than from one moment to the next, so filling in each one's unseen work at its own rate removes
 * the error that comes from which of them a group happened to see.
 */
#pragma once

#include "daemon/mux/sample.h"

struct cgroup_parts;

/* `*parts` may be NULL, and is freed with free(). Without room, the part is just not told apart. */
void cgroup_parts_add(struct cgroup_parts **parts, uint64_t key, const struct sample *sample);

struct cgroup_parts_sum {
    /* Their exposure in the open interval, and how much of it the event did not see. */
    double whole, unseen;
    /* The events in that, and the events in all of it had each part kept its earlier rate. */
    double fill, expected;
};

/* A part that has seen too little, now and before, borrows `common_rate`. */
struct cgroup_parts_sum cgroup_parts_sum(const struct cgroup_parts *parts, double common_rate);
/* Frees them, and sets NULL, if none ran in the interval. */
void cgroup_parts_end_interval(struct cgroup_parts **parts);
