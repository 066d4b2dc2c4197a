#include "daemon/service/run.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/log.h"
#include "daemon/service/listener.h"
#include "daemon/service/systemd.h"
#include "proto/protocol.h"

static const int handled_signals[] = {SIGHUP, SIGINT, SIGTERM};

struct run {
    struct daemon_options options;
    uv_loop_t uv;
    uv_signal_t signals[ARRAY_LENGTH(handled_signals)];
    size_t signal_count;
    struct daemon *daemon;
    bool started;
    bool failed;
    struct error *error;
};

/* Before and after the loop runs, a signal waits: by default it would leave the socket behind. */
static void mask_signals(int how)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(handled_signals); i++)
        sigaddset(&set, handled_signals[i]);
    sigprocmask(how, &set, NULL);
}

static void log_address(int socket)
{
    struct sockaddr_un address = {0};
    socklen_t length = sizeof(address);

    getsockname(socket, (struct sockaddr *)&address, &length);
    log_line("listening on %.*s", (int)sizeof(address.sun_path), address.sun_path);
}

static void on_ready(void *context)
{
    struct run *run = context;

    if (run->started)
        log_line("reloaded %s", run->options.config_path);
    else
        log_address(run->options.listener);
    run->started = true;
    systemd_notify("READY=1");
}

static void on_not_reloaded(void *context, const struct error *error)
{
    const struct run *run = context;

    log_line("not reloaded: %s", error->message);
    if (run->started)
        systemd_notify("READY=1");
}

static void on_failed(void *context, const struct error *error)
{
    struct run *run = context;

    run->failed = true;
    *run->error = *error;
    uv_stop(&run->uv);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct run *run = handle->data;
    struct error error;

    if (number != SIGHUP) {
        uv_stop(&run->uv);
        return;
    }
    if (run->started)
        systemd_notify("RELOADING=1");
    if (!daemon_reload(run->daemon, &error))
        on_not_reloaded(run, &error);
}

static bool check_uv(int status, struct error *error)
{
    return status == 0 ||
           FAIL(error, ERROR_FAULT, "cannot start the event loop: %s", uv_strerror(status));
}

static bool watch_signals(struct run *run)
{
    for (size_t i = 0; i < ARRAY_LENGTH(handled_signals); i++) {
        if (!check_uv(uv_signal_init(&run->uv, &run->signals[i]), run->error))
            return false;
        run->signals[run->signal_count++].data = run;
        if (!check_uv(uv_signal_start(&run->signals[i], on_signal, handled_signals[i]), run->error))
            return false;
    }
    return true;
}

static bool serve(struct run *run, struct kernel *kernel)
{
    run->daemon = daemon_new(&run->uv, kernel, &run->options, run->error);
    run->options.config = NULL;
    run->failed = !run->daemon || !watch_signals(run);
    if (!run->failed) {
        mask_signals(SIG_UNBLOCK);
        uv_run(&run->uv, UV_RUN_DEFAULT);
        mask_signals(SIG_BLOCK);
        systemd_notify("STOPPING=1");
    }
    daemon_free(run->daemon);
    for (size_t i = 0; i < run->signal_count; i++)
        uv_close((uv_handle_t *)&run->signals[i], NULL);
    uv_run(&run->uv, UV_RUN_DEFAULT);
    uv_loop_close(&run->uv);
    return !run->failed;
}

/* The socket's folder and group may need capabilities. No client is accepted while they last. */
static bool listen_and_serve(struct run *run)
{
    struct daemon_options *options = &run->options;
    struct listener *listener = NULL;

    if (!systemd_take_socket(&options->listener, run->error))
        return false;
    if (options->listener < 0) {
        listener = listener_new(options->socket_path, options->config, run->error);
        if (!listener)
            return false;
        options->listener = listener_socket(listener);
    }

    struct kernel *kernel = kernel_new(run->error);
    bool served = kernel && check_uv(uv_loop_init(&run->uv), run->error) && serve(run, kernel);

    kernel_free(kernel);
    listener_free(listener);
    return served;
}

bool run_daemon(const struct daemon_options *options, struct error *error)
{
    struct run run = {.options = *options, .error = error};

    run.options.ready = on_ready;
    run.options.not_reloaded = on_not_reloaded;
    run.options.failed = on_failed;
    run.options.context = &run;
    run.options.config = config_load(options->config_path, options->config_required, error);
    /* The log may be a pipe whose reader has gone. */
    signal(SIGPIPE, SIG_IGN);
    mask_signals(SIG_BLOCK);

    bool served = run.options.config && listen_and_serve(&run);

    config_free(run.options.config);
    return served;
}
