/*
 * One event's running total: exact counts, estimates and gaps, added up over time.
 *
 * While the event shares its counter, time is cut into intervals and each is scaled by itself. The
 * published value is the closed intervals plus a provisional tail, held to a high-water mark that
 * never feeds back into the estimate. A zeroed estimator is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "daemon/mux/gap.h"

/* Intervals last about this long. */
#define ESTIMATOR_INTERVAL_NS UINT64_C(1000000000)

/* What a shared counter saw of some stretch of time. */
struct slice {
    uint64_t raw;
    uint64_t running_ns;
    uint64_t span_ns;
    /* The running time that a fair rotation gives it. */
    uint64_t due_ns;
    /*
     * Where every group carries cycles: those in this event's group, and those in all groups, with
     * the time that any group ran. Otherwise 0.
     */
    uint64_t cycles;
    uint64_t all_cycles;
    uint64_t all_running_ns;
};

/* What recent intervals say about the next. Rates are for each cycle or for each nanosecond. */
struct history {
    unsigned intervals;
    bool by_cycles;
    double rates[2];
    /* The size of an interval at the highest recent rate, which the next two are relative to. */
    double scale;
    /* The length of the last one. */
    double seconds;
    /* Mean squares: of the error of a second's interval, and of the error from stopping inside one.
     */
    double noise;
    double edge;
    /* These fade: events and cycles seen together, and cycles filled in at their ratio. */
    double events, cycles, unseen;
};

struct estimator {
    /* These only grow. */
    uint64_t value;
    uint64_t raw;
    uint64_t enabled_ns;
    uint64_t running_ns;
    /* A span is partial, or estimated, if these moved during it. */
    struct gaps gaps;
    uint64_t estimates;
    double variance;

    uint64_t closed;
    struct slice open;
    bool open_lacks_cycles;
    /* The tail and its exposure at estimator_mark(). */
    double mark_tail, mark_exposure;
    /* Events for each nanosecond, last time that it was known. */
    double rate;
    bool has_rate;
    struct history history;
    /* Closed intervals whose error is not in `variance` yet. */
    double unbounded_squares, unbounded_filled;
    uint64_t unbounded_ns;
    /* How long estimator_note_wait() has not seen it run. */
    uint64_t waited_ns;
};

/* Also ends any estimating. */
void estimator_add_exact(struct estimator *estimator, uint64_t raw, uint64_t running_ns);
/* For account_gap() alone. */
void estimator_add_gap(struct estimator *estimator, uint64_t gap_ns, enum gap_cause cause);
void estimator_add_slice(struct estimator *estimator, const struct slice *slice);
/* A moment between two counters, filled in at the event's rate. */
void estimator_bridge(struct estimator *estimator, uint64_t gap_ns);

/* Returns how long the event has gone without a turn, up to the end of this slice. */
uint64_t estimator_note_wait(struct estimator *estimator, const struct slice *slice);

/* Notes the provisional tail, to update_history at the interval's end how wrong tails are. */
void estimator_mark(struct estimator *estimator);
/*
 * Ends the interval, unless it has seen too little to stand by itself. `cycle_ns` is how long the
 * rotation takes to come back to the event.
 */
void estimator_close(struct estimator *estimator, uint64_t cycle_ns);
/* Ends the interval whatever it has seen, and settles all that is provisional. */
void estimator_finish(struct estimator *estimator);

static inline bool estimator_is_open(const struct estimator *estimator)
{
    return estimator->open.span_ns > 0 || estimator->history.intervals > 0;
}

/* How far the last two intervals' rates are apart, 0 to 1. Negative if counts are too few to say.
 */
double estimator_disagreement(const struct estimator *estimator);
/* The variance that comes from reading now, in mid-interval. It does not add up over time. */
double estimator_edge_variance(const struct estimator *estimator);
/* Filled-in time whose error has no bound yet. */
uint64_t estimator_unbounded_ns(const struct estimator *estimator);

/* The truth is within this many standard deviations 19 times in 20. */
#define ESTIMATOR_CONFIDENCE 1.96
