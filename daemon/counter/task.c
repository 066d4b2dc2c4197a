/* Plans a task's groups, and tells the stations what room they need. */
#include <linux/perf_event.h>

#include "daemon/counter/task_state.h"

static size_t intern(struct task *task, const struct encoding *encoding)
{
    for (size_t i = 0; i < task->event_count; i++)
        if (encodings_count_the_same(task->events[i].encoding, encoding))
            return i;
    task->events[task->event_count] =
        (struct task_event){.encoding = encoding, .group = TASK_NO_GROUP};
    return task->event_count++;
}

static bool fixed_counter_in_use(struct counters *counters, counter_mask fixed)
{
    for (int cpu = 0; cpu < counters->station_count; cpu++) {
        const struct station *station = counters->stations[cpu];

        for (const struct rig *rig = station ? TAILQ_FIRST(&station->rigs) : NULL; rig;
             rig = TAILQ_NEXT(rig, link))
            if ((rig->terms.share | rig->terms.pinned_share | station->held) & fixed)
                return true;
    }
    return false;
}

/* An event is bound to a fixed counter for good, so it only takes one that nobody has. */
static void choose_codes(struct task *task)
{
    counter_mask claimed = 0;

    for (size_t i = 0; i < task->event_count; i++) {
        const struct encoding *encoding = task->events[i].encoding;

        if (!encoding->spare_counters)
            continue;
        task->events[i].spare = encoding->counters & claimed ||
                                fixed_counter_in_use(task->counters, encoding->counters);
        claimed |= encoding->counters;
    }
}

static counter_mask counters_of(const struct task_event *event)
{
    return event->spare ? event->encoding->spare_counters : event->encoding->counters;
}

static void seat(struct task *task, struct task_event *event, size_t group)
{
    event->group = group;
    event->slot = task->groups[group].size++;
}

static size_t add_group(struct task *task, const struct pmu *pmu)
{
    task->groups[task->group_count].pmu = pmu;
    task->core_groups += pmu->kind == PMU_CORE;
    return task->group_count++;
}

static void pair(struct task *task, struct task_event *first, struct task_event *second)
{
    const struct pmu *pmu = first->encoding->pmu;
    bool swap = counter_count(counters_of(second)) < counter_count(counters_of(first));

    /* A pair that needs both of its only two counters would be starved by anyone on either. */
    if (first == second || first->group != TASK_NO_GROUP || second->group != TASK_NO_GROUP ||
        pmu != second->encoding->pmu ||
        counter_count(counters_of(first) | counters_of(second)) <= 2)
        return;

    size_t group = add_group(task, pmu);

    seat(task, swap ? second : first, group);
    seat(task, swap ? first : second, group);
}

static void plan_groups(struct task *task)
{
    const struct order *order = task->order;

    task->group_count = 1;
    for (size_t i = 0; i < order->count && !order->pinned && !task->loose; i++)
        for (size_t j = 0; j < i && order->lines[i].tight; j++)
            if (order->lines[j].bundle == order->lines[i].bundle)
                pair(task, &task->events[task->line_events[j]],
                     &task->events[task->line_events[i]]);
    /* The choosiest first, for drivers that hand out counters in order. */
    for (unsigned choices = 0; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < task->event_count; i++) {
            struct task_event *event = &task->events[i];
            const struct pmu *pmu = event->encoding->pmu;

            if (event->group == TASK_NO_GROUP && counter_count(counters_of(event)) == choices)
                seat(task, event,
                     pmu->kind == PMU_SOFTWARE && !task->loose ? 0 : add_group(task, pmu));
        }
    }
}

void task_loosen(struct task *task)
{
    memset(task->groups, 0, task->group_count * sizeof(*task->groups));
    for (size_t i = 0; i < task->event_count; i++)
        task->events[i].group = TASK_NO_GROUP;
    task->core_groups = 0;
    task->loose = true;
    plan_groups(task);
}

static bool plan(struct task *task)
{
    const struct order *order = task->order;

    task->events = calloc(order->count + 2, sizeof(*task->events));
    task->line_events = calloc(order->count + 1, sizeof(*task->line_events));
    task->groups = calloc(order->count + 2, sizeof(*task->groups));
    task->columns = calloc(order->column_count + 1, sizeof(*task->columns));
    if (!task->events || !task->line_events || !task->groups || !task->columns)
        return false;
    for (size_t i = 0; i < order->count; i++) {
        task->line_events[i] = intern(task, order->lines[i].encoding);
        if (order->lines[i].column != ORDER_NO_COLUMN)
            task->columns[order->lines[i].column].present = true;
    }
    if (task->target.on_exec) {
        struct event_code code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};

        task->faults = (struct encoding){
            .pmu = machine_pmu(task->counters->machine, 0), .code = code, .identity = code};
        task->faults_event = intern(task, &task->faults);
    }
    choose_codes(task);
    plan_groups(task);
    return true;
}

bool task_make_room(struct task *task, struct error *error)
{
    struct counters *counters = task->counters;

    task->has_room = task->core_groups;
    if (!task->has_room)
        return true;
    CPUSET_FOREACH (cpu, machine_online(counters->machine)) {
        struct station *station = counters_station(counters, cpu);

        if (!station)
            return FAIL_MEMORY(error);
        if (task->order->pinned && !shares_admit_pinned(station, error))
            return false;
        station_redivide(station);
    }
    return true;
}

struct task *task_open(struct counters *counters, const struct order *order,
                       const struct task_target *target, struct error *error)
{
    struct task *task = malloc(sizeof(*task));

    if (!task) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *task = (struct task){
        .counters = counters, .order = order, .target = *target, .resting = TASK_NO_GROUP};
    LIST_INSERT_HEAD(&counters->tasks, task, link);
    if (plan(task) || FAIL_MEMORY(error))
        return task;
    task_close(task);
    return NULL;
}

void task_close(struct task *task)
{
    if (!task)
        return;
    task_detach(task);
    timer_stop(task->counters->loop, &task->timer);
    job_stop(task->counters->loop, &task->job);
    LIST_REMOVE(task, link);
    if (task->has_room)
        counters_visit(task->counters, station_redivide);
    free(task->threads);
    free(task->events);
    free(task->line_events);
    free(task->groups);
    free(task->columns);
    free(task);
}

static void add_demand(const struct task *task, const struct pmu *pmu, struct demand *demand,
                       bool *paired)
{
    for (size_t i = 0; i < task->event_count; i++) {
        const struct task_event *event = &task->events[i];

        if (event->encoding->pmu == pmu) {
            demand_add(demand, counters_of(event), 1);
            *paired |= event->slot > 0;
        }
    }
}

void tasks_demand(struct counters *counters, const struct pmu *pmu, struct tenant *unpinned,
                  struct tenant *pinned)
{
    const struct task *task;

    /* One task runs at a time. Sessions that overlap in a child take turns within the share. */
    LIST_FOREACH (task, &counters->tasks, link) {
        struct tenant *tenant = task->order->pinned ? pinned : unpinned;
        struct demand demand = {0};
        const struct task *other;

        LIST_FOREACH (other, &counters->tasks, link)
            if (other->has_room && other->order->pinned == task->order->pinned &&
                (task->order->pinned || other->target.pid == task->target.pid))
                add_demand(other, pmu, &demand, &tenant->paired);
        demand_cover(&tenant->demand, &demand);
    }
}

bool tasks_hold_counters(struct counters *counters)
{
    const struct task *task;

    LIST_FOREACH (task, &counters->tasks, link)
        if (task->core_groups && (task->attached || task->position))
            return true;
    return false;
}

void tasks_expect_sharing(struct counters *counters)
{
    struct task *task;

    LIST_FOREACH (task, &counters->tasks, link)
        if (task->attached)
            task_watch_sharing(task);
}
