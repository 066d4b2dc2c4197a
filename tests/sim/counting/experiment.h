/* Measures the daemon's estimates, and plain kernel rotation's, against the simulator's truth. */
#pragma once

#include "tests/sim/counting/support.h"

/* Relative errors. Zeroed, it is empty. */
struct errors {
    double *items;
    size_t count;
};

double errors_mean(const struct errors *errors);
double errors_percentile(struct errors *errors, unsigned percent);

/* How one way of counting did, with one item for each event of each run. */
struct score {
    struct errors errors;
    /* The error bounds that it gave, and how many held. */
    struct errors bounds;
    size_t held;
};

double score_coverage(const struct score *score);

/* Zeroed, it is empty. */
struct outcome {
    size_t runs;
    /* Over the whole 15 s, and over each of its seconds. */
    struct score pmud, pmud_windows, plain, plain_windows;
};

void outcome_free(struct outcome *outcome);

/* Each adds runs with 3 to 6 full groups. */

/* On a CPU without a cycle counter to spare, so that estimates scale by time. */
void try_load(const struct sim_load *load, unsigned seeds, struct outcome *outcome);
/* On CPUs whose cycle counter is free. */
void try_load_by_cycles(const struct sim_load *load, unsigned seeds, struct outcome *outcome);
/* On a load at 30% duty, with just that many groups. */
void try_period_with(double period_ms, unsigned groups, unsigned seeds, struct outcome *outcome);
/*
 * Every `stride`th of the whole and fractional periods from 8 to 100 ms, at 30% duty. A run is
 * `locked` if plain rotation is off by 20% or more.
 */
void try_periods(unsigned stride, struct outcome *locked, struct outcome *rest);
