/* `pmuctl stat`: checks the command line as a whole, and repeats the measurement. */
#include "client/pmuctl/stat/exact.h"
#include "client/pmuctl/target.h"

static bool check_key(const struct options *options)
{
    bool counts_tasks = options->id_count || request_counts_command(options);

    if (options->by == PMUD_BY_CGROUP && !target_has_cgroups(options))
        return COMPLAIN("--by cgroup needs cgroups to count; add -G, as in -G 'system.slice/*'");
    if (options->by == PMUD_BY_PROCESS && counts_tasks)
        return COMPLAIN("--by process breaks CPUs or cgroups down; add -a, -C or -G");
    if (options->by != PMUD_BY_TOTAL && counts_tasks)
        return COMPLAIN("a process has only a total; leave out --by, or count CPUs with -a or -C");
    if (options->per_thread && !options->id_count)
        return COMPLAIN("--per-thread shows the threads of -p or -t, or all processes with -a; add "
                        "one of those");
    return true;
}

static bool check_timing(const struct options *options)
{
    if (options->timeout_ms && options->interval_ms)
        return COMPLAIN("--timeout and -I exclude each other; end the intervals with "
                        "--interval-count");
    if (options->summary && options->interval_ms && options->delay_ms)
        return COMPLAIN("--summary cannot leave out the delay of -D; choose one");
    if (options->exact && !options->word_count)
        return COMPLAIN("--exact runs a command several times; give one after --");
    if (options->exact && options->interval_ms)
        return COMPLAIN("--exact and -I exclude each other; choose one");
    return true;
}

static bool check_words(const struct options *options)
{
    const char *word = options->words[0];

    if (!options->words_are_literal && (same_text(word, "record") || same_text(word, "report")))
        return COMPLAIN("pmud has no 'stat %s', as it keeps no perf.data; save the counts with "
                        "--json -o FILE, or put -- before a command of that name",
                        word);
    return true;
}

static bool check_usage(struct options *options, struct request *request)
{
    /* Without -p and -t, perf shows all threads of the machine. pmud knows them by process. */
    if (options->per_thread && !options->id_count && !request_counts_command(options)) {
        options->per_thread = false;
        options->by = PMUD_BY_PROCESS;
    }
    return check_words(options) && target_check(options) && check_key(options) &&
           check_timing(options) && request_read_events(request, options);
}

static void describe_subject(const struct options *options, struct buffer *out)
{
    if (!request_counts_command(options)) {
        target_describe(options, out);
        return;
    }
    for (size_t i = 0; i < options->word_count; i++)
        buffer_printf(out, "%c%s", i ? ' ' : '\'', options->words[i]);
    buffer_append_text(out, "'");
}

static bool print_whole(struct runner *runner, const struct results *results)
{
    const struct options *options = &runner->context->options;

    if (!results->elapsed_s.runs)
        return true;
    if (options->format == FORMAT_TABLE && !options->interval_ms && !options->quiet)
        output_begin_fresh_line(&runner->context->output);
    return report_print(runner->report, results, options->interval_ms ? SPAN_SUMMARY : SPAN_WHOLE);
}

static void list_run(struct context *context, unsigned number, const struct results *results)
{
    const struct options *options = &context->options;

    if (options->list_runs && options->format == FORMAT_TABLE && results->elapsed_s.runs)
        buffer_printf(&context->output.text, "run %u: %.6f s\n%s", number, results->elapsed_s.value,
                      number == options->repeats ? "\n" : "");
}

static bool measure(struct runner *runner)
{
    struct context *context = runner->context;
    const struct options *options = &context->options;
    const struct request *request = runner->request;
    CLEANUP(results_free) struct results mean = {0};
    CLEANUP(plan_free) struct plan plan = {0};
    struct exact exact = {.runner = runner};
    bool splits = options->exact && request->item_count;

    if (splits && request->has_own_cgroups)
        return COMPLAIN("--exact needs the same cgroups for all events; give -G one, or a glob");
    if (!splits && !plan_make(&plan, context, request, request->items, request->item_count))
        return false;
    for (unsigned run = 1; !runner->told_to_end; run++) {
        CLEANUP(results_free) struct results results = {0};

        if (splits ? !exact_measure(&exact, &results) : !run_once(runner, &plan, &results))
            return false;
        if (options->repeats <= 1) {
            if (!print_whole(runner, &results))
                return false;
        } else if (!runner->told_to_end || run == 1) {
            /* A run that was cut short would drag the mean down. */
            results_average(&mean, &results);
            list_run(context, run, &results);
        }
        if (run == options->repeats)
            break;
    }
    return print_whole(runner, &mean);
}

int command_stat(struct context *context)
{
    struct options *options = &context->options;
    CLEANUP(request_free) struct request request = {0};
    CLEANUP(report_free) struct report report = {.options = options, .output = &context->output};
    struct runner runner = {context, &request, &report, .sessions.context = context};

    if (!check_usage(options, &request))
        return EXIT_USAGE;
    if (!request_find_targets(&request, options) || !context_connect(context))
        return EXIT_FAILURE;
    report.events = request.events;
    report.event_count = request.event_count;
    report.can_be_exact =
        request_counts_command(options) && !options->exact && !options->interval_ms;
    describe_subject(options, &report.subject);

    bool succeeded = measure(&runner);

    sessions_free(&runner.sessions);
    return child_exit_status(&runner.child, succeeded);
}
