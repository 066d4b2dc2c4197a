#include "daemon/counter/task_context.h"

#include <sys/param.h>

/* Only one process runs at a time. But pinned ones may be nested, and must never collide. */
static bool run_together(const struct task_context *first, const struct task_context *second)
{
    return first->pinned == second->pinned && (first->pinned || first->pid == second->pid);
}

/* Those that run together stand together, so that one pass finds their demand. */
void task_list_add(struct task_list *tasks, struct task_context *task)
{
    struct task_context *other;

    LIST_FOREACH (other, tasks, link) {
        if (run_together(task, other)) {
            LIST_INSERT_AFTER(other, task, link);
            return;
        }
    }
    LIST_INSERT_HEAD(tasks, task, link);
}

void task_list_demand(const struct task_list *tasks, const struct pmu *pmu,
                      struct consumer *unpinned, struct consumer *pinned)
{
    struct demand demand = {0};
    const struct task_context *task;

    LIST_FOREACH (task, tasks, link) {
        struct consumer *consumer = task->pinned ? pinned : unpinned;
        const struct task_context *next = LIST_NEXT(task, link);
        size_t largest_group = task->reserved ? task->ops->add_demand(task, pmu, &demand) : 0;

        consumer->largest_group = MAX(consumer->largest_group, largest_group);
        if (!next || !run_together(task, next)) {
            demand_cover(&consumer->demand, &demand);
            demand = (struct demand){0};
        }
    }
}

bool task_list_holds_counters(const struct task_list *tasks)
{
    const struct task_context *task;

    LIST_FOREACH (task, tasks, link)
        if (task->ops->holds_counters(task))
            return true;
    return false;
}

bool task_list_holds_pinned(const struct task_list *tasks)
{
    const struct task_context *task;

    LIST_FOREACH (task, tasks, link)
        if (task->pinned && task->ops->holds_counters(task))
            return true;
    return false;
}

void task_list_notify(const struct task_list *tasks, enum task_notice notice)
{
    struct task_context *task;

    LIST_FOREACH (task, tasks, link)
        task->ops->notify(task, notice);
}
