#include "daemon/kernel/tasks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/random.h"

#define PID_LINE "\nPid:\t"

/* Numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FAULTS = 10,
    STAT_TIMES = 14,
    STAT_THREADS = 20,
    STAT_START_TIME = 22
};

bool task_is_gone(int status)
{
    return status == -ENOENT || status == -ESRCH || status == -EPERM || status == -EACCES;
}

int task_read_stat(int folder, const char *path, struct buffer *scratch, struct task_stat *out)
{
    const char *fields[STAT_START_TIME + 1];
    int status = file_read(folder, path, scratch);

    if (status < 0)
        return status;

    /* The task chooses its name, which may hold spaces and brackets. */
    char *rest = strrchr(scratch->data, ')');

    for (size_t i = STAT_STATE - 1; i < ARRAY_LENGTH(fields); i++) {
        if (!rest)
            return -ESRCH;
        fields[i] = strsep(&rest, " ");
    }
    *out = (struct task_stat){.parent = (pid_t)strtol(fields[STAT_PARENT], NULL, 10),
                              .thread_count = strtoul(fields[STAT_THREADS], NULL, 10),
                              .start_time = strtoull(fields[STAT_START_TIME], NULL, 10),
                              .zombie = *fields[STAT_STATE] == 'Z' || *fields[STAT_STATE] == 'X'};
    /* Minor and major faults, and user and system time: each its own, and then its children's. */
    for (size_t i = 0; i < 4; i++) {
        out->usage.faults += strtoull(fields[STAT_FAULTS + i], NULL, 10);
        out->usage.cpu_ns += strtoull(fields[STAT_TIMES + i], NULL, 10) * KERNEL_USAGE_GRAIN_NS;
    }
    return 0;
}

/* Reads up to `limit` numbers after a key such as "\nUid:". Returns how many there were. */
static size_t read_numbers(const char *text, const char *key, int base, uint64_t *numbers,
                           size_t limit)
{
    char *cursor = strstr(text, key);
    size_t count = 0;

    if (cursor)
        for (cursor += strlen(key); count < limit && *cursor == '\t'; count++)
            numbers[count] = strtoull(cursor, &cursor, base);
    return count;
}

/* The files of a task that is not dumpable belong to root, and so do those of one that is ending.
 */
static uid_t find_owner(const char *text, uid_t file_owner)
{
    uint64_t uids[3];
    uint64_t capabilities;
    bool ending = !strstr(text, "\nVmSize:");

    if (read_numbers(text, "\nUid:", 10, uids, 3) < 3 || uids[0] != uids[1] || uids[0] != uids[2])
        return 0;
    if (read_numbers(text, "\nCapPrm:", 16, &capabilities, 1) < 1 || capabilities)
        return 0;
    return ending || file_owner == uids[0] ? (uid_t)uids[0] : 0;
}

static uint64_t hash_credentials(const char *text)
{
    uint64_t ids[6] = {0};
    uint64_t hash = 0;

    read_numbers(text, "\nUid:", 10, ids, 3);
    read_numbers(text, "\nGid:", 10, ids + 3, 3);
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
        hash = random_mix(hash) ^ ids[i];
    return hash;
}

static int read_status(int folder, struct buffer *scratch, struct kernel_task *out)
{
    CLEANUP(close_descriptor) int file = file_open(folder, "status", 0);
    struct stat facts;
    uint64_t ids[2];

    if (file < 0)
        return file;
    if (fstat(file, &facts) < 0)
        return -errno;

    int status = file_read_descriptor(file, scratch);

    if (status < 0)
        return status;
    if (read_numbers(scratch->data, "\nTgid:", 10, ids, 1) < 1)
        return -ESRCH;
    out->process = (pid_t)ids[0];
    out->owner = find_owner(scratch->data, facts.st_uid);
    out->credentials = hash_credentials(scratch->data);
    out->nested_namespace = read_numbers(scratch->data, "\nNSpid:", 10, ids, 2) > 1;
    return 0;
}

/* The /proc of another pid namespace would describe one task while perf counted another. */
static bool proc_is_ours(void)
{
    char self[16] = "";

    return readlink("/proc/self", self, sizeof(self) - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

int kernel_task_describe(struct kernel *kernel, pid_t thread, struct kernel_task *out)
{
    char path[32];

    (void)kernel;
    if (!proc_is_ours())
        return -EXDEV;
    snprintf(path, sizeof(path), "/proc/%d", thread);

    /* The descriptor stays with this task, so both files are its own even if the id is reused. */
    CLEANUP(close_descriptor) int folder = file_open(AT_FDCWD, path, O_DIRECTORY);
    CLEANUP(buffer_free) struct buffer scratch = {0};
    struct task_stat facts = {0};
    int status = folder < 0 ? folder : read_status(folder, &scratch, out);

    if (status == 0)
        status = task_read_stat(folder, "stat", &scratch, &facts);
    out->parent = facts.parent;
    out->start_time = facts.start_time;
    out->usage = facts.usage;
    out->zombie = facts.zombie;
    return task_is_gone(status) ? -ESRCH : status;
}

pid_t kernel_pid_of_pidfd(int fd)
{
    CLEANUP(buffer_free) struct buffer info = {0};
    char path[48];
    char kind[32] = "";

    /* Other kinds of descriptor put their user's text into fdinfo, which could imitate the line. */
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    if (readlink(path, kind, sizeof(kind) - 1) < 0 || strcmp(kind, "anon_inode:[pidfd]") != 0)
        return -EBADF;
    snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
    if (file_read(AT_FDCWD, path, &info) < 0)
        return 0;

    const char *line = strstr(buffer_text(&info), PID_LINE);
    long pid = line ? strtol(line + strlen(PID_LINE), NULL, 10) : 0;

    return pid > 0 ? (pid_t)pid : 0;
}
