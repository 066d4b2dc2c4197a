/*
 * A process is first planned, then attached to, and from then on read in passes of one thread a
 * step. Each pass ends by updating the columns. While its events may have to share counters, a
 * timer also begins a pass each second, which ends an epoch. While they do share, it also pauses
 * groups, as mux/pauses.h describes.
 */
#include "daemon/source/process/process.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/mux/pauses.h"
#include "daemon/mux/schedule.h"
#include "daemon/source/process/columns.h"
#include "daemon/source/process/exec_check.h"
#include "daemon/source/process/process_tree.h"

/* With more threads pauses would be costly. Each thread rotates by itself, which evens out. */
#define MOST_THREADS_TO_PAUSE 16
/* How far up the tree of processes to look for other sessions. */
#define DEEPEST 64

struct process {
    struct scheduler *scheduler;
    struct counter_env *env;
    struct task_context task;
    struct plan plan;
    struct process_tree tree;
    struct process_deltas deltas;
    struct process_columns *columns;
    /* When the columns' open interval began. */
    uint64_t interval_began;
    /* With `on_exec`, it is the first event, for exec_check.h. */
    struct encoding faults;
    struct exec_check exec_check;
    /* Another session counts some of the same threads. */
    bool overlaps;
    /* For each pinned event: how far its enabled time has fallen behind the clock, unexplained. */
    int64_t *behind_ns;
    struct {
        size_t next_thread;
        uint64_t began, last_began, probes_before;
        /* As the pass began. */
        struct kernel_usage usage;
        bool has_usage;
    } pass;
    struct {
        struct timer timer;
        struct job job;
        uint64_t began, end;
        bool waited, sharing;
        struct pauses pauses;
        struct pause_report report;
    } epoch;
};

/* Switches those of the thread's core groups that are to be in this state. */
static void switch_thread(struct process *process, const struct thread *thread, bool off)
{
    bool lent = scheduler_is_lent(process->scheduler);

    for (size_t i = 0, core = 0; i < process->plan.group_count; i++) {
        if (!process->plan.groups[i].is_core)
            continue;
        if (off != (pauses_is_off(&process->epoch.pauses, core++) || lent))
            continue;
        if (!thread_awaits_exec(thread)) {
            if (off ? group_disable(thread->groups[i]) : group_enable(thread->groups[i]))
                process->deltas.paused = true;
        } else if (!thread->groups[i]->on) {
            /* It was opened during a loan, so the exec will not start it. */
            process->deltas.lent = true;
        }
    }
}

static void switch_core_groups(struct process *process)
{
    if (scheduler_is_lent(process->scheduler))
        process->deltas.lent = true;
    if (process->epoch.pauses.count)
        process->deltas.paused = true;
    for (size_t i = 0; i < process->tree.count; i++) {
        /* Off first: the kernel fills the counters when a group comes on, not when one goes. */
        switch_thread(process, &process->tree.threads[i], true);
        switch_thread(process, &process->tree.threads[i], false);
    }
}

/* Brings thread_awaits_exec() up to date. */
static void notice_exec(struct process *process)
{
    for (size_t i = 0; i < process->tree.count && process->plan.core_groups; i++)
        if (thread_awaits_exec(&process->tree.threads[i]))
            thread_read(&process->tree.threads[i], &process->plan, &process->deltas);
}

static void revive_pinned(const struct process *process)
{
    for (size_t i = 0; i < process->tree.count; i++)
        for (size_t j = 0; j < process->plan.group_count; j++)
            if (process->plan.groups[j].is_core && !thread_awaits_exec(&process->tree.threads[i]))
                group_revive(process->tree.threads[i].groups[j]);
}

/*
 * A pinned group that finds no counter stays off until it is enabled again. Reading it shows that,
 * but not if it is a copy that a later thread inherited: that only stops adding to the enabled
 * time. So each event's enabled time is held against the clock.
 */
static void check_pinned(struct process *process, int64_t slack_ns)
{
    struct process_deltas *deltas = &process->deltas;
    bool lost = false;

    for (size_t i = 0; i < process->plan.event_count; i++) {
        struct event_delta *delta = &deltas->events[i];
        bool explained = delta->interrupted || deltas->paused || deltas->lent;

        if (process->plan.events[i].encoding->pmu->kind != PMU_CORE)
            continue;
        process->behind_ns[i] += (int64_t)deltas->clock_ns - (int64_t)delta->enabled_ns;
        if (!explained && process->behind_ns[i] > slack_ns) {
            lost = explained = delta->interrupted = true;
            delta->cause = GAP_OTHER_PROGRAM;
        }
        if (explained)
            process->behind_ns[i] = MIN(process->behind_ns[i], 0);
    }
    if (lost)
        revive_pinned(process);
}

/* The kernel's account only compares with the counts if all that goes into it was to be counted. */
static void read_usage(struct process *process)
{
    const struct process_tree *tree = &process->tree;
    const struct task_set *tasks = &tree->target.tasks;
    struct kernel_task now;

    process->pass.has_usage = false;
    if (!tasks->on_exec || tasks->no_inherit || tasks->threads || tree->count > 1)
        return;
    if (kernel_task_describe(process->env->kernel, tasks->ids[0], &now) < 0)
        return;
    process->pass.has_usage = now.start_time == tree->at_attach->start_time;
    process->pass.usage = now.usage;
}

static bool lost_work_to_an_exec(struct process *process)
{
    if (!process->tree.target.tasks.on_exec || thread_awaits_exec(process->tree.threads))
        return false;

    struct kernel_usage delta = {process->deltas.events[0].count, process->deltas.clock_ns};

    return exec_check_finds_gap(&process->exec_check, &delta,
                                process->pass.has_usage ? &process->pass.usage : NULL);
}

static void monitor_sharing(struct process *process);

/* Call before the timer is set again. */
static void check_for_stall(struct process *process)
{
    uint64_t now = loop_now(process->env->loop);

    if (process->epoch.pauses.count && now > process->epoch.timer.deadline + SCHEDULE_STALL_NS)
        process->deltas.stalled = true;
}

static void end_pass(struct process *process)
{
    uint64_t probes = scheduler_probe_count(process->scheduler);
    struct wait_causes causes = {
        .slack_ns = (int64_t)(NS_PER_MS * process->tree.count),
        .probes = probes - process->pass.probes_before,
        .overcommitted = scheduler_tasks_overcommitted(process->scheduler),
        .starved = scheduler_tasks_starved(process->scheduler),
        .sharing = process->overlaps || process->epoch.sharing,
        .uncounted = process->tree.uncounted,
    };

    if (lost_work_to_an_exec(process))
        causes.uncounted |= gap_bit(GAP_PRIVILEGE);
    for (size_t i = 0; i < machine_pmu_count(process->env->machine); i++)
        causes.core_types += machine_pmu(process->env->machine, i)->kind == PMU_CORE;
    if (process->task.pinned)
        check_pinned(process, causes.slack_ns);

    check_for_stall(process);

    unsigned findings = process_columns_update(process->columns, &process->deltas, &causes);

    process->epoch.report.span_ns += process_deltas_core_ns(&process->deltas, &process->plan);
    process->epoch.report.running_ns += process->deltas.all_running_ns;
    if (estimator_interval_ends(&process->interval_began, loop_now(process->env->loop)))
        process_columns_close_interval(process->columns);
    if (findings & COLUMNS_WAITED)
        process->epoch.waited = true;
    if (findings & COLUMNS_CONTENDED)
        scheduler_suspect_contention(process->scheduler);
    if (findings & COLUMNS_SHARED)
        monitor_sharing(process);
    memset(process->deltas.events, 0, process->plan.event_count * sizeof(struct event_delta));
    process->deltas = (struct process_deltas){.events = process->deltas.events};
    process->pass.probes_before = probes;
    switch_core_groups(process);
}

bool process_refresh(struct process *process, uint64_t not_before)
{
    if (process->pass.last_began && process->pass.last_began >= not_before)
        return false;
    if (!process->pass.next_thread) {
        process->pass.began = MAX(loop_now(process->env->loop), 1);
        read_usage(process);
    }
    thread_read(&process->tree.threads[process->pass.next_thread++], &process->plan,
                &process->deltas);
    process_tree_check_privilege(&process->tree, process->pass.next_thread - 1);
    if (process->pass.next_thread == process->tree.count) {
        process->pass.next_thread = 0;
        process->pass.last_began = process->pass.began;
        end_pass(process);
    }
    return true;
}

uint64_t process_read_at(const struct process *process)
{
    return process->pass.last_began;
}

void process_add_to(const struct process *process, struct total *row)
{
    process_columns_add_to(process->columns, row);
}

static void end_epoch(struct job *job)
{
    struct process *process = CONTAINER_OF(job, struct process, epoch.job);
    bool overcommitted = scheduler_tasks_overcommitted(process->scheduler);

    job_start(process->env->loop, job, end_epoch);
    if (process_refresh(process, process->epoch.end))
        return;
    job_stop(process->env->loop, job);
    /* A process that only slept has not waited, and keeps its history. */
    process->epoch.sharing = process->epoch.waited || (process->epoch.sharing && overcommitted);
    process->epoch.waited = false;
    process->epoch.report.elapsed_ns = loop_now(process->env->loop) - process->epoch.began;
    process->epoch.report.waited_ns = process_columns_longest_wait(process->columns);
    pauses_begin_epoch(&process->epoch.pauses, process->plan.core_groups, &process->epoch.report,
                       &process->env->random);
    switch_core_groups(process);
    process->deltas.paused = false;
    if (!process->epoch.sharing)
        process_columns_finish(process->columns);
    if (process->epoch.sharing || overcommitted)
        monitor_sharing(process);
}

static void change_pauses(struct timer *timer)
{
    struct process *process = CONTAINER_OF(timer, struct process, epoch.timer);
    uint64_t now = loop_now(process->env->loop);
    uint64_t due = process->epoch.end;

    check_for_stall(process);
    if (now >= due) {
        job_start(process->env->loop, &process->epoch.job, end_epoch);
        return;
    }
    if (process->epoch.sharing && process->tree.count <= MOST_THREADS_TO_PAUSE) {
        uint64_t length_ns = pauses_next(&process->epoch.pauses, &process->env->random);

        notice_exec(process);
        switch_core_groups(process);
        due = MIN(due, now + length_ns);
    }
    timer_start(process->env->loop, timer, due, change_pauses);
}

static void monitor_sharing(struct process *process)
{
    if (process->epoch.timer.armed || process->epoch.job.queued)
        return;
    if (!process->plan.core_groups || process->task.pinned)
        return;

    /* The first look comes early, so that pauses soon suit the process. */
    bool is_first = !process->epoch.sharing || process->epoch.pauses.starting;

    process->epoch.began = loop_now(process->env->loop);
    process->epoch.end = process->epoch.began + ESTIMATOR_INTERVAL_NS / (is_first ? 4 : 1);
    process->epoch.report = (struct pause_report){0};
    timer_start(process->env->loop, &process->epoch.timer, process->epoch.began, change_pauses);
}

/* Looks for sessions on the process's descendants, on itself and on its ancestors. */
static void find_overlaps(struct process *process)
{
    struct kernel_task ancestor = {.parent = process->task.pid};
    struct task_context *task;

    for (unsigned depth = 0; ancestor.parent && depth < DEEPEST; depth++) {
        LIST_FOREACH (task, scheduler_tasks(process->scheduler), link) {
            struct process *other = CONTAINER_OF(task, struct process, task);

            if (other == process || !other->plan.core_groups)
                continue;
            if (task->pid == ancestor.parent ||
                process_tree_has_thread(&process->tree, task->pid) ||
                process_tree_has_thread(&other->tree, ancestor.parent))
                other->overlaps = process->overlaps = true;
        }
        if (kernel_task_describe(process->env->kernel, ancestor.parent, &ancestor) < 0)
            return;
    }
}

enum process_progress process_survey(struct process *process, size_t *descriptors,
                                     struct error *error)
{
    enum process_progress progress = process_tree_survey(&process->tree, error);

    *descriptors = process->tree.count * plan_descriptors(&process->plan);
    return progress;
}

bool process_make_room(struct process *process, struct error *error)
{
    if (!process->plan.core_groups)
        return true;
    return scheduler_reserve_task(process->scheduler, &process->task, error);
}

enum process_progress process_attach(struct process *process, struct error *error)
{
    unsigned options = process->tree.target.tasks.on_exec ? THREAD_ON_EXEC : 0;

    if (scheduler_is_lent(process->scheduler))
        options |= THREAD_CORE_GROUPS_OFF;
    /* Others turn out to hold the counters that a group with its reference would need. */
    if (!process->tree.next_to_attach && plan_spends_counter(&process->plan) &&
        scheduler_tasks_starved(process->scheduler)) {
        plan_ungroup(&process->plan);
        if (!process_make_room(process, error))
            return PROCESS_FAILED;
    }

    enum process_progress progress = process_tree_attach(&process->tree, options, error);

    if (progress == PROCESS_DONE)
        exec_check_begin(&process->exec_check, &process->tree.at_attach->usage);
    if (progress != PROCESS_DONE || !process->plan.core_groups)
        return progress;
    process->pass.probes_before = scheduler_probe_count(process->scheduler);
    find_overlaps(process);
    if (process->task.pinned) {
        for (size_t i = 0; i < process->tree.count; i++)
            thread_read(&process->tree.threads[i], &process->plan, &process->deltas);
        /* The clock was opened first. */
        for (size_t i = 0; i < process->plan.event_count; i++)
            process->behind_ns[i] =
                (int64_t)process->deltas.events[i].enabled_ns - (int64_t)process->deltas.clock_ns;
    }
    notice_exec(process);
    switch_core_groups(process);
    /* A program that is starting has one thread. */
    if (process->plan.overfull && process->plan.core_groups > 1 && process->tree.count == 1) {
        process->epoch.sharing = true;
        pauses_begin_first_epoch(&process->epoch.pauses, process->plan.core_groups,
                                 plan_groups_at_once(&process->plan), &process->env->random);
    }
    if (scheduler_tasks_overcommitted(process->scheduler))
        monitor_sharing(process);
    return PROCESS_DONE;
}

static size_t add_demand(const struct task_context *task, const struct pmu *pmu,
                         struct demand *demand)
{
    return plan_add_demand(&CONTAINER_OF(task, struct process, task)->plan, pmu, demand);
}

static bool holds_counters(const struct task_context *task)
{
    const struct process *process = CONTAINER_OF(task, struct process, task);

    return process->plan.core_groups && process->tree.next_to_attach;
}

static void notify(struct task_context *task, enum task_notice notice)
{
    struct process *process = CONTAINER_OF(task, struct process, task);

    if (!process->tree.attached)
        return;
    if (notice == TASK_NOTICE_OVERCOMMIT) {
        monitor_sharing(process);
    } else {
        notice_exec(process);
        switch_core_groups(process);
    }
}

static bool plan_process(struct process *process, const struct event_list *event_list)
{
    struct event_code code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};

    process->faults = (struct encoding){
        .pmu = machine_pmu(process->env->machine, 0), .code = code, .identity = code};
    if (!plan_init(&process->plan, event_list,
                   process->tree.target.tasks.on_exec ? &process->faults : NULL,
                   scheduler_counters_in_use(process->scheduler), &process->env->random))
        return false;
    process->deltas.events = calloc(process->plan.event_count + 1, sizeof(struct event_delta));
    process->behind_ns = calloc(process->plan.event_count + 1, sizeof(*process->behind_ns));
    process->columns = process_columns_new(&process->plan);
    return process->deltas.events && process->behind_ns && process->columns;
}

struct process *process_open(struct scheduler *scheduler, const struct event_list *event_list,
                             const struct process_target *target, struct error *error)
{
    static const struct task_context_ops ops = {add_demand, holds_counters, notify};
    struct process *process = malloc(sizeof(*process));

    if (process) {
        *process = (struct process){
            .scheduler = scheduler,
            .env = scheduler_env(scheduler),
            .interval_began = loop_now(scheduler_env(scheduler)->loop),
            .task = {.ops = &ops, .pid = target->tasks.ids[0], .pinned = event_list->pinned},
            .tree = {.kernel = scheduler_env(scheduler)->kernel,
                     .plan = &process->plan,
                     .target = *target},
        };
        scheduler_add_task(scheduler, &process->task);
        if (plan_process(process, event_list))
            return process;
    }
    process_close(process);
    (void)FAIL_MEMORY(error);
    return NULL;
}

void process_close(struct process *process)
{
    if (!process)
        return;
    process_tree_free(&process->tree);
    timer_stop(process->env->loop, &process->epoch.timer);
    job_stop(process->env->loop, &process->epoch.job);
    scheduler_remove_task(process->scheduler, &process->task);
    plan_free(&process->plan);
    free(process->deltas.events);
    free(process->behind_ns);
    free(process->columns);
    free(process);
}
