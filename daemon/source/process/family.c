/*
 * Attaching lists the threads, opens each one's events, and lists them again. A thread born in
 * between inherits the events only if its parent had them already, and nothing tells which it was.
 * So if one appears, the attaching starts over.
 */
#include "daemon/source/process/family.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>

#include "base/array.h"

#define ATTEMPTS 8
#define THREAD_ATTEMPTS 16

static void family_close(struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        thread_close(&family->threads[i], family->plan);
    free(family->threads);
    family->threads = NULL;
    family->count = family->next_to_attach = 0;
}

void family_free(struct family *family)
{
    family_close(family);
    free(family->at_attach);
}

static int add_thread(void *context, pid_t id)
{
    struct family *family = context;

    if (!ARRAY_RESERVE(family->threads, family->count))
        return -ENOMEM;
    family->threads[family->count++] = (struct thread){.id = id};
    return 0;
}

static int by_id(const void *left, const void *right)
{
    return ((const struct thread *)left)->id - ((const struct thread *)right)->id;
}

static const char *kind_of(const struct family *family)
{
    return family->target.tasks.threads ? "thread" : "process";
}

static bool explain_for(const struct family *family, pid_t id, int errnum, struct error *error)
{
    char target[32];

    if (errnum == ESRCH)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no running %s %d; give the pid of one that has not ended",
                    kind_of(family), id);
    snprintf(target, sizeof(target), "%s %d", kind_of(family), id);
    return group_explain(errnum, target, error);
}

static bool explain(const struct family *family, int errnum, struct error *error)
{
    return explain_for(family, family->target.tasks.ids[0], errnum, error);
}

static bool check_task(struct family *family, size_t index, struct error *error)
{
    const struct process_target *target = &family->target;
    pid_t id = target->tasks.ids[index];
    struct kernel_task task;
    int status = kernel_task_describe(family->kernel, id, &task);

    if (status < 0)
        return explain_for(family, id, -status, error);
    if (family->attempts && task.start_time != family->at_attach[index].start_time)
        return explain_for(family, id, ESRCH, error);
    if (!target->any_owner && task.owner != target->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "%s %d is not yours; only an administrator may count other users' processes",
                    kind_of(family), id);
    if (!target->tasks.threads && task.process != id)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "%d is a thread, not a process; give its process, %d, or name it as a thread",
                    id, task.process);
    family->at_attach[index] = task;
    return true;
}

struct listing {
    struct family *family;
    pid_t process;
};

static int add_own_thread(void *context, pid_t id)
{
    const struct listing *listing = context;
    struct kernel_task task;

    if (kernel_task_describe(listing->family->kernel, id, &task) < 0 ||
        task.process != listing->process)
        return 0;
    return add_thread(listing->family, id);
}

static int list_threads(struct family *family, pid_t id)
{
    const struct task_set *tasks = &family->target.tasks;

    if (tasks->threads)
        return add_thread(family, id);
    if (tasks->no_inherit)
        return kernel_task_list_family(family->kernel, id, add_own_thread,
                                       &(struct listing){family, id});
    return kernel_task_list_family(family->kernel, id, add_thread, family);
}

/* One of the processes may descend from another, as a server's workers do. */
static void sort_and_drop_repeats(struct family *family)
{
    size_t kept = 0;

    if (!family->count)
        return;
    qsort(family->threads, family->count, sizeof(*family->threads), by_id);
    for (size_t i = 0; i < family->count; i++)
        if (!kept || family->threads[i].id != family->threads[kept - 1].id)
            family->threads[kept++] = family->threads[i];
    family->count = kept;
}

static bool survey_task(struct family *family, size_t index, struct error *error)
{
    const struct task_set *tasks = &family->target.tasks;

    if (!family->at_attach)
        family->at_attach = calloc(tasks->count, sizeof(*family->at_attach));
    if (!family->at_attach)
        return FAIL_MEMORY(error);
    if (!check_task(family, index, error))
        return false;

    int status = list_threads(family, tasks->ids[index]);

    if (status < 0)
        return explain_for(family, tasks->ids[index], -status, error);
    return true;
}

/* Listing a process's descendants can take a pass over all of /proc, so each is a step of its own.
 */
enum process_progress family_survey(struct family *family, struct error *error)
{
    assert(!family->attached && family->next_to_list < family->target.tasks.count);
    if (family->next_to_list == 0)
        family_close(family);
    if (!survey_task(family, family->next_to_list++, error))
        return PROCESS_FAILED;
    sort_and_drop_repeats(family);
    if (family->next_to_list < family->target.tasks.count)
        return PROCESS_MORE;
    family->next_to_list = 0;
    family->attempts++;
    family->refusal = 0;
    if (!family->count) {
        explain(family, ESRCH, error);
        return PROCESS_FAILED;
    }
    return PROCESS_DONE;
}

/* -ESRCH for a thread that is gone, and for one that is another user's, such as sudo. */
static int check_owner(const struct family *family, pid_t id, struct kernel_task *task)
{
    if (family->target.any_owner)
        return 0;

    int status = kernel_task_describe(family->kernel, id, task);

    if (status < 0)
        return status;
    return task->owner == family->target.owner ? 0 : -ESRCH;
}

static int attach_thread(const struct family *family, struct thread *thread, unsigned options)
{
    struct kernel_task before = {0};
    struct kernel_task after = {0};
    int status = check_owner(family, thread->id, &before);

    if (family->target.tasks.no_inherit)
        options |= THREAD_NO_INHERIT;
    if (!status)
        status = thread_open(thread, family->plan, family->kernel, options);
    /* The id may have passed to another user's thread in between. */
    if (!status)
        status = check_owner(family, thread->id, &after);
    if (!status && after.start_time != before.start_time)
        status = -ESRCH;
    if (status)
        thread_close(thread, family->plan);
    return status;
}

bool family_has_thread(const struct family *family, pid_t id)
{
    return family->count && bsearch(&(struct thread){.id = id}, family->threads, family->count,
                                    sizeof(*family->threads), by_id);
}

static int is_new(void *context, pid_t id)
{
    return !family_has_thread(context, id);
}

/* 1 if a thread that should be counted was born meanwhile, else 0 or a negative errno. */
static int find_new_thread(struct family *family, pid_t id)
{
    const struct task_set *tasks = &family->target.tasks;

    if (tasks->threads || tasks->no_inherit)
        return 0;

    int status = kernel_task_list_family(family->kernel, id, is_new, family);

    return status == -ESRCH ? 0 : status;
}

static enum process_progress finish(struct family *family, struct error *error)
{
    const struct task_set *tasks = &family->target.tasks;
    int found_new = find_new_thread(family, tasks->ids[family->next_to_list++]);
    size_t counted = 0;

    if (!found_new && family->next_to_list < tasks->count)
        return PROCESS_MORE;
    family->next_to_list = 0;
    if (found_new > 0 && family->attempts < ATTEMPTS)
        return PROCESS_SURVEY_AGAIN;
    for (size_t i = 0; i < family->count; i++)
        if (family->threads[i].groups)
            family->threads[counted++] = family->threads[i];
    family->count = counted;
    if (!counted) {
        explain(family, family->refusal ? family->refusal : ESRCH, error);
        return PROCESS_FAILED;
    }
    if (found_new < 0) {
        explain(family, -found_new, error);
        return PROCESS_FAILED;
    }
    if (found_new > 0 || family->refusal)
        family->uncounted = gap_bit(GAP_THREADS);
    family->attached = true;
    return PROCESS_DONE;
}

enum process_progress family_attach(struct family *family, unsigned options, struct error *error)
{
    if (family->next_to_attach == family->count)
        return finish(family, error);

    int status = attach_thread(family, &family->threads[family->next_to_attach], options);
    /* These two also mean that the thread forked or ended between the members of a group. */
    bool raced = status == -EINVAL || status == -ENODEV;

    if (raced && ++family->thread_attempts < THREAD_ATTEMPTS)
        return PROCESS_MORE;
    family->thread_attempts = 0;
    /* A thread that forks all the time leaves no moment to put a group together in. */
    if (raced && !family->plan->ungrouped) {
        family_close(family);
        plan_ungroup(family->plan);
        return PROCESS_SURVEY_AGAIN;
    }
    family->next_to_attach++;
    if (raced)
        family->refusal = -status;
    if (!status || status == -ESRCH || raced)
        return PROCESS_MORE;
    explain(family, -status, error);
    return PROCESS_FAILED;
}

/*
 * Linux silently ends the counting of a process that executes a setuid or setgid program. That is
 * the only way for one without privilege to change its ids.
 */
static bool has_gained_privilege(const struct family *family, size_t index)
{
    const struct kernel_task *then = &family->at_attach[index];
    struct kernel_task now;

    if (!then->owner ||
        kernel_task_describe(family->kernel, family->target.tasks.ids[index], &now) < 0)
        return false;
    return now.start_time == then->start_time && now.credentials != then->credentials;
}

void family_check_privilege(struct family *family, size_t thread)
{
    /* From the end, so that a single process is checked after the last of its threads. */
    for (size_t i = family->count - 1 - thread; i < family->target.tasks.count; i += family->count)
        if (!(family->uncounted & gap_bit(GAP_PRIVILEGE)) && has_gained_privilege(family, i))
            family->uncounted |= gap_bit(GAP_PRIVILEGE);
}
