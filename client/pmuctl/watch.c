#include "client/pmuctl/watch.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/pmuctl/output.h"

static bool add(struct watch *watch, enum watched slot, int fd, const char *what)
{
    watch->fds[slot] = (struct pollfd){fd, POLLIN, 0};
    return fd >= 0 || COMPLAIN("cannot watch %s: %s", what, strerror(errno));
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

bool watch_process(struct watch *watch, pid_t pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);

    watch->ended = fd < 0 && errno == ESRCH;
    if (fd < 0 && !watch->ended)
        return COMPLAIN("cannot wait for process %d: %s; give -p a process rather than a thread, "
                        "on Linux 5.3 or later, or set a time with '-- sleep SECONDS'",
                        pid, strerror(errno));
    return watch->ended || add(watch, WATCH_PROCESS, fd, "the process");
}

static struct timespec from_ms(unsigned ms)
{
    return (struct timespec){(time_t)(ms / 1000), (long)(ms % 1000 * NS_PER_MS)};
}

bool watch_timer(struct watch *watch, unsigned first_ms, unsigned interval_ms)
{
    struct itimerspec beat = {.it_value = from_ms(first_ms), .it_interval = from_ms(interval_ms)};
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

    return add(watch, WATCH_TIMER, fd, "the time") &&
           (timerfd_settime(fd, 0, &beat, NULL) == 0 ||
            COMPLAIN("cannot set a timer: %s", strerror(errno)));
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

    if (read(watch->fds[WATCH_SIGNALS].fd, &info, sizeof(info)) != sizeof(info) || !watch->child)
        return true;
    child_pass_signal(watch->child, (int)info.ssi_signo, info.ssi_code);
    return child_has_ended(watch->child);
}

/* Nothing is subscribed, so the daemon has nothing to say but its farewell. */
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
        if (poll(watch->fds, WATCH_COUNT, -1) < 0) {
            if (errno == EINTR && fds[WATCH_INPUT].fd >= 0)
                return WAKE_INPUT;
        } else if (fds[WATCH_SIGNALS].revents) {
            watch->ended = take_signal(watch);
        } else if (fds[WATCH_PROCESS].revents || (fds[WATCH_INPUT].revents & ~POLLIN)) {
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
