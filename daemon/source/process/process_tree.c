/*
 * Attaching lists the threads, opens each one's events, and lists them again. A thread born in
 * between inherits the events only if its parent had them already, and nothing tells which it was.
 * So if one appears, the attaching starts over.
 */
#include "daemon/source/process/process_tree.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>

#include "base/array.h"

#define ATTEMPTS 8
#define THREAD_ATTEMPTS 16

static void process_tree_close(struct process_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        thread_close(&tree->threads[i], tree->plan);
    free(tree->threads);
    tree->threads = NULL;
    tree->count = tree->next_to_attach = 0;
}

void process_tree_free(struct process_tree *tree)
{
    process_tree_close(tree);
    free(tree->at_attach);
}

static int add_thread(void *context, pid_t id)
{
    struct process_tree *tree = context;

    if (!ARRAY_RESERVE(tree->threads, tree->count))
        return -ENOMEM;
    tree->threads[tree->count++] = (struct thread){.id = id};
    return 0;
}

static int by_id(const void *left, const void *right)
{
    return ((const struct thread *)left)->id - ((const struct thread *)right)->id;
}

static const char *kind_of(const struct process_tree *tree)
{
    return tree->target.tasks.threads ? "thread" : "process";
}

static bool explain_for(const struct process_tree *tree, pid_t id, int errnum, struct error *error)
{
    char target[32];

    if (errnum == ESRCH)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no running %s %d; give the pid of one that has not ended",
                    kind_of(tree), id);
    snprintf(target, sizeof(target), "%s %d", kind_of(tree), id);
    return group_explain(errnum, target, error);
}

static bool explain(const struct process_tree *tree, int errnum, struct error *error)
{
    return explain_for(tree, tree->target.tasks.ids[0], errnum, error);
}

static bool check_task(struct process_tree *tree, size_t index, struct error *error)
{
    const struct process_target *target = &tree->target;
    pid_t id = target->tasks.ids[index];
    struct kernel_task task;
    int status = kernel_task_describe(tree->kernel, id, &task);

    if (status < 0)
        return explain_for(tree, id, -status, error);
    if (tree->attempts && task.start_time != tree->at_attach[index].start_time)
        return explain_for(tree, id, ESRCH, error);
    if (!target->any_owner && task.owner != target->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "%s %d is not yours; only an administrator may count other users' processes",
                    kind_of(tree), id);
    if (!target->tasks.threads && task.process != id)
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "%d is a thread, not a process; give its process, %d, or name it as a thread",
                    id, task.process);
    tree->at_attach[index] = task;
    return true;
}

struct listing {
    struct process_tree *tree;
    pid_t process;
};

static int add_own_thread(void *context, pid_t id)
{
    const struct listing *listing = context;
    struct kernel_task task;

    if (kernel_task_describe(listing->tree->kernel, id, &task) < 0 ||
        task.process != listing->process)
        return 0;
    return add_thread(listing->tree, id);
}

static int list_threads(struct process_tree *tree, pid_t id)
{
    const struct task_set *tasks = &tree->target.tasks;

    if (tasks->threads)
        return add_thread(tree, id);
    if (tasks->no_inherit)
        return kernel_task_list_tree(tree->kernel, id, add_own_thread, &(struct listing){tree, id});
    return kernel_task_list_tree(tree->kernel, id, add_thread, tree);
}

/* One of the processes may descend from another, as a server's workers do. */
static void sort_and_drop_repeats(struct process_tree *tree)
{
    size_t kept = 0;

    if (!tree->count)
        return;
    qsort(tree->threads, tree->count, sizeof(*tree->threads), by_id);
    for (size_t i = 0; i < tree->count; i++)
        if (!kept || tree->threads[i].id != tree->threads[kept - 1].id)
            tree->threads[kept++] = tree->threads[i];
    tree->count = kept;
}

static bool survey_task(struct process_tree *tree, size_t index, struct error *error)
{
    const struct task_set *tasks = &tree->target.tasks;

    if (!tree->at_attach)
        tree->at_attach = calloc(tasks->count, sizeof(*tree->at_attach));
    if (!tree->at_attach)
        return FAIL_MEMORY(error);
    if (!check_task(tree, index, error))
        return false;

    int status = list_threads(tree, tasks->ids[index]);

    if (status < 0)
        return explain_for(tree, tasks->ids[index], -status, error);
    return true;
}

/* Listing a process's descendants can take a pass over all of /proc, so each is a step of its own.
 */
enum process_progress process_tree_survey(struct process_tree *tree, struct error *error)
{
    assert(!tree->attached && tree->next_to_list < tree->target.tasks.count);
    if (tree->next_to_list == 0)
        process_tree_close(tree);
    if (!survey_task(tree, tree->next_to_list++, error))
        return PROCESS_FAILED;
    sort_and_drop_repeats(tree);
    if (tree->next_to_list < tree->target.tasks.count)
        return PROCESS_MORE;
    tree->next_to_list = 0;
    tree->attempts++;
    tree->refusal = 0;
    if (!tree->count) {
        explain(tree, ESRCH, error);
        return PROCESS_FAILED;
    }
    return PROCESS_DONE;
}

/* -ESRCH for a thread that is gone, and for one that is another user's, such as sudo. */
static int check_owner(const struct process_tree *tree, pid_t id, struct kernel_task *task)
{
    if (tree->target.any_owner)
        return 0;

    int status = kernel_task_describe(tree->kernel, id, task);

    if (status < 0)
        return status;
    return task->owner == tree->target.owner ? 0 : -ESRCH;
}

static int attach_thread(const struct process_tree *tree, struct thread *thread, unsigned options)
{
    struct kernel_task before = {0};
    struct kernel_task after = {0};
    int status = check_owner(tree, thread->id, &before);

    if (tree->target.tasks.no_inherit)
        options |= THREAD_NO_INHERIT;
    if (!status)
        status = thread_open(thread, tree->plan, tree->kernel, options);
    /* The id may have passed to another user's thread in between. */
    if (!status)
        status = check_owner(tree, thread->id, &after);
    if (!status && after.start_time != before.start_time)
        status = -ESRCH;
    if (status)
        thread_close(thread, tree->plan);
    return status;
}

bool process_tree_has_thread(const struct process_tree *tree, pid_t id)
{
    return tree->count && bsearch(&(struct thread){.id = id}, tree->threads, tree->count,
                                  sizeof(*tree->threads), by_id);
}

static int is_new(void *context, pid_t id)
{
    return !process_tree_has_thread(context, id);
}

/* 1 if a thread that should be counted was born meanwhile, else 0 or a negative errno. */
static int find_new_thread(struct process_tree *tree, pid_t id)
{
    const struct task_set *tasks = &tree->target.tasks;

    if (tasks->threads || tasks->no_inherit)
        return 0;

    int status = kernel_task_list_tree(tree->kernel, id, is_new, tree);

    return status == -ESRCH ? 0 : status;
}

static enum process_progress finish(struct process_tree *tree, struct error *error)
{
    const struct task_set *tasks = &tree->target.tasks;
    int found_new = find_new_thread(tree, tasks->ids[tree->next_to_list++]);
    size_t counted = 0;

    if (!found_new && tree->next_to_list < tasks->count)
        return PROCESS_MORE;
    tree->next_to_list = 0;
    if (found_new > 0 && tree->attempts < ATTEMPTS)
        return PROCESS_SURVEY_AGAIN;
    for (size_t i = 0; i < tree->count; i++)
        if (tree->threads[i].groups)
            tree->threads[counted++] = tree->threads[i];
    tree->count = counted;
    if (!counted) {
        explain(tree, tree->refusal ? tree->refusal : ESRCH, error);
        return PROCESS_FAILED;
    }
    if (found_new < 0) {
        explain(tree, -found_new, error);
        return PROCESS_FAILED;
    }
    if (found_new > 0 || tree->refusal)
        tree->uncounted = gap_bit(GAP_THREADS);
    tree->attached = true;
    return PROCESS_DONE;
}

enum process_progress process_tree_attach(struct process_tree *tree, unsigned options,
                                          struct error *error)
{
    if (tree->next_to_attach == tree->count)
        return finish(tree, error);

    int status = attach_thread(tree, &tree->threads[tree->next_to_attach], options);
    /* These two also mean that the thread forked or ended between the members of a group. */
    bool raced = status == -EINVAL || status == -ENODEV;

    if (raced && ++tree->thread_attempts < THREAD_ATTEMPTS)
        return PROCESS_MORE;
    tree->thread_attempts = 0;
    /* A thread that forks all the time leaves no moment to put a group together in. */
    if (raced && !tree->plan->ungrouped) {
        process_tree_close(tree);
        plan_ungroup(tree->plan);
        return PROCESS_SURVEY_AGAIN;
    }
    tree->next_to_attach++;
    if (raced)
        tree->refusal = -status;
    if (!status || status == -ESRCH || raced)
        return PROCESS_MORE;
    explain(tree, -status, error);
    return PROCESS_FAILED;
}

/*
 * Linux silently ends the counting of a process that executes a setuid or setgid program. That is
 * the only way for one without privilege to change its ids.
 */
static bool has_gained_privilege(const struct process_tree *tree, size_t index)
{
    const struct kernel_task *then = &tree->at_attach[index];
    struct kernel_task now;

    if (!then->owner || kernel_task_describe(tree->kernel, tree->target.tasks.ids[index], &now) < 0)
        return false;
    return now.start_time == then->start_time && now.credentials != then->credentials;
}

void process_tree_check_privilege(struct process_tree *tree, size_t thread)
{
    /* From the end, so that a single process is checked after the last of its threads. */
    for (size_t i = tree->count - 1 - thread; i < tree->target.tasks.count; i += tree->count)
        if (!(tree->uncounted & gap_bit(GAP_PRIVILEGE)) && has_gained_privilege(tree, i))
            tree->uncounted |= gap_bit(GAP_PRIVILEGE);
}
