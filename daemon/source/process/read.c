/* Reads a process's threads, feeds its columns, and keeps the kernel's rotation from locking. */
#include "daemon/mux/accounting.h"
#include "daemon/source/process/state.h"

#define LONGEST_SPELL_NS (120 * NS_PER_MS)
/* More threads than this would make spells costly. Each thread rotates by itself, which evens out.
 */
#define MOST_THREADS_TO_REST 16

bool process_group_is_core(const struct process *process, size_t group)
{
    return group && process->groups[group].pmu->kind == PMU_CORE;
}

void process_read_thread(struct process *process, const struct thread *thread)
{
    for (size_t i = 0; i < process->group_count; i++) {
        group_read(thread->groups[i]);
        process->groups[i].enabled_delta += thread->groups[i]->enabled_delta;
        process->groups[i].running_delta += thread->groups[i]->running_delta;
        process->groups[i].interrupted |= thread->groups[i]->health != GROUP_HEALTHY;
    }
    for (size_t i = 0; i < process->event_count; i++) {
        struct process_event *event = &process->events[i];

        event->delta += thread->groups[event->group]->members[event->slot].delta;
    }
}

bool process_awaits_exec(const struct process *process, const struct thread *thread)
{
    return process->target.on_exec && !thread->groups[0]->enabled_ns;
}

static void switch_thread(struct process *process, const struct thread *thread)
{
    for (size_t i = 0; i < process->group_count; i++) {
        if (!process_group_is_core(process, i))
            continue;
        /* A group that was opened during a loan is not started by the exec. */
        if (process_awaits_exec(process, thread))
            process->was_lent |= !thread->groups[i]->on;
        else if (group_switch(thread->groups[i],
                              !scheduler_is_lent(process->scheduler) && i != process->resting))
            process->paused = true;
    }
}

static void switch_core_groups(struct process *process)
{
    process->was_lent |= scheduler_is_lent(process->scheduler);
    process->paused |= process->resting != PROCESS_NO_GROUP;
    for (size_t i = 0; i < process->thread_count; i++)
        switch_thread(process, &process->threads[i]);
}

void process_notice_exec(struct process *process)
{
    for (size_t i = 0; i < process->thread_count; i++)
        if (process->core_groups && process_awaits_exec(process, &process->threads[i]))
            process_read_thread(process, &process->threads[i]);
}

void process_follow_loan(struct process *process)
{
    process_notice_exec(process);
    switch_core_groups(process);
}

/* One column's deltas, summed over the types of core that count it. */
struct delta {
    struct slice slice;
    const struct pmu *pmu;
    size_t parts;
    bool interrupted;
};

static struct delta delta_of(const struct process *process, size_t column)
{
    struct delta delta = {0};

    for (size_t i = 0; i < process->event_list->count; i++) {
        const struct process_event *event = &process->events[process->line_events[i]];
        const struct process_group *group = &process->groups[event->group];

        if (process->event_list->items[i].column != column)
            continue;
        delta.slice.raw += event->delta;
        delta.slice.running_ns += group->running_delta;
        if (group->enabled_delta > delta.slice.span_ns)
            delta.slice.span_ns = group->enabled_delta;
        delta.interrupted |= group->interrupted;
        delta.pmu = event->encoding->pmu;
        delta.parts++;
    }
    return delta;
}

static size_t core_types(const struct machine *machine)
{
    size_t types = 0;

    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        types += machine_pmu(machine, i)->kind == PMU_CORE;
    return types;
}

/* Whether the daemon itself may have asked for more than the counters that the process gets. */
static bool may_share(const struct process *process)
{
    return process->overlaps || scheduler_tasks_overcommitted(process->scheduler);
}

/* How long the event was enabled and did not run. */
static uint64_t waiting_time(const struct process *process, struct process_column *column,
                             const struct delta *delta)
{
    int64_t slack = delta->parts > 1 ? process_read_slack_ns(process) : 0;
    int64_t lag = column->lag_ns + (int64_t)delta->slice.span_ns - (int64_t)delta->slice.running_ns;

    column->lag_ns = lag > slack ? 0 : lag;
    return lag > slack ? (uint64_t)lag : 0;
}

static void feed_core(struct process *process, struct process_column *column, struct delta *delta)
{
    struct scheduler *scheduler = process->scheduler;
    struct slice *slice = &delta->slice;
    uint64_t waited = waiting_time(process, column, delta);
    /* On cores that lack the event, it waits without missing anything, and nothing says how long.
     */
    bool is_everywhere = delta->parts == core_types(process->env->machine);
    /* After a probe, the counters are refilled at the next tick. */
    bool probed =
        waited <= (scheduler_probe_count(scheduler) - process->probes) * 2 * delta->pmu->tick_ns;

    slice->span_ns = slice->running_ns +
                     (is_everywhere || scheduler_tasks_overcommitted(scheduler) ? waited : 0);
    if (process->paused || process->was_lent || delta->interrupted)
        slice->span_ns = process->groups[0].enabled_delta;
    slice->due_ns = slice->span_ns / process->core_groups;
    if (process->was_lent || delta->interrupted || !is_everywhere) {
        account_unscaled(&column->estimator, slice);
    } else if (waited && !probed && !may_share(process) && !process->sharing) {
        account_unscaled(&column->estimator, slice);
        scheduler_suspect_contention(scheduler);
    } else {
        uint64_t patience =
            ESTIMATOR_INTERVAL_NS / 4 + 3 * process->core_groups * delta->pmu->tick_ns;
        enum sharing seen = account_kernel_rotated(&column->estimator, slice, patience);

        process->contended |= waited && !probed;
        if (seen == SHARING_STARVED)
            scheduler_suspect_contention(scheduler);
        else if (seen == SHARING_TURNS)
            process_monitor_sharing(process);
    }
}

/*
 * Linux silently ends the counting of a process that executes a setuid or setgid program. That is
 * the only way for one without privilege to change its ids.
 */
static bool has_gained_privilege(const struct process *process)
{
    struct kernel_task now;

    return process->at_attach.owner &&
           kernel_task_describe(process->env->kernel, process->target.pid, &now) == 0 &&
           now.start_time == process->at_attach.start_time &&
           now.credentials != process->at_attach.credentials;
}

/* Every program faults as it starts, so without a fault the counting has ended in the exec. */
static bool ended_in_exec(struct process *process)
{
    if (!process->target.on_exec)
        return false;
    process->has_faulted |= process->events[process->faults_event].delta > 0;
    return !process->has_faulted && !process_awaits_exec(process, process->threads);
}

static void feed_columns(struct process *process)
{
    bool ended = ended_in_exec(process);

    process_pinned_check(process);
    process->incomplete = process->incomplete || has_gained_privilege(process);
    for (size_t i = 0; i < process->event_list->column_count; i++) {
        struct process_column *column = &process->columns[i];
        struct delta delta = delta_of(process, i);

        if (delta.parts && delta.pmu->kind == PMU_CORE)
            feed_core(process, column, &delta);
        else if (delta.parts)
            account_unscaled(&column->estimator, &delta.slice);
        if (delta.interrupted || process->incomplete || ended)
            account_gap(&column->estimator, 0, 0);
    }
    for (size_t i = 0; i < process->event_count; i++)
        process->events[i].delta = 0;
    for (size_t i = 0; i < process->group_count; i++)
        process->groups[i] = (struct process_group){.pmu = process->groups[i].pmu,
                                                    .size = process->groups[i].size,
                                                    .behind_ns = process->groups[i].behind_ns};
    process->probes = scheduler_probe_count(process->scheduler);
    process->paused = process->was_lent = false;
    switch_core_groups(process);
}

bool process_refresh(struct process *process, uint64_t not_before)
{
    if (process->read_at >= not_before && process->read_at)
        return false;
    if (!process->position)
        process->pass_began = loop_now(process->env->loop);
    process_read_thread(process, &process->threads[process->position++]);
    if (process->position == process->thread_count) {
        process->position = 0;
        process->read_at = process->pass_began ? process->pass_began : 1;
        feed_columns(process);
    }
    return true;
}

uint64_t process_read_at(const struct process *process)
{
    return process->read_at;
}

void process_add_to(const struct process *process, struct total *row)
{
    for (size_t i = 0; i < process->event_list->column_count; i++)
        if (process->columns[i].present)
            total_add_estimator(&row[i], &process->columns[i].estimator, &(struct baseline){0});
}

static void next_spell(struct timer *timer);

static void plan_spell(struct process *process)
{
    uint64_t end =
        loop_now(process->env->loop) + random_below(&process->env->random, LONGEST_SPELL_NS);
    bool rests = process->sharing && process->thread_count <= MOST_THREADS_TO_REST;

    timer_start(process->env->loop, &process->timer,
                rests && end < process->interval_end ? end : process->interval_end, next_spell);
}

static void end_interval(struct job *job)
{
    struct process *process = CONTAINER_OF(job, struct process, job);
    struct scheduler *scheduler = process->scheduler;

    job_start(process->env->loop, job, end_interval);
    if (process_refresh(process, process->interval_end))
        return;
    job_stop(process->env->loop, job);
    /* A process that only slept shows no contention, and keeps its history. */
    process->sharing =
        process->contended || (process->sharing && scheduler_tasks_overcommitted(scheduler));
    process->contended = false;
    process->resting = PROCESS_NO_GROUP;
    switch_core_groups(process);
    process->paused = false;
    for (size_t i = 0; i < process->event_list->column_count; i++)
        account_interval_end(&process->columns[i].estimator,
                             process->sharing ? SHARING_TURNS : SHARING_NONE,
                             process->core_groups * 4 * NS_PER_MS);
    if (process->sharing || scheduler_tasks_overcommitted(scheduler))
        process_monitor_sharing(process);
}

/* Spells with and without one of the groups change the length of the kernel's round. */
static void next_spell(struct timer *timer)
{
    struct process *process = CONTAINER_OF(timer, struct process, timer);

    if (loop_now(process->env->loop) >= process->interval_end) {
        job_start(process->env->loop, &process->job, end_interval);
        return;
    }
    process->resting =
        process->resting == PROCESS_NO_GROUP
            ? 1 + (size_t)random_below(&process->env->random, process->group_count - 1)
            : PROCESS_NO_GROUP;
    switch_core_groups(process);
    plan_spell(process);
}

void process_monitor_sharing(struct process *process)
{
    if (process->timer.armed || process->job.queued || !process->core_groups ||
        process->event_list->pinned)
        return;
    /* The first look comes early, so that spells begin soon. */
    process->interval_end =
        loop_now(process->env->loop) + ESTIMATOR_INTERVAL_NS / (process->sharing ? 1 : 4);
    plan_spell(process);
}
