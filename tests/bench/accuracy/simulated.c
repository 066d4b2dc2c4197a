/* Prints pmud's errors beside plain kernel rotation's, in the simulator. */
#include <stdio.h>

#include "tests/sim/counting/experiment.h"

#define SEEDS 16

static void print_errors(struct errors *errors)
{
    printf(" %.2f / %.2f |", 100 * errors_mean(errors), 100 * errors_percentile(errors, 95));
}

static void print_row(const char *load, struct outcome *outcome)
{
    printf("| %s | %zu |", load, outcome->runs);
    print_errors(&outcome->plain.errors);
    print_errors(&outcome->pmud.errors);
    printf(" %.1f | %.2f | %.0f |", 100 * errors_percentile(&outcome->pmud.errors, 100),
           100 * errors_percentile(&outcome->pmud.bounds, 50),
           100 * score_coverage(&outcome->pmud));
    print_errors(&outcome->plain_windows.errors);
    print_errors(&outcome->pmud_windows.errors);
    printf(" %.0f |\n", 100 * score_coverage(&outcome->pmud_windows));
    outcome_free(outcome);
}

static void print_load(const char *name, enum sim_shape shape, bool by_cycles)
{
    struct outcome outcome = {0};

    (by_cycles ? try_load_by_cycles : try_load)(&(struct sim_load){.shape = shape}, SEEDS,
                                                &outcome);
    print_row(name, &outcome);
}

int main(void)
{
    struct outcome locked = {0};
    struct outcome rest = {0};
    struct outcome near = {0};

    puts("Errors in percent, as mean / 95th percentile, over 15 s with 3 to 6 full groups.\n\n"
         "| load | runs | plain rotation | pmud | pmud, worst | median bound | bound held "
         "| 1 s windows: plain | 1 s windows: pmud | 1 s bound held |\n"
         "|---|---|---|---|---|---|---|---|---|---|");
    try_periods(1, &locked, &rest);
    print_row("periodic, locked", &locked);
    print_row("periodic, the rest", &rest);
    for (unsigned groups = 3; groups <= 6; groups++)
        try_period_with(groups * 4.167, groups, SEEDS, &near);
    print_row("periodic, 4% above the rotation", &near);
    print_load("steady", SIM_STEADY, false);
    print_load("changing phase", SIM_PHASES, false);
    print_load("bursts", SIM_BURSTS, false);
    print_load("steady, by cycles", SIM_STEADY, true);
    print_load("changing phase, by cycles", SIM_PHASES, true);
    print_load("bursts, by cycles", SIM_BURSTS, true);
    return 0;
}
