/*
 * What `stat` and `read` print: for each event and metric, a total and a value for each key.
 *
 * It is a copy of one reading, or the sum of the parts of one measurement: several sessions, the
 * runs of --exact, and the times that pmuctl takes itself. The mean of repeated measurements has
 * the same form.
 */
#pragma once

#include <pmud.h>

#include "client/pmuctl/memory.h"

struct result {
    /* How many runs it is the mean of. With 0, there is no such result. */
    unsigned runs;
    enum pmud_status status;
    /* Each is NaN where it is not known. `error` is the 95% bound of an estimate. */
    double value, error, enabled_s, running_s;
    /* The value as a JSON number, with every digit of a count, or "". */
    char text[32];
    /* The sum of the runs' squared distances from the mean. */
    double squares;
};

enum series_kind {
    SERIES_COUNTER,
    /* A present value, such as a temperature. It has no rate and no coverage. */
    SERIES_LEVEL,
    SERIES_METRIC,
    /* A time that pmuctl has taken itself. */
    SERIES_TIME,
};

struct result_series {
    enum series_kind kind;
    char *name;
    /* Each may be NULL. `cgroup` is set if the events have cgroups of their own. */
    char *cgroup, *unit, *reason;
    /* Series of the same run cover the same work. */
    unsigned run;
    struct result total;
    /* Parallel to the keys, but it may end early. Use results_at(). */
    struct result *by_key;
    size_t key_count;
};

struct result_key {
    /* As in a reading, or a thread's id. */
    char *id;
    /* A thread's or process's command, or NULL. */
    char *name;
    /* How many CPUs it stands for. */
    unsigned cpus;
};

/* Zeroed results are empty. Only results.c changes them. */
struct results {
    /* The end of the span, in seconds since the epoch. */
    double time;
    /* The span's length. */
    struct result elapsed_s;
    enum pmud_by by;
    bool by_thread;
    struct result_key *keys;
    size_t key_count;
    struct result_series *series;
    size_t series_count;
    /* What each target leaves out: safe text, with a newline after each note. */
    struct strings target_notes;
    /* The reading as the daemon wrote it, if these results are that and nothing else. */
    char *json;
};

/* Where a reading belongs among the results. Zeroes take it as it is. */
struct placement {
    /* Its events are counted for this cgroup alone. */
    const char *cgroup;
    /* Its totals become the values of this key. */
    const struct result_key *thread;
    /* Its totals are left out, as they cover only some of the keys. */
    bool keys_only;
    /* The name of a counter to leave out. */
    const char *omit;
    /* The reason for those of its series that have none. */
    const char *remark;
    unsigned run;
};

/* Where a series is there already, the stronger status wins, or else the new one. */
void results_add(struct results *results, const struct pmud_reading *reading,
                 const struct placement *placement);
/* Fixes a counter's place in the order before it has a value. */
void results_reserve(struct results *results, const char *name);
/* The same for keys, in results that have none yet. */
void results_reserve_keys(struct results *results, const struct strings *ids);
/* A NULL `reason` for a time that is known. */
void results_add_time(struct results *results, const char *name, uint64_t ns, const char *reason,
                      unsigned run);
/* In place of the span of the first reading. */
void results_set_span(struct results *results, uint64_t ns);
/* Takes one more measurement into a mean. */
void results_average(struct results *mean, const struct results *run);
void results_free(struct results *results);

/* NULL if there is none. */
const struct result_series *results_find(const struct results *results, const char *name,
                                         const char *cgroup);
/* `key` is an index or PMUD_TOTAL. NULL if the series has no result there. */
const struct result *results_at(const struct result_series *series, size_t key);
/* Whether it was reserved and has no result. */
bool results_is_empty(const struct result_series *series);
/* That of the total, or where there is none, the weakest among the keys. */
enum pmud_status results_status(const struct result_series *series);

/* The standard error of the mean as a share of the mean, as perf gives it. */
double result_spread(const struct result *result);
/* Whether the value is a whole number. */
bool result_is_count(const struct result *result);
