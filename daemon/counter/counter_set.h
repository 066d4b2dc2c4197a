/* A session's references to the shared counters of one CPU, for the whole CPU or for one cgroup. */
#pragma once

#include "daemon/counter/attribution.h"
#include "daemon/counter/event_list.h"
#include "daemon/counter/scheduler.h"
#include "daemon/counter/total.h"

struct counter_target {
    int cpu;
    /* NULL for the whole CPU. */
    struct cgroup_ref *cgroup_ref;
    /*
     * The session's other CPUs, which decide who counts an uncore event: those that it was opened
     * with, or for a CPU that comes `late`, those that it has by then.
     */
    const struct cpuset *company;
    bool late;
};

enum progress { PROGRESS_MORE, PROGRESS_DONE, PROGRESS_FAILED };

struct counter_set;

/* The descriptors that a counter set would add. With `alone`, as if nothing else were counted. */
size_t counter_set_cost(struct scheduler *scheduler, const struct event_list *event_list,
                        const struct counter_target *target, bool alone);

/* Opens nothing yet. The event list must outlive the counter set. */
struct counter_set *counter_set_open(struct scheduler *scheduler,
                                     const struct event_list *event_list,
                                     const struct counter_target *target, struct error *error);
/* Call until it is done; it then counts from 0. After a failure it counts what it can. */
enum progress counter_set_start(struct counter_set *set, struct error *error);
/*
 * Has the counts of a whole CPU attributed, from when counter_set_start() is next done. False when
 * out of memory.
 */
bool counter_set_attribute(struct counter_set *set, struct attribution_listener *listener);
/* Collects its CPU's charges if they are filling their buffer, and returns whether they were. */
bool counter_set_drain(struct counter_set *set);
/* Accepts NULL. */
void counter_set_close(struct counter_set *set);

/* Reads one PMU context that is older than `not_before`. Returns false if there was none. */
bool counter_set_refresh(struct counter_set *set, uint64_t not_before);

struct read_times {
    uint64_t oldest, newest;
};

/* Widens them to take in when its counts were read. */
void counter_set_note_read_times(const struct counter_set *set, struct read_times *times);
/* Adds its counts to a row with one total for each column of the event list. */
void counter_set_add_to(const struct counter_set *set, struct total *row);
/* Only notes which of those columns have an event here. */
void counter_set_mark_present(const struct counter_set *set, struct total *row);
