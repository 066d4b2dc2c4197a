/*
 * Prints pmud's errors beside those of perf's method, on the simulator's made-up loads.
 * Usage: accuracy-simulated [loads | models | targets] [SEED [GLOB]]
 */
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/random.h"
#include "tests/sim/counting/experiment.h"

#define CGROUPS 200

struct kind {
    const char *name;
    struct sim_load load;
    /* If not 0, the load is periodic, with a period this long for each group. */
    uint64_t period_ns;
};

static const struct kind kinds[] = {
    {"steady", .load = {.shape = SIM_STEADY}},
    {"changing phase", .load = {.shape = SIM_PHASES}},
    {"a step down", .load = {SIM_STEP, .period_ns = 7300 * NS_PER_MS}},
    {"bursts", .load = {.shape = SIM_BURSTS}},
    {"rare bursts", .load = {SIM_BURSTS, .period_ns = NS_PER_S, .duty = 0.005}},
    {"short jobs", .load = {SIM_PERIODIC, .period_ns = 31 * NS_PER_MS, .duty = 0.02}},
    {"periodic, half a round", .period_ns = 2 * NS_PER_MS},
    {"periodic, one round", .period_ns = 4 * NS_PER_MS},
    {"periodic, two rounds", .period_ns = 8 * NS_PER_MS},
    {"periodic, 4% over a round", .period_ns = 4167 * NS_PER_US},
};

/* Only rows whose "FIRST, LOAD" matches this glob are measured. */
static const char *only = "*";

static bool is_wanted(const char *first, const char *load)
{
    char name[128];

    snprintf(name, sizeof(name), "%s, %s", first, load);
    return fnmatch(only, name, 0) == 0;
}

static void print_heading(const char *title, const char *first)
{
    printf("\n%s\n\n| %s | load | runs | perf | pmud | signed | median bound | bound held "
           "| 1 s: perf | 1 s: pmud | 1 s: bound held "
           "|\n|---|---|---|---|---|---|---|---|---|---|---|\n",
           title, first);
}

static void print_row(const char *first, const char *load, struct outcome *outcome)
{
    if (!outcome->runs)
        return;
    printf("| %s | %s | %zu | %.2f | %.2f | %+.2f |", first, load, outcome->runs,
           100 * errors_mean(&outcome->perf.errors), 100 * errors_mean(&outcome->pmud.errors),
           100 * score_bias(&outcome->pmud));
    if (outcome->pmud.bounds.count)
        printf(" %.2f | %.1f |", 100 * errors_percentile(&outcome->pmud.bounds, 50),
               100 * score_coverage(&outcome->pmud));
    else
        printf(" | |");
    printf(" %.2f | %.2f | %.1f |\n", 100 * errors_mean(&outcome->perf_windows.errors),
           100 * errors_mean(&outcome->pmud_windows.errors),
           100 * score_coverage(&outcome->pmud_windows));
    fflush(stdout);
    outcome_free(outcome);
    *outcome = (struct outcome){0};
}

static void print_kinds(const char *first, struct experiment experiment, unsigned seeds,
                        unsigned stride)
{
    static struct sim_load loads[CGROUPS];
    struct outcome outcome = {0};

    experiment.loads = loads;
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        if (!is_wanted(first, kinds[i].name))
            continue;
        for (unsigned j = 0; j < experiment.load_count; j++)
            loads[j] = kinds[i].load;
        /* Sharing a CPU in random slices leaves nothing of a period. */
        if (!kinds[i].period_ns)
            experiment_repeat(experiment, seeds, &outcome);
        else if (experiment.load_count == 1)
            experiment_follow_round(experiment, kinds[i].period_ns, seeds, &outcome);
        print_row(first, kinds[i].name, &outcome);
    }
    if (experiment.load_count > 1 || !is_wanted(first, "periodic, 8 to 100 ms"))
        return;

    struct outcome rest = {0};

    experiment_sweep_periods(experiment, stride, &outcome, &rest);
    print_row(first, "periodic, 8 to 100 ms, locked", &outcome);
    print_row(first, "periodic, 8 to 100 ms, the rest", &rest);
}

static void print_loads(uint64_t seed)
{
    struct experiment experiment = {{SIM_ARM64_FULL, .seed = seed}, .load_count = 1};

    print_heading("One Arm CPU. In QEMU, cycles go on while it is idle.", "cycles");
    print_kinds("halt", experiment, 16, 2);
    experiment.machine.cycles_run_while_idle = true;
    print_kinds("go on", experiment, 16, 2);
}

static void print_models(uint64_t seed)
{
    print_heading("One CPU of each model.", "model");
    for (enum sim_model model = 0; model < SIM_MODEL_COUNT; model++) {
        struct experiment experiment = {{model, .seed = seed}, .load_count = 1};

        if (model == SIM_INTEL_HYBRID || model == SIM_BIG_LITTLE)
            experiment.machine.cpus = "0-1";
        if (model != SIM_DEAD_PMU && general_counters(model))
            print_kinds(sim_model_name(model), experiment, 12, 8);
    }
}

static void print_targets(uint64_t seed)
{
    static const enum sim_model models[] = {SIM_NEOVERSE_V2, SIM_ZEN4};

    for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
        struct experiment one = {{models[i], .seed = seed}, .load_count = 1};
        struct experiment many = {{models[i], .seed = seed, .cpus = "0-19"},
                                  TARGET_ALL_CGROUPS,
                                  .load_count = CGROUPS,
                                  .cpus = 20};

        print_heading(sim_model_name(models[i]), "target");
        one.target = TARGET_PROCESS;
        print_kinds("a process", one, 8, 8);
        one.target = TARGET_EACH_CGROUP;
        print_kinds("a cgroup, native", one, 8, 8);
        one.target = TARGET_CPUS_BESIDE_CGROUPS;
        print_kinds("a CPU, native", one, 8, 8);
        one.machine.attribution = true;
        print_kinds("a CPU, attributed", one, 8, 8);
        one.target = TARGET_EACH_CGROUP;
        print_kinds("a cgroup, attributed", one, 8, 8);
        if (i > 0)
            continue;
        print_kinds("200 cgroups, native", many, 1, 0);
        many.machine.attribution = true;
        print_kinds("200 cgroups, attributed", many, 1, 0);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(uint64_t seed);
    } tables[] = {{"loads", print_loads}, {"models", print_models}, {"targets", print_targets}};
    uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;

    if (argc > 3)
        only = argv[3];
    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
        if (strcmp(argc > 1 ? argv[1] : "loads", tables[i].name) != 0)
            continue;
        printf("Mean errors in percent, over %d s with %d to %d full groups.\n", EXPERIMENT_SECONDS,
               FEWEST_GROUPS, MOST_GROUPS);
        tables[i].print(random_mix(seed) >> 16);
        return EXIT_SUCCESS;
    }
    errx(2, "there is no table \"%s\"; there are loads, models and targets", argv[1]);
}
