/* A task's line in /proc. */
#pragma once

#include "daemon/kernel/kernel.h"

struct task_stat {
    pid_t parent;
    size_t thread_count;
    uint64_t start_time;
    struct kernel_usage usage;
    bool zombie;
};

/* Reads a `stat` file, using `scratch` for its text. Returns 0 or a negative errno. */
int task_read_stat(int folder, const char *path, struct buffer *scratch, struct task_stat *out);
/* Whether an error from /proc means that the task has gone, or is hidden from this user. */
bool task_is_gone(int status);
