/* pmud-exporter: the bridge from pmud to Prometheus. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "client/exporter/collector.h"
#include "client/exporter/listener.h"
#include "client/exporter/log.h"
#include "client/exporter/page.h"
#include "client/exporter/server.h"

#define EXIT_USAGE 2

struct bridge {
    int stop_signals;
    struct server *server;
    struct collector collector;
    struct log log;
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
    return bridge->stop_signals >= 0 ||
           FAIL(error, ERROR_FAULT, "cannot catch signals: %s", strerror(errno));
}

/* Starts the counting before the first scrape. Only a mistake in -e is worth stopping for. */
static bool greet_daemon(struct bridge *bridge, struct error *error)
{
    struct snapshot snapshot = collector_collect(&bridge->collector);
    const struct pmud_error *refusal = collector_refusal(&bridge->collector);

    if (refusal &&
        (refusal->code == PMUD_ERROR_UNKNOWN_EVENT || refusal->code == PMUD_ERROR_INVALID))
        return FAIL(error, ERROR_INVALID, "%s", refusal->message);
    log_snapshot(&bridge->log, &snapshot);
    return true;
}

static void announce(int listener)
{
    CLEANUP(buffer_free) struct buffer message = {0};

    buffer_append_text(&message, "listening on http://");
    listener_describe(listener, &message);
    buffer_append_text(&message, "/metrics");
    log_line(buffer_text(&message));
}

static const struct buffer *make_page(void *context)
{
    struct bridge *bridge = context;
    struct snapshot snapshot = collector_collect(&bridge->collector);

    log_snapshot(&bridge->log, &snapshot);
    page_write(&snapshot, &bridge->page);
    return &bridge->page;
}

static bool start(struct bridge *bridge, const char *address, struct error *error)
{
    int listener = catch_signals(bridge, error) ? listener_open(address, error) : -1;

    if (listener >= 0)
        bridge->server = server_new(listener, make_page, bridge, error);
    if (!bridge->server || !greet_daemon(bridge, error))
        return false;
    announce(listener);
    return true;
}

static bool serve(struct bridge *bridge, struct error *error)
{
    struct pollfd sources[] = {{.fd = bridge->stop_signals, .events = POLLIN},
                               {.fd = server_descriptor(bridge->server), .events = POLLIN}};

    for (;;) {
        if (poll(sources, ARRAY_LENGTH(sources), server_timeout_ms(bridge->server)) < 0 &&
            errno != EINTR)
            return FAIL(error, ERROR_FAULT, "cannot wait for scrapes: %s", strerror(errno));
        if (sources[0].revents)
            return true;
        server_run(bridge->server);
    }
}

static bool run(const struct options *options, struct error *error)
{
    struct bridge bridge = {.stop_signals = -1, .collector.options = options};
    bool served = start(&bridge, options->listen, error) && serve(&bridge, error);

    if (bridge.server)
        server_free(bridge.server);
    if (bridge.stop_signals >= 0)
        close(bridge.stop_signals);
    collector_disconnect(&bridge.collector);
    log_free(&bridge.log);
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

    if (options_parse(&options, argc, argv, &error) && act(&options, &error))
        return EXIT_SUCCESS;
    log_line(error.message);
    return error.kind == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
