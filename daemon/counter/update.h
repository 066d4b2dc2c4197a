/* Turns what one read of a PMU context's groups found into exact counts, estimates and gaps. */
#pragma once

#include "daemon/counter/rotation.h"

struct update {
    const struct rotation *rotation;
    /* How long the target ran since the last read: measured if a group could, else a guess. */
    uint64_t span_ns;
    /* The target may have done work in that time, which is a gap for an event without a source. */
    bool may_have_run;
    /* Hotplug killed the groups at some point, and the CPU is back. */
    bool outlived_groups;
    /* A probe ran in that time. A tick during it puts a steady group behind the probe's events. */
    bool after_probe;

    /* Results: other programs took core counters; the kernel rotates another PMU's events. */
    bool contended;
    bool kernel_rotates;
    /* That tick came. */
    bool displaced;
};

void update_vcounter(struct update *update, struct vcounter *vcounter);
