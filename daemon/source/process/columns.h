/* A process's running totals, one for each column of its event list. */
#pragma once

#include "daemon/counter/total.h"
#include "daemon/mux/accounting.h"
#include "daemon/source/process/thread.h"

/* What decides, at one update, whether an event's waiting is estimated or is a gap. */
struct wait_causes {
    /* What reading the groups one after another can put between their times. */
    int64_t slack_ns;
    uint64_t probes;
    size_t core_types;
    /* On some CPU the events of processes do not all fit. */
    bool overcommitted;
    /* On some CPU one of them has been left no counter at all. */
    bool starved;
    /* Its events are taking turns already, or another session counts the same threads. */
    bool sharing;
    /* Why some of its threads are not counted. */
    gap_set uncounted;
};

enum columns_finding {
    COLUMNS_SHARED = 1 << 0,
    /* An event waited for a counter, and no probe explains it. */
    COLUMNS_WAITED = 1 << 1,
    /* Nothing that the daemon did explains it. */
    COLUMNS_CONTENDED = 1 << 2,
};

struct process_columns;

/* NULL when out of memory. */
struct process_columns *process_columns_new(const struct plan *plan);
/* Returns findings. */
unsigned process_columns_update(struct process_columns *columns,
                                const struct process_deltas *deltas,
                                const struct wait_causes *causes);
/* The longest that the process has run since some event's last turn. */
uint64_t process_columns_longest_wait(const struct process_columns *columns);
void process_columns_close_interval(struct process_columns *columns);
/* Counting is exact from here on. */
void process_columns_finish(struct process_columns *columns);
void process_columns_add_to(const struct process_columns *columns, struct total *row);
