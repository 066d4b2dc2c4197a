#include "client/pmuctl/watch.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/pmuctl/output.h"

/* How often to look whether a thread has ended. Only Linux 6.9 and later have pidfds for them. */
#define THREAD_POLL_MS 100

static bool add(struct watch *watch, enum watched slot, int fd, const char *what)
{
    watch->fds[slot] = (struct pollfd){fd, POLLIN, 0};
    if (fd < 0)
        return COMPLAIN("cannot watch %s: %s", what, strerror(errno));
    return true;
}

bool watch_signals(struct watch *watch, struct child *child)
{
    struct sigaction hangup;
    sigset_t signals;

    watch->child = child && child->pid ? child : NULL;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* A blocked signal arrives even if it is ignored, which would defeat nohup. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    if (watch->child) {
        sigaddset(&signals, SIGQUIT);
        sigaddset(&signals, SIGUSR1);
        sigaddset(&signals, SIGUSR2);
        sigaddset(&signals, SIGCHLD);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return add(watch, WATCH_SIGNALS, signalfd(-1, &signals, SFD_CLOEXEC), "signals");
}

/* All must end, so it is enough to wait for one at a time. */
static bool watch_next_process(struct watch *watch)
{
    struct pollfd *slot = &watch->fds[WATCH_PROCESS];

    if (slot->fd >= 0)
        close(slot->fd);
    slot->fd = -1;
    while (watch->task_count) {
        pid_t pid = watch->tasks[--watch->task_count];
        int fd = (int)syscall(SYS_pidfd_open, pid, 0);

        if (fd >= 0)
            return add(watch, WATCH_PROCESS, fd, "the process");
        if (errno != ESRCH)
            return COMPLAIN("cannot wait for process %d: %s; use Linux 5.3 or later, or set a "
                            "time with '-- sleep SECONDS'",
                            pid, strerror(errno));
    }
    watch->ended = true;
    return true;
}

static bool threads_have_ended(struct watch *watch)
{
    while (watch->task_count && kill(watch->tasks[watch->task_count - 1], 0) < 0 && errno == ESRCH)
        watch->task_count--;
    return watch->task_count == 0;
}

bool watch_tasks(struct watch *watch, const struct options *options)
{
    if (!options->id_count)
        return true;
    watch->tasks = options->ids;
    watch->task_count = options->id_count;
    watch->polls_threads = options->ids_are_threads;
    return watch->polls_threads || watch_next_process(watch);
}

static struct timespec from_ms(unsigned ms)
{
    return (struct timespec){(time_t)(ms / 1000), (long)(ms % 1000 * NS_PER_MS)};
}

bool watch_timer(struct watch *watch, unsigned first_ms, unsigned interval_ms)
{
    struct itimerspec times = {.it_value = from_ms(first_ms), .it_interval = from_ms(interval_ms)};
    const struct pollfd *timer = &watch->fds[WATCH_TIMER];

    if (timer->fd < 0 &&
        !add(watch, WATCH_TIMER, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "the time"))
        return false;
    if (timerfd_settime(timer->fd, 0, &times, NULL) < 0)
        return COMPLAIN("cannot set a timer: %s", strerror(errno));
    return true;
}

bool watch_daemon(struct watch *watch, struct pmud *pmud)
{
    watch->pmud = pmud;
    return add(watch, WATCH_DAEMON, pmud_fd(pmud, NULL), "the daemon");
}

void watch_input(struct watch *watch)
{
    add(watch, WATCH_INPUT, STDIN_FILENO, "the keyboard");
}

/* Returns whether it ends the run. */
static bool take_signal(struct watch *watch)
{
    struct signalfd_siginfo info;

    if (read(watch->fds[WATCH_SIGNALS].fd, &info, sizeof(info)) != sizeof(info) || !watch->child) {
        watch->told_to_end = true;
        return true;
    }
    child_pass_signal(watch->child, (int)info.ssi_signo, info.ssi_code);
    return child_has_ended(watch->child);
}

/* Nothing is subscribed, so the daemon sends nothing unless it closes the connection. */
static bool daemon_is_lost(struct watch *watch)
{
    struct pmud_error error = {0};

    pmud_reading_free(pmud_next_sample(watch->pmud, 0, &error));
    if (error.code == PMUD_OK || error.code == PMUD_ERROR_TIMEOUT)
        return false;
    complain("%s", error.message);
    return true;
}

enum wake watch_next(struct watch *watch)
{
    const struct pollfd *fds = watch->fds;
    uint64_t ticks;

    while (!watch->ended) {
        if (watch->polls_threads && threads_have_ended(watch))
            break;
        if (poll(watch->fds, WATCH_COUNT, watch->polls_threads ? THREAD_POLL_MS : -1) < 0) {
            if (errno == EINTR && fds[WATCH_INPUT].fd >= 0)
                return WAKE_INPUT;
        } else if (fds[WATCH_SIGNALS].revents) {
            watch->ended = take_signal(watch);
        } else if (fds[WATCH_PROCESS].revents) {
            if (!watch_next_process(watch))
                return WAKE_LOST;
        } else if (fds[WATCH_INPUT].revents & ~POLLIN) {
            watch->ended = true;
        } else if (fds[WATCH_INPUT].revents) {
            return WAKE_INPUT;
        } else if (fds[WATCH_DAEMON].revents && daemon_is_lost(watch)) {
            return WAKE_LOST;
        } else if (fds[WATCH_TIMER].revents &&
                   read(fds[WATCH_TIMER].fd, &ticks, sizeof(ticks)) > 0) {
            return WAKE_TICK;
        }
    }
    return WAKE_END;
}

void watch_finish(struct watch *watch)
{
    while (watch->child && watch->child->pid)
        take_signal(watch);
}

void watch_free(struct watch *watch)
{
    for (enum watched slot = WATCH_SIGNALS; slot <= WATCH_TIMER; slot++) {
        if (watch->fds[slot].fd >= 0)
            close(watch->fds[slot].fd);
    }
}
