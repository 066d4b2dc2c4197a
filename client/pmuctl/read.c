/* Prints a session that is not pmuctl's own. */
#include "client/pmuctl/command.h"
#include "client/pmuctl/report/report.h"
#include "client/pmuctl/watch.h"

struct reader {
    struct context *context;
    struct report report;
    /* Of the previous reading. */
    double started, time;
    /* The last read failed in a way that may pass. The next one needs a new connection. */
    bool in_outage;
};

static struct pmud_reading *read_session(struct context *context, struct pmud_error *error)
{
    const struct options *options = &context->options;
    /* Reading since the last read, unlike a subscription, also gives the last, short interval. */
    struct pmud_query query = {options->words[0], options->by, options->interval_ms > 0, 0};

    return pmud_read(context->pmud, &query, error);
}

static bool print_reading(struct reader *reader, const struct pmud_reading *reading, enum span span)
{
    CLEANUP(results_free) struct results results = {0};

    results_add(&results, reading, &(struct placement){0});
    return report_print(&reader->report, &results, span);
}

static bool is_outage(const struct pmud_error *error)
{
    return error->code == PMUD_ERROR_DISCONNECTED || error->code == PMUD_ERROR_CONNECT ||
           error->code == PMUD_ERROR_TIMEOUT;
}

static bool print_interval(struct reader *reader)
{
    struct pmud_reading *reading = NULL;
    struct pmud_error error;
    bool printed = true;

    if (!reader->in_outage || pmud_reconnect(reader->context->pmud, &error))
        reading = read_session(reader->context, &error);
    if (!reading) {
        if (!is_outage(&error))
            return COMPLAIN("%s", error.message);
        if (!reader->in_outage)
            complain("the daemon has stopped or does not answer; waiting for it");
        reader->in_outage = true;
        return true;
    }

    /* A new connection reads from the session's start, which is news only after a restart. */
    bool is_new = !reader->in_outage || pmud_reading_started(reading) != reader->started;

    if (reader->in_outage)
        reader->report.clock_s += pmud_reading_time(reading) - reader->time -
                                  (is_new ? pmud_reading_elapsed_s(reading) : 0);
    if (is_new)
        printed = print_reading(reader, reading, SPAN_INTERVAL);
    reader->started = pmud_reading_started(reading);
    reader->time = pmud_reading_time(reading);
    reader->in_outage = false;
    pmud_reading_free(reading);
    return printed;
}

static bool print_intervals(struct reader *reader)
{
    const struct options *options = &reader->context->options;
    CLEANUP(watch_free) struct watch watch = WATCH_NOTHING;
    enum wake wake;

    if (!watch_signals(&watch, NULL) ||
        !watch_timer(&watch, options->interval_ms, options->interval_ms))
        return false;
    do {
        wake = watch_next(&watch);
        if (wake == WAKE_END)
            output_begin_fresh_line(&reader->context->output);
        if (!print_interval(reader))
            return false;
    } while (wake == WAKE_TICK &&
             (!options->interval_count || reader->report.prints < options->interval_count));
    return !reader->in_outage;
}

static bool read_and_print(struct reader *reader)
{
    struct context *context = reader->context;
    struct pmud_error error;

    if (!context_connect(context))
        return false;
    pmud_set_timeout(context->pmud, QUICK_TIMEOUT_MS);

    /* With intervals, this marks the start of the first. It spares -o's file from a mistake. */
    struct pmud_reading *first = read_session(context, &error);

    if (!first)
        return COMPLAIN("%s", error.message);
    reader->started = pmud_reading_started(first);
    reader->time = pmud_reading_time(first);

    bool succeeded = report_open(&reader->report, STDOUT_FILENO);

    if (succeeded && context->options.interval_ms)
        succeeded = print_intervals(reader);
    else if (succeeded)
        succeeded = print_reading(reader, first, SPAN_WHOLE);
    pmud_reading_free(first);
    return succeeded;
}

int command_read(struct context *context)
{
    struct reader reader = {.context = context,
                            .report = {.options = &context->options, .output = &context->output}};

    buffer_printf(&reader.report.subject, "session '%s'", context->options.words[0]);

    bool succeeded = read_and_print(&reader);

    report_free(&reader.report);
    return exit_status(succeeded);
}
