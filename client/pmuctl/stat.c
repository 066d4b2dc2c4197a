/* `stat` and `read`, which differ in whose session they print. */
#include <unistd.h>

#include "client/pmuctl/report.h"
#include "client/pmuctl/watch.h"

static struct pmud_reading *take_reading(struct context *context, const char *session)
{
    /* Reading since the last read, unlike a subscription, also gives the last, short interval. */
    struct pmud_query query = {session, context->options.by, context->options.interval_ms > 0, 0};
    struct pmud_error error;

    pmud_set_timeout(context->pmud, QUICK_TIMEOUT_MS);

    struct pmud_reading *reading = pmud_read(context->pmud, &query, &error);

    if (!reading)
        complain("%s", error.message);
    return reading;
}

static bool print_reading(struct report *report, const char *session)
{
    struct pmud_reading *reading = take_reading(report->context, session);
    bool printed = reading && report_print(report, reading);

    pmud_reading_free(reading);
    return printed;
}

/* Finds out that the session cannot be read as asked, before any time is spent on it. */
static bool try_reading(struct context *context, const char *session)
{
    struct pmud_reading *reading = take_reading(context, session);
    bool readable = reading != NULL;

    pmud_reading_free(reading);
    return readable;
}

static bool redirect(struct context *context)
{
    return !context->options.output || output_redirect(&context->output, context->options.output);
}

static bool begin_watch(struct watch *watch, struct context *context, struct child *child)
{
    const struct options *options = &context->options;

    return watch_signals(watch, child) && watch_daemon(watch, context->pmud) &&
           (child->pid || !options->pid || watch_process(watch, options->pid)) &&
           (!options->interval_ms ||
            watch_timer(watch, options->interval_ms, options->interval_ms)) &&
           (!child->pid || child_release(child));
}

/* On a terminal, the cursor may stand after a "^C" or the command's last words. */
static void begin_fresh_line(struct context *context)
{
    if (isatty(context->output.fd))
        buffer_append_text(&context->output.text, "\n");
}

/* Prints at each interval, and at the end. */
static bool follow(struct report *report, const char *session, struct child *child)
{
    CLEANUP(watch_free) struct watch watch = WATCH_NOTHING;
    enum wake wake;
    bool printed;

    if (!redirect(report->context) || !begin_watch(&watch, report->context, child))
        return false;
    report->context->output.child = child;
    do {
        wake = watch_next(&watch);
        if (wake == WAKE_END)
            begin_fresh_line(report->context);
        printed = wake != WAKE_LOST && print_reading(report, session);
    } while (printed && wake == WAKE_TICK);
    watch_finish(&watch);
    report->context->output.child = NULL;
    return printed;
}

static bool counts_the_command(const struct options *options)
{
    return options->word_count && !options_name_target(options);
}

static void describe_subject(const struct options *options, struct buffer *out)
{
    if (counts_the_command(options)) {
        for (size_t i = 0; i < options->word_count; i++)
            buffer_printf(out, "%c%s", i ? ' ' : '\'', options->words[i]);
        buffer_append_text(out, "'");
    } else {
        options_describe_target(options, out);
    }
}

static char *open_session(struct context *context, pid_t command)
{
    struct options *options = &context->options;
    struct pmud_error error;

    if (!options->has_events)
        pmud_spec_add_events(options->spec, "basic");
    if (counts_the_command(options))
        pmud_spec_set_pid(options->spec, command, true);

    char *session = pmud_open(context->pmud, options->spec, &error);

    if (!session)
        complain("%s", error.message);
    return session;
}

static bool count(struct context *context, struct child *child)
{
    const struct options *options = &context->options;
    CLEANUP(report_free) struct report report = {.context = context};
    CLEANUP(free_pointer) char *session = open_session(context, child->pid);

    if (!session || (options->by != PMUD_BY_TOTAL && !try_reading(context, session)))
        return false;
    describe_subject(options, &report.subject);
    if (!child->pid && !options->interval_ms && isatty(STDERR_FILENO))
        complain("counting %s; press Ctrl-C to stop", buffer_text(&report.subject));
    return follow(&report, session, child);
}

static bool check_key(const struct options *options)
{
    if (options->by == PMUD_BY_CGROUP && !options->cgroups.length)
        return COMPLAIN("--by cgroup needs cgroups to count; add -G, as in -G 'system.slice/*'");
    if (options->by != PMUD_BY_TOTAL && (options->pid || counts_the_command(options)))
        return COMPLAIN("a process has only a total; leave out --by, or count CPUs with -a or -C");
    return true;
}

int command_stat(struct context *context)
{
    const struct options *options = &context->options;
    struct child child = {0};

    if (!check_key(options))
        return EXIT_USAGE;

    bool succeeded =
        (!options->word_count || child_prepare(&child, options->words, &context->signal_mask)) &&
        context_connect(context) && count(context, &child);

    child_finish(&child);
    return child_exit_status(&child, succeeded);
}

int command_read(struct context *context)
{
    CLEANUP(report_free) struct report report = {.context = context};
    const char *session = context->options.words[0];

    buffer_printf(&report.subject, "session '%s'", session);
    if (!context_connect(context))
        return EXIT_FAILURE;
    /* The trial also marks the start of the first interval, and spares -o's file from a mistake. */
    if ((context->options.interval_ms || context->options.output) && !try_reading(context, session))
        return EXIT_FAILURE;
    if (context->options.interval_ms)
        return exit_status(follow(&report, session, &(struct child){0}));
    return exit_status(redirect(context) && print_reading(&report, session));
}
