/* The whole daemon on one libuv loop, above whichever kernel layer is linked in. */
#pragma once

#include <uv.h>

#include "daemon/kernel/kernel.h"

struct daemon;

struct daemon_options {
    const char *socket_path;
    /* A socket that already listens, to use instead of the path; or -1. */
    int listener;
    /* NULL for no configuration. */
    const char *config_path;
    bool config_required;
    /* Called once standing sessions count, at the start and after each reload. May be NULL. */
    void (*ready)(void *context);
    /* Called when the daemon cannot go on. May be NULL. */
    void (*failed)(void *context, const struct error *error);
    void *context;
};

/* After a failure, as after daemon_free(), run the libuv loop until its handles have closed. */
struct daemon *daemon_new(uv_loop_t *uv, struct kernel *kernel,
                          const struct daemon_options *options, struct error *error);
/* Reads the configuration again. A bad file changes nothing. */
bool daemon_reload(struct daemon *daemon, struct error *error);
/* Whether it has work that needs neither input nor time to pass. */
bool daemon_is_busy(const struct daemon *daemon);
void daemon_free(struct daemon *daemon);
