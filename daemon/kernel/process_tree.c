/*
 * Finds a process's descendants from every process's parent. A thread's `children` file would be
 * quicker, but not every kernel has it, and it skips living children when others end during the
 * read. It is only believed when it is empty, which spares most sessions the scan.
 */
#include <errno.h>
#include <stdio.h>

#include "base/array.h"
#include "base/files.h"
#include "daemon/kernel/tasks.h"

struct process {
    pid_t id;
    pid_t parent;
};

struct search {
    pid_t *threads;
    size_t thread_count;
    struct process *processes;
    size_t process_count;
    struct buffer scratch;
};

static void search_free(struct search *search)
{
    free(search->threads);
    free(search->processes);
    buffer_free(&search->scratch);
}

/* 0 for an entry that is not a task's. */
static pid_t id_of(const struct dirent *entry)
{
    return (pid_t)strtol(entry->d_name, NULL, 10);
}

static int note_thread(void *context, const struct dirent *entry)
{
    struct search *search = context;

    if (!ARRAY_RESERVE(search->threads, search->thread_count))
        return -ENOMEM;
    search->threads[search->thread_count++] = id_of(entry);
    return 0;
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

    for (size_t i = 0; i < search->thread_count; i++) {
        pid_t thread = search->threads[i];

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
    if (facts.zombie && facts.thread_count <= 1)
        return 0;
    if (!ARRAY_RESERVE(search->processes, search->process_count))
        return -ENOMEM;
    search->processes[search->process_count++] = (struct process){id, facts.parent};
    return 0;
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
    size_t found = gather_descendants(search->processes, search->process_count, root);

    for (size_t i = 0; status == 0 && i < found; i++)
        status = note_threads(search, search->processes[i].id);
    return status;
}

int kernel_task_list_tree(struct kernel *kernel, pid_t process, kernel_thread_visitor *visit,
                          void *context)
{
    CLEANUP(search_free) struct search search = {0};
    struct kernel_task task;
    int status = kernel_task_describe(kernel, process, &task);

    if (status == 0)
        status = note_threads(&search, task.process);
    if (status == 0 && search.thread_count == 0)
        return -ESRCH;
    if (status == 0 && !surely_childless(&search))
        status = note_descendants(&search, task.process);
    for (size_t i = 0; status == 0 && i < search.thread_count; i++)
        status = visit(context, search.threads[i]);
    return status;
}
