#include "client/pmuctl/child.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/pmuctl/complain.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/* Between two runs pmuctl holds signals back, and so must this, or Ctrl-C would fail the opening.
 */
static _Noreturn void wait_and_execute(int gate, char **argv,
                                       const struct inherited_signals *signals)
{
    char go;

    if (read(gate, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    signal(SIGCHLD, signals->on_child);
    sigprocmask(SIG_SETMASK, &signals->mask, NULL);
    execvp(argv[0], argv);

    int cause = errno;

    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

bool child_prepare(struct child *child, char **argv, const struct inherited_signals *signals)
{
    int gates[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) < 0)
        return COMPLAIN("cannot start '%s': %s", argv[0], strerror(errno));

    pid_t pid = fork();

    if (pid == 0) {
        close(gates[0]);
        wait_and_execute(gates[1], argv, signals);
    }
    if (pid < 0) {
        complain("cannot start '%s': %s", argv[0], strerror(errno));
        close(gates[0]);
    } else {
        *child = (struct child){.pid = pid, .name = argv[0], .gate = gates[0]};
    }
    close(gates[1]);
    return pid > 0;
}

/* It stays a zombie, in which the daemon can still see whether it had gained privilege. */
static bool collect(struct child *child, int flags)
{
    siginfo_t end = {0};

    if (!child->pid)
        return true;
    if (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOWAIT | flags) < 0 || !end.si_pid)
        return false;
    if (end.si_code == CLD_EXITED)
        child->status = end.si_status;
    else if (child->timed_out && end.si_status == SIGTERM)
        child->status = EXIT_SUCCESS;
    else
        child->status = EXIT_SIGNAL_BASE + end.si_status;
    child->zombie = child->pid;
    child->pid = 0;
    return true;
}

bool child_release(struct child *child)
{
    int cause;

    send(child->gate, "", 1, MSG_NOSIGNAL);

    bool failed = read(child->gate, &cause, sizeof(cause)) == sizeof(cause);

    close(child->gate);
    child->gate = -1;
    if (!failed)
        return true;
    collect(child, 0);
    return COMPLAIN("cannot run '%s': %s; check %s", child->name, strerror(cause),
                    cause == ENOENT ? "its name and $PATH" : "that it is an executable file");
}

void child_pass_signal(struct child *child, int number, int code)
{
    /* What is typed at the terminal has reached the child already. */
    bool typed = code == SI_KERNEL && number != SIGHUP;

    if (typed && number == SIGINT)
        child->interrupted = true;
    if (number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2)
        child->told_to_end = true;
    if (child->pid && number != SIGCHLD && !typed)
        kill(child->pid, number);
}

void child_time_out(struct child *child)
{
    assert(child->pid);
    child->timed_out = true;
    kill(child->pid, SIGTERM);
}

bool child_has_ended(struct child *child)
{
    return collect(child, WNOHANG);
}

void child_finish(struct child *child)
{
    if (child->pid && child->gate >= 0) {
        close(child->gate);
        collect(child, 0);
    }
    if (child->zombie)
        wait4(child->zombie, NULL, 0, &child->usage);
    child->zombie = 0;
}

int child_exit_status(const struct child *child, bool succeeded)
{
    /* A shell only ends its script if Ctrl-C has killed the program that it waits for. */
    if (child->interrupted && child->status == EXIT_SIGNAL_BASE + SIGINT) {
        sigset_t interrupt;

        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
        raise(SIGINT);
    }
    if (child->status == EXIT_SUCCESS && !succeeded)
        return EXIT_FAILURE;
    return child->status;
}
