/*
 * A pinned group that finds no counter stays off until it is enabled again. Reading it shows that,
 * but not if it is a copy that a later thread inherited: that only stops adding to the enabled
 * time. So each group's enabled time is held against that of the software group, which always runs.
 */
#include "daemon/counter/task_state.h"

static bool is_pinned(const struct task *task)
{
    return task->attached && task->core_groups && task->order->pinned;
}

static int64_t shortfall(const struct task *task, size_t group)
{
    return (int64_t)task->groups[0].enabled_gain - (int64_t)task->groups[group].enabled_gain;
}

void task_pinned_begin(struct task *task)
{
    if (!is_pinned(task))
        return;
    for (size_t i = 0; i < task->thread_count; i++)
        task_read_thread(task, &task->threads[i]);
    /* The software group was opened first. */
    for (size_t i = 0; i < task->group_count; i++)
        task->groups[i].behind_ns = -shortfall(task, i);
}

static void revive(const struct task *task)
{
    for (size_t i = 0; i < task->thread_count; i++)
        for (size_t j = 0; j < task->group_count; j++)
            if (task_group_is_core(task, j) && !task_awaits_exec(task, &task->threads[i]))
                group_revive(task->threads[i].groups[j]);
}

void task_pinned_check(struct task *task)
{
    /* A probe's outage is brief, but no less real. */
    int64_t slack = task->probes == task->counters->probes ? task_read_slack_ns(task) : 0;
    bool lost = false;

    for (size_t i = 0; is_pinned(task) && i < task->group_count; i++) {
        struct task_group *group = &task->groups[i];
        bool explained = group->interrupted || task->paused || task->was_lent;

        group->behind_ns += shortfall(task, i);
        if (task_group_is_core(task, i) && !explained && group->behind_ns > slack)
            lost = explained = group->interrupted = true;
        if (explained && group->behind_ns > 0)
            group->behind_ns = 0;
    }
    if (lost)
        revive(task);
}

bool tasks_are_pinned(struct counters *counters)
{
    const struct task *task;

    LIST_FOREACH (task, &counters->tasks, link)
        if (is_pinned(task))
            return true;
    return false;
}

void tasks_revive_pinned(struct counters *counters)
{
    struct task *task;

    LIST_FOREACH (task, &counters->tasks, link) {
        if (is_pinned(task)) {
            task_notice_exec(task);
            revive(task);
        }
    }
}
