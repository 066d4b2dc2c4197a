#include "daemon/source/process/thread.h"

#include <errno.h>

/* Several groups run at once, so their cycles must not be bound to the fixed counter. */
static enum code_choice reference_code(const struct plan *plan)
{
    return plan->reference->alternate_counters ? CODE_ALTERNATE : CODE_PRIMARY;
}

static int open_group(struct thread *thread, const struct plan *plan, struct kernel *kernel,
                      unsigned options, size_t index)
{
    struct place place = {kernel, -1, thread->id, KERNEL_NO_HANDLE};
    bool stays_off = plan->groups[index].is_core && options & THREAD_CORE_GROUPS_OFF;
    unsigned flags = index == PLAN_CLOCK_GROUP ? 0 : GROUP_WITHOUT_DUMMY;

    if (plan->groups[index].is_core && plan->list->pinned)
        flags |= GROUP_WITH_PIN;
    if (options & THREAD_ON_EXEC && !stays_off)
        flags |= GROUP_ON_EXEC;
    if (options & THREAD_NO_INHERIT)
        flags |= GROUP_NO_INHERIT;

    int status = group_new(&place, GROUP_PLAIN, flags, &thread->groups[index]);
    struct group *group = thread->groups[index];

    for (size_t slot = 0; slot < plan->groups[index].size; slot++)
        for (size_t i = 0; i < plan->event_count && !status; i++)
            if (plan->events[i].group == index && plan->events[i].slot == slot)
                status = group_add(group, plan->events[i].encoding,
                                   plan->events[i].alternate ? CODE_ALTERNATE : CODE_PRIMARY);
    if (!status && plan->reference && plan->groups[index].is_core)
        status = group_add(group, plan->reference, reference_code(plan));
    if (status)
        return status;
    /* A child born between two members has half a group, which Linux refuses from then on. */
    if (group->count > (index == PLAN_CLOCK_GROUP ? 0 : 1)) {
        group_read(group);
        if (group->health != GROUP_HEALTHY)
            return -EINVAL;
    }
    return stays_off ? 0 : group_enable(group);
}

int thread_open(struct thread *thread, const struct plan *plan, struct kernel *kernel,
                unsigned options)
{
    int status = 0;

    thread->groups = calloc(plan->group_count, sizeof(*thread->groups));
    if (!thread->groups)
        return -ENOMEM;
    for (size_t i = 0; i < plan->group_count && !status; i++)
        status = open_group(thread, plan, kernel, options, i);
    return status;
}

void thread_close(struct thread *thread, const struct plan *plan)
{
    for (size_t i = 0; thread->groups && i < plan->group_count; i++)
        group_free(thread->groups[i]);
    free(thread->groups);
    thread->groups = NULL;
}

static uint64_t cycles_of(const struct group *group, const struct plan *plan, size_t index)
{
    return plan->reference && plan->groups[index].is_core ? group->members[group->count - 1].delta
                                                          : 0;
}

void thread_read(const struct thread *thread, const struct plan *plan,
                 struct process_deltas *deltas)
{
    for (size_t i = 0; i < plan->group_count; i++) {
        group_read(thread->groups[i]);
        deltas->all_cycles += cycles_of(thread->groups[i], plan, i);
        if (plan->groups[i].is_core)
            deltas->all_running_ns += thread->groups[i]->running_delta;
    }
    deltas->clock_ns += thread->groups[PLAN_CLOCK_GROUP]->enabled_delta;
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct group *group = thread->groups[plan->events[i].group];
        struct event_delta *delta = &deltas->events[i];

        delta->count += group->members[plan->events[i].slot].delta;
        delta->enabled_ns += group->enabled_delta;
        delta->running_ns += group->running_delta;
        delta->cycles += cycles_of(group, plan, plan->events[i].group);
        if (group->health != GROUP_HEALTHY) {
            delta->interrupted = true;
            delta->cause = group->cause;
        }
    }
}

bool thread_awaits_exec(const struct thread *thread)
{
    const struct group *clock = thread->groups[PLAN_CLOCK_GROUP];

    return clock->options & GROUP_ON_EXEC && !clock->enabled_ns;
}

uint64_t process_deltas_core_ns(const struct process_deltas *deltas, const struct plan *plan)
{
    uint64_t longest = 0;

    for (size_t i = 0; i < plan->event_count; i++)
        if (plan->groups[plan->events[i].group].is_core && deltas->events[i].enabled_ns > longest)
            longest = deltas->events[i].enabled_ns;
    return longest;
}
