#include "client/pmuctl/child.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/pmuctl/complain.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

static _Noreturn void wait_and_execute(int gate, char **argv)
{
    char go;

    if (read(gate, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    execvp(argv[0], argv);

    int cause = errno;

    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

bool child_prepare(struct child *child, char **argv, const sigset_t *signal_mask)
{
    int gates[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) < 0)
        return COMPLAIN("cannot start '%s': %s", argv[0], strerror(errno));

    /* While SIGCHLD is ignored, the kernel throws a child's status away. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();

    if (pid == 0) {
        close(gates[0]);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, signal_mask, NULL);
        wait_and_execute(gates[1], argv);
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

    if (child->pid && !waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOWAIT | flags) &&
        end.si_pid) {
        child->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : EXIT_SIGNAL_BASE);
        child->zombie = child->pid;
        child->pid = 0;
    }
    return !child->pid;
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

    child->interrupted |= typed && number == SIGINT;
    if (child->pid && number != SIGCHLD && !typed)
        kill(child->pid, number);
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
        waitpid(child->zombie, NULL, 0);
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
    return child->status || succeeded ? child->status : EXIT_FAILURE;
}
