/*
 * One event's running total: exact counts, estimates and gaps, added up over time.
 *
 * While the event shares its counter, time is cut into intervals and each is scaled by itself. They
 * end at reads, so that a client's window takes nothing from what happened before it. The
 * published value is the closed intervals plus a provisional tail, held to a high-water mark that
 * never feeds back into the estimate. A zeroed estimator is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "daemon/mux/cgroup_parts.h"
#include "daemon/mux/doubt.h"
#include "daemon/mux/gap.h"
#include "daemon/mux/variance_model.h"

/* The daemon reads about this often by itself. Clients' reads cut intervals down to the other. */
#define ESTIMATOR_INTERVAL_NS UINT64_C(1000000000)
#define ESTIMATOR_SHORTEST_INTERVAL_NS UINT64_C(200000000)
/* Less running time than this may be a single turn, which says nothing about the others. */
#define ESTIMATOR_SAMPLE_NS UINT64_C(5000000)

/* What a shared counter saw of some stretch of time. */
struct slice {
    uint64_t raw;
    uint64_t running_ns;
    uint64_t span_ns;
    /* The running time that a fair rotation gives it. */
    uint64_t due_ns;
    /* Where the daemon gives turns: its target's time in them, less their fair share of that. */
    int64_t surplus_ns;
    /*
     * Where every group carries cycles: those in this event's group, and those in all groups, with
     * the time that any group ran. Otherwise 0.
     */
    uint64_t cycles;
    uint64_t all_cycles;
    uint64_t all_running_ns;
    /* The kernel kept rotating while the daemon had stalled, and nothing broke a lock. */
    bool may_be_locked;
};

enum scaling { SCALING_TIME = 0, SCALING_CYCLES = 1 << 0, SCALING_PARTS = 1 << 1 };

struct estimator {
    /* These only grow. */
    uint64_t value;
    uint64_t raw;
    uint64_t enabled_ns;
    uint64_t running_ns;
    /* A span is partial, or estimated, if these moved during it. */
    struct gaps gaps;
    uint64_t estimates;
    struct doubt doubt;

    uint64_t closed;
    struct slice open;
    /* Events for each nanosecond: last time that it was known, and at the event's first turn. */
    double rate, first_rate;
    /* In cycles. */
    struct decayed_sums past;
    /* NULL unless it has been told of some. */
    struct cgroup_parts *parts;
    enum scaling parts_scaling;
    /* That of the intervals in `variance_model`. */
    enum scaling scaling;
    struct variance_model variance_model;
    /* How many have been closed, as far as it can count. */
    uint8_t intervals;
    bool open_lacks_cycles, has_rate;
    /* `variance_model` has intervals. */
    bool has_history;
    /* How long estimator_note_wait() has not seen it run. */
    uint64_t waited_ns;
};

/* Only needed after estimator_add_part(). */
void estimator_free(struct estimator *estimator);

/* Also ends any estimating. */
void estimator_add_exact(struct estimator *estimator, uint64_t raw, uint64_t running_ns);
/* For account_gap() alone. */
void estimator_add_gap(struct estimator *estimator, uint64_t gap_ns, enum gap_cause cause);
void estimator_add_slice(struct estimator *estimator, const struct slice *slice);
/* Tells what one cgroup did. Call it before adding the slice that this is a part of. */
void estimator_add_part(struct estimator *estimator, uint64_t key, const struct slice *slice);
/* A moment between two counters, filled in at the event's rate. */
void estimator_bridge(struct estimator *estimator, uint64_t gap_ns);

/* Returns how long the event has gone without a turn, up to the end of this slice. */
uint64_t estimator_note_wait(struct estimator *estimator, const struct slice *slice);

/* Whether a read at `now` is to close the interval that began at `*began`. If so, it moves that. */
static inline bool estimator_interval_ends(uint64_t *began, uint64_t now)
{
    if (now - *began < ESTIMATOR_SHORTEST_INTERVAL_NS)
        return false;
    *began = now;
    return true;
}

/*
 * Ends the interval, unless it has seen too little to stand by itself. `round_ns` is how long the
 * target runs before the rotation comes back to the event.
 */
void estimator_close(struct estimator *estimator, uint64_t round_ns);
/* Ends the interval whatever it has seen, and settles all that is provisional. */
void estimator_finish(struct estimator *estimator);

static inline bool estimator_is_open(const struct estimator *estimator)
{
    return estimator->open.span_ns > 0 || estimator->has_history;
}

/* The doubt that comes from reading now, in mid-interval. It does not add up over time. */
struct doubt estimator_edge_doubt(const struct estimator *estimator);
/* Whether it has seen enough, in all its life, for its own counts to say how wrong it may be. */
bool estimator_has_sample(const struct estimator *estimator);
