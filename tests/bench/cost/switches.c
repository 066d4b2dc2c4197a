/*
 * Two processes, each in its own cgroup, pass a byte back and forth. Run on one CPU, every pass is
 * a context switch. Prints the CPU time of one, in nanoseconds.
 * Usage: bench-switches ONE/cgroup.procs OTHER/cgroup.procs
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

#define ROUND_TRIPS 5000

static void join(const char *members)
{
    int file = open(members, O_WRONLY);

    if (file < 0 || write(file, "0", 1) != 1)
        err(EXIT_FAILURE, "cannot write to %s", members);
    close(file);
}

static void pass(int in, int out, int count)
{
    for (char byte; count; count--)
        if (read(in, &byte, 1) != 1 || write(out, &byte, 1) != 1)
            errx(EXIT_FAILURE, "the other process is gone");
}

static double cpu_time_ns(pid_t process)
{
    struct timespec time;
    clockid_t clock = 0;

    if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &time))
        errx(EXIT_FAILURE, "cannot read a CPU clock");
    return (double)time.tv_sec * (double)NS_PER_S + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    int there[2];
    int back[2];

    if (argc != 3)
        errx(EXIT_FAILURE, "usage: bench-switches ONE/cgroup.procs OTHER/cgroup.procs");
    if (pipe(there) || pipe(back) || write(there[1], "", 1) != 1)
        err(EXIT_FAILURE, "cannot make the pipes");

    pid_t child = fork();

    if (child < 0)
        err(EXIT_FAILURE, "cannot fork");
    close(child ? back[1] : there[1]);
    join(argv[child ? 1 : 2]);
    if (child == 0) {
        pass(there[0], back[1], ROUND_TRIPS + 3);
        return EXIT_SUCCESS;
    }
    pass(back[0], there[1], 1);

    double before = cpu_time_ns(0) + cpu_time_ns(child);

    pass(back[0], there[1], ROUND_TRIPS);
    printf("%.0f\n", (cpu_time_ns(0) + cpu_time_ns(child) - before) / (2 * ROUND_TRIPS));
    pass(back[0], there[1], 1);
    waitpid(child, NULL, 0);
    return EXIT_SUCCESS;
}
