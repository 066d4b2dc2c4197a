/* What happens to a thread's events when it starts another, executes a program, or ends. */
#include "tests/sim/kernel/state.h"

static struct event *copy_event(struct kernel *sim, struct event *event, struct event *leader,
                                struct context *context)
{
    struct event *original = event->original ? event->original : event;
    const struct event pattern = {
        .meaning = original->meaning,
        .request = original->request,
        .state = event->state >= EVENT_INACTIVE ? EVENT_INACTIVE : EVENT_OFF,
        .leader = leader,
    };
    struct event *copy = sim_create_event(sim, &pattern, context);

    copy->original = original;
    TAILQ_INSERT_TAIL(&original->copies, copy, copy_link);
    return copy;
}

static void copy_group(struct kernel *sim, struct event *leader, struct context *context)
{
    struct event *copy = copy_event(sim, leader, NULL, context);
    struct event *member;

    TAILQ_FOREACH (member, &leader->members, link)
        copy_event(sim, member, copy, context);
}

void sim_inherit_events(struct kernel *sim, struct task *creator, struct task *child)
{
    struct event *leader;

    sim_settle_context(creator->contexts);
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++) {
        for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
            TAILQ_FOREACH (leader, &creator->contexts[kind].groups[priority], link) {
                if (!leader->request.no_inherit)
                    copy_group(sim, leader, &child->contexts[kind]);
            }
        }
    }
}

/* Returns whether it enabled any event. */
static bool enable_marked(struct event_list *groups)
{
    bool enabled = false;
    struct event *leader;

    TAILQ_FOREACH (leader, groups, link) {
        FOR_EACH_IN_GROUP (event, leader) {
            if (event->request.enable_on_exec && event->state < EVENT_INACTIVE) {
                sim_set_state(event, EVENT_INACTIVE);
                enabled = true;
            }
            event->request.enable_on_exec = false;
        }
    }
    return enabled;
}

void sim_enable_on_exec(struct task *task)
{
    sim_settle_context(task->contexts);
    for (struct context *context = task->contexts; context < task->contexts + KIND_COUNT;
         context++) {
        bool pinned = enable_marked(&context->groups[PRIORITY_PINNED]);
        bool flexible = enable_marked(&context->groups[PRIORITY_FLEXIBLE]);

        if ((pinned || flexible) && sim_running_on(context))
            sim_reschedule(context, pinned ? PRIORITY_PINNED : PRIORITY_FLEXIBLE);
    }
}

/* An original stays readable. A copy hands its counts to its original and goes. */
static void end_group(struct kernel *sim, struct event *leader)
{
    sim_detach_group(leader, EVENT_EXITED);
    if (!leader->original)
        return;
    while (!TAILQ_EMPTY(&leader->members))
        sim_destroy_event(sim, TAILQ_FIRST(&leader->members));
    sim_destroy_event(sim, leader);
}

void sim_end_task_events(struct kernel *sim, struct task *task)
{
    sim_settle_context(task->contexts);
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++) {
        for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
            struct event_list *groups = &task->contexts[kind].groups[priority];

            while (!TAILQ_EMPTY(groups))
                end_group(sim, TAILQ_FIRST(groups));
        }
    }
}
