/* Decides which groups have the counters. The CPU must have caught up. */
#include "tests/sim/kernel/state.h"

struct cpu *sim_running_on(const struct context *context)
{
    const struct task *task = context->task;

    if (!task)
        return context->cpu;
    return task->load && task->load->cpu->task == task ? task->load->cpu : NULL;
}

bool sim_group_matches(const struct event *leader, const struct cpu *cpu)
{
    const struct model *model = cpu->sim->model;
    const struct driver *foreign = model->cores[1] ? model->cores[!cpu->type] : NULL;
    const struct event *member;

    if (leader->cgroup && !sim_cgroup_is_within(cpu->cgroup, leader->cgroup))
        return false;
    if (!foreign)
        return true;
    TAILQ_FOREACH (member, &leader->members, link) {
        if (member->meaning.driver == foreign)
            return false;
    }
    return leader->meaning.driver != foreign;
}

void sim_stop_event(struct event *event)
{
    if (event->state != EVENT_ACTIVE)
        return;
    if (event->meaning.counters)
        sim_unassign(&sim_running_on(event->context)->assignment, &event->meaning);
    if (event == event->leader)
        TAILQ_REMOVE(&event->context->active[priority_of(event)], event, active_link);
    sim_set_state(event, EVENT_INACTIVE);
}

void sim_stop_group(struct event *leader)
{
    FOR_EACH_IN_GROUP (event, leader)
        sim_stop_event(event);
}

static bool start_group(struct event *leader, struct cpu *cpu)
{
    struct assignment assignment = cpu->assignment;

    FOR_EACH_IN_GROUP (event, leader) {
        if (event->state == EVENT_INACTIVE && event->meaning.counters &&
            !sim_assign(&assignment, &event->meaning))
            return false;
    }
    cpu->assignment = assignment;
    FOR_EACH_IN_GROUP (event, leader) {
        if (event->state == EVENT_INACTIVE)
            sim_set_state(event, EVENT_ACTIVE);
    }
    TAILQ_INSERT_TAIL(&leader->context->active[priority_of(leader)], leader, active_link);
    return true;
}

/* After the first group that does not fit, no other is tried: the pinned ones all fail. */
static void fill(struct context *context, enum priority priority, struct cpu *cpu)
{
    bool blocked = false;
    struct event *leader;

    if (!context || context->filled[priority])
        return;
    context->filled[priority] = true;
    TAILQ_FOREACH (leader, &context->groups[priority], link) {
        if (leader->state != EVENT_INACTIVE || !sim_group_matches(leader, cpu))
            continue;
        blocked = blocked || !start_group(leader, cpu);
        if (blocked && priority == PRIORITY_FLEXIBLE) {
            context->needs_rotation = true;
            return;
        }
        if (blocked)
            sim_set_state(leader, EVENT_ERROR);
    }
}

static void vacate(struct context *context, enum priority priority)
{
    if (!context)
        return;
    context->filled[priority] = false;
    if (priority == PRIORITY_FLEXIBLE)
        context->needs_rotation = false;
    while (!TAILQ_EMPTY(&context->active[priority]))
        sim_stop_group(TAILQ_FIRST(&context->active[priority]));
}

/* Takes off the groups of this priority and below. */
static void vacate_from(struct context *context, enum priority priority)
{
    if (priority == PRIORITY_PINNED)
        vacate(context, PRIORITY_PINNED);
    vacate(context, PRIORITY_FLEXIBLE);
}

static struct context *task_context(const struct cpu *cpu, enum driver_kind kind)
{
    return cpu->task ? &cpu->task->contexts[kind] : NULL;
}

static void fill_all(struct cpu *cpu, enum driver_kind kind)
{
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        fill(&cpu->contexts[kind], priority, cpu);
        fill(task_context(cpu, kind), priority, cpu);
    }
}

void sim_reschedule(struct context *context, enum priority priority)
{
    struct cpu *cpu = sim_running_on(context);

    vacate_from(task_context(cpu, context->kind), priority);
    if (context->cpu)
        vacate_from(context, priority);
    else if (priority == PRIORITY_PINNED)
        vacate(&cpu->contexts[context->kind], PRIORITY_FLEXIBLE);
    fill_all(cpu, context->kind);
}

static bool has_enabled_cgroup_events(const struct context *context)
{
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        const struct event *leader;

        TAILQ_FOREACH (leader, &context->groups[priority], link) {
            /* A member of a disabled group is enabled as far as this goes. */
            if (leader->cgroup && (leader->state > EVENT_OFF || !TAILQ_EMPTY(&leader->members)))
                return true;
        }
    }
    return false;
}

/* A thread's pinned groups displace the CPU's flexible ones, which do not return when it leaves. */
static void switch_in(struct cpu *cpu, enum driver_kind kind, bool cgroup_changed)
{
    struct context *own = &cpu->contexts[kind];
    struct context *task = task_context(cpu, kind);

    if (cgroup_changed && has_enabled_cgroup_events(own)) {
        vacate_from(own, PRIORITY_PINNED);
        fill(own, PRIORITY_PINNED, cpu);
        fill(own, PRIORITY_FLEXIBLE, cpu);
    }
    if (!task)
        return;
    if (!TAILQ_EMPTY(&task->groups[PRIORITY_PINNED]))
        vacate(own, PRIORITY_FLEXIBLE);
    else if (TAILQ_EMPTY(&task->groups[PRIORITY_FLEXIBLE]))
        return;
    fill_all(cpu, kind);
}

void sim_switch(struct cpu *cpu, struct task *task, struct cgroup *cgroup)
{
    bool cgroup_changed = cgroup != cpu->cgroup;

    if (task == cpu->task && !cgroup_changed)
        return;
    sim_attribute_switch(cpu, task, cgroup);
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++)
        vacate_from(task_context(cpu, kind), PRIORITY_PINNED);
    cpu->task = task;
    cpu->cgroup = cgroup;
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++)
        switch_in(cpu, kind, cgroup_changed);
}

bool sim_needs_rotation(const struct cpu *cpu)
{
    const struct context *task = task_context(cpu, KIND_CORE);

    return cpu->contexts[KIND_CORE].needs_rotation || (task && task->needs_rotation);
}

static uint64_t cgroup_rank(const struct event *leader)
{
    return leader->cgroup ? leader->cgroup->id : 0;
}

/* The first group that runs; or else the first in Linux's tree, which sorts by cgroup. */
static struct event *choose_group_to_rotate(struct context *context)
{
    if (!context || !context->needs_rotation)
        return NULL;
    context->needs_rotation = false;
    if (!TAILQ_EMPTY(&context->active[PRIORITY_FLEXIBLE]))
        return TAILQ_FIRST(&context->active[PRIORITY_FLEXIBLE]);

    struct event *first = NULL;
    struct event *leader;

    TAILQ_FOREACH (leader, &context->groups[PRIORITY_FLEXIBLE], link) {
        if (!first || cgroup_rank(leader) < cgroup_rank(first))
            first = leader;
    }
    return first;
}

static void move_to_back(struct event *leader)
{
    if (!leader)
        return;

    struct event_list *groups = &leader->context->groups[PRIORITY_FLEXIBLE];

    vacate(leader->context, PRIORITY_FLEXIBLE);
    TAILQ_REMOVE(groups, leader, link);
    TAILQ_INSERT_TAIL(groups, leader, link);
}

void sim_rotate(struct cpu *cpu)
{
    struct context *task = task_context(cpu, KIND_CORE);
    struct event *task_group = choose_group_to_rotate(task);
    struct event *cpu_group = choose_group_to_rotate(&cpu->contexts[KIND_CORE]);

    if (cpu_group)
        vacate(task, PRIORITY_FLEXIBLE);
    move_to_back(task_group);
    move_to_back(cpu_group);
    fill_all(cpu, KIND_CORE);
}
