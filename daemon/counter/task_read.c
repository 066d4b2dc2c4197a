/* Reads a task's threads, feeds its columns, and keeps the kernel's rotation from locking. */
#include "daemon/counter/task_state.h"

#define INTERVAL_NS NS_PER_S
#define LONGEST_SPELL_NS (120 * NS_PER_MS)
/* More threads than this would make spells costly. Each thread rotates by itself, which evens out.
 */
#define MOST_THREADS_TO_REST 16

bool task_group_is_core(const struct task *task, size_t group)
{
    return group && task->groups[group].pmu->kind == PMU_CORE;
}

void task_read_thread(struct task *task, const struct thread *thread)
{
    for (size_t i = 0; i < task->group_count; i++) {
        group_read(thread->groups[i]);
        task->groups[i].enabled_gain += thread->groups[i]->enabled_gain;
        task->groups[i].running_gain += thread->groups[i]->running_gain;
        task->groups[i].interrupted |= thread->groups[i]->health != GROUP_HEALTHY;
    }
    for (size_t i = 0; i < task->event_count; i++) {
        struct task_event *event = &task->events[i];

        event->gain += thread->groups[event->group]->members[event->slot].gain;
    }
}

bool task_awaits_exec(const struct task *task, const struct thread *thread)
{
    return task->target.on_exec && !thread->groups[0]->enabled_ns;
}

static void switch_thread(struct task *task, const struct thread *thread)
{
    for (size_t i = 0; i < task->group_count; i++) {
        if (!task_group_is_core(task, i))
            continue;
        /* A group that was opened during a loan is not started by the exec. */
        if (task_awaits_exec(task, thread))
            task->was_lent |= !thread->groups[i]->on;
        else if (group_switch(thread->groups[i], !task->counters->lent && i != task->resting))
            task->paused = true;
    }
}

static void switch_core_groups(struct task *task)
{
    task->was_lent |= task->counters->lent;
    task->paused |= task->resting != TASK_NO_GROUP;
    for (size_t i = 0; i < task->thread_count; i++)
        switch_thread(task, &task->threads[i]);
}

void task_notice_exec(struct task *task)
{
    for (size_t i = 0; i < task->thread_count; i++)
        if (task->core_groups && task_awaits_exec(task, &task->threads[i]))
            task_read_thread(task, &task->threads[i]);
}

void task_follow_loan(struct task *task)
{
    task_notice_exec(task);
    switch_core_groups(task);
}

void tasks_follow_loan(struct counters *counters)
{
    struct task *task;

    LIST_FOREACH (task, &counters->tasks, link)
        if (task->attached)
            task_follow_loan(task);
}

/* One column's gains, summed over the types of core that count it. */
struct gain {
    struct sample sample;
    const struct pmu *pmu;
    size_t parts;
    bool interrupted;
};

static struct gain gain_of(const struct task *task, size_t column)
{
    struct gain gain = {0};

    for (size_t i = 0; i < task->order->count; i++) {
        const struct task_event *event = &task->events[task->line_events[i]];
        const struct task_group *group = &task->groups[event->group];

        if (task->order->lines[i].column != column)
            continue;
        gain.sample.raw += event->gain;
        gain.sample.running_ns += group->running_gain;
        if (group->enabled_gain > gain.sample.span_ns)
            gain.sample.span_ns = group->enabled_gain;
        gain.interrupted |= group->interrupted;
        gain.pmu = event->encoding->pmu;
        gain.parts++;
    }
    return gain;
}

static size_t core_types(const struct machine *machine)
{
    size_t types = 0;

    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        types += machine_pmu(machine, i)->kind == PMU_CORE;
    return types;
}

/* Whether the daemon itself may have asked for more than the counters that the task gets. */
static bool may_share(const struct task *task)
{
    return task->overlaps || task->counters->tight_stations > 0;
}

/* How long the event was enabled and did not run. */
static uint64_t waiting_time(const struct task *task, struct task_column *column,
                             const struct gain *gain)
{
    int64_t slack = gain->parts > 1 ? task_read_slack_ns(task) : 0;
    int64_t lag = column->lag_ns + (int64_t)gain->sample.span_ns - (int64_t)gain->sample.running_ns;

    column->lag_ns = lag > slack ? 0 : lag;
    return lag > slack ? (uint64_t)lag : 0;
}

static void leave_out(struct series *series, const struct sample *sample, bool flagged)
{
    series_add_exact(series, sample->raw, sample->running_ns);
    if (sample->span_ns > sample->running_ns || flagged)
        series_add_missing(series, sample->span_ns > sample->running_ns
                                       ? sample->span_ns - sample->running_ns
                                       : 0);
}

static void feed_core(struct task *task, struct task_column *column, struct gain *gain)
{
    struct counters *counters = task->counters;
    struct sample *sample = &gain->sample;
    uint64_t waited = waiting_time(task, column, gain);
    /* On cores that lack the event, it waits without missing anything, and nothing says how long.
     */
    bool is_everywhere = gain->parts == core_types(counters->machine);
    /* After a probe, the counters are refilled at the next tick. */
    bool probed = waited <= (counters->probes - task->probes) * 2 * gain->pmu->tick_ns;

    sample->span_ns = sample->running_ns + (is_everywhere || counters->tight_stations ? waited : 0);
    if (task->paused || task->was_lent || gain->interrupted)
        sample->span_ns = task->groups[0].enabled_gain;
    sample->due_ns = sample->span_ns / task->core_groups;
    if (task->was_lent || gain->interrupted || !is_everywhere) {
        leave_out(&column->series, sample, gain->interrupted);
    } else if (waited && !probed && !may_share(task) && !task->sharing) {
        leave_out(&column->series, sample, false);
        counters_visit(counters, station_suspect);
    } else {
        uint64_t patience = INTERVAL_NS / 4 + 3 * task->core_groups * gain->pmu->tick_ns;
        enum observation seen = series_observe(&column->series, sample, patience);

        task->contended |= waited && !probed;
        if (seen == OBSERVED_STARVED)
            counters_visit(counters, station_suspect);
        else if (seen == OBSERVED_SHARED)
            task_watch_sharing(task);
    }
}

/*
 * Linux silently ends the counting of a process that executes a setuid or setgid program. That is
 * the only way for one without privilege to change its ids.
 */
static bool has_gained_privilege(const struct task *task)
{
    struct kernel_task now;

    return task->process.owner &&
           kernel_task_describe(task->counters->kernel, task->target.pid, &now) == 0 &&
           now.start_time == task->process.start_time &&
           now.credentials != task->process.credentials;
}

/* Every program faults as it starts, so without a fault the counting has ended in the exec. */
static bool ended_in_exec(struct task *task)
{
    if (!task->target.on_exec)
        return false;
    task->has_faulted |= task->events[task->faults_event].gain > 0;
    return !task->has_faulted && !task_awaits_exec(task, task->threads);
}

static void feed_columns(struct task *task)
{
    bool ended = ended_in_exec(task);

    task_pinned_check(task);
    task->incomplete = task->incomplete || has_gained_privilege(task);
    for (size_t i = 0; i < task->order->column_count; i++) {
        struct task_column *column = &task->columns[i];
        struct gain gain = gain_of(task, i);

        if (gain.parts && gain.pmu->kind == PMU_CORE)
            feed_core(task, column, &gain);
        else if (gain.parts)
            leave_out(&column->series, &gain.sample, gain.interrupted);
        if (task->incomplete || ended)
            series_add_missing(&column->series, 0);
    }
    for (size_t i = 0; i < task->event_count; i++)
        task->events[i].gain = 0;
    for (size_t i = 0; i < task->group_count; i++)
        task->groups[i] = (struct task_group){.pmu = task->groups[i].pmu,
                                              .size = task->groups[i].size,
                                              .behind_ns = task->groups[i].behind_ns};
    task->probes = task->counters->probes;
    task->paused = task->was_lent = false;
    switch_core_groups(task);
}

bool task_refresh(struct task *task, uint64_t not_before)
{
    if (task->read_at >= not_before && task->read_at)
        return false;
    if (!task->position)
        task->pass_began = loop_now(task->counters->loop);
    task_read_thread(task, &task->threads[task->position++]);
    if (task->position == task->thread_count) {
        task->position = 0;
        task->read_at = task->pass_began ? task->pass_began : 1;
        feed_columns(task);
    }
    return true;
}

uint64_t task_read_at(const struct task *task)
{
    return task->read_at;
}

void task_add_to(const struct task *task, struct total *row)
{
    for (size_t i = 0; i < task->order->column_count; i++)
        if (task->columns[i].present)
            total_add_series(&row[i], &task->columns[i].series, &(struct baseline){0});
}

static void next_spell(struct timer *timer);

static void plan_spell(struct task *task)
{
    struct counters *counters = task->counters;
    uint64_t end = loop_now(counters->loop) + random_below(&counters->random, LONGEST_SPELL_NS);
    bool rests = task->sharing && task->thread_count <= MOST_THREADS_TO_REST;

    timer_start(counters->loop, &task->timer,
                rests && end < task->interval_end ? end : task->interval_end, next_spell);
}

static void end_interval(struct job *job)
{
    struct task *task = CONTAINER_OF(job, struct task, job);
    struct counters *counters = task->counters;

    job_start(counters->loop, job, end_interval);
    if (task_refresh(task, task->interval_end))
        return;
    job_stop(counters->loop, job);
    /* A task that only slept shows no contention, and keeps its history. */
    task->sharing = task->contended || (task->sharing && counters->tight_stations);
    task->contended = false;
    task->resting = TASK_NO_GROUP;
    switch_core_groups(task);
    task->paused = false;
    for (size_t i = 0; i < task->order->column_count; i++) {
        if (task->sharing)
            series_close(&task->columns[i].series, task->core_groups * 4 * NS_PER_MS);
        else
            series_finish(&task->columns[i].series);
    }
    if (task->sharing || counters->tight_stations)
        task_watch_sharing(task);
}

/* Spells with and without one of the groups change the length of the kernel's round. */
static void next_spell(struct timer *timer)
{
    struct task *task = CONTAINER_OF(timer, struct task, timer);
    struct counters *counters = task->counters;

    if (loop_now(counters->loop) >= task->interval_end) {
        job_start(counters->loop, &task->job, end_interval);
        return;
    }
    task->resting = task->resting == TASK_NO_GROUP
                        ? 1 + (size_t)random_below(&counters->random, task->group_count - 1)
                        : TASK_NO_GROUP;
    switch_core_groups(task);
    plan_spell(task);
}

void task_watch_sharing(struct task *task)
{
    if (task->timer.armed || task->job.queued || !task->core_groups || task->order->pinned)
        return;
    /* The first look comes early, so that spells begin soon. */
    task->interval_end = loop_now(task->counters->loop) + INTERVAL_NS / (task->sharing ? 1 : 4);
    plan_spell(task);
}
