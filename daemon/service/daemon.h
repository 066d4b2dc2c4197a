/* The whole daemon on one libuv loop, above whichever kernel layer is linked in. */
#pragma once

#include <uv.h>

#include "daemon/config/config.h"
#include "daemon/kernel/kernel.h"

struct daemon;

struct daemon_options {
    const char *socket_path;
    /* A socket that already listens, to use instead of the path; or -1. It stays the caller's. */
    int listener;
    /* NULL for no configuration. */
    const char *config_path;
    bool config_required;
    /* That file, if it is loaded already. The daemon owns it, also if daemon_new() fails. */
    struct config *config;
    /* Where perf's tables are installed, or NULL. */
    const char *event_tables;
    /* Called once standing sessions count, at the start and after each reload. May be NULL. */
    void (*ready)(void *context);
    /* Called instead when a reload is given up after daemon_reload() has returned. May be NULL. */
    void (*not_reloaded)(void *context, const struct error *error);
    /* Called when the daemon cannot go on. May be NULL. */
    void (*failed)(void *context, const struct error *error);
    void *context;
};

/*
 * The options' strings must outlive the daemon. After a failure, as after daemon_free(), run the
 * libuv loop until its handles have closed.
 */
struct daemon *daemon_new(uv_loop_t *uv, struct kernel *kernel,
                          const struct daemon_options *options, struct error *error);
/* Reads the configuration again. A bad file changes nothing. */
bool daemon_reload(struct daemon *daemon, struct error *error);
/* Whether it has work that needs neither input nor time to pass. */
bool daemon_is_busy(const struct daemon *daemon);
void daemon_free(struct daemon *daemon);
