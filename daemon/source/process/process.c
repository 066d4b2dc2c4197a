/* Plans a process's groups, and tells the CPU contexts what room they need. */
#include <linux/perf_event.h>

#include "daemon/source/process/state.h"

static size_t intern(struct process *process, const struct encoding *encoding)
{
    for (size_t i = 0; i < process->event_count; i++)
        if (encodings_count_the_same(process->events[i].encoding, encoding))
            return i;
    process->events[process->event_count] =
        (struct process_event){.encoding = encoding, .group = PROCESS_NO_GROUP};
    return process->event_count++;
}

/* An event is bound to a fixed counter for good, so it only takes one that nobody has. */
static void choose_codes(struct process *process)
{
    counter_mask claimed = scheduler_counters_in_use(process->scheduler);

    for (size_t i = 0; i < process->event_count; i++) {
        const struct encoding *encoding = process->events[i].encoding;

        if (!encoding->alternate_counters)
            continue;
        process->events[i].alternate = encoding->counters & claimed;
        claimed |= encoding->counters;
    }
}

static counter_mask counters_of(const struct process_event *event)
{
    return event->alternate ? event->encoding->alternate_counters : event->encoding->counters;
}

static void seat(struct process *process, struct process_event *event, size_t group)
{
    event->group = group;
    event->slot = process->groups[group].size++;
}

static size_t add_group(struct process *process, const struct pmu *pmu)
{
    process->groups[process->group_count].pmu = pmu;
    process->core_groups += pmu->kind == PMU_CORE;
    return process->group_count++;
}

static void pair(struct process *process, struct process_event *first, struct process_event *second)
{
    const struct pmu *pmu = first->encoding->pmu;
    bool swap = counter_count(counters_of(second)) < counter_count(counters_of(first));

    /* A pair that needs both of its only two counters would be starved by anyone on either. */
    if (first == second || first->group != PROCESS_NO_GROUP || second->group != PROCESS_NO_GROUP ||
        pmu != second->encoding->pmu ||
        counter_count(counters_of(first) | counters_of(second)) <= 2)
        return;

    size_t group = add_group(process, pmu);

    seat(process, swap ? second : first, group);
    seat(process, swap ? first : second, group);
}

static void plan_groups(struct process *process)
{
    const struct event_list *event_list = process->event_list;

    process->group_count = 1;
    for (size_t i = 0; i < event_list->count && !event_list->pinned && !process->loose; i++)
        for (size_t j = 0; j < i && event_list->items[i].tight; j++)
            if (event_list->items[j].bundle == event_list->items[i].bundle)
                pair(process, &process->events[process->line_events[j]],
                     &process->events[process->line_events[i]]);
    /* The choosiest first, for drivers that hand out counters in order. */
    for (unsigned choices = 0; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < process->event_count; i++) {
            struct process_event *event = &process->events[i];
            const struct pmu *pmu = event->encoding->pmu;

            if (event->group == PROCESS_NO_GROUP && counter_count(counters_of(event)) == choices)
                seat(process, event,
                     pmu->kind == PMU_SOFTWARE && !process->loose ? 0 : add_group(process, pmu));
        }
    }
}

void process_loosen(struct process *process)
{
    memset(process->groups, 0, process->group_count * sizeof(*process->groups));
    for (size_t i = 0; i < process->event_count; i++)
        process->events[i].group = PROCESS_NO_GROUP;
    process->core_groups = 0;
    process->loose = true;
    plan_groups(process);
}

static bool plan(struct process *process)
{
    const struct event_list *event_list = process->event_list;

    process->events = calloc(event_list->count + 2, sizeof(*process->events));
    process->line_events = calloc(event_list->count + 1, sizeof(*process->line_events));
    process->groups = calloc(event_list->count + 2, sizeof(*process->groups));
    process->columns = calloc(event_list->column_count + 1, sizeof(*process->columns));
    if (!process->events || !process->line_events || !process->groups || !process->columns)
        return false;
    for (size_t i = 0; i < event_list->count; i++) {
        process->line_events[i] = intern(process, event_list->items[i].encoding);
        if (event_list->items[i].column != EVENT_NO_COLUMN)
            process->columns[event_list->items[i].column].present = true;
    }
    if (process->target.on_exec) {
        struct event_code code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};

        process->faults = (struct encoding){
            .pmu = machine_pmu(process->env->machine, 0), .code = code, .identity = code};
        process->faults_event = intern(process, &process->faults);
    }
    choose_codes(process);
    plan_groups(process);
    return true;
}

bool process_make_room(struct process *process, struct error *error)
{
    if (!process->core_groups)
        return true;
    return scheduler_reserve_task(process->scheduler, &process->task, error);
}

static bool add_demand(const struct task_context *task, const struct pmu *pmu,
                       struct demand *demand)
{
    const struct process *process = CONTAINER_OF(task, struct process, task);
    bool paired = false;

    for (size_t i = 0; i < process->event_count; i++) {
        const struct process_event *event = &process->events[i];

        if (event->encoding->pmu != pmu)
            continue;
        demand_add(demand, counters_of(event), 1);
        if (event->slot > 0)
            paired = true;
    }
    return paired;
}

static bool holds_counters(const struct task_context *task)
{
    const struct process *process = CONTAINER_OF(task, struct process, task);

    return process->core_groups && (process->attached || process->position);
}

static void notify(struct task_context *task, enum task_notice notice)
{
    struct process *process = CONTAINER_OF(task, struct process, task);

    if (!process->attached)
        return;
    if (notice == TASK_NOTICE_LOAN)
        process_follow_loan(process);
    else if (notice == TASK_NOTICE_OVERCOMMIT)
        process_monitor_sharing(process);
    else
        process_pinned_revive(process);
}

static const struct task_context_ops task_ops = {add_demand, holds_counters, notify};

struct process *process_open(struct scheduler *scheduler, const struct event_list *event_list,
                             const struct process_target *target, struct error *error)
{
    struct process *process = malloc(sizeof(*process));

    if (!process) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *process = (struct process){
        .scheduler = scheduler,
        .env = scheduler_env(scheduler),
        .task = {.ops = &task_ops, .pid = target->pid, .pinned = event_list->pinned},
        .event_list = event_list,
        .target = *target,
        .resting = PROCESS_NO_GROUP};
    scheduler_add_task(scheduler, &process->task);
    if (plan(process) || FAIL_MEMORY(error))
        return process;
    process_close(process);
    return NULL;
}

void process_close(struct process *process)
{
    if (!process)
        return;
    process_detach(process);
    timer_stop(process->env->loop, &process->timer);
    job_stop(process->env->loop, &process->job);
    scheduler_remove_task(process->scheduler, &process->task);
    free(process->threads);
    free(process->events);
    free(process->line_events);
    free(process->groups);
    free(process->columns);
    free(process);
}
