/*
 * A thread born while its family is being attached to inherits the events only if its parent had
 * them already, and nothing tells which it was. So if one appears, the attaching starts over.
 */
#include <errno.h>
#include <stdio.h>

#include "daemon/counter/task_state.h"

#define ATTEMPTS 8
#define THREAD_ATTEMPTS 16
/* How far up the tree of processes to look for other sessions. */
#define DEEPEST 64

static void release(const struct task *task, struct thread *thread)
{
    for (size_t i = 0; thread->groups && i < task->group_count; i++)
        group_free(thread->groups[i]);
    free(thread->groups);
    thread->groups = NULL;
}

void task_detach(struct task *task)
{
    for (size_t i = 0; i < task->thread_count; i++)
        release(task, &task->threads[i]);
    task->thread_count = task->position = 0;
}

static int note_thread(void *context, pid_t id)
{
    struct task *task = context;

    if (task->thread_count == task->thread_capacity) {
        size_t capacity = 2 * task->thread_capacity + 8;
        struct thread *threads = reallocarray(task->threads, capacity, sizeof(*threads));

        if (!threads)
            return -ENOMEM;
        task->threads = threads;
        task->thread_capacity = capacity;
    }
    task->threads[task->thread_count++] = (struct thread){.id = id};
    return 0;
}

static int by_id(const void *left, const void *right)
{
    return ((const struct thread *)left)->id - ((const struct thread *)right)->id;
}

static bool explain(const struct task *task, int errnum, struct error *error)
{
    char target[32];

    if (errnum == ESRCH)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no running process %d; give the pid of one that has not ended",
                    task->target.pid);
    snprintf(target, sizeof(target), "process %d", task->target.pid);
    return group_explain(errnum, target, error);
}

static bool check_process(struct task *task, struct error *error)
{
    const struct task_target *target = &task->target;
    struct kernel_task process;
    int status = kernel_task_describe(task->counters->kernel, target->pid, &process);

    if (status < 0)
        return explain(task, -status, error);
    if (task->attempts && process.start_time != task->process.start_time)
        return explain(task, ESRCH, error);
    if (!target->any_owner && process.owner != target->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "process %d is not yours; only an administrator may count other users' "
                    "processes",
                    target->pid);
    if (process.process != target->pid)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "%d is a thread, not a process; give its process, %d", target->pid,
                    process.process);
    task->process = process;
    return true;
}

bool task_survey(struct task *task, size_t *descriptors, struct error *error)
{
    task_detach(task);
    if (!check_process(task, error))
        return false;
    task->attempts++;
    task->refusal = 0;

    int status =
        kernel_task_list_family(task->counters->kernel, task->target.pid, note_thread, task);

    if (status < 0 || !task->thread_count)
        return explain(task, status < 0 ? -status : ESRCH, error);
    qsort(task->threads, task->thread_count, sizeof(*task->threads), by_id);
    *descriptors = task->thread_count * (task->event_count + 1);
    return true;
}

static int open_group(const struct task *task, struct thread *thread, size_t index)
{
    struct place place = {task->counters->kernel, -1, thread->id, KERNEL_NO_HANDLE};
    bool is_core = task_group_is_core(task, index);
    bool waits = is_core && task->counters->lent;
    unsigned options = (index ? GROUP_WITHOUT_DUMMY : 0U) |
                       (is_core && task->order->pinned ? GROUP_WITH_PIN : 0U) |
                       (task->target.on_exec && !waits ? GROUP_ON_EXEC : 0U);
    int status = group_new(&place, GROUP_PLAIN, options, &thread->groups[index]);
    struct group *group = thread->groups[index];

    for (size_t slot = 0; slot < task->groups[index].size; slot++)
        for (size_t i = 0; i < task->event_count && !status; i++)
            if (task->events[i].group == index && task->events[i].slot == slot)
                status = group_add(group, task->events[i].encoding, task->events[i].spare);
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
static int check_owner(const struct task *task, pid_t id, struct kernel_task *thread)
{
    int status =
        task->target.any_owner ? 0 : kernel_task_describe(task->counters->kernel, id, thread);

    return status < 0 || task->target.any_owner || thread->owner == task->target.owner ? status
                                                                                       : -ESRCH;
}

static int attach_thread(struct task *task, struct thread *thread)
{
    struct kernel_task before = {0};
    struct kernel_task after = {0};
    int status = check_owner(task, thread->id, &before);

    if (!status && !(thread->groups = calloc(task->group_count, sizeof(*thread->groups))))
        status = -ENOMEM;
    for (size_t i = 0; i < task->group_count && !status; i++)
        status = open_group(task, thread, i);
    /* The id may have passed to another user's thread in between. */
    if (!status)
        status = check_owner(task, thread->id, &after);
    if (!status && after.start_time != before.start_time)
        status = -ESRCH;
    if (status)
        release(task, thread);
    return status;
}

static bool has_thread(const struct task *task, pid_t id)
{
    return bsearch(&(struct thread){.id = id}, task->threads, task->thread_count,
                   sizeof(*task->threads), by_id);
}

static int is_newborn(void *context, pid_t id)
{
    return !has_thread(context, id);
}

/* Looks for sessions on the process's descendants, on itself and on its ancestors. */
static void find_overlaps(struct task *task)
{
    struct kernel_task ancestor = {.parent = task->target.pid};
    struct task *other;

    for (unsigned depth = 0; task->core_groups && ancestor.parent && depth < DEEPEST; depth++) {
        LIST_FOREACH (other, &task->counters->tasks, link)
            if (other != task && other->core_groups &&
                (other->target.pid == ancestor.parent ||
                 (!depth && has_thread(task, other->target.pid))))
                other->overlaps = task->overlaps = true;
        if (kernel_task_describe(task->counters->kernel, ancestor.parent, &ancestor) < 0)
            return;
    }
}

static enum task_progress finish(struct task *task, struct error *error)
{
    int newborn =
        kernel_task_list_family(task->counters->kernel, task->target.pid, is_newborn, task);
    size_t counted = 0;

    if (newborn > 0 && task->attempts < ATTEMPTS)
        return TASK_SURVEY_AGAIN;
    for (size_t i = 0; i < task->thread_count; i++)
        if (task->threads[i].groups)
            task->threads[counted++] = task->threads[i];
    task->thread_count = counted;
    task->position = 0;
    if (!counted || (newborn < 0 && newborn != -ESRCH)) {
        explain(task, counted ? -newborn : task->refusal ? task->refusal : ESRCH, error);
        return TASK_FAILED;
    }
    task->incomplete = newborn > 0 || task->refusal;
    task->attached = true;
    task->probes = task->counters->probes;
    find_overlaps(task);
    task_pinned_begin(task);
    task_follow_loan(task);
    if (task->counters->tight_stations)
        task_watch_sharing(task);
    return TASK_DONE;
}

enum task_progress task_attach(struct task *task, struct error *error)
{
    if (task->position == task->thread_count)
        return finish(task, error);

    int status = attach_thread(task, &task->threads[task->position]);
    /* These two also mean that the thread forked or ended between the members of a group. */
    bool raced = status == -EINVAL || status == -ENODEV;

    if (raced && ++task->thread_attempts < THREAD_ATTEMPTS)
        return TASK_MORE;
    task->thread_attempts = 0;
    /* A thread that forks all the time leaves no moment to put a group together in. */
    if (raced && !task->loose) {
        task_detach(task);
        task_loosen(task);
        return TASK_SURVEY_AGAIN;
    }
    task->position++;
    if (raced)
        task->refusal = -status;
    if (!status || status == -ESRCH || raced)
        return TASK_MORE;
    explain(task, -status, error);
    return TASK_FAILED;
}
