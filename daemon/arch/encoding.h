/* How an event is opened on one PMU, and which of its counters it may use. */
#pragma once

#include <linux/perf_event.h>

#include "daemon/kernel/kernel.h"
#include "daemon/mux/pack.h"

/* General counters have the low bits of a mask, and fixed ones the high bits. */
#define GENERAL_COUNTERS_MAX 32
#define GENERAL_COUNTERS ((counter_mask)UINT32_MAX)
#define FIXED_COUNTER(number) (UINT64_C(1) << (GENERAL_COUNTERS_MAX + (number)))
/* Arm's. It comes after Intel's four. */
#define CYCLE_COUNTER FIXED_COUNTER(4)

/* The first `count` general counters. */
static inline counter_mask lowest_counters(unsigned count)
{
    return (UINT64_C(1) << count) - 1;
}

struct pmu;

struct encoding {
    const struct pmu *pmu;
    /* What is opened. */
    struct event_code code;
    /* Equal for every spelling of the same event on this PMU, such as `cycles` and `r11`. */
    struct event_code identity;
    /*
     * The counters that `code` may use; 0 unless the PMU is a core's. While the PMU's size is not
     * settled, they include some that it may not have.
     */
    counter_mask counters;
    /* Another raw code that counts the same on other counters, if `alternate_counters` is not 0. */
    struct event_code alternate_code;
    counter_mask alternate_counters;
    /*
     * The raw code of the event that has to lead its group, or 0. That is Intel's `slots`, for
     * itself and for the topdown-* events, which all share its counter and count in its modes.
     */
    uint64_t leader_config;
    /* It takes two counters, as AMD's FLOP event does. */
    bool paired;
};

/* Whether it is one of perf's portable events, which the driver turns into a raw code. */
static inline bool code_is_generic(const struct event_code *code)
{
    return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE;
}

/* Its type and exclusions as one number, for a hash. */
static inline uint64_t event_code_kind(const struct event_code *code)
{
    return (uint64_t)code->type << 4 | (uint64_t)code->exclude_host << 3 |
           (uint64_t)code->exclude_guest << 2 | (uint64_t)code->exclude_user << 1 |
           code->exclude_kernel;
}

static inline bool event_codes_equal(const struct event_code *a, const struct event_code *b)
{
    return a->config == b->config && a->type == b->type && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel && a->exclude_guest == b->exclude_guest &&
           a->exclude_host == b->exclude_host;
}

static inline bool encodings_count_the_same(const struct encoding *a, const struct encoding *b)
{
    return a->pmu == b->pmu && event_codes_equal(&a->identity, &b->identity);
}

/* The event that has to lead its group. */
static inline struct encoding encoding_leader(const struct encoding *encoding)
{
    struct encoding leader = *encoding;

    leader.code.config = leader.identity.config = encoding->leader_config;
    return leader;
}

static inline bool encoding_is_leader(const struct encoding *encoding)
{
    return encoding->leader_config && encoding->leader_config == encoding->identity.config;
}

/* Whether one counter serves both: they are the same event, or have the same leader. */
static inline bool encodings_share_counter(const struct encoding *a, const struct encoding *b)
{
    if (!a->leader_config || !b->leader_config)
        return encodings_count_the_same(a, b);

    struct encoding first = encoding_leader(a);
    struct encoding second = encoding_leader(b);

    return encodings_count_the_same(&first, &second);
}
