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

void family_close(struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        thread_close(&family->threads[i], family->plan);
    free(family->threads);
    family->threads = NULL;
    family->count = family->next_to_attach = 0;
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

static bool explain(const struct family *family, int errnum, struct error *error)
{
    char target[32];

    if (errnum == ESRCH)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no running process %d; give the pid of one that has not ended",
                    family->target.pid);
    snprintf(target, sizeof(target), "process %d", family->target.pid);
    return group_explain(errnum, target, error);
}

static bool check_process(struct family *family, struct error *error)
{
    const struct process_target *target = &family->target;
    struct kernel_task task;
    int status = kernel_task_describe(family->kernel, target->pid, &task);

    if (status < 0)
        return explain(family, -status, error);
    if (family->attempts && task.start_time != family->at_attach.start_time)
        return explain(family, ESRCH, error);
    if (!target->any_owner && task.owner != target->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "process %d is not yours; only an administrator may count other users' "
                    "processes",
                    target->pid);
    if (task.process != target->pid)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "%d is a thread, not a process; give its process, %d", target->pid,
                    task.process);
    family->at_attach = task;
    return true;
}

bool family_survey(struct family *family, struct error *error)
{
    assert(!family->attached);
    family_close(family);
    if (!check_process(family, error))
        return false;
    family->attempts++;
    family->refusal = 0;

    int status = kernel_task_list_family(family->kernel, family->target.pid, add_thread, family);

    if (status < 0 || !family->count)
        return explain(family, status < 0 ? -status : ESRCH, error);
    qsort(family->threads, family->count, sizeof(*family->threads), by_id);
    return true;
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
    return bsearch(&(struct thread){.id = id}, family->threads, family->count,
                   sizeof(*family->threads), by_id);
}

static int is_new(void *context, pid_t id)
{
    return !family_has_thread(context, id);
}

static enum process_progress finish(struct family *family, struct error *error)
{
    int found_new = kernel_task_list_family(family->kernel, family->target.pid, is_new, family);
    size_t counted = 0;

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
    if (found_new < 0 && found_new != -ESRCH) {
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
gap_set family_uncounted(struct family *family)
{
    struct kernel_task now;

    if (family->uncounted & gap_bit(GAP_PRIVILEGE) || !family->at_attach.owner ||
        kernel_task_describe(family->kernel, family->target.pid, &now) < 0)
        return family->uncounted;
    if (now.start_time == family->at_attach.start_time &&
        now.credentials != family->at_attach.credentials)
        family->uncounted |= gap_bit(GAP_PRIVILEGE);
    return family->uncounted;
}
