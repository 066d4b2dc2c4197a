/*
 * Charges are always those of the plan before, so each event remembers its place in that plan
 * rather than look at its group, which may be gone. Groups only change between two reads of their
 * PMU context, and each such read collects. So a change costs only the moment between the two.
 */
#include "daemon/counter/attribution.h"

#define NO_INDEX UINT8_MAX

_Static_assert(KERNEL_ATTRIBUTED_MAX <= 64, "a mask has a bit for each planned event");

static uint64_t bit(size_t index)
{
    return UINT64_C(1) << index;
}

void attribution_init(struct attribution *attribution, struct cpu_env *cpu)
{
    *attribution = (struct attribution){.cpu = cpu};
    cpu->attribution = attribution;
    TAILQ_INIT(&attribution->clients);
}

void attribution_join(struct attribution_client *client)
{
    TAILQ_INSERT_TAIL(&client->attribution->clients, client, link);
}

void attribution_leave(struct attribution_client *client)
{
    TAILQ_REMOVE(&client->attribution->clients, client, link);
    attribution_collect(client->attribution);
}

/* Planning */

struct planner {
    struct kernel_attribution_plan plan;
    const struct group *groups[KERNEL_ATTRIBUTED_MAX];
};

static uint8_t index_of(const struct planner *planner, const struct group *group, size_t slot)
{
    for (uint8_t i = 0; i < planner->plan.count; i++)
        if (planner->plan.events[i] == group->members[slot].handle)
            return i;
    return NO_INDEX;
}

/* It goes next to the other members of its group, so that one look can skip them all. */
static void plan_member(struct planner *planner, const struct group *group, size_t slot)
{
    struct kernel_attribution_plan *plan = &planner->plan;
    size_t place = plan->count;

    if (plan->count == KERNEL_ATTRIBUTED_MAX || index_of(planner, group, slot) != NO_INDEX)
        return;
    for (size_t i = 0; i < plan->count; i++)
        if (planner->groups[i] == group)
            place = i + 1;
    for (size_t i = plan->count++; i > place; i--) {
        plan->events[i] = plan->events[i - 1];
        planner->groups[i] = planner->groups[i - 1];
    }
    plan->events[place] = group->members[slot].handle;
    planner->groups[place] = group;
}

static void plan_event(struct planner *planner, const struct rotation *rotation,
                       const struct vcounter *vcounter)
{
    const struct group *group;

    if (!vcounter->group)
        return;
    /* A cgroup's share of every group's cycles is what its other events are scaled by. */
    if (vcounter_rotates(vcounter) && rotation_reference(rotation))
        for (size_t i = 0; (group = rotation_group(rotation, i)); i++)
            plan_member(planner, group, rotation_reference_slot(rotation, group));
    plan_member(planner, vcounter->group, vcounter->slot);
}

static void make_plan(const struct attribution *attribution, struct planner *planner)
{
    struct kernel_attribution_plan *plan = &planner->plan;
    const struct attribution_client *client;

    plan->count = 0;
    plan->active = plan->by_process = false;
    TAILQ_FOREACH (client, &attribution->clients, link) {
        plan->active = true;
        if (client->listener->by_process)
            plan->by_process = true;
        for (size_t i = 0; i < client->count; i++)
            plan_event(planner, attribution->rotation, client->events[i].vcounter);
    }
    for (size_t i = 0; i < plan->count; i++)
        plan->follows[i] = i > 0 && planner->groups[i] == planner->groups[i - 1];
}

static void adopt_references(struct attribution *attribution, const struct planner *planner)
{
    const struct rotation *rotation = attribution->rotation;
    const struct group *group;

    attribution->turns = rotation ? rotation_turns(rotation) : 0;
    attribution->references = 0;
    if (!rotation || !rotation_reference(rotation))
        return;
    for (size_t i = 0; (group = rotation_group(rotation, i)); i++) {
        uint8_t index = index_of(planner, group, rotation_reference_slot(rotation, group));

        if (index == NO_INDEX) {
            attribution->references = 0;
            return;
        }
        attribution->references |= bit(index);
    }
}

static void adopt_event(const struct attribution *attribution, const struct planner *planner,
                        struct attributed_event *event)
{
    const struct vcounter *vcounter = event->vcounter;
    const struct rotation *rotation = attribution->rotation;

    event->role = EVENT_UNPLANNED;
    if (!vcounter->group) {
        event->dead = false;
        return;
    }
    event->index = index_of(planner, vcounter->group, vcounter->slot);
    if (event->index == NO_INDEX)
        return;
    event->role = vcounter_rotates(vcounter) ? EVENT_ROTATING : EVENT_STEADY;
    if (event->role == EVENT_ROTATING && attribution->references) {
        event->reference_index =
            index_of(planner, vcounter->group, rotation_reference_slot(rotation, vcounter->group));
        if (event->reference_index == event->index)
            event->role = EVENT_REFERENCE;
    }
}

/* The CPU's own virtual counters gain from whatever clients have put in the plan. */
static void adopt_vcounters(const struct attribution *attribution, const struct planner *planner)
{
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, attribution->vcounters, link) {
        struct attributed_event event = {.vcounter = vcounter};

        adopt_event(attribution, planner, &event);
        vcounter->is_charged = event.role == EVENT_ROTATING;
        vcounter->charge_index = event.index;
        vcounter->reference_index = event.reference_index;
    }
}

static void adopt_plan(struct attribution *attribution, const struct planner *planner)
{
    struct attribution_client *client;

    adopt_references(attribution, planner);
    if (attribution->rotation)
        adopt_vcounters(attribution, planner);
    attribution->has_core_events = false;
    TAILQ_FOREACH (client, &attribution->clients, link) {
        for (size_t i = 0; i < client->count; i++) {
            struct attributed_event *event = &client->events[i];

            adopt_event(attribution, planner, event);
            event->had_source = event->vcounter->group;
            if (event->vcounter->encoding.pmu->kind == PMU_CORE)
                attribution->has_core_events = true;
        }
    }
}

/* Collecting */

static struct slice rotating_slice(const struct attribution *attribution,
                                   const struct kernel_charge *charge, size_t index,
                                   size_t reference_index)
{
    struct slice slice = {.raw = charge->deltas[index].count,
                          .running_ns = charge->deltas[index].running_ns,
                          .span_ns = charge->span_ns,
                          .may_be_locked = attribution->may_have_locked};

    if (attribution->references) {
        slice.cycles = charge->deltas[reference_index].count;
        slice.all_cycles = attribution->all_references.count;
        slice.all_running_ns = attribution->all_references.running_ns;
    }
    return slice;
}

static void tell_estimators(const struct attribution *attribution,
                            const struct kernel_charge *charge)
{
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, attribution->vcounters, link) {
        if (!vcounter->is_charged || charge->unread & bit(vcounter->charge_index))
            continue;

        struct slice slice =
            rotating_slice(attribution, charge, vcounter->charge_index, vcounter->reference_index);

        slice.due_ns = slice.span_ns / attribution->turns;
        estimator_add_part(&vcounter->estimator, charge->cgroup_id, &slice);
    }
}

static void deliver(void *context, const struct kernel_charge *charge)
{
    struct attribution *attribution = context;
    struct kernel_charge_delta *sum = &attribution->all_references;
    const struct attribution_client *client;

    *sum = (struct kernel_charge_delta){0};
    for (uint64_t left = attribution->references; left; left &= left - 1) {
        sum->count += charge->deltas[__builtin_ctzll(left)].count;
        sum->running_ns += charge->deltas[__builtin_ctzll(left)].running_ns;
    }
    if (attribution->rotation && attribution->turns)
        tell_estimators(attribution, charge);
    TAILQ_FOREACH (client, &attribution->clients, link)
        if (client->listening)
            client->listener->charged(client->listener, client, charge);
}

static void report_loss(const struct attribution *attribution, enum gap_cause cause)
{
    const struct attribution_client *client;

    TAILQ_FOREACH (client, &attribution->clients, link)
        if (client->listening)
            client->listener->lost(client->listener, client, cause);
}

void attribution_collect(struct attribution *attribution)
{
    const struct cpu_env *cpu = attribution->cpu;
    struct planner planner;

    make_plan(attribution, &planner);
    attribution->collected_at = loop_now(cpu->env->loop);
    if (attribution->collected_offline && cpu->online)
        report_loss(attribution, GAP_HOTPLUG);
    attribution->collected_offline = !cpu->online;

    int status =
        kernel_attribution_collect(cpu->env->kernel, cpu->id, &planner.plan, deliver, attribution);

    /* The old plan stays, and its charges come late. But it may lack events that are wanted. */
    if (status < 0)
        report_loss(attribution, gap_cause_of_errno(-status));
    else
        adopt_plan(attribution, &planner);
}

static bool sources_changed(const struct attribution *attribution)
{
    const struct attribution_client *client;

    TAILQ_FOREACH (client, &attribution->clients, link)
        for (size_t i = 0; i < client->count; i++)
            if (client->events[i].had_source != (client->events[i].vcounter->group != NULL))
                return true;
    return false;
}

void attribution_follow_groups(struct attribution *attribution, const struct pmu *pmu,
                               const struct rotation *rotation, struct vcounter_list *vcounters)
{
    if (pmu->kind == PMU_CORE) {
        attribution->rotation = rotation;
        attribution->vcounters = vcounters;
        attribution->interrupted =
            rotation && rotation_was_interrupted(rotation, &attribution->interruption);
        attribution->may_have_locked = rotation && rotation_may_have_locked(rotation);
    }
    /* Only a read of the core's groups shows whether other programs took their turns. */
    if ((pmu->kind == PMU_CORE && attribution->has_core_events) || sources_changed(attribution))
        attribution_collect(attribution);
}

void attribution_note_death(struct attribution *attribution)
{
    struct attribution_client *client;

    TAILQ_FOREACH (client, &attribution->clients, link)
        for (size_t i = 0; i < client->count; i++)
            if (client->events[i].had_source)
                client->events[i].dead = true;
}

/* Counts */

/* The count stands for `covered_ns` of the span, and the rest is missing. */
static void cut_short(struct attributed_count *count, uint64_t covered_ns, enum gap_cause cause)
{
    count->partial = true;
    count->cause = cause;
    count->missing_ns = excess(count->slice.span_ns, covered_ns);
    count->slice.span_ns -= count->missing_ns;
}

static void count_steady(const struct attribution *attribution,
                         const struct attributed_event *event, const struct kernel_charge *charge,
                         struct attributed_count *count)
{
    bool unread = charge->unread & bit(event->index);
    /* A pinned group that has lost its counters stands still. */
    bool stood_still = charge->span_ns > 0 && count->slice.running_ns == 0;

    if (unread && vcounter_rotates(event->vcounter))
        count->turns = rotation_turns(attribution->rotation); /* It has just begun to rotate. */
    else if (unread && !event->vcounter->group)
        cut_short(count, count->slice.running_ns, event->vcounter->absence);
    else if (unread || stood_still || charge->descheduled & bit(event->index))
        cut_short(count, count->slice.running_ns, GAP_OTHER_PROGRAM);
    else
        count->slice.span_ns = count->slice.running_ns;
}

static void count_rotating(const struct attribution *attribution,
                           const struct attributed_event *event, const struct kernel_charge *charge,
                           struct attributed_count *count)
{
    struct slice *slice = &count->slice;

    count->turns = attribution->turns;
    if (event->role == EVENT_REFERENCE) {
        count->turns = 1;
        slice->raw = attribution->all_references.count;
        slice->running_ns = attribution->all_references.running_ns;
    } else {
        *slice = rotating_slice(attribution, charge, event->index, event->reference_index);
    }
    /* The span is by another clock, and small groups can run at once and count the same cycles. */
    if (slice->running_ns > slice->span_ns) {
        if (event->role == EVENT_REFERENCE)
            slice->raw =
                (uint64_t)((double)slice->raw * (double)slice->span_ns / (double)slice->running_ns);
        slice->running_ns = slice->span_ns;
    }
    if (attribution->interrupted && slice->running_ns * count->turns < slice->span_ns)
        cut_short(count, slice->running_ns * count->turns, attribution->interruption);
}

struct attributed_count attribution_count(const struct attribution_client *client, size_t index,
                                          const struct kernel_charge *charge)
{
    const struct attributed_event *event = &client->events[index];
    struct attributed_count count = {.column = event->column,
                                     .pmu = event->vcounter->encoding.pmu,
                                     .slice.span_ns = charge->span_ns};

    if (event->role == EVENT_UNPLANNED) {
        enum gap_cause cause = event->had_source ? GAP_TOO_MANY_EVENTS : event->vcounter->absence;

        if (charge->span_ns)
            cut_short(&count, 0, cause);
        return count;
    }
    count.slice.raw = charge->deltas[event->index].count;
    count.slice.running_ns = charge->deltas[event->index].running_ns;
    if (event->dead)
        cut_short(&count, count.slice.running_ns, GAP_HOTPLUG);
    else if (event->role == EVENT_STEADY)
        count_steady(client->attribution, event, charge, &count);
    else
        count_rotating(client->attribution, event, charge, &count);
    if (count.turns)
        count.slice.due_ns = count.slice.span_ns / count.turns;
    return count;
}
