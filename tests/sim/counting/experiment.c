#include "tests/sim/counting/experiment.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/random.h"

#define LOCKED_ERROR 0.2
#define LOADS_MAX 200
#define COMPARED_MAX (3 * MOST_GROUPS)

/* One run of an experiment, by either method. */
struct run {
    const struct experiment *experiment;
    struct kernel *sim;
    pid_t process;
    char cgroups[LOADS_MAX][16];
    /* How many sums are compared with the truth, and how many events in each. */
    unsigned scopes, events;
    double truths[LOADS_MAX][COMPARED_MAX];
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

double score_bias(const struct score *score)
{
    return score->signed_sum / (double)score->errors.count;
}

static void score_add(struct score *score, struct series series, double truth)
{
    double error = ((isnan(series.value) ? 0 : series.value) - truth) / truth;

    if (truth == 0)
        return;
    errors_add(&score->errors, fabs(error));
    score->signed_sum += error;
    if (!series.status || strcmp(series.status, "estimated") != 0)
        return;
    if (isnan(series.error)) {
        score->unbounded++;
        return;
    }
    errors_add(&score->bounds, series.error / truth);
    score->held += fabs(series.value - truth) <= series.error;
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
    score_free(&outcome->perf);
    score_free(&outcome->perf_windows);
}

static unsigned compared_in_group(const struct experiment *experiment)
{
    return MAX(experiment->compared, 1);
}

/* The first few of each group. */
static struct plain_event compared_event(const struct experiment *experiment, unsigned index)
{
    enum sim_model model = experiment->machine.model;
    unsigned each = compared_in_group(experiment);

    return plain_event(model, index / each * general_counters(model) + index % each);
}

static int cpu_of(const struct experiment *experiment, unsigned load)
{
    return (int)(load / (experiment->load_count / MAX(experiment->cpus, 1)));
}

/* Counting starts at no particular moment of the load or of the kernel's tick. */
static struct run *start_run(const struct experiment *experiment, struct kernel *sim)
{
    struct run *run = calloc(1, sizeof(*run));
    struct sim_load loads[LOADS_MAX];
    unsigned cpus = MAX(experiment->cpus, 1);
    unsigned each = experiment->load_count / cpus;

    if (!run)
        abort();
    run->experiment = experiment;
    run->sim = sim;
    run->process = sim_spawn_process(sim, (struct sim_process){0});
    run->scopes = experiment->target == TARGET_EACH_CGROUP ? experiment->load_count : 1;
    run->events = experiment->groups * compared_in_group(experiment);
    for (unsigned i = 0; i < experiment->load_count; i++) {
        snprintf(run->cgroups[i], sizeof(run->cgroups[i]), "work/%03u", i);
        sim_create_cgroup(sim, run->cgroups[i], 0);
        loads[i] = experiment->loads[i];
        loads[i].cgroup = run->cgroups[i];
        loads[i].thread = i ? 0 : run->process;
    }
    if (experiment->load_count == 1)
        sim_set_load(sim, 0, loads);
    for (unsigned cpu = 0; cpu < cpus && experiment->load_count > 1; cpu++)
        sim_share_cpu(sim, (int)cpu, &loads[(size_t)cpu * each], each,
                      (EXPERIMENT_SECONDS + 2) * NS_PER_S);
    sim_advance(sim, random_mix(experiment->machine.seed) % (100 * NS_PER_MS));
    return run;
}

/* Also adds it to the run's truth. */
static double truth_of_window(struct run *run, unsigned scope, unsigned event, uint64_t from)
{
    struct sim_scope where = {.from = from};

    if (run->experiment->target == TARGET_PROCESS)
        where.process = run->process;
    else if (run->experiment->target == TARGET_EACH_CGROUP)
        where.cgroup = run->cgroups[scope];
    else if (run->experiment->target == TARGET_ALL_CGROUPS)
        where.cgroup = "work";

    double truth = sim_truth(run->sim, compared_event(run->experiment, event).code, where);

    run->truths[scope][event] += truth;
    return truth;
}

static struct test_session open_scope(const struct fixture *fixture, const struct run *run,
                                      unsigned scope)
{
    const struct experiment *experiment = run->experiment;
    enum sim_model model = experiment->machine.model;
    struct plain_list events = plain_list(model, 0, experiment->groups * general_counters(model));

    if (experiment->target == TARGET_PROCESS)
        return fixture_open(fixture, "'events':[%s],'pid':%d", events.text, run->process);
    if (experiment->target == TARGET_EACH_CGROUP)
        return fixture_open(fixture, "'events':[%s],'cgroup':'%s'", events.text,
                            run->cgroups[scope]);
    if (experiment->target == TARGET_CPUS)
        return fixture_open(fixture, "'events':[%s]", events.text);

    struct test_session all = fixture_open(fixture, "'events':[%s],'cgroup':'work/*'", events.text);

    if (experiment->target == TARGET_ALL_CGROUPS)
        return all;
    return fixture_open(fixture, "'events':[%s]", events.text);
}

/* Reads end the estimators' intervals, so each length of window has a run of its own. */
static void run_pmud(const struct experiment *experiment, unsigned window_s, struct score *score)
{
    struct fixture fixture = fixture_new(experiment->machine);
    CLEANUP(free_pointer) struct run *run = start_run(experiment, fixture.sim);
    struct test_session sessions[LOADS_MAX];
    uint64_t read_at[LOADS_MAX];

    for (unsigned scope = 0; scope < run->scopes; scope++) {
        sessions[scope] = open_scope(&fixture, run, scope);
        read_at[scope] = sessions[scope].opened_at;
    }
    for (unsigned second = 0; second < EXPERIMENT_SECONDS; second += window_s) {
        fixture_wait_ms(&fixture, 1000 * (uint64_t)window_s);
        for (unsigned scope = 0; scope < run->scopes; scope++) {
            json_auto_t *window = fixture_read(&fixture, &sessions[scope], SINCE_LAST);

            for (unsigned i = 0; i < run->events; i++)
                score_add(score, series_of(window, compared_event(experiment, i).name),
                          truth_of_window(run, scope, i, read_at[scope]));
            read_at[scope] = kernel_now(fixture.sim);
        }
    }
    fixture_free(&fixture);
}

/*
 * What perf opens on one CPU, cgroup or process. The events are in full groups, but for a process
 * each is by itself, as pmud has to open them and as perf does by default.
 */
struct perf_place {
    /* For each compared event. */
    struct perf_event {
        kernel_handle leader;
        unsigned member;
        struct kernel_group_values last;
    } events[COMPARED_MAX];
};

static void open_perf_place(const struct run *run, unsigned index, struct perf_place *place)
{
    const struct experiment *experiment = run->experiment;
    enum sim_model model = experiment->machine.model;
    struct kernel_event_request request = {.cpu = (int)index, .cgroup = KERNEL_NO_HANDLE};
    struct kernel_cgroup ignored;
    unsigned counters = general_counters(model);
    unsigned size = experiment->target == TARGET_PROCESS ? 1 : counters;
    unsigned each = compared_in_group(experiment);

    if (experiment->target == TARGET_PROCESS) {
        request.cpu = -1;
        request.thread = run->process;
    } else if (experiment->target >= TARGET_EACH_CGROUP) {
        request.cpu = cpu_of(experiment, index);
        request.cgroup = kernel_cgroup_open(run->sim, run->cgroups[index], &ignored);
    }
    for (unsigned i = 0; i < experiment->groups * counters; i++) {
        unsigned member = i % size;

        request.code = plain_event(model, i).code;
        request.disabled = member == 0;
        if (member == 0)
            request.leader = KERNEL_NO_HANDLE;

        kernel_handle handle = kernel_event_open(run->sim, &request);

        if (handle < 0)
            abort();
        if (member == 0)
            request.leader = handle;
        if (member == size - 1)
            kernel_event_enable(run->sim, request.leader);
        if (i % counters < each)
            place->events[i / counters * each + i % counters] =
                (struct perf_event){.leader = request.leader, .member = member};
    }
}

static double scale(const struct kernel_group_values *now, const struct kernel_group_values *before,
                    unsigned member)
{
    if (now->running_ns == before->running_ns)
        return 0;
    return (double)(now->values[member] - before->values[member]) *
           (double)(now->enabled_ns - before->enabled_ns) /
           (double)(now->running_ns - before->running_ns);
}

/* Adds each compared event's scaled count, since the last read and since the start. */
static void read_perf_place(const struct run *run, struct perf_place *place, double *window,
                            double *whole)
{
    for (unsigned i = 0; i < run->events; i++) {
        struct perf_event *event = &place->events[i];
        struct kernel_group_values now;

        kernel_event_read(run->sim, event->leader, &now);
        window[i] += scale(&now, &event->last, event->member);
        whole[i] += scale(&now, &(struct kernel_group_values){0}, event->member);
        event->last = now;
    }
}

/* What `perf stat` does: the kernel rotates the groups, and counts scale by time. */
static void run_perf(const struct experiment *experiment, struct outcome *outcome)
{
    struct kernel *sim = sim_new(&experiment->machine);
    CLEANUP(free_pointer) struct run *run = start_run(experiment, sim);
    unsigned count = experiment->target >= TARGET_EACH_CGROUP ? experiment->load_count
                                                              : MAX(experiment->cpus, 1);
    CLEANUP(free_pointer) struct perf_place *places = calloc(count, sizeof(*places));

    if (!places)
        abort();
    for (unsigned i = 0; i < count; i++)
        open_perf_place(run, i, &places[i]);
    for (unsigned second = 1; second <= EXPERIMENT_SECONDS; second++) {
        uint64_t from = kernel_now(sim);

        sim_advance(sim, NS_PER_S);
        for (unsigned scope = 0; scope < run->scopes; scope++) {
            double window[COMPARED_MAX] = {0};
            double whole[COMPARED_MAX] = {0};

            for (unsigned i = scope; i < count; i += run->scopes)
                read_perf_place(run, &places[i], window, whole);
            for (unsigned i = 0; i < run->events; i++) {
                score_add(&outcome->perf_windows, (struct series){.value = window[i]},
                          truth_of_window(run, scope, i, from));
                if (second == EXPERIMENT_SECONDS)
                    score_add(&outcome->perf, (struct series){.value = whole[i]},
                              run->truths[scope][i]);
            }
        }
    }
    kernel_free(sim);
}

void experiment_run(const struct experiment *experiment, struct outcome *outcome)
{
    run_perf(experiment, outcome);
    run_pmud(experiment, 1, &outcome->pmud_windows);
    run_pmud(experiment, EXPERIMENT_SECONDS, &outcome->pmud);
    outcome->runs++;
}

void experiment_repeat(struct experiment experiment, unsigned seeds, struct outcome *outcome)
{
    for (unsigned seed = 0; seed < seeds; seed++) {
        for (experiment.groups = FEWEST_GROUPS; experiment.groups <= MOST_GROUPS;
             experiment.groups++) {
            experiment.machine.seed++;
            experiment_run(&experiment, outcome);
        }
    }
}

static struct sim_load periodic(uint64_t period_ns)
{
    return (struct sim_load){.shape = SIM_PERIODIC, .period_ns = period_ns, .duty = 0.3};
}

static void try_period(struct experiment experiment, uint64_t period_ns, struct outcome *locked,
                       struct outcome *rest)
{
    struct sim_load load = periodic(period_ns);

    experiment.loads = &load;
    experiment.load_count = 1;
    experiment.machine.seed += period_ns;
    for (experiment.groups = FEWEST_GROUPS; experiment.groups <= MOST_GROUPS; experiment.groups++) {
        CLEANUP(outcome_free) struct outcome trial = {0};

        experiment.machine.seed++;
        run_perf(&experiment, &trial);
        experiment_run(&experiment,
                       errors_mean(&trial.perf.errors) >= LOCKED_ERROR ? locked : rest);
    }
}

void experiment_sweep_periods(struct experiment experiment, unsigned stride, struct outcome *locked,
                              struct outcome *rest)
{
    struct random random = {experiment.machine.seed + 1};

    /* Each whole period, one in thirds such as a 60 Hz frame has, and one at random. */
    for (uint64_t ms = 8; ms <= 100; ms += stride) {
        try_period(experiment, ms * NS_PER_MS, locked, rest);
        if (ms == 100)
            break;
        try_period(experiment, (3 * ms + 1 + ms % 2) * NS_PER_MS / 3, locked, rest);
        try_period(experiment, ms * NS_PER_MS + random_below(&random, NS_PER_MS), locked, rest);
    }
}

void experiment_follow_round(struct experiment experiment, uint64_t period_ns, unsigned seeds,
                             struct outcome *outcome)
{
    for (experiment.groups = FEWEST_GROUPS; experiment.groups <= MOST_GROUPS; experiment.groups++) {
        struct sim_load load = periodic(experiment.groups * period_ns);

        experiment.loads = &load;
        experiment.load_count = 1;
        for (unsigned seed = 0; seed < seeds; seed++) {
            experiment.machine.seed++;
            experiment_run(&experiment, outcome);
        }
    }
}
