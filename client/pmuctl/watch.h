/* Waits for whatever ends or punctuates a run: signals, a child, a process, a timer, the daemon. */
#pragma once

#include <pmud.h>
#include <poll.h>

#include "client/pmuctl/child.h"
#include "client/pmuctl/options.h"

enum wake {
    /* The child or the process has ended, or there is no child and a signal asks to stop. */
    WAKE_END,
    /* The daemon has gone or waiting has failed, and the user has been told. */
    WAKE_LOST,
    WAKE_TICK,
    /* The terminal has input, or has been resized. */
    WAKE_INPUT,
};

enum watched { WATCH_SIGNALS, WATCH_PROCESS, WATCH_TIMER, WATCH_DAEMON, WATCH_INPUT, WATCH_COUNT };

struct watch {
    struct pollfd fds[WATCH_COUNT];
    /* Either may be NULL. */
    struct child *child;
    struct pmud *pmud;
    /* Those that are still to be waited for. */
    const pid_t *tasks;
    size_t task_count;
    bool polls_threads;
    bool ended;
    /* With no child, a signal has ended the run. */
    bool told_to_end;
};

#define WATCH_NOTHING                                                                              \
    ((struct watch){.fds = {{.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}}})

/* From now on Ctrl-C and its like no longer kill pmuctl; they are passed on to the child, if any.
 */
bool watch_signals(struct watch *watch, struct child *child);
/* The run ends once all the processes of -p or threads of -t have, if there are any. */
bool watch_tasks(struct watch *watch, const struct options *options);
/* Replaces the timer. Ticks do not drift, and missed ones merge into one. A 0 means none. */
bool watch_timer(struct watch *watch, unsigned first_ms, unsigned interval_ms);
bool watch_daemon(struct watch *watch, struct pmud *pmud);
void watch_input(struct watch *watch);

enum wake watch_next(struct watch *watch);
/* Waits for the child alone, if there is one. */
void watch_finish(struct watch *watch);
void watch_free(struct watch *watch);
