/* pmud-exporter: the bridge from pmud to Prometheus. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "client/exporter/collector.h"
#include "client/exporter/listener.h"
#include "client/exporter/page.h"
#include "client/exporter/server.h"

#define EXIT_USAGE 2

struct bridge {
    int stop_signals;
    struct server *server;
    struct collector collector;
    /* What the log last said was wrong, with a NUL after each line. */
    struct buffer problems;
    struct page_history history;
    struct buffer page;
};

static bool catch_signals(struct bridge *bridge, struct error *error)
{
    sigset_t stopping;

    /* The bridge follows the daemon's reloads by itself, so a SIGHUP has nothing to do. */
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    bridge->stop_signals = signalfd(-1, &stopping, SFD_CLOEXEC);
    if (bridge->stop_signals < 0)
        return FAIL(error, ERROR_FAULT, "cannot catch signals: %s", strerror(errno));
    return true;
}

static void list_problems(const struct snapshot *snapshot, struct buffer *lines)
{
    if (snapshot->failure) {
        const char *message = snapshot->failure->message;

        /* The message for a timeout names the time that was left, which varies. */
        if (snapshot->failure->code == PMUD_ERROR_TIMEOUT)
            message = "pmud did not answer in time; run pmuctl doctor, or raise --timeout";
        buffer_append(lines, message, strlen(message) + 1);
    }
    for (size_t i = 0; i < snapshot->count; i++) {
        if (!snapshot->readings[i])
            buffer_printf(lines, "session %s: %s%c", snapshot->labels[i],
                          snapshot->errors[i].message, '\0');
    }
}

/* Says what is wrong when that changes, not at every scrape. */
static void log_problems(struct bridge *bridge, const struct snapshot *snapshot)
{
    struct buffer lines = {0};

    list_problems(snapshot, &lines);
    if (lines.length != bridge->problems.length ||
        memcmp(buffer_text(&lines), buffer_text(&bridge->problems), lines.length) != 0) {
        if (!lines.length)
            log_line("every session is read again");
        for (size_t at = 0; at < lines.length; at += strlen(lines.data + at) + 1)
            log_line("%s", lines.data + at);
    }
    buffer_free(&bridge->problems);
    bridge->problems = lines;
}

/* Starts the counting before the first scrape. Only a mistake in -e is worth stopping for. */
static bool collect_first(struct bridge *bridge, struct error *error)
{
    struct snapshot snapshot = collector_collect(&bridge->collector);
    const struct pmud_error *refusal = collector_refusal(&bridge->collector);

    if (refusal &&
        (refusal->code == PMUD_ERROR_UNKNOWN_EVENT || refusal->code == PMUD_ERROR_INVALID))
        return FAIL(error, ERROR_INVALID, "%s", refusal->message);
    log_problems(bridge, &snapshot);
    return true;
}

static const struct buffer *make_page(void *context)
{
    struct bridge *bridge = context;
    struct snapshot snapshot = collector_collect(&bridge->collector);

    log_problems(bridge, &snapshot);
    page_write(&snapshot, &bridge->history, &bridge->page);
    return &bridge->page;
}

static bool start(struct bridge *bridge, const char *address, struct error *error)
{
    CLEANUP(buffer_free) struct buffer bound = {0};

    if (!catch_signals(bridge, error))
        return false;

    int listener = listener_open(address, error);

    if (listener < 0)
        return false;
    bridge->server = server_new(listener, make_page, bridge, error);
    if (!bridge->server || !collect_first(bridge, error))
        return false;
    listener_describe(listener, &bound);
    log_line("listening on http://%s/metrics", buffer_text(&bound));
    return true;
}

static bool run(const struct options *options, struct error *error)
{
    struct bridge bridge = {.stop_signals = -1,
                            .collector.options = options,
                            .history.names.kubelet_logs = options->kubelet_logs};
    bool served = start(&bridge, options->listen, error) &&
                  server_run(bridge.server, bridge.stop_signals, error);

    if (bridge.server)
        server_free(bridge.server);
    if (bridge.stop_signals >= 0)
        close(bridge.stop_signals);
    collector_disconnect(&bridge.collector);
    buffer_free(&bridge.problems);
    page_history_free(&bridge.history);
    buffer_free(&bridge.page);
    return served;
}

static bool act(const struct options *options, struct error *error)
{
    if (options->action == ACTION_SERVE)
        return run(options, error);
    if (options->action == ACTION_HELP)
        options_print_help();
    else
        puts("pmud-exporter " PMUD_VERSION);
    return true;
}

int main(int argc, char **argv)
{
    CLEANUP(options_free) struct options options = {0};
    struct error error;

    log_set_program("pmud-exporter");
    if (options_parse(&options, argc, argv, &error) && act(&options, &error))
        return EXIT_SUCCESS;
    log_line("%s", error.message);
    return error.kind == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
