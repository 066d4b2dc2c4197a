/* Prints pmud's errors beside those of perf's method, on replayed recordings of real programs. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>

#include "base/random.h"
#include "tests/bench/accuracy/recordings.h"
#include "tests/sim/counting/experiment.h"

#define SHARING_PROGRAMS 6

enum format { FORMAT_TABLE, FORMAT_JSON };

struct scenario {
    const char *name;
    enum target target;
    unsigned programs;
    /* For each model. Each number of groups has a quarter of them. */
    unsigned runs;
    /* It is only run with --all. */
    bool extra;
    bool attribution;
};

static const struct scenario scenarios[] = {
    {"alone", TARGET_CPUS, 1, 384, false, false},
    {"shared", TARGET_CPUS_BESIDE_CGROUPS, SHARING_PROGRAMS, 96, false, true},
    {"tenant", TARGET_EACH_CGROUP, SHARING_PROGRAMS, 32, false, true},
    {"process", TARGET_PROCESS, 1, 128, true, false},
    {"cgroup-native", TARGET_EACH_CGROUP, 1, 128, true, false},
    {"shared-native", TARGET_CPUS, SHARING_PROGRAMS, 48, true, false},
    {"tenant-native", TARGET_EACH_CGROUP, SHARING_PROGRAMS, 32, true, false},
};

/* Recordings come in turn, so that each weighs the same. The start is random. */
static struct sim_load pick_load(const struct recordings *recordings, size_t turn,
                                 struct random *random)
{
    const struct sim_recording *recording = &recordings->cpus[turn % recordings->count];

    return (struct sim_load){.shape = SIM_RECORDED,
                             .recording = recording,
                             .first_row = (size_t)random_below(random, recording->rows)};
}

static void measure(const struct recordings *recordings, const struct scenario *scenario,
                    enum sim_model model, struct random *random, struct outcome *outcome)
{
    const unsigned group_counts = MOST_GROUPS - FEWEST_GROUPS + 1;
    /* Neighbours in the list are the threads of one program. */
    const size_t apart = (recordings->count + SHARING_PROGRAMS - 1) / SHARING_PROGRAMS;

    for (unsigned run = 0; run < scenario->runs; run++) {
        struct sim_load loads[SHARING_PROGRAMS];
        struct experiment experiment = {
            .machine = {.model = model,
                        .seed = random_next(random),
                        .attribution = scenario->attribution},
            .target = scenario->target,
            .groups = FEWEST_GROUPS + run % group_counts,
            .compared = RECORDED_EVENTS,
            .loads = loads,
            .load_count = scenario->programs,
        };

        for (unsigned i = 0; i < scenario->programs; i++)
            loads[i] = pick_load(recordings, run / group_counts + i * apart, random);
        experiment_run(&experiment, outcome);
    }
}

static void print_case(enum format format, enum sim_model model, const char *load,
                       unsigned window_s, struct score *pmud, const struct score *perf)
{
    double own = errors_mean(&pmud->errors);
    double theirs = errors_mean(&perf->errors);

    if (!pmud->bounds.count)
        errx(EXIT_FAILURE, "the recordings gave no estimate on %s", sim_model_name(model));

    double bound = errors_percentile(&pmud->bounds, 50);
    double error_95 = errors_percentile(&pmud->errors, 95);

    if (format == FORMAT_JSON)
        printf("{\"model\":\"%s\",\"load\":\"%s\",\"window_s\":%u,\"pmud\":%.6f,\"perf\":%.6f,"
               "\"bound_held\":%.4f,\"median_bound\":%.6f,\"error_95\":%.6f,\"signed\":%.6f}\n",
               sim_model_name(model), load, window_s, own, theirs, score_coverage(pmud), bound,
               error_95, score_bias(pmud));
    else
        printf("| %s | %s | %u s | %.2f | %.2f | %.2f | %+.2f | %.1f | %.1f | %.1f |\n",
               sim_model_name(model), load, window_s, 100 * theirs, 100 * own, own / theirs,
               100 * score_bias(pmud), 100 * error_95, 100 * bound, 100 * score_coverage(pmud));
    fflush(stdout);
}

static _Noreturn void usage(void)
{
    errx(2, "usage: FOLDER [--json] [--all] [--load NAME] [--model NAME] [--seed N]");
}

int main(int argc, char **argv)
{
    static const enum sim_model models[] = {SIM_SKYLAKE, SIM_ZEN4, SIM_NEOVERSE_V2, SIM_MIPS74K,
                                            SIM_XTENSA};
    /* The others have no free reference. */
    const size_t usual_models = 3;
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},       {"all", no_argument, NULL, 'a'},
        {"load", required_argument, NULL, 'l'}, {"model", required_argument, NULL, 'm'},
        {"seed", required_argument, NULL, 's'}, {NULL, 0, NULL, 0}};
    enum format format = FORMAT_TABLE;
    bool all = false;
    const char *load = NULL;
    const char *model = NULL;
    uint64_t seed = 0;
    unsigned cases = 0;

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'j')
            format = FORMAT_JSON;
        else if (option == 'a')
            all = true;
        else if (option == 'l')
            load = optarg;
        else if (option == 'm')
            model = optarg;
        else if (option == 's')
            seed = strtoull(optarg, NULL, 10);
        else
            usage();
    }
    if (optind != argc - 1)
        usage();

    struct recordings recordings = recordings_read(argv[optind]);

    if (format == FORMAT_TABLE)
        printf("Errors in percent, on %zu recorded CPUs with %d to %d full groups.\n\n"
               "| model | load | window | perf | pmud | pmud / perf | signed | 95th percentile "
               "| median bound | bound held |\n|---|---|---|---|---|---|---|---|---|---|\n",
               recordings.count, FEWEST_GROUPS, MOST_GROUPS);
    for (size_t i = 0; i < ARRAY_LENGTH(scenarios); i++) {
        if (load ? strcmp(load, scenarios[i].name) != 0 : scenarios[i].extra && !all)
            continue;
        for (size_t j = 0; j < ARRAY_LENGTH(models); j++) {
            struct random random = {random_mix(seed) + i * ARRAY_LENGTH(models) + j};
            struct outcome outcome = {0};

            if (model ? strcmp(model, sim_model_name(models[j])) != 0 : j >= usual_models && !all)
                continue;
            measure(&recordings, &scenarios[i], models[j], &random, &outcome);
            print_case(format, models[j], scenarios[i].name, 1, &outcome.pmud_windows,
                       &outcome.perf_windows);
            print_case(format, models[j], scenarios[i].name, EXPERIMENT_SECONDS, &outcome.pmud,
                       &outcome.perf);
            outcome_free(&outcome);
            cases++;
        }
    }
    recordings_free(&recordings);
    if (!cases)
        errx(2, "there is no such load or model");
    return EXIT_SUCCESS;
}
