/*
 * In an arm64 guest: the errors of each kind of target, on jobs that work in short bursts for 15 s.
 * Their user instructions are among events that fill the counters 3 to 6 times. Each case has a
 * target's name, and the length of its bursts for a tag.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/bench/accuracy/witness.h"

#define CGROUPS "/sys/fs/cgroup/job"
#define MOST_CGROUPS 200
#define SECONDS 15
#define RUNS 30
#define MOST_BIAS 0.01
#define LEAST_HELD 0.93
/* What the kernel adds to each burst. */
#define WAKE_UP_INSTRUCTIONS 12500

static const char *const bursts_ms[] = {"0.1", "1", "10"};

static const struct target {
    const char *name;
    enum { JUDGE_CPUS, JUDGE_PROCESS, JUDGE_CGROUPS } judged;
    enum { CGROUPS_UNCOUNTED, CGROUPS_NATIVE, CGROUPS_ATTRIBUTED } method;
    unsigned cgroups;
    /* The job is a program, whose start-up and exit are counted too. */
    bool executes;
} targets[] = {
    {"cpu", JUDGE_CPUS, CGROUPS_UNCOUNTED, 1, false},
    {"cpu-native", JUDGE_CPUS, CGROUPS_NATIVE, 1, false},
    {"cpu-attributed", JUDGE_CPUS, CGROUPS_ATTRIBUTED, 1, false},
    {"process", JUDGE_PROCESS, CGROUPS_UNCOUNTED, 1, false},
    {"cgroup-native", JUDGE_CGROUPS, CGROUPS_NATIVE, 1, false},
    {"cgroup-attributed", JUDGE_CGROUPS, CGROUPS_ATTRIBUTED, 1, false},
    {"200-native", JUDGE_CGROUPS, CGROUPS_NATIVE, MOST_CGROUPS, false},
    {"200-attributed", JUDGE_CGROUPS, CGROUPS_ATTRIBUTED, MOST_CGROUPS, false},
    {"new-process", JUDGE_PROCESS, CGROUPS_UNCOUNTED, 1, true},
    {"new-native", JUDGE_CGROUPS, CGROUPS_NATIVE, 1, true},
    {"new-attributed", JUDGE_CGROUPS, CGROUPS_ATTRIBUTED, 1, true},
};

struct bench {
    struct guest guest;
    const struct target *target;
    uint64_t burst;
    /* Each has a cgroup to itself. */
    unsigned job_count;
    double usual_period_ms;
    /* The one that is judged, one of cgroups beside it, and the CPU's truth. */
    struct e2e_session session, beside, witness;
    /* How many the first two have. */
    unsigned events;

    /* A job waits for an order from the first pipe, and writes what it has done to the second. */
    struct e2e_process jobs[MOST_CGROUPS];
    unsigned spawned;
    int orders[2], done[2];
};

struct order {
    uint64_t period_ns, offset_ns;
};

struct result {
    bool estimated;
    double value, error, truth;
};

/* In the job's process. Unless the job is a program, this is all of it. */
static void take_orders(void *context)
{
    const struct bench *bench = context;
    struct order order;
    char path[64];

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    snprintf(path, sizeof(path), CGROUPS "%u/cgroup.procs", bench->spawned);
    e2e_write_file(path, "0");
    while (read(bench->orders[0], &order, sizeof(order)) == sizeof(order)) {
        if (bench->target->executes)
            return;
        usleep((useconds_t)(order.offset_ns / NS_PER_US));

        uint64_t work = spin_in_bursts(order.period_ns, bench->burst, SECONDS * NS_PER_S);

        if (write(bench->done[1], &work, sizeof(work)) != sizeof(work))
            break;
    }
    _exit(EXIT_FAILURE);
}

static void spawn_jobs(struct bench *bench, uint64_t period_ns)
{
    char period[32];
    char instructions[32];
    char seconds[8];

    snprintf(period, sizeof(period), "%f", (double)period_ns / NS_PER_MS);
    snprintf(instructions, sizeof(instructions), "%" PRIu64, bench->burst);
    snprintf(seconds, sizeof(seconds), "%d", SECONDS);
    for (bench->spawned = 0; bench->spawned < bench->job_count; bench->spawned++) {
        e2e_spawn(&bench->jobs[bench->spawned],
                  E2E_ARGV("workload", "bursts", period, instructions, seconds), take_orders,
                  bench);
        /* It waits for its order by then. */
        usleep(50000);
    }
}

/* Returns the instructions that they report. */
static uint64_t run_jobs(struct bench *bench, uint64_t period_ns)
{
    uint64_t sum = 0;

    for (unsigned i = 0; i < bench->job_count; i++) {
        struct order order = {period_ns, period_ns * i / bench->job_count};

        ck_assert_int_eq(write(bench->orders[1], &order, sizeof(order)), sizeof(order));
    }
    for (unsigned i = 0; i < bench->job_count; i++) {
        uint64_t work = 0;

        if (bench->target->executes)
            work = finish_workload(&bench->jobs[i]);
        else
            ck_assert_int_eq(read(bench->done[0], &work, sizeof(work)), sizeof(work));
        sum += work;
    }
    return sum;
}

/* Every session has the same fillers. */
static struct e2e_session open_events(struct bench *bench, unsigned place, unsigned count,
                                      const char *target)
{
    bench->guest.fillers_used = 0;
    return guest_open_instructions_at(&bench->guest, place, count, target);
}

static void close_session(struct bench *bench, struct e2e_session *session)
{
    if (*session->id)
        json_decref(
            e2e_call(&bench->guest.client, "session.close", "{'session':'%s'}", session->id));
    *session = (struct e2e_session){0};
}

static void open_sessions(struct bench *bench, unsigned place, unsigned events)
{
    const struct target *target = bench->target;
    char params[48] = "";

    close_session(bench, &bench->session);
    close_session(bench, &bench->beside);
    if (target->judged == JUDGE_PROCESS)
        snprintf(params, sizeof(params), ",'pid':%d", bench->jobs[0].pid);
    else if (target->judged == JUDGE_CGROUPS)
        snprintf(params, sizeof(params), ",'cgroup':'job*'");
    bench->session = open_events(bench, place, events, params);
    if (target->judged == JUDGE_CPUS && target->method != CGROUPS_UNCOUNTED)
        bench->beside = open_events(bench, place, events, ",'cgroup':'job*'");
    bench->events = events;
}

static struct result measure(struct bench *bench, unsigned run, unsigned events)
{
    bool on_cpus = bench->target->judged == JUDGE_CPUS;
    /* Some of one job's periods never meet a tick. */
    uint64_t period_ns = (uint64_t)(bench->usual_period_ms * NS_PER_MS) / 32 * (27 + run % 10);

    if (bench->target->executes || !bench->spawned)
        spawn_jobs(bench, period_ns);
    /* Opening the events of many cgroups takes longer than a run, so their session is kept. */
    if (bench->target->cgroups == 1 || events != bench->events)
        open_sessions(bench, run * 7 % events, events);

    /*
     * An open is more work than the shortest bursts are in all. One group sees it, and the first
     * estimates are then too high, which a window that begins at once has to make up for.
     */
    if (on_cpus)
        sleep(2);

    const struct e2e_session *witness = on_cpus ? &bench->witness : NULL;
    struct window window = window_begin(&bench->guest, &bench->session, witness);
    uint64_t work = run_jobs(bench, period_ns);
    uint64_t truth = work;
    json_auto_t *reading = window_end(&window, &truth);
    json_t *counter = E2E_GET(reading, "counters", INSTRUCTIONS);

    return (struct result){.estimated = strcmp(E2E_TEXT(counter, "status"), "estimated") == 0,
                           .value = json_number_value(json_object_get(counter, "value")),
                           .error = json_number_value(json_object_get(counter, "error")),
                           .truth = (double)truth};
}

/* Among many cgroups, as many work as keep a quarter of the CPU busy with a burst each second. */
static void plan_jobs(struct bench *bench, double burst_ms)
{
    double instructions_per_ms = measure_instructions_per_ns() * NS_PER_MS;
    double share_ms = 4 * (burst_ms + WAKE_UP_INSTRUCTIONS / instructions_per_ms);

    bench->burst = (uint64_t)(burst_ms * instructions_per_ms);
    bench->job_count = (unsigned)fmin(bench->target->cgroups, 1000 / share_ms);
    bench->usual_period_ms = bench->job_count == 1 ? 32 : bench->job_count * share_ms;
}

/* Returns how many counters the target has. */
static unsigned start(struct bench *bench)
{
    /* Each native cgroup has its own events. */
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){65536, 65536}), 0);
    guest_start(&bench->guest);
    ck_assert_int_eq(pipe2(bench->orders, O_CLOEXEC) || pipe2(bench->done, O_CLOEXEC), 0);
    if (bench->target->method == CGROUPS_NATIVE)
        ck_assert(e2e_daemon_reload(&bench->guest.daemon, "[daemon]\nattribution = native\n"));
    /* This keeps the BPF program loaded, which takes seconds here. */
    if (bench->target->method == CGROUPS_ATTRIBUTED)
        e2e_open(&bench->guest.client, "{'events':['page-faults'],'cgroup':'none*'}");
    for (unsigned i = 0; i < bench->target->cgroups; i++) {
        char path[64];

        snprintf(path, sizeof(path), CGROUPS "%u", i);
        ck_assert(mkdir(path, 0755) == 0 || errno == EEXIST);
    }
    if (bench->target->judged != JUDGE_CPUS)
        return bench->guest.counters;
    bench->witness = witness_open(&bench->guest);

    unsigned left = bench->guest.counters - WITNESS_COUNTERS;

    return bench->target->method == CGROUPS_NATIVE ? left / 2 : left;
}

START_TEST(the_mean_error_is_within_one_percent_and_the_bounds_hold)
{
    static struct bench bench;
    const char *burst_ms = bursts_ms[(size_t)_i % ARRAY_LENGTH(bursts_ms)];
    unsigned estimated = 0;
    unsigned held = 0;
    double signed_sum = 0;
    double sum = 0;

    bench.target = &targets[(size_t)_i / ARRAY_LENGTH(bursts_ms)];
    plan_jobs(&bench, strtod(burst_ms, NULL));

    unsigned counters = start(&bench);
    /* An exact run shows what the jobs do besides the work that they report. */
    struct result exact = measure(&bench, 5, 1);
    double besides = bench.target->judged == JUDGE_CPUS ? 0 : exact.value - exact.truth;

    for (unsigned run = 0; run < RUNS; run++) {
        struct result result = measure(&bench, run, (3 + run * 4 / RUNS) * counters);
        double truth = result.truth + besides;

        if (!result.estimated)
            continue;
        estimated++;
        held += fabs(result.value - truth) <= result.error;
        signed_sum += result.value / truth - 1;
        sum += fabs(result.value / truth - 1);
    }
    guest_stop(&bench.guest);
    printf("| %s | %s ms | %u | %+.2f | %.2f | %u |\n", bench.target->name, burst_ms, estimated,
           100 * signed_sum / estimated, 100 * sum / estimated, held);
    fflush(stdout);
    ck_assert_uint_gt(estimated, RUNS / 2);
    ck_assert_double_le(fabs(signed_sum / estimated), MOST_BIAS);
    ck_assert_double_ge((double)held / estimated, LEAST_HELD);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bursts");

    printf("Errors in percent, over %d runs.\n\n"
           "| target | burst | estimated | mean signed | mean | bounds held |\n"
           "|---|---|---|---|---|---|\n",
           RUNS);
    fflush(stdout);
    for (size_t i = 0; i < ARRAY_LENGTH(targets) * ARRAY_LENGTH(bursts_ms); i++) {
        TCase *tests = suite_add_case(suite, targets[i / ARRAY_LENGTH(bursts_ms)].name);

        tcase_set_tags(tests, bursts_ms[i % ARRAY_LENGTH(bursts_ms)]);
        tcase_set_timeout(tests, 10000);
        tcase_add_loop_test(tests, the_mean_error_is_within_one_percent_and_the_bounds_hold, (int)i,
                            (int)i + 1);
    }
    return suite;
}
