/*
 * Sorts what a counter measured into exact counts, estimates and gaps, for CPUs, cgroups and
 * processes alike. A gap is time in which an event should have counted and could not. It is left
 * out of the value, since nothing says what happened in it. Every gap passes through account_gap().
 */
#pragma once

#include "daemon/mux/estimator.h"

/* Of `span_ns`, only `covered_ns` are in the estimator. The span is partial even if that is all. */
void account_gap(struct estimator *estimator, uint64_t span_ns, uint64_t covered_ns,
                 enum gap_cause cause);

/* For a counter that was to run all the time. Returns whether it did not, which is a gap. */
bool account_unscaled(struct estimator *estimator, const struct slice *slice, enum gap_cause cause);

/* For one of `groups` that take equal turns, when the rotation was kept off the counters at times.
 */
void account_interrupted(struct estimator *estimator, const struct slice *slice, uint64_t groups,
                         enum gap_cause cause);

enum sharing {
    SHARING_NONE,
    SHARING_TURNS,
    /* The event has waited so long for a turn that the wait is a gap. */
    SHARING_STARVED,
};

/* For a counter that the kernel rotates as it sees fit. It starves after `patience_ns`. */
enum sharing account_kernel_rotated(struct estimator *estimator, const struct slice *slice,
                                    uint64_t patience_ns);
