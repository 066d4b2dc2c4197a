/*
 * The command is forked and waits while the sessions open. Once it is released, a run may first sit
 * out the delay of -D, and then counts until the command or the tasks of -p end, a signal comes
 * with no command to pass it to, or --timeout or --interval-count is reached. The sessions count
 * from their opening, so a delay and an interval are both windows between two reads.
 */
#include "client/pmuctl/stat/run.h"

#include <time.h>

#include "client/pmuctl/watch.h"

struct run {
    struct runner *runner;
    const struct options *options;
    struct watch watch;
    enum since since;
    bool counts_only_command;
    /* When the counting began, when the present interval did, and when the counting ended. */
    uint64_t began_ns, interval_ns, ended_ns;
};

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

/* `usage` is NULL where no command has ended within the span. */
static void add_times(const struct run *run, struct results *results, uint64_t duration_ns,
                      const struct rusage *usage)
{
    const char *reason = usage ? NULL : "it is known only for a command's whole run";
    const uint64_t times[TIME_EVENT_COUNT] = {
        [TIME_DURATION] = duration_ns,
        [TIME_USER] = usage ? timeval_ns(usage->ru_utime) : 0,
        [TIME_SYSTEM] = usage ? timeval_ns(usage->ru_stime) : 0,
    };

    for (enum time_event time = 0; time < TIME_EVENT_COUNT; time++) {
        if (run->runner->request->times[time])
            results_add_time(results, time_event_names[time], times[time],
                             time == TIME_DURATION ? NULL : reason, run->runner->runs);
    }
    /* A command's sessions are open for a little longer than the command runs. */
    if (!run->runner->sessions.count || (usage && run->counts_only_command))
        results_set_span(results, duration_ns);
}

static bool read_into(struct run *run, enum since since, struct results *results)
{
    struct runner *runner = run->runner;

    if (!runner->request->has_own_cgroups && !results->key_count)
        results_reserve_keys(results, &runner->request->each_cgroup);
    return sessions_read(&runner->sessions, since, runner->runs, results);
}

static bool print_interval(struct run *run)
{
    CLEANUP(results_free) struct results results = {0};
    uint64_t end = now_ns();

    if (!read_into(run, SINCE_LAST, &results))
        return false;
    add_times(run, &results, end - run->interval_ns, NULL);
    run->interval_ns = end;
    return report_print(run->runner->report, &results, SPAN_INTERVAL);
}

static bool sit_out_delay(struct run *run)
{
    if (!watch_timer(&run->watch, run->options->delay_ms, 0) ||
        watch_next(&run->watch) == WAKE_LOST)
        return false;
    run->began_ns = now_ns();
    return sessions_read(&run->runner->sessions, SINCE_LAST, 0, NULL);
}

static bool count_intervals(struct run *run)
{
    const struct options *options = run->options;

    if (!watch_timer(&run->watch, options->interval_ms, options->interval_ms))
        return false;
    run->interval_ns = run->began_ns;
    for (unsigned printed = 1;; printed++) {
        enum wake wake = watch_next(&run->watch);

        if (wake == WAKE_END && options->format == FORMAT_TABLE)
            output_begin_fresh_line(&run->runner->context->output);
        if (wake == WAKE_LOST || !print_interval(run))
            return false;
        if (wake == WAKE_END || printed == options->interval_count)
            return true;
    }
}

static bool count_to_the_end(struct run *run)
{
    struct child *child = &run->runner->child;

    if ((run->options->timeout_ms || run->options->delay_ms) &&
        !watch_timer(&run->watch, run->options->timeout_ms, 0))
        return false;

    enum wake wake = watch_next(&run->watch);

    if (wake == WAKE_TICK && child->pid) {
        child_time_out(child);
        wake = watch_next(&run->watch);
    }
    return wake != WAKE_LOST;
}

static bool count(struct run *run)
{
    struct runner *runner = run->runner;
    const struct options *options = run->options;

    if (!watch_signals(&run->watch, &runner->child) ||
        !watch_daemon(&run->watch, runner->context->pmud))
        return false;
    if (!runner->child.pid && !watch_tasks(&run->watch, options))
        return false;
    run->began_ns = now_ns();
    if (runner->child.pid && !child_release(&runner->child))
        return false;
    if (options->delay_ms && !sit_out_delay(run))
        return false;

    bool succeeded = options->interval_ms ? count_intervals(run) : count_to_the_end(run);

    run->ended_ns = now_ns();
    return succeeded;
}

/* After the first opening, so that a mistake in the request spares the file of -o. */
static bool announce(struct runner *runner)
{
    const struct options *options = &runner->context->options;

    if (!report_open(runner->report, options->word_count ? STDERR_FILENO : STDOUT_FILENO))
        return false;
    if (!options->word_count && !options->interval_ms && !options->timeout_ms &&
        options->format != FORMAT_PERF_CSV && options->format != FORMAT_PERF_JSON &&
        isatty(STDERR_FILENO))
        complain("counting %s; press Ctrl-C to stop", buffer_text(&runner->report->subject));
    return true;
}

static bool prepare(struct run *run, const struct plan *plan)
{
    struct runner *runner = run->runner;
    const struct options *options = run->options;

    if (options->word_count &&
        !child_prepare(&runner->child, options->words, &runner->context->signals))
        return false;
    if (!sessions_open(&runner->sessions, plan,
                       request_counts_command(options) ? runner->child.pid : 0))
        return false;
    run->counts_only_command = request_counts_command(options);
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->sessions[i].system_wide)
            run->counts_only_command = false;
    }

    /* A first read gives several sessions one start, and shows whether a key can be used. */
    bool reads_first = plan->count > 1 || options->by != PMUD_BY_TOTAL;

    if (reads_first && !sessions_read(&runner->sessions, SINCE_LAST, 0, NULL))
        return false;
    if ((reads_first || options->delay_ms) && !options->interval_ms)
        run->since = SINCE_LAST;
    return runner->runs > 1 || announce(runner);
}

static bool run_hook(struct runner *runner, const char *option, const char *script)
{
    char *argv[] = {(char *)"/bin/sh", (char *)"-c", (char *)script, NULL};
    CLEANUP(watch_free) struct watch watch = WATCH_NOTHING;
    struct child hook = {0};

    if (!script)
        return true;

    bool started = child_prepare(&hook, argv, &runner->context->signals) &&
                   watch_signals(&watch, &hook) && child_release(&hook);

    if (started)
        watch_finish(&watch);
    child_finish(&hook);
    if (hook.told_to_end)
        runner->told_to_end = true;
    if (started && hook.status != EXIT_SUCCESS)
        return COMPLAIN("the script of %s ended with status %d", option, hook.status);
    return started;
}

bool run_once(struct runner *runner, const struct plan *plan, struct results *results)
{
    const struct options *options = &runner->context->options;
    struct run run = {runner, options, WATCH_NOTHING, .since = SINCE_OPEN};
    struct output *output = &runner->context->output;
    bool adds_whole = !options->interval_ms || options->summary;
    bool is_first = !results->elapsed_s.runs;

    if (!sessions_close(&runner->sessions) || !run_hook(runner, "--pre", options->pre))
        return false;
    if (options->sync)
        sync();
    runner->runs++;
    output->child = &runner->child;

    bool succeeded = prepare(&run, plan) && count(&run);

    if (succeeded && adds_whole)
        succeeded = read_into(&run, run.since, results);
    /* Whatever has become of the counting, a command that runs is seen to its end. */
    if (runner->child.gate < 0)
        watch_finish(&run.watch);
    child_finish(&runner->child);
    output->child = NULL;
    if (run.watch.told_to_end || runner->child.told_to_end)
        runner->told_to_end = true;
    watch_free(&run.watch);
    if (succeeded && adds_whole && is_first)
        add_times(&run, results, run.ended_ns - run.began_ns,
                  options->word_count ? &runner->child.usage : NULL);
    return succeeded && run_hook(runner, "--post", options->post);
}
