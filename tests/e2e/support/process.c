#include "tests/e2e/support/e2e.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

/* A file, not a pipe, so that a program never waits for the test to read. */
static int capture_new(void)
{
    int file = memfd_create("output", MFD_CLOEXEC);

    ck_assert_int_ge(file, 0);
    ck_assert_int_eq(fcntl(file, F_SETFL, O_APPEND), 0);
    return file;
}

static void capture_read(int file, char **text)
{
    struct stat status;

    ck_assert_int_eq(fstat(file, &status), 0);
    free(*text);
    *text = calloc(1, (size_t)status.st_size + 1);
    ck_assert_ptr_nonnull(*text);
    ck_assert_int_eq(pread(file, *text, (size_t)status.st_size, 0), status.st_size);
}

void e2e_spawn(struct e2e_process *process, const char *const *argv, e2e_prepare *prepare,
               void *context)
{
    *process = (struct e2e_process){.out_file = capture_new(), .err_file = capture_new()};
    process->pid = fork();
    if (process->pid == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(process->out_file, STDOUT_FILENO);
        dup2(process->err_file, STDERR_FILENO);
        if (prepare)
            prepare(context);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[0], (char *const *)argv);
        perror(argv[0]);
        _exit(STATUS_NOT_FOUND);
    }
    ck_assert_int_gt(process->pid, 0);
}

struct e2e_process *e2e_peek(struct e2e_process *process)
{
    capture_read(process->out_file, &process->out);
    capture_read(process->err_file, &process->err);
    return process;
}

bool e2e_has_exited(const struct e2e_process *process)
{
    siginfo_t info = {0};

    return !process->pid || waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
           info.si_pid;
}

int e2e_wait(struct e2e_process *process)
{
    int status;

    ck_assert_int_gt(process->pid, 0);
    ck_assert_int_eq(waitpid(process->pid, &status, 0), process->pid);
    process->pid = 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
    return e2e_peek(process)->status;
}

int e2e_run(struct e2e_process *process, const char *const *argv)
{
    e2e_spawn(process, argv, NULL, NULL);
    return e2e_wait(process);
}

void e2e_process_free(struct e2e_process *process)
{
    if (process->pid) {
        kill(process->pid, SIGKILL);
        e2e_wait(process);
    }
    if (process->out_file) {
        close(process->out_file);
        close(process->err_file);
    }
    free(process->out);
    free(process->err);
    *process = (struct e2e_process){0};
}
