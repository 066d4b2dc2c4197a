/* A session's hold on the shared counters of one CPU, for the whole CPU or for one cgroup. */
#pragma once

#include "daemon/counter/order.h"
#include "daemon/counter/scope.h"
#include "daemon/counter/total.h"

struct site {
    int cpu;
    /* NULL for the whole CPU. */
    struct scope *scope;
    /*
     * The session's other CPUs, which decide who counts an uncore event: those that it was opened
     * with, or for a CPU that comes `late`, those that it has by then.
     */
    const struct cpuset *company;
    bool late;
};

enum progress { PROGRESS_MORE, PROGRESS_DONE, PROGRESS_FAILED };

struct watch;

/* The descriptors that a watch would add. With `alone`, as if nothing else were counted. */
size_t watch_cost(struct counters *counters, const struct order *order, const struct site *site,
                  bool alone);

/* Opens nothing yet. The order must outlive the watch. */
struct watch *watch_open(struct counters *counters, const struct order *order,
                         const struct site *site, struct error *error);
/* Call until it is done, and the watch counts from 0. After a failure it counts what it can. */
enum progress watch_start(struct watch *watch, struct error *error);
/* Accepts NULL. */
void watch_close(struct watch *watch);

/* Reads one rig whose counts are older than `not_before`. Returns false if there was none. */
bool watch_refresh(struct watch *watch, uint64_t not_before);

struct read_times {
    uint64_t oldest, newest;
};

/* Widens them to take in when its counts were read. */
void watch_note_read_times(const struct watch *watch, struct read_times *times);
/* Adds its counts to a row with one total for each column of the order. */
void watch_add_to(const struct watch *watch, struct total *row);
