#include "tests/sim/counting/experiment.h"

#include <math.h>

#include "base/array.h"
#include "base/random.h"

#define SECONDS 15
#define FEWEST_GROUPS 3
#define MOST_GROUPS 6
#define LOCKED_ERROR 0.2

struct experiment {
    enum sim_model model;
    unsigned groups;
    struct sim_load load;
    uint64_t seed;
};

static void errors_add(struct errors *errors, double error)
{
    if (!ARRAY_RESERVE(errors->items, errors->count))
        abort();
    errors->items[errors->count++] = error;
}

double errors_mean(const struct errors *errors)
{
    double sum = 0;

    for (size_t i = 0; i < errors->count; i++)
        sum += errors->items[i];
    return sum / (double)errors->count;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

double errors_percentile(struct errors *errors, unsigned percent)
{
    qsort(errors->items, errors->count, sizeof(double), ascending);
    return errors->items[(errors->count - 1) * percent / 100];
}

double score_coverage(const struct score *score)
{
    return (double)score->held / (double)score->bounds.count;
}

/* `bound` is NaN if none was given. */
static void score_add(struct score *score, double value, double bound, double truth)
{
    errors_add(&score->errors, fabs(value - truth) / truth);
    if (!isnan(bound))
        errors_add(&score->bounds, bound / truth);
    score->held += fabs(value - truth) <= bound;
}

static void score_free(struct score *score)
{
    free(score->errors.items);
    free(score->bounds.items);
}

void outcome_free(struct outcome *outcome)
{
    score_free(&outcome->pmud);
    score_free(&outcome->pmud_windows);
    score_free(&outcome->plain);
    score_free(&outcome->plain_windows);
}

/* A group's events rise and fall together, so one stands for each. */
static struct plain_event witness(const struct experiment *experiment, unsigned group)
{
    return plain_event(experiment->model, group * general_counters(experiment->model));
}

/* Counting starts at no particular moment of the load or of the kernel's tick. */
static void start_load(struct kernel *sim, const struct experiment *experiment)
{
    sim_set_load(sim, 0, &experiment->load);
    sim_advance(sim, random_mix(experiment->seed) % (100 * NS_PER_MS));
}

static void score_reading(const struct experiment *experiment, const json_t *reading,
                          const double *truths, struct score *score)
{
    for (unsigned group = 0; group < experiment->groups; group++) {
        struct figure figure = figure_of(reading, witness(experiment, group).name);

        score_add(score, figure.value, figure.error, truths[group]);
    }
}

static void run_pmud(const struct experiment *experiment, struct outcome *outcome)
{
    struct stage stage =
        stage_new((struct sim_machine){.model = experiment->model, .seed = experiment->seed});
    unsigned events = experiment->groups * general_counters(experiment->model);
    double totals[MOST_GROUPS] = {0};

    start_load(stage.sim, experiment);

    struct ticket ticket =
        stage_open(&stage, "'events':[%s]", plain_list(experiment->model, 0, events).text);
    uint64_t from = ticket.opened_at;

    for (unsigned second = 0; second < SECONDS; second++) {
        stage_wait_ms(&stage, 1000);

        json_auto_t *window = stage_read(&stage, &ticket, SINCE_LAST);
        double truths[MOST_GROUPS];

        for (unsigned group = 0; group < experiment->groups; group++) {
            truths[group] = sim_truth(stage.sim, witness(experiment, group).code,
                                      (struct sim_scope){.from = from});
            totals[group] += truths[group];
        }
        score_reading(experiment, window, truths, &outcome->pmud_windows);
        from = kernel_now(stage.sim);
    }

    json_auto_t *whole = stage_read(&stage, &ticket, "");

    score_reading(experiment, whole, totals, &outcome->pmud);
    stage_free(&stage);
}

static kernel_handle open_plain_group(struct kernel *sim, enum sim_model model, unsigned group)
{
    struct kernel_event_request request = {
        .cgroup = KERNEL_NO_HANDLE, .leader = KERNEL_NO_HANDLE, .disabled = true};

    for (unsigned i = 0; i < general_counters(model); i++) {
        request.code = plain_event(model, group * general_counters(model) + i).code;

        kernel_handle handle = kernel_event_open(sim, &request);

        if (handle < 0)
            abort();
        request.leader = i ? request.leader : handle;
        request.disabled = false;
    }
    kernel_event_enable(sim, request.leader);
    return request.leader;
}

static double scale(const struct kernel_group_values *now, const struct kernel_group_values *before)
{
    return (double)(now->values[0] - before->values[0]) *
           (double)(now->enabled_ns - before->enabled_ns) /
           (double)(now->running_ns - before->running_ns);
}

/* What `perf stat` does with the same groups: the kernel rotates, and counts scale by time. */
static void run_plain(const struct experiment *experiment, struct outcome *outcome)
{
    struct kernel *sim =
        sim_new(&(struct sim_machine){.model = experiment->model, .seed = experiment->seed});
    struct kernel_group_values last[MOST_GROUPS] = {0};
    kernel_handle leaders[MOST_GROUPS];
    double totals[MOST_GROUPS] = {0};

    start_load(sim, experiment);
    for (unsigned group = 0; group < experiment->groups; group++)
        leaders[group] = open_plain_group(sim, experiment->model, group);
    for (unsigned second = 0; second < SECONDS; second++) {
        struct sim_scope scope = {.from = kernel_now(sim)};

        sim_advance(sim, NS_PER_S);
        for (unsigned group = 0; group < experiment->groups; group++) {
            double truth = sim_truth(sim, witness(experiment, group).code, scope);
            struct kernel_group_values now;

            kernel_event_read(sim, leaders[group], &now);
            score_add(&outcome->plain_windows, scale(&now, &last[group]), NAN, truth);
            totals[group] += truth;
            last[group] = now;
        }
    }
    for (unsigned group = 0; group < experiment->groups; group++)
        score_add(&outcome->plain, scale(&last[group], &(struct kernel_group_values){0}), NAN,
                  totals[group]);
    kernel_free(sim);
}

static void run(const struct experiment *experiment, struct outcome *outcome)
{
    run_plain(experiment, outcome);
    run_pmud(experiment, outcome);
    outcome->runs++;
}

static void try_model(enum sim_model model, const struct sim_load *load, unsigned seeds,
                      struct outcome *outcome)
{
    for (unsigned seed = 0; seed < seeds; seed++)
        for (unsigned groups = FEWEST_GROUPS; groups <= MOST_GROUPS; groups++)
            run(&(struct experiment){model, groups, *load, 1 + outcome->runs}, outcome);
}

void try_load(const struct sim_load *load, unsigned seeds, struct outcome *outcome)
{
    try_model(SIM_AMD, load, seeds, outcome);
}

void try_load_by_cycles(const struct sim_load *load, unsigned seeds, struct outcome *outcome)
{
    try_model(SIM_CORTEX_A7, load, (seeds + 1) / 2, outcome);
    try_model(SIM_SKYLAKE, load, seeds / 2, outcome);
}

static struct experiment periodic(uint64_t period_ns, unsigned groups, unsigned seed)
{
    return (struct experiment){
        .model = SIM_AMD,
        .groups = groups,
        .load = {.shape = SIM_PERIODIC, .period_ns = period_ns, .duty = 0.3},
        .seed = period_ns + seed,
    };
}

void try_period_with(double period_ms, unsigned groups, unsigned seeds, struct outcome *outcome)
{
    for (unsigned seed = 0; seed < seeds; seed++) {
        struct experiment experiment = periodic((uint64_t)(period_ms * 1e6), groups, seed);

        run(&experiment, outcome);
    }
}

static void try_period(uint64_t period_ns, struct outcome *locked, struct outcome *rest)
{
    for (unsigned groups = FEWEST_GROUPS; groups <= MOST_GROUPS; groups++) {
        struct experiment experiment = periodic(period_ns, groups, groups);
        CLEANUP(outcome_free) struct outcome trial = {0};

        run_plain(&experiment, &trial);
        run(&experiment, errors_mean(&trial.plain.errors) >= LOCKED_ERROR ? locked : rest);
    }
}

void try_periods(unsigned stride, struct outcome *locked, struct outcome *rest)
{
    struct random random = {1};

    /* Each whole period, one in thirds such as a 60 Hz frame has, and one at random. */
    for (uint64_t ms = 8; ms <= 100; ms += stride) {
        try_period(ms * NS_PER_MS, locked, rest);
        if (ms == 100)
            break;
        try_period((3 * ms + 1 + ms % 2) * NS_PER_MS / 3, locked, rest);
        try_period(ms * NS_PER_MS + random_below(&random, NS_PER_MS), locked, rest);
    }
}
