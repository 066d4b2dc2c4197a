/* A session's counts over a span, ready to be written out. */
#pragma once

#include "base/cpuset.h"
#include "daemon/machine/scope.h"
#include "daemon/mux/gap.h"

/* From the strongest to the weakest. */
enum reading_status {
    READING_EXACT,
    READING_ESTIMATED,
    READING_PARTIAL,
    READING_NOT_COUNTED,
    READING_UNSUPPORTED,
};

enum reading_by {
    READING_BY_TOTAL,
    READING_BY_CPU,
    READING_BY_CORE,
    READING_BY_PACKAGE,
    READING_BY_NODE,
    READING_BY_CGROUP,
    READING_BY_PROCESS,
};

struct quantity {
    enum { QUANTITY_NULL, QUANTITY_INTEGER, QUANTITY_REAL } kind;
    union {
        int64_t integer;
        /* Finite. */
        double real;
    };
};

/* One counter or metric, for the whole target or for one key. A metric has no times. */
struct reading_cell {
    enum reading_status status;
    struct quantity value;
    double enabled_s;
    double running_s;
    /* Empty unless it is partial or not counted. */
    gap_set causes;
    /* Of a counter. It grows for as long as work goes uncounted. */
    uint64_t gaps;
};

struct reading_line {
    const char *name;
    /* Each may be NULL. */
    const char *unit;
    const char *reason;
    const char *formula;
    struct reading_cell total;
    /* Both are written if `estimated`, which a partial count can be too. A metric has no `raw`. */
    struct quantity raw;
    struct quantity error;
    /* One for each key. */
    const struct reading_cell *cells;
    /* For an uncore counter; otherwise NULL. If keys are CPUs or groups of them, each has the unit
     * that it counts, "" for none or "*" for several. */
    const char *scope;
    const struct unit_name *units;
    /* Those of the total and of all keys. The reply's reason has their texts after `reason`. */
    gap_set causes;
    bool estimated;
    bool statuses_differ;
    /* Its value is the present one, and it has no times. */
    bool is_level;
};

struct reading_key {
    /* The CPU, package, node or pid. By core, the package and `core`. */
    int number;
    int core;
    /* By core, package or node: how many of the session's CPUs it has. */
    unsigned cpus;
    /* By cgroup. Any bytes but NUL; the root is "/". */
    const char *cgroup;
    /* By process. */
    const char *command;
};

struct reading {
    const char *session;
    /* Since the epoch. */
    uint64_t started_ns;
    uint64_t time_ns;
    uint64_t elapsed_ns;
    enum reading_by by;
    const struct reading_key *keys;
    size_t key_count;
    const struct reading_line *counters;
    size_t counter_count;
    const struct reading_line *metrics;
    size_t metric_count;
    /* Matching cgroups that are not counted, for want of descriptors. */
    const char *const *skipped;
    size_t skipped_count;
    /* Isolated CPUs that the session leaves alone, or NULL. */
    const struct cpuset *isolated;
    /* Its counters are enabled only while its cgroups or processes run, so each key has times of
     * its own. */
    bool counts_tasks;
};
