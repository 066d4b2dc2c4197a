/*
 * Perf events and their scheduling, after kernel/events/core.c of Linux 6.1. A context holds the
 * groups of one CPU or one thread for one kind of PMU. Cgroup events are in their CPU's context.
 */
#pragma once

#include <sys/queue.h>

#include "tests/sim/kernel/driver.h"

struct cpu;
struct task;

/* In rising order of life. */
enum event_state {
    /* Its thread has ended. */
    EVENT_EXITED,
    /* It is pinned and found no counter. */
    EVENT_ERROR,
    EVENT_OFF,
    EVENT_INACTIVE,
    EVENT_ACTIVE,
};

TAILQ_HEAD(event_list, event);

enum priority { PRIORITY_PINNED, PRIORITY_FLEXIBLE, PRIORITY_COUNT };

struct context {
    enum driver_kind kind;
    /* One of the two is set. */
    struct cpu *cpu;
    struct task *task;
    /* Leaders in the order in which they are offered the counters, and those that have them. */
    struct event_list groups[PRIORITY_COUNT];
    struct event_list active[PRIORITY_COUNT];
    /* Whether those groups have had their offer since they were last taken off. */
    bool filled[PRIORITY_COUNT];
    bool needs_rotation;
};

struct totals {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

struct event {
    struct meaning meaning;
    enum event_state state;
    struct totals totals;
    /* The time of its CPU, thread or cgroup, and how far the totals has followed it. */
    const uint64_t *clock;
    uint64_t stamp;

    struct kernel_event_request request;
    struct cgroup *cgroup;
    struct context *context;
    /* Hotplug or its thread's end has taken it out of its context for good. */
    bool detached;

    /* Itself, for a leader. */
    struct event *leader;
    struct event_list members;
    /* In its context's groups, its leader's members, or the spare events. */
    TAILQ_ENTRY(event) link;
    TAILQ_ENTRY(event) active_link;

    /* An inherited event is a copy. Copies add their counts to `heirs` when they end. */
    struct event *original;
    struct event_list copies;
    TAILQ_ENTRY(event) copy_link;
    struct totals heirs;
};

/* Visits a leader and then its members. */
#define FOR_EACH_IN_GROUP(each, group)                                                             \
    for (struct event * (each) = (group); (each);                                                  \
         (each) = (each) == (group) ? TAILQ_FIRST(&(group)->members) : TAILQ_NEXT(each, link))

static inline enum priority priority_of(const struct event *event)
{
    return event->leader->request.pinned ? PRIORITY_PINNED : PRIORITY_FLEXIBLE;
}

/* event.c */
void sim_init_contexts(struct context contexts[KIND_COUNT], struct cpu *cpu, struct task *task);
/* The CPU that a context's CPU or thread is tied to, caught up; or NULL. */
struct cpu *sim_settle_context(const struct context *context);
void sim_update_times(struct event *event);
void sim_set_state(struct event *event, enum event_state state);
/* Copies a pattern that has its meaning, request, cgroup, state and leader (or NULL) set. */
struct event *sim_create_event(struct kernel *sim, const struct event *pattern,
                               struct context *context);
/* Moves a leader and its members to another context, and gives them the state they opened with. */
void sim_move_group(struct event *leader, struct context *context);
/* Stops a group for good. Its members stay with it. */
void sim_detach_group(struct event *leader, enum event_state state);
/* Makes each member a group of its own. */
void sim_disband_group(struct event *leader);
/* Frees an event and its copies. */
void sim_destroy_event(struct kernel *sim, struct event *event);
void sim_enable_event(struct event *event);
void sim_disable_event(struct event *event);

/* schedule.c */
/* The CPU on which a context can count at this instant, or NULL. */
struct cpu *sim_running_on(const struct context *context);
/* Whether a group belongs on this CPU at this instant. */
bool sim_group_matches(const struct event *leader, const struct cpu *cpu);
void sim_stop_event(struct event *event);
void sim_stop_group(struct event *leader);
/* Offers the counters again after a group of this priority has appeared in a running context. */
void sim_reschedule(struct context *context, enum priority priority);
void sim_switch(struct cpu *cpu, struct task *task, struct cgroup *cgroup);
bool sim_needs_rotation(const struct cpu *cpu);
void sim_rotate(struct cpu *cpu);

/* open.c */
/* As perf_event_open(), less the checks of privilege and descriptors. */
int sim_open_event(struct kernel *sim, const struct kernel_event_request *request,
                   struct event *leader, struct event **out);

/* inherit.c */
void sim_inherit_events(struct kernel *sim, struct task *creator, struct task *child);
void sim_enable_on_exec(struct task *task);
void sim_end_task_events(struct kernel *sim, struct task *task);
