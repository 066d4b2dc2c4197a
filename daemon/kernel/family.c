/*
 * Finds a process's descendants from every process's parent. A thread's `children` file would be
 * quicker, but not every kernel has it, and it skips living children when others end during the
 * read. It is only believed when it is empty, which spares most sessions the scan.
 */
#include <errno.h>
#include <stdio.h>

#include "daemon/kernel/files.h"
#include "daemon/kernel/tasks.h"

struct process {
    pid_t id;
    pid_t parent;
};

struct search {
    /* Of pid_t. */
    struct buffer threads;
    /* Of struct process. */
    struct buffer processes;
    struct buffer scratch;
};

static void search_free(struct search *search)
{
    buffer_free(&search->threads);
    buffer_free(&search->processes);
    buffer_free(&search->scratch);
}

/* 0 for an entry that is not a task's. */
static pid_t id_of(const struct dirent *entry)
{
    return (pid_t)strtol(entry->d_name, NULL, 10);
}

static size_t thread_count(const struct search *search)
{
    return search->threads.length / sizeof(pid_t);
}

static pid_t thread_at(const struct search *search, size_t index)
{
    return ((const pid_t *)(void *)search->threads.data)[index];
}

static int note_thread(void *context, const struct dirent *entry)
{
    struct search *search = context;
    pid_t thread = id_of(entry);

    buffer_append(&search->threads, &thread, sizeof(thread));
    return search->threads.failed ? -ENOMEM : 0;
}

static int note_threads(struct search *search, pid_t process)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/task", process);

    int status = folder_list(path, note_thread, search);

    return task_is_gone(status) ? 0 : status;
}

static bool surely_childless(struct search *search)
{
    char path[64];

    for (size_t i = 0; i < thread_count(search); i++) {
        pid_t thread = thread_at(search, i);

        snprintf(path, sizeof(path), "/proc/%d/task/%d/children", thread, thread);
        if (file_read(AT_FDCWD, path, &search->scratch) < 0 || search->scratch.length)
            return false;
    }
    return true;
}

static int note_process(void *context, const struct dirent *entry)
{
    struct search *search = context;
    struct task_stat facts;
    char path[32];
    pid_t id = id_of(entry);

    if (id == 0)
        return 0;
    snprintf(path, sizeof(path), "/proc/%d/stat", id);

    int status = task_read_stat(AT_FDCWD, path, &search->scratch, &facts);

    if (status < 0)
        return task_is_gone(status) ? 0 : status;
    /* A process whose first thread has ended looks like a zombie while the others run. */
    if (!facts.zombie || facts.thread_count > 1)
        buffer_append(&search->processes, &(struct process){id, facts.parent},
                      sizeof(struct process));
    return search->processes.failed ? -ENOMEM : 0;
}

/* Moves the root's descendants to the front, parents first, and returns how many there are. */
static size_t gather_descendants(struct process *processes, size_t count, pid_t root)
{
    size_t found = 0;

    for (size_t searched = 0; searched <= found; searched++) {
        pid_t parent = searched ? processes[searched - 1].id : root;

        for (size_t i = found; i < count; i++) {
            struct process candidate = processes[i];

            if (candidate.parent == parent && candidate.id != root) {
                processes[i] = processes[found];
                processes[found++] = candidate;
            }
        }
    }
    return found;
}

static int note_descendants(struct search *search, pid_t root)
{
    int status = folder_list("/proc", note_process, search);
    struct process *processes = (void *)search->processes.data;
    size_t found =
        gather_descendants(processes, search->processes.length / sizeof(*processes), root);

    for (size_t i = 0; status == 0 && i < found; i++)
        status = note_threads(search, processes[i].id);
    return status;
}

int kernel_task_list_family(struct kernel *kernel, pid_t process, kernel_thread_visitor *visit,
                            void *context)
{
    CLEANUP(search_free) struct search search = {0};
    struct kernel_task task;
    int status = kernel_task_describe(kernel, process, &task);

    if (status == 0)
        status = note_threads(&search, task.process);
    if (status == 0 && thread_count(&search) == 0)
        return -ESRCH;
    if (status == 0 && !surely_childless(&search))
        status = note_descendants(&search, task.process);
    for (size_t i = 0; status == 0 && i < thread_count(&search); i++)
        status = visit(context, thread_at(&search, i));
    return status;
}
