/* Processes and threads. One that has gone stays on the list, for the truth. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "tests/sim/kernel/state.h"

#define FIRST_PID 1000
/* The unit of a task's start time in /proc. */
#define CLOCK_TICK_NS (10 * NS_PER_MS)

struct task *sim_find_task(const struct kernel *sim, pid_t id)
{
    struct task *task = id ? sim->tasks : NULL;

    while (task && task->id != id)
        task = task->next;
    return task;
}

struct task *sim_require_task(const struct kernel *sim, pid_t id)
{
    struct task *task = sim_find_task(sim, id);

    if (!task || task->state != TASK_ALIVE)
        sim_abort("thread %d is not alive", (int)id);
    return task;
}

static struct task *find_present(const struct kernel *sim, pid_t id)
{
    struct task *task = sim_find_task(sim, id);

    return task && task->state != TASK_GONE ? task : NULL;
}

static struct task *create_task(struct kernel *sim, pid_t id, struct task *creator)
{
    struct task *task = arena_allocate(&sim->arena, sizeof(*task));
    const struct task *earlier = sim_find_task(sim, id);

    if (find_present(sim, id))
        sim_abort("the id %d is in use", (int)id);
    while (!id || find_present(sim, id))
        id = FIRST_PID + sim->last_pid++;
    *task = (struct task){
        .id = id, .start_time = sim->now / CLOCK_TICK_NS, .process = task, .next = sim->tasks};
    /* Linux cannot use up its ids within one clock tick; a test can. */
    if (earlier && task->start_time <= earlier->start_time)
        task->start_time = earlier->start_time + 1;
    sim->tasks = task;
    sim_init_contexts(task->contexts, NULL, task);
    if (creator)
        sim_inherit_events(sim, creator, task);
    return task;
}

pid_t sim_spawn_process(struct kernel *sim, struct sim_process process)
{
    struct task *creator = process.parent ? sim_require_task(sim, process.parent) : NULL;
    struct task *task = create_task(sim, process.id, creator);

    task->parent = creator ? creator->process : NULL;
    task->owner = process.owner;
    task->nested_namespace = process.nested_namespace;
    task->restless = process.restless;
    return task->id;
}

pid_t sim_spawn_thread(struct kernel *sim, pid_t creator)
{
    struct task *sibling = sim_require_task(sim, creator);
    struct task *task = create_task(sim, 0, sibling);

    task->process = sibling->process;
    return task->id;
}

void sim_exec(struct kernel *sim, pid_t thread)
{
    sim_enable_on_exec(sim_require_task(sim, thread));
}

void sim_exec_setuid(struct kernel *sim, pid_t thread)
{
    struct task *task = sim_require_task(sim, thread);

    task->process->owner = 0;
    sim_end_task_events(sim, task);
}

void sim_exit(struct kernel *sim, pid_t thread)
{
    const struct task *ending = sim_require_task(sim, thread);

    for (struct task *task = sim->tasks; task; task = task->next) {
        if (task->state != TASK_ALIVE || (task != ending && task->process != ending))
            continue;
        sim_end_load(task->load);
        sim_end_task_events(sim, task);
        task->state = task == task->process ? TASK_ZOMBIE : TASK_GONE;
    }
}

void sim_reap(struct kernel *sim, pid_t process)
{
    struct task *task = sim_find_task(sim, process);

    if (!task || task->state != TASK_ZOMBIE)
        sim_abort("process %d is not a zombie", (int)process);
    task->state = TASK_GONE;
}

int kernel_task_describe(struct kernel *kernel, pid_t thread, struct kernel_task *out)
{
    if (kernel->machine.knows_real_processes && !sim_find_task(kernel, thread) && thread > 0 &&
        (kill(thread, 0) == 0 || errno == EPERM))
        sim_spawn_process(kernel, (struct sim_process){.id = thread, .owner = geteuid()});

    const struct task *task = find_present(kernel, thread);
    int status = sim_begin_call(kernel);

    if (status < 0 || !task)
        return status < 0 ? status : -ESRCH;

    const struct task *parent = task->process->parent;

    *out = (struct kernel_task){
        .process = task->process->id,
        .parent = parent && parent->state == TASK_ALIVE ? parent->id : 0,
        .start_time = task->start_time,
        .owner = task->process->owner,
        .credentials = task->process->owner,
        .nested_namespace = task->process->nested_namespace,
        .zombie = task->state == TASK_ZOMBIE,
    };
    return 0;
}

/* An orphan belongs to init, and no longer to its grandparent's family. */
static bool descends_from(const struct task *process, const struct task *ancestor)
{
    while (process != ancestor && process->parent && process->parent->state == TASK_ALIVE)
        process = process->parent;
    return process == ancestor;
}

int kernel_task_list_tree(struct kernel *kernel, pid_t process, kernel_thread_visitor *visit,
                          void *context)
{
    const struct task *head = find_present(kernel, process);
    int status = sim_begin_call(kernel);

    if (status < 0 || !head)
        return status < 0 ? status : -ESRCH;
    for (const struct task *task = kernel->tasks; task && status == 0; task = task->next) {
        if (task->state != TASK_GONE && descends_from(task->process, head->process))
            status = visit(context, task->id);
    }
    return status;
}

/* No descriptor names a simulated task. */
pid_t kernel_pid_of_pidfd(int fd)
{
    (void)fd;
    return -EBADF;
}
