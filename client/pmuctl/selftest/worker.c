#include "client/pmuctl/selftest/worker.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "base/cpuset.h"
#include "base/files.h"
#include "base/spin.h"
#include "client/pmuctl/cgroup_mount.h"
#include "client/pmuctl/complain.h"

static double cpu_time_s(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

_Noreturn static void serve(int socket)
{
    uint64_t instructions;

    while (read(socket, &instructions, sizeof(instructions)) == sizeof(instructions)) {
        double began_s = cpu_time_s();
        struct work_done done = {.instructions = spin(instructions)};

        done.busy_s = cpu_time_s() - began_s;
        if (send(socket, &done, sizeof(done), MSG_NOSIGNAL) < 0)
            break;
    }
    _exit(EXIT_SUCCESS);
}

bool worker_start(struct worker *worker)
{
    cpu_set_t cpus[CPUSET_SIZE / CPU_SETSIZE] = {0};
    int sockets[2];

    *worker = (struct worker){.cpu = sched_getcpu(), .socket = -1};
    if (worker->cpu < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return COMPLAIN("cannot start a process to count: %s", strerror(errno));
    worker->socket = sockets[0];
    worker->pid = fork();
    if (worker->pid == 0) {
        close(sockets[0]);
        serve(sockets[1]);
    }
    close(sockets[1]);
    CPU_SET_S((size_t)worker->cpu, sizeof(cpus), cpus);
    if (worker->pid < 0 || sched_setaffinity(worker->pid, sizeof(cpus), cpus) < 0)
        return COMPLAIN("cannot start a process on CPU %d: %s", worker->cpu, strerror(errno));
    return true;
}

void worker_stop(struct worker *worker)
{
    close_descriptor(&worker->socket);
    if (worker->pid > 0) {
        kill(worker->pid, SIGKILL);
        waitpid(worker->pid, NULL, 0);
    }
    if (worker->cgroup_folder.length)
        rmdir(worker->cgroup_folder.data);
    buffer_free(&worker->cgroup_folder);
    buffer_free(&worker->cgroup);
}

/* Names a child of this process's cgroup. The line for cgroup v2 is the last, and begins "0::". */
static bool name_cgroup(struct worker *worker)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (file_read(AT_FDCWD, "/proc/self/cgroup", &text) < 0)
        return false;

    const char *line = strrchr(buffer_text(&text), '\n');

    line = line ? line + 1 : buffer_text(&text);
    if (strncmp(line, "0::/", 4) != 0 || !append_cgroup_mount(&worker->cgroup_folder))
        return false;
    buffer_printf(&worker->cgroup, "%s%spmuctl-selftest-%d", line + 4, line[4] ? "/" : "",
                  (int)worker->pid);
    buffer_printf(&worker->cgroup_folder, "/%s", buffer_text(&worker->cgroup));
    return !worker->cgroup.failed && !worker->cgroup_folder.failed;
}

static int make_and_join_cgroup(const struct worker *worker)
{
    if (mkdir(worker->cgroup_folder.data, 0755) < 0)
        return errno;

    CLEANUP(close_descriptor) int folder = open(worker->cgroup_folder.data, O_PATH | O_CLOEXEC);
    CLEANUP(close_descriptor) int members = openat(folder, "cgroup.procs", O_WRONLY | O_CLOEXEC);

    if (members >= 0 && dprintf(members, "%d\n", (int)worker->pid) > 0)
        return 0;

    int errnum = errno;

    rmdir(worker->cgroup_folder.data);
    return errnum;
}

int worker_enter_cgroup(struct worker *worker)
{
    int errnum = name_cgroup(worker) ? make_and_join_cgroup(worker) : ENOTSUP;

    if (errnum) {
        buffer_free(&worker->cgroup_folder);
        buffer_free(&worker->cgroup);
    }
    return errnum;
}

bool worker_run(const struct worker *worker, uint64_t instructions, struct work_done *out)
{
    if (send(worker->socket, &instructions, sizeof(instructions), MSG_NOSIGNAL) < 0 ||
        read(worker->socket, out, sizeof(*out)) != sizeof(*out))
        return COMPLAIN("the process that was being counted has ended");
    return true;
}
