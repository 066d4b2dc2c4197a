/*
 * A pinned group that finds no counter stays off until it is enabled again. Reading it shows that,
 * but not if it is a copy that a later thread inherited: that only stops adding to the enabled
 * time. So each group's enabled time is held against that of the software group, which always runs.
 */
#include "daemon/source/process/state.h"

static bool is_pinned(const struct process *process)
{
    return process->attached && process->core_groups && process->event_list->pinned;
}

static int64_t shortfall(const struct process *process, size_t group)
{
    return (int64_t)process->groups[0].enabled_delta -
           (int64_t)process->groups[group].enabled_delta;
}

void process_pinned_begin(struct process *process)
{
    if (!is_pinned(process))
        return;
    for (size_t i = 0; i < process->thread_count; i++)
        process_read_thread(process, &process->threads[i]);
    /* The software group was opened first. */
    for (size_t i = 0; i < process->group_count; i++)
        process->groups[i].behind_ns = -shortfall(process, i);
}

static void revive(const struct process *process)
{
    for (size_t i = 0; i < process->thread_count; i++)
        for (size_t j = 0; j < process->group_count; j++)
            if (process_group_is_core(process, j) &&
                !process_awaits_exec(process, &process->threads[i]))
                group_revive(process->threads[i].groups[j]);
}

void process_pinned_check(struct process *process)
{
    /* A probe's outage is brief, but no less real. */
    int64_t slack = process->probes == scheduler_probe_count(process->scheduler)
                        ? process_read_slack_ns(process)
                        : 0;
    bool lost = false;

    for (size_t i = 0; is_pinned(process) && i < process->group_count; i++) {
        struct process_group *group = &process->groups[i];
        bool explained = group->interrupted || process->paused || process->was_lent;

        group->behind_ns += shortfall(process, i);
        if (process_group_is_core(process, i) && !explained && group->behind_ns > slack)
            lost = explained = group->interrupted = true;
        if (explained && group->behind_ns > 0)
            group->behind_ns = 0;
    }
    if (lost)
        revive(process);
}

void process_pinned_revive(struct process *process)
{
    if (!is_pinned(process))
        return;
    process_notice_exec(process);
    revive(process);
}
