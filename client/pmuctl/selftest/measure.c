#include "client/pmuctl/selftest/measure.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>

#include "base/spin.h"
#include "client/pmuctl/memory.h"

/* The lengths of the runs, in seconds. Estimates need a while before they have a bound. */
#define SHORT_RUN_S 0.1
#define WARM_UP_S 2.5
#define WINDOW_S 1.0
/* Where a CPU has too few generic events, as under QEMU, raw codes from here take up counters. */
#define FIRST_RAW_FILLER 0x40
#define RAW_FILLERS 32

static const char *const generic_fillers[] = {
    "branches",
    "branch-misses",
    "cache-references",
    "cache-misses",
    "L1-dcache-loads",
    "L1-dcache-load-misses",
    "L1-icache-load-misses",
    "dTLB-load-misses",
    "iTLB-load-misses",
    "branches:u",
    "branch-misses:u",
    "cache-references:u",
    "cache-misses:u",
    "branches:k",
    "branch-misses:k",
    "cache-references:k",
    "cache-misses:k",
    "dTLB-load-misses:u",
    "iTLB-load-misses:u",
    "dTLB-load-misses:k",
    "iTLB-load-misses:k",
};

struct setup {
    struct context *context;
    struct worker *worker;
    double instructions_per_s;
    /* Why the worker has no cgroup of its own, or 0. */
    int cgroup_errnum;
};

/* A session, or why there is none. */
struct counting {
    struct pmud *pmud;
    char *session;
    enum measured_target target;
    const char *event;
    struct pmud_error refusal;
};

static void counting_close(struct counting *counting)
{
    if (counting->session)
        pmud_close(counting->pmud, counting->session, NULL);
    free(counting->session);
}

static struct counting counting_open(const struct setup *setup, enum measured_target target,
                                     const char *event, const char *fillers)
{
    struct counting counting = {.pmud = setup->context->pmud, .target = target, .event = event};
    char cpu[16];

    if (target == MEASURED_CGROUP && setup->cgroup_errnum) {
        snprintf(counting.refusal.message, sizeof(counting.refusal.message),
                 "cannot make a cgroup (%s); run it as root, with cgroup v2 mounted",
                 strerror(setup->cgroup_errnum));
        return counting;
    }

    struct pmud_spec *spec = pmud_spec_new();

    snprintf(cpu, sizeof(cpu), "%d", setup->worker->cpu);
    pmud_spec_add_events(spec, event);
    if (*fillers)
        pmud_spec_add_events(spec, fillers);
    if (target == MEASURED_PROCESS)
        pmud_spec_set_pid(spec, setup->worker->pid, false);
    else
        pmud_spec_set_cpus(spec, cpu);
    if (target == MEASURED_CGROUP)
        pmud_spec_add_cgroup(spec, setup->worker->cgroup.data);
    counting.session = pmud_open(counting.pmud, spec, &counting.refusal);
    pmud_spec_free(spec);
    return counting;
}

static void note_missing(struct measurement *out, const char *reason)
{
    snprintf(out->missing, sizeof(out->missing), "%.*s", (int)sizeof(out->missing) - 1, reason);
}

static void take_count(const struct counting *counting, const struct pmud_reading *reading,
                       enum pmud_status wanted, const struct work_done *done,
                       struct measurement *out)
{
    const struct pmud_series *series = pmud_reading_find(reading, counting->event);
    enum pmud_status status =
        series ? pmud_series_status(series, PMUD_TOTAL) : PMUD_STATUS_UNSUPPORTED;

    *out = (struct measurement){.work = (double)done->instructions};
    if (status > PMUD_STATUS_ESTIMATED) {
        const char *reason = series ? pmud_series_reason(series) : NULL;

        note_missing(out, reason ? reason : pmud_status_name(status));
        return;
    }
    out->value = pmud_series_value(series, PMUD_TOTAL);
    if (status == PMUD_STATUS_ESTIMATED)
        out->bound = pmud_series_error(series);
    /* Few programs run faster than the loop, and none twice as fast. */
    if (counting->target == MEASURED_CPU)
        out->foreign = 2 * fmax(pmud_reading_elapsed_s(reading) / done->busy_s - 1, 0);
    if (wanted == PMUD_STATUS_EXACT && status != wanted)
        note_missing(out, "other sessions leave no counter for an exact count");
    else if (status != wanted)
        note_missing(out, "this CPU has too few events to fill its counters");
    else if (isnan(out->bound))
        note_missing(out, "the estimate has no bound yet");
}

/* Each read ends one window and begins the next. `done` is NULL for the first. */
static bool read_windows(const struct counting *countings, size_t count, enum pmud_status wanted,
                         const struct work_done *done, struct measurement *out)
{
    for (size_t i = 0; i < count; i++) {
        struct pmud_query query = {.session = countings[i].session, .since_last = true};
        struct pmud_error error;

        if (!countings[i].session) {
            note_missing(&out[i], countings[i].refusal.message);
            continue;
        }

        struct pmud_reading *reading = pmud_read(countings[i].pmud, &query, &error);

        if (!reading)
            return COMPLAIN("%s", error.message);
        if (done)
            take_count(&countings[i], reading, wanted, done, &out[i]);
        pmud_reading_free(reading);
    }
    return true;
}

/* The caller blocks these, so that it can remove the worker's cgroup before it ends. */
static bool is_interrupted(void)
{
    sigset_t pending;

    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP);
}

static bool run(const struct setup *setup, const struct counting *countings, size_t count,
                enum pmud_status wanted, double seconds, struct measurement *out)
{
    struct work_done done;

    return !is_interrupted() && read_windows(countings, count, wanted, NULL, out) &&
           worker_run(setup->worker, (uint64_t)(seconds * setup->instructions_per_s), &done) &&
           read_windows(countings, count, wanted, &done, out);
}

static bool count_exactly(const struct setup *setup, enum measured_target target, const char *event,
                          double seconds, struct measurement *out)
{
    CLEANUP(counting_close) struct counting counting = counting_open(setup, target, event, "");

    return run(setup, &counting, 1, PMUD_STATUS_EXACT, seconds, out);
}

static bool calibrate(struct setup *setup)
{
    struct work_done done = {0};

    for (uint64_t instructions = 100000; done.busy_s < SHORT_RUN_S / 4; instructions *= 2)
        if (!worker_run(setup->worker, instructions, &done))
            return false;
    setup->instructions_per_s = (double)done.instructions / done.busy_s;
    return true;
}

static bool is_supported(const struct setup *setup, const char *event)
{
    json_auto_t *params = json_pack("{s:[s]}", "events", event);
    CLEANUP(free_pointer) char *text = or_exit(json_dumps(params, 0));
    CLEANUP(free_pointer)
    char *answer = pmud_call(setup->context->pmud, "events.explain", text, NULL);
    json_auto_t *result = answer ? json_loads(answer, 0, NULL) : NULL;

    return result && !json_object_size(json_object_get(result, "unsupported"));
}

/* Twice as many events as counters, as a list to free(). */
static char *choose_fillers(const struct setup *setup, size_t counters)
{
    CLEANUP(strings_free) struct strings chosen = {0};

    for (size_t i = 0;
         i < ARRAY_LENGTH(generic_fillers) + RAW_FILLERS && chosen.count < 2 * counters; i++) {
        char raw[8];
        const char *event = raw;

        if (i < ARRAY_LENGTH(generic_fillers))
            event = generic_fillers[i];
        else
            snprintf(raw, sizeof(raw), "r%x",
                     FIRST_RAW_FILLER + (unsigned)(i - ARRAY_LENGTH(generic_fillers)));
        if (is_supported(setup, event))
            strings_add(&chosen, event);
    }
    return strings_join(&chosen, ",");
}

/* All targets at once, which is the hardest case for the daemon and the quickest for the user. */
static bool estimate(const struct setup *setup, const char *event, size_t counters,
                     struct measurements *out)
{
    CLEANUP(free_pointer) char *fillers = choose_fillers(setup, counters);
    struct counting countings[MEASURED_TARGET_COUNT];
    struct measurement window[MEASURED_TARGET_COUNT];

    for (enum measured_target target = 0; target < MEASURED_TARGET_COUNT; target++)
        countings[target] = counting_open(setup, target, event, fillers);

    bool ran =
        run(setup, countings, MEASURED_TARGET_COUNT, PMUD_STATUS_ESTIMATED, WARM_UP_S, window);

    for (size_t i = 0; ran && i < WINDOWS; i++) {
        ran = run(setup, countings, MEASURED_TARGET_COUNT, PMUD_STATUS_ESTIMATED, WINDOW_S, window);
        for (size_t target = 0; ran && target < MEASURED_TARGET_COUNT; target++)
            out->estimates[target][i] = window[target];
    }
    for (size_t target = 0; target < MEASURED_TARGET_COUNT; target++)
        counting_close(&countings[target]);
    return ran;
}

bool measure(struct context *context, struct worker *worker, size_t counters,
             struct measurements *out)
{
    struct setup setup = {context, worker, .cgroup_errnum = worker_enter_cgroup(worker)};

    *out = (struct measurements){.work_is_known = SPIN_IS_EXACT,
                                 .user_only = is_supported(&setup, "instructions:u")};

    const char *event = out->user_only ? "instructions:u" : "instructions";

    if (!calibrate(&setup) ||
        !count_exactly(&setup, MEASURED_PROCESS, "cycles", SHORT_RUN_S, &out->cycles))
        return false;
    for (size_t i = 0; i < REPEATS; i++)
        if (!count_exactly(&setup, MEASURED_PROCESS, event, SHORT_RUN_S, &out->repeats[i]))
            return false;
    /* Nothing else could be judged. */
    if (*out->repeats[0].missing)
        return true;

    double long_run_s = LONG_RUN_FACTOR * SHORT_RUN_S;

    return count_exactly(&setup, MEASURED_PROCESS, event, long_run_s, &out->long_run) &&
           count_exactly(&setup, MEASURED_CPU, event, long_run_s, &out->cpu) &&
           count_exactly(&setup, MEASURED_CGROUP, event, long_run_s, &out->cgroup) &&
           estimate(&setup, event, counters, out);
}
