/* The life of an event: its state and times, its place in a group, and its end. */
#include "tests/sim/kernel/state.h"

void sim_init_contexts(struct context contexts[KIND_COUNT], struct cpu *cpu, struct task *task)
{
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++) {
        contexts[kind] = (struct context){.kind = kind, .cpu = cpu, .task = task};
        for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
            TAILQ_INIT(&contexts[kind].groups[priority]);
            TAILQ_INIT(&contexts[kind].active[priority]);
        }
    }
}

struct cpu *sim_settle_context(const struct context *context)
{
    const struct load *load = context->task ? context->task->load : NULL;
    struct cpu *cpu = load ? load->cpu : context->cpu;

    if (cpu)
        sim_catch_up(cpu);
    return cpu;
}

void sim_update_times(struct event *event)
{
    uint64_t passed = *event->clock - event->stamp;

    event->stamp = *event->clock;
    if (event->state >= EVENT_INACTIVE && event->leader->state >= EVENT_INACTIVE)
        event->totals.enabled_ns += passed;
    if (event->state == EVENT_ACTIVE)
        event->totals.running_ns += passed;
}

void sim_set_state(struct event *event, enum event_state state)
{
    struct event *member;

    sim_update_times(event);
    if ((event->state <= EVENT_OFF) != (state <= EVENT_OFF)) {
        TAILQ_FOREACH (member, &event->members, link)
            sim_update_times(member);
    }
    event->state = state;
}

static void enter_context(struct event *event, struct context *context)
{
    event->context = context;
    if (context->task)
        event->clock = &context->task->run_ns;
    else if (event->cgroup)
        event->clock = &event->cgroup->run_ns[context->cpu->index];
    else
        event->clock = &context->cpu->time;
    event->stamp = *event->clock;
    if (event == event->leader && !event->detached)
        TAILQ_INSERT_TAIL(&context->groups[priority_of(event)], event, link);
}

static void leave_context(struct event *leader)
{
    if (!leader->detached)
        TAILQ_REMOVE(&leader->context->groups[priority_of(leader)], leader, link);
}

struct event *sim_create_event(struct kernel *sim, const struct event *pattern,
                               struct context *context)
{
    struct event *event = TAILQ_FIRST(&sim->spare_events);

    if (event)
        TAILQ_REMOVE(&sim->spare_events, event, link);
    else
        event = arena_allocate(&sim->arena, sizeof(*event));
    *event = (struct event){.meaning = pattern->meaning,
                            .request = pattern->request,
                            .cgroup = pattern->cgroup,
                            .state = pattern->state,
                            .leader = pattern->leader ? pattern->leader : event};
    TAILQ_INIT(&event->members);
    TAILQ_INIT(&event->copies);
    event->detached = event->leader->detached;
    if (event != event->leader)
        TAILQ_INSERT_TAIL(&event->leader->members, event, link);
    enter_context(event, context);
    return event;
}

void sim_move_group(struct event *leader, struct context *context)
{
    sim_detach_group(leader, EVENT_OFF);
    FOR_EACH_IN_GROUP (event, leader) {
        event->detached = false;
        event->state = event->request.disabled ? EVENT_OFF : EVENT_INACTIVE;
        enter_context(event, context);
    }
}

void sim_detach_group(struct event *leader, enum event_state state)
{
    sim_stop_group(leader);
    leave_context(leader);
    FOR_EACH_IN_GROUP (event, leader) {
        sim_set_state(event, event->state < state ? event->state : state);
        event->detached = true;
    }
}

void sim_disband_group(struct event *leader)
{
    while (!TAILQ_EMPTY(&leader->members)) {
        struct event *member = TAILQ_FIRST(&leader->members);

        /* Without slots to lead it, a topdown-* event is broken for good. */
        if (member->meaning.topdown == TOPDOWN_METRIC) {
            sim_stop_event(member);
            sim_set_state(member, EVENT_ERROR);
        }
        sim_update_times(member);
        TAILQ_REMOVE(&leader->members, member, link);
        member->leader = member;
        enter_context(member, leader->context);
        if (member->state == EVENT_ACTIVE)
            TAILQ_INSERT_TAIL(&member->context->active[PRIORITY_FLEXIBLE], member, active_link);
    }
}

static void bequeath(struct event *copy)
{
    struct event *original = copy->original;

    sim_update_times(copy);
    original->heirs.count += copy->totals.count;
    original->heirs.enabled_ns += copy->totals.enabled_ns;
    original->heirs.running_ns += copy->totals.running_ns;
    TAILQ_REMOVE(&original->copies, copy, copy_link);
}

/* Nothing is rescheduled: the counter stays free until a tick or another call hands it out. */
void sim_destroy_event(struct kernel *sim, struct event *event)
{
    while (!TAILQ_EMPTY(&event->copies))
        sim_destroy_event(sim, TAILQ_FIRST(&event->copies));
    sim_settle_context(event->context);
    sim_stop_event(event);
    if (event->original)
        bequeath(event);
    if (event == event->leader) {
        leave_context(event);
        sim_disband_group(event);
    } else {
        TAILQ_REMOVE(&event->leader->members, event, link);
    }
    TAILQ_INSERT_HEAD(&sim->spare_events, event, link);
}

void sim_enable_event(struct event *event)
{
    sim_settle_context(event->context);
    if (event->detached || event->state >= EVENT_INACTIVE)
        return;
    if (event->meaning.topdown == TOPDOWN_METRIC && event == event->leader)
        return;
    sim_set_state(event, EVENT_INACTIVE);

    struct cpu *cpu = sim_running_on(event->context);

    if (cpu && sim_group_matches(event->leader, cpu) &&
        (event == event->leader || event->leader->state == EVENT_ACTIVE))
        sim_reschedule(event->context, priority_of(event));
}

/* As in closing, nothing is rescheduled. */
void sim_disable_event(struct event *event)
{
    sim_settle_context(event->context);
    if (event->state <= EVENT_OFF)
        return;
    if (event == event->leader)
        sim_stop_group(event);
    else
        sim_stop_event(event);
    sim_set_state(event, EVENT_OFF);
}
