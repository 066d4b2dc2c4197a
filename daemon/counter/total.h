/* Sums of estimators, over CPUs and cgroups, and their differences over time. */
#pragma once

#include "daemon/mux/estimator.h"

/* 128 bits, modular. One CPU's count fits 64, but a machine's sum can outgrow them in months. */
struct u128 {
    uint64_t low;
    uint64_t high;
};

static inline void u128_add(struct u128 *sum, struct u128 term)
{
    sum->low += term.low;
    sum->high += term.high + (sum->low < term.low);
}

static inline void u128_subtract(struct u128 *sum, struct u128 term)
{
    sum->high -= term.high + (sum->low < term.low);
    sum->low -= term.low;
}

static inline bool u128_is_zero(struct u128 number)
{
    return !number.low && !number.high;
}

static inline double u128_to_double(struct u128 number)
{
    return (double)number.high * 0x1p64 + (double)number.low;
}

/* Zeroed, it is the sum of nothing. */
struct total {
    /* These grow with time, as in an estimator. */
    struct u128 value;
    struct u128 raw;
    struct u128 enabled_ns;
    struct u128 running_ns;
    struct gaps gaps;
    uint64_t estimates;
    struct doubt doubt;
    /* These belong to the instant. */
    struct doubt edge_doubt;
    /* The time of estimators that have had no turn, and so add nothing to the value yet. */
    double waiting_ns;
    /* The event exists somewhere in the sum. */
    bool present;
    /* Some part of it has what estimator_has_sample() asks for. */
    bool has_sample;
};

/* An estimator at the moment that a session began to follow it. */
struct baseline {
    uint64_t value, raw, enabled_ns, running_ns, estimates;
    /* The length of its open interval. */
    uint64_t open_ns;
    struct gaps gaps;
    struct doubt doubt, edge_doubt;
};

struct baseline baseline_of(const struct estimator *estimator);
void total_add_estimator(struct total *total, const struct estimator *estimator,
                         const struct baseline *baseline);
void total_add(struct total *total, const struct total *term);
/* Takes away the parts that grow. */
void total_subtract(struct total *total, const struct total *term);
/* For counts that have stopped: what was uncertain for the instant stays so for good. */
void total_freeze(struct total *total);
