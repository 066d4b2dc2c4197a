/* Measures the daemon's estimates, and those of perf's method, against the simulator's truth. */
#pragma once

#include "tests/sim/counting/support.h"

#define EXPERIMENT_SECONDS 15
#define FEWEST_GROUPS 3
#define MOST_GROUPS 6

/* Relative errors. Zeroed, it is empty. */
struct errors {
    double *items;
    size_t count;
};

double errors_mean(const struct errors *errors);
double errors_percentile(struct errors *errors, unsigned percent);

/* How one way of counting did. A count that has no value is taken as 0. */
struct score {
    struct errors errors;
    /* The sum of the errors with their signs. */
    double signed_sum;
    /* The error bounds that it gave, and how many held. */
    struct errors bounds;
    size_t held;
    /* Estimates that it gave without a bound. */
    size_t unbounded;
};

double score_coverage(const struct score *score);
double score_bias(const struct score *score);

/* Zeroed, it is empty. */
struct outcome {
    size_t runs;
    /* Over each whole run, and over each of its seconds. */
    struct score pmud, pmud_windows, perf, perf_windows;
};

void outcome_free(struct outcome *outcome);

enum target {
    TARGET_CPUS,
    /* The same, while another session counts the loads' cgroups. */
    TARGET_CPUS_BESIDE_CGROUPS,
    /* The first load's. */
    TARGET_PROCESS,
    /* Each load has a cgroup. This has a session for each, and the next one for their total. */
    TARGET_EACH_CGROUP,
    TARGET_ALL_CGROUPS,
};

struct experiment {
    struct sim_machine machine;
    enum target target;
    /* There are enough events to fill the general counters this many times. */
    unsigned groups;
    /* How many events of each such group are compared with the truth; 1 by default. */
    unsigned compared;
    /* A single load has CPU 0 to itself. Several are dealt out to `cpus` CPUs (1 by default). */
    const struct sim_load *loads;
    unsigned load_count, cpus;
};

void experiment_run(const struct experiment *experiment, struct outcome *outcome);
/* Runs it with each number of groups, on this many seeds after its own. */
void experiment_repeat(struct experiment experiment, unsigned seeds, struct outcome *outcome);
/*
 * Repeats it on loads at 30% duty, for every `stride`th of the whole and fractional periods from 8
 * to 100 ms. A run is `locked` if perf's method is off by 20% or more.
 */
void experiment_sweep_periods(struct experiment experiment, unsigned stride, struct outcome *locked,
                              struct outcome *rest);
/* Repeats it on such loads whose period is this long for each group. The kernel's round has 4 ms.
 */
void experiment_follow_round(struct experiment experiment, uint64_t period_ns, unsigned seeds,
                             struct outcome *outcome);
