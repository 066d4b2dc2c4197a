/* A child process that stays on one CPU, and runs known work when it is told to. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct worker {
    pid_t pid;
    int cpu;
    int socket;
    /* Its own cgroup as a folder and as the daemon names it, or else both empty. */
    struct buffer cgroup_folder;
    struct buffer cgroup;
};

struct work_done {
    uint64_t instructions;
    /* The CPU time that it took. */
    double busy_s;
};

/* Starts it on the CPU that the caller is on. Stop it also if this fails. */
bool worker_start(struct worker *worker);
void worker_stop(struct worker *worker);
/* Moves it into a new cgroup below the caller's. Returns 0 or an errno. */
int worker_enter_cgroup(struct worker *worker);
bool worker_run(const struct worker *worker, uint64_t instructions, struct work_done *out);
