/*
 * A thread born while its family is being attached to inherits the events only if its parent had
 * them already, and nothing tells which it was. So if one appears, the attaching starts over.
 */
#include <errno.h>
#include <stdio.h>

#include "daemon/source/process/state.h"

#define ATTEMPTS 8
#define THREAD_ATTEMPTS 16
/* How far up the tree of processes to look for other sessions. */
#define DEEPEST 64

static void release(const struct process *process, struct thread *thread)
{
    for (size_t i = 0; thread->groups && i < process->group_count; i++)
        group_free(thread->groups[i]);
    free(thread->groups);
    thread->groups = NULL;
}

void process_detach(struct process *process)
{
    for (size_t i = 0; i < process->thread_count; i++)
        release(process, &process->threads[i]);
    process->thread_count = process->position = 0;
}

static int note_thread(void *context, pid_t id)
{
    struct process *process = context;

    if (process->thread_count == process->thread_capacity) {
        size_t capacity = 2 * process->thread_capacity + 8;
        struct thread *threads = reallocarray(process->threads, capacity, sizeof(*threads));

        if (!threads)
            return -ENOMEM;
        process->threads = threads;
        process->thread_capacity = capacity;
    }
    process->threads[process->thread_count++] = (struct thread){.id = id};
    return 0;
}

static int by_id(const void *left, const void *right)
{
    return ((const struct thread *)left)->id - ((const struct thread *)right)->id;
}

static bool explain(const struct process *process, int errnum, struct error *error)
{
    char target[32];

    if (errnum == ESRCH)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no running process %d; give the pid of one that has not ended",
                    process->target.pid);
    snprintf(target, sizeof(target), "process %d", process->target.pid);
    return group_explain(errnum, target, error);
}

static bool check_process(struct process *process, struct error *error)
{
    const struct process_target *target = &process->target;
    struct kernel_task task;
    int status = kernel_task_describe(process->env->kernel, target->pid, &task);

    if (status < 0)
        return explain(process, -status, error);
    if (process->attempts && task.start_time != process->at_attach.start_time)
        return explain(process, ESRCH, error);
    if (!target->any_owner && task.owner != target->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "process %d is not yours; only an administrator may count other users' "
                    "processes",
                    target->pid);
    if (task.process != target->pid)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "%d is a thread, not a process; give its process, %d", target->pid,
                    task.process);
    process->at_attach = task;
    return true;
}

bool process_survey(struct process *process, size_t *descriptors, struct error *error)
{
    process_detach(process);
    if (!check_process(process, error))
        return false;
    process->attempts++;
    process->refusal = 0;

    int status =
        kernel_task_list_family(process->env->kernel, process->target.pid, note_thread, process);

    if (status < 0 || !process->thread_count)
        return explain(process, status < 0 ? -status : ESRCH, error);
    qsort(process->threads, process->thread_count, sizeof(*process->threads), by_id);
    *descriptors = process->thread_count * (process->event_count + 1);
    return true;
}

static int open_group(const struct process *process, struct thread *thread, size_t index)
{
    struct place place = {process->env->kernel, -1, thread->id, KERNEL_NO_HANDLE};
    bool is_core = process_group_is_core(process, index);
    bool waits = is_core && scheduler_is_lent(process->scheduler);
    unsigned options = (index ? GROUP_WITHOUT_DUMMY : 0U) |
                       (is_core && process->event_list->pinned ? GROUP_WITH_PIN : 0U) |
                       (process->target.on_exec && !waits ? GROUP_ON_EXEC : 0U);
    int status = group_new(&place, GROUP_PLAIN, options, &thread->groups[index]);
    struct group *group = thread->groups[index];

    for (size_t slot = 0; slot < process->groups[index].size; slot++)
        for (size_t i = 0; i < process->event_count && !status; i++)
            if (process->events[i].group == index && process->events[i].slot == slot)
                status =
                    group_add(group, process->events[i].encoding, process->events[i].alternate);
    if (status)
        return status;
    /* A child born between two members has half a group, which Linux refuses from then on. */
    if (group->count + !index > 1) {
        group_read(group);
        if (group->health != GROUP_HEALTHY)
            return -EINVAL;
    }
    return group_switch(group, !waits);
}

/* -ESRCH for a thread that is gone, and for one that is another user's, such as sudo. */
static int check_owner(const struct process *process, pid_t id, struct kernel_task *thread)
{
    int status =
        process->target.any_owner ? 0 : kernel_task_describe(process->env->kernel, id, thread);

    return status < 0 || process->target.any_owner || thread->owner == process->target.owner
               ? status
               : -ESRCH;
}

static int attach_thread(struct process *process, struct thread *thread)
{
    struct kernel_task before = {0};
    struct kernel_task after = {0};
    int status = check_owner(process, thread->id, &before);

    if (!status && !(thread->groups = calloc(process->group_count, sizeof(*thread->groups))))
        status = -ENOMEM;
    for (size_t i = 0; i < process->group_count && !status; i++)
        status = open_group(process, thread, i);
    /* The id may have passed to another user's thread in between. */
    if (!status)
        status = check_owner(process, thread->id, &after);
    if (!status && after.start_time != before.start_time)
        status = -ESRCH;
    if (status)
        release(process, thread);
    return status;
}

static bool has_thread(const struct process *process, pid_t id)
{
    return bsearch(&(struct thread){.id = id}, process->threads, process->thread_count,
                   sizeof(*process->threads), by_id);
}

static int is_newborn(void *context, pid_t id)
{
    return !has_thread(context, id);
}

/* Looks for sessions on the process's descendants, on itself and on its ancestors. */
static void find_overlaps(struct process *process)
{
    struct kernel_task ancestor = {.parent = process->target.pid};
    struct task_context *task;

    for (unsigned depth = 0; process->core_groups && ancestor.parent && depth < DEEPEST; depth++) {
        LIST_FOREACH (task, scheduler_tasks(process->scheduler), link) {
            struct process *other = CONTAINER_OF(task, struct process, task);

            if (other != process && other->core_groups &&
                (other->target.pid == ancestor.parent ||
                 (!depth && has_thread(process, other->target.pid))))
                other->overlaps = process->overlaps = true;
        }
        if (kernel_task_describe(process->env->kernel, ancestor.parent, &ancestor) < 0)
            return;
    }
}

static enum process_progress finish(struct process *process, struct error *error)
{
    int newborn =
        kernel_task_list_family(process->env->kernel, process->target.pid, is_newborn, process);
    size_t counted = 0;

    if (newborn > 0 && process->attempts < ATTEMPTS)
        return PROCESS_SURVEY_AGAIN;
    for (size_t i = 0; i < process->thread_count; i++)
        if (process->threads[i].groups)
            process->threads[counted++] = process->threads[i];
    process->thread_count = counted;
    process->position = 0;
    if (!counted || (newborn < 0 && newborn != -ESRCH)) {
        explain(process, counted ? -newborn : process->refusal ? process->refusal : ESRCH, error);
        return PROCESS_FAILED;
    }
    process->incomplete = newborn > 0 || process->refusal;
    process->attached = true;
    process->probes = scheduler_probe_count(process->scheduler);
    find_overlaps(process);
    process_pinned_begin(process);
    process_follow_loan(process);
    if (scheduler_tasks_overcommitted(process->scheduler))
        process_monitor_sharing(process);
    return PROCESS_DONE;
}

enum process_progress process_attach(struct process *process, struct error *error)
{
    if (process->position == process->thread_count)
        return finish(process, error);

    int status = attach_thread(process, &process->threads[process->position]);
    /* These two also mean that the thread forked or ended between the members of a group. */
    bool raced = status == -EINVAL || status == -ENODEV;

    if (raced && ++process->thread_attempts < THREAD_ATTEMPTS)
        return PROCESS_MORE;
    process->thread_attempts = 0;
    /* A thread that forks all the time leaves no moment to put a group together in. */
    if (raced && !process->loose) {
        process_detach(process);
        process_loosen(process);
        return PROCESS_SURVEY_AGAIN;
    }
    process->position++;
    if (raced)
        process->refusal = -status;
    if (!status || status == -ESRCH || raced)
        return PROCESS_MORE;
    explain(process, -status, error);
    return PROCESS_FAILED;
}
