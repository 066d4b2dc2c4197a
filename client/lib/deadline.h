/* The moment at which a blocking call gives up. */
#pragma once

#include <time.h>

#include "base/macros.h"

struct deadline {
    /* Negative for never. */
    int timeout_ms;
    uint64_t start_ns;
};

static inline uint64_t deadline_clock_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline struct deadline deadline_in(int timeout_ms)
{
    return (struct deadline){timeout_ms, deadline_clock_ns()};
}

/* As poll() wants it. */
static inline int deadline_left_ms(struct deadline deadline)
{
    if (deadline.timeout_ms < 0)
        return -1;

    uint64_t spent_ms = (deadline_clock_ns() - deadline.start_ns) / NS_PER_MS;

    return spent_ms < (uint64_t)deadline.timeout_ms ? deadline.timeout_ms - (int)spent_ms : 0;
}
