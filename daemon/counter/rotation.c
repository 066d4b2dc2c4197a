/*
 * A rotation is open, then running, then stopped, and never runs again. Opening and closing are
 * slow, so its owner does them outside the moment in which it swaps one rotation for another.
 *
 * While it runs, it makes the moves of its schedule (mux/schedule.h). If it has a delay group, all
 * groups are on and the kernel rotates them; a move switches the delay group. If not, one group is
 * on, and a move passes the turn. An epoch ends with a read, which the next one is planned from.
 *
 * One group should be running at every instant. Time in which none ran is idle time, and what the
 * daemon's own moves and probes cannot explain of that was taken by other programs.
 */
#include "daemon/counter/rotation.h"

#include <assert.h>
#include <errno.h>
#include <sys/param.h>

#include "daemon/counter/in_order.h"
#include "daemon/counter/turn_timer.h"
#include "daemon/mux/accounting.h"
#include "daemon/mux/disagreement.h"
#include "daemon/mux/schedule.h"

/* The most that the spread of one read in time is taken to explain. */
#define READ_SPREAD_NS ((int64_t)(50 * NS_PER_MS))

struct turn {
    struct group *group;
    /* With a delay group. */
    struct group_progress progress;
};

struct rotation {
    struct cpu_env *cpu;
    const struct pmu *pmu;
    uint64_t planned_tick_ns;
    /* The cycles that every group carries, to scale by, or NULL. */
    const struct encoding *reference, *planned_reference;
    /* It has either a delay group, or a timer and, while it runs, a clock. */
    struct group *delay_group;
    struct turn_timer *timer;
    const struct group *clock;
    bool running;

    struct schedule schedule;
    struct schedule_move move;
    uint64_t deadline;
    /* Whose turn it is, or with a delay group, who had the first. */
    size_t current;

    /* The sum of all groups' deltas at the last read. */
    uint64_t all_cycles, all_running_ns;
    /* Idle time in this epoch, and how much of that the daemon may have caused. */
    int64_t idle_ns, excused_ns;
    bool contended;
    /* The last read came so long after a move was due that the schedule was not kept. */
    bool stalled;

    size_t count;
    struct turn turns[];
};

static int open_group(const struct rotation_plan *plan, const struct group_plan *members,
                      struct group **group)
{
    int status =
        group_new(plan->place, GROUP_ROTATING, group_plan_options(members, plan->pmu), group);

    return status ? status : in_order_fill(members, *group);
}

/* A kernel that will not have it in a group only costs accuracy. */
static void add_reference(struct rotation *rotation)
{
    for (size_t i = 0; i <= rotation->count; i++) {
        struct group *group =
            i < rotation->count ? rotation->turns[i].group : rotation->delay_group;

        if (group && group_add(group, rotation->reference, CODE_PRIMARY) < 0) {
            rotation->reference = NULL;
            return;
        }
    }
}

int rotation_open(struct cpu_env *cpu, const struct rotation_plan *plan, struct rotation **out)
{
    struct rotation *rotation = calloc(1, sizeof(*rotation) + plan->count * sizeof(struct turn));
    int status = 0;

    if (!rotation)
        return -ENOMEM;
    rotation->cpu = cpu;
    rotation->pmu = plan->pmu;
    rotation->planned_tick_ns = plan->pmu->tick_ns;
    rotation->reference = rotation->planned_reference = plan->reference.encoding;
    rotation->count = plan->count;
    /* The kernel starts with the oldest group. Frequent repacking must not favour one. */
    rotation->current = (size_t)random_below(&cpu->env->random, plan->count);
    rotation->schedule = (struct schedule){.random = {random_next(&cpu->env->random)},
                                           .groups = plan->count,
                                           .tick_ns = MIN(plan->pmu->tick_ns, LONGEST_TICK_NS)};
    if (plan->delay_group.assignment.count) {
        status = open_group(plan, &plan->delay_group, &rotation->delay_group);
    } else {
        rotation->timer = turn_timer_new(cpu, plan->count);
        status = rotation->timer ? 0 : -ENOMEM;
    }
    for (size_t i = 0; i < plan->count && !status; i++) {
        size_t index = (rotation->current + i) % plan->count;

        status = open_group(plan, &plan->groups[index], &rotation->turns[index].group);
    }
    if (!status && rotation->reference && !plan->reference.counters)
        add_reference(rotation);
    if (status)
        rotation_free(rotation);
    else
        *out = rotation;
    return status;
}

void rotation_free(struct rotation *rotation)
{
    if (!rotation)
        return;
    assert(!rotation->running);
    for (size_t i = 0; i < rotation->count; i++)
        group_free(rotation->turns[i].group);
    group_free(rotation->delay_group);
    turn_timer_free(rotation->timer);
    free(rotation);
}

bool rotation_is_stale(const struct rotation *rotation)
{
    return rotation->planned_tick_ns != rotation->pmu->tick_ns;
}

bool rotation_matches(const struct rotation *rotation, const struct rotation_plan *plan)
{
    if (rotation_is_stale(rotation))
        return false;
    if (rotation->count != plan->count || rotation->planned_reference != plan->reference.encoding)
        return false;
    for (size_t i = 0; i < rotation->count; i++)
        if (!group_plan_matches(&plan->groups[i], rotation->turns[i].group))
            return false;
    return group_plan_matches(&plan->delay_group, rotation->delay_group);
}

bool rotation_needs_clock(const struct rotation *rotation)
{
    return !rotation->delay_group;
}

uint64_t rotation_round_ns(const struct rotation *rotation)
{
    if (rotation->delay_group)
        return rotation->count * rotation->schedule.tick_ns;

    double round_ns = (double)(rotation->count * rotation->schedule.dwell_ns);

    return (uint64_t)(round_ns * turn_timer_duty(rotation->timer)) + 1;
}

size_t rotation_reference_slot(const struct rotation *rotation, const struct group *group)
{
    return rotation->reference ? group_find(group, &rotation->reference->identity) : GROUP_NO_SLOT;
}

static double measure_disagreement(struct rotation *rotation)
{
    struct disagreement disagreement = {0};

    for (size_t i = 0; i < rotation->count; i++) {
        const struct group *group = rotation->turns[i].group;
        size_t reference = rotation_reference_slot(rotation, group);
        uint64_t events = 0;
        uint64_t exposure = group->running_ns;

        for (size_t slot = 0; slot < group->count; slot++) {
            if (slot == reference)
                exposure = group->members[slot].value;
            else
                events += group->members[slot].value;
        }
        disagreement_add(&disagreement, &rotation->turns[i].progress, events, exposure);
    }
    return disagreement_of(&disagreement);
}

static void begin_epoch(struct rotation *rotation)
{
    if (rotation->idle_ns > 0)
        rotation->idle_ns = 0;
    rotation->excused_ns = 2 * (int64_t)rotation->schedule.tick_ns;
}

static void end_epoch(struct rotation *rotation)
{
    if (rotation->timer)
        turn_timer_end_epoch(rotation->timer);
    else
        rotation->schedule.disagreement = measure_disagreement(rotation);
    machine_follow_ticks(rotation->cpu->env->machine, NS_PER_S / 2);
    begin_epoch(rotation);
}

uint64_t rotation_deadline(const struct rotation *rotation)
{
    return rotation->deadline;
}

static uint64_t turn_ns(const struct rotation *rotation)
{
    const struct cpu_env *cpu = rotation->cpu;
    /* Whoever has made the kernel's tick so long does not want the daemon's to be short. */
    double duty =
        rotation->planned_tick_ns > LONGEST_TICK_NS ? 0 : turn_timer_duty(rotation->timer);

    return schedule_turn_ns(duty, cpu->env->timed_duty, cpu->timed_rotations);
}

static bool is_overdue(const struct rotation *rotation)
{
    return loop_now(rotation->cpu->env->loop) > rotation->deadline + SCHEDULE_STALL_NS;
}

bool rotation_choose_move(struct rotation *rotation)
{
    assert(rotation->running);
    if (rotation->delay_group)
        rotation->move = schedule_next_shift(&rotation->schedule);
    else
        rotation->move = schedule_next_turn(&rotation->schedule, turn_ns(rotation));
    return rotation->move.actions & (SCHEDULE_END_EPOCH | SCHEDULE_READ) || is_overdue(rotation);
}

static void pass_turn(struct rotation *rotation, size_t next)
{
    turn_timer_charge(rotation->timer, rotation->current);
    if (next != rotation->current && group_disable(rotation->turns[rotation->current].group) < 0)
        return;
    rotation->current = next;
    group_enable(rotation->turns[next].group);
}

/*
 * A common grid lets one wake-up serve many CPUs. The kernel's ticks are on it too, so the delay
 * group comes on just after one, and cuts next to nothing off another group's turn.
 */
static uint64_t align(const struct rotation *rotation, uint64_t deadline)
{
    const struct schedule_move *move = &rotation->move;
    uint64_t grid = rotation->schedule.tick_ns / 2;

    /* Short turns are few, and need their random length. */
    if (!move->wait_ns || (rotation->clock && move->wait_ns <= 16 * grid))
        return deadline;
    if (rotation->delay_group && !(move->actions & SCHEDULE_DELAY_GROUP_ON))
        grid *= 2;
    return (deadline + grid / 2) / grid * grid;
}

/* A failed switch needs no handling: the groups' own times show what ran. */
void rotation_make_move(struct rotation *rotation)
{
    const struct schedule_move *move = &rotation->move;

    if (move->actions & SCHEDULE_END_EPOCH)
        end_epoch(rotation);
    if (move->actions & SCHEDULE_DELAY_GROUP_ON)
        group_enable(rotation->delay_group);
    if (move->actions & SCHEDULE_DELAY_GROUP_OFF) {
        group_disable(rotation->delay_group);
        /* If a late timer catches it running, the counters stay empty until the next tick. */
        rotation->excused_ns += (int64_t)rotation->schedule.tick_ns / 2;
    }
    if (move->actions & SCHEDULE_TURN)
        pass_turn(rotation, move->group);
    rotation->deadline = align(rotation, loop_now(rotation->cpu->env->loop) + move->wait_ns);
}

int rotation_start(struct rotation *rotation, struct group_list *groups, const struct group *clock)
{
    assert(clock || !rotation_needs_clock(rotation));
    for (size_t i = 0; i < rotation->count && rotation->delay_group; i++) {
        int status = group_enable(rotation->turns[(rotation->current + i) % rotation->count].group);

        if (status)
            return status;
    }
    for (size_t i = 0; i < rotation->count; i++)
        TAILQ_INSERT_TAIL(groups, rotation->turns[i].group, link);
    if (rotation->delay_group) {
        TAILQ_INSERT_TAIL(groups, rotation->delay_group, link);
    } else {
        rotation->clock = clock;
        turn_timer_start(rotation->timer, clock);
    }
    rotation->running = true;
    begin_epoch(rotation);
    /* The first move needs no read. */
    rotation_choose_move(rotation);
    rotation_make_move(rotation);
    return 0;
}

void rotation_stop(struct rotation *rotation, struct group_list *groups,
                   struct vcounter_list *vcounters)
{
    struct vcounter *vcounter;

    assert(rotation->running);
    TAILQ_FOREACH (vcounter, vcounters, link)
        if (vcounter_rotates(vcounter))
            vcounter_attach(vcounter, NULL);
    for (size_t i = 0; i < rotation->count; i++) {
        group_disable(rotation->turns[i].group);
        TAILQ_REMOVE(groups, rotation->turns[i].group, link);
    }
    if (rotation->delay_group) {
        group_disable(rotation->delay_group);
        TAILQ_REMOVE(groups, rotation->delay_group, link);
    } else {
        turn_timer_stop(rotation->timer);
    }
    rotation->running = false;
}

struct group *rotation_source(const struct rotation *rotation, const struct vcounter *vcounter)
{
    return vcounter->turn < rotation->count ? rotation->turns[vcounter->turn].group : NULL;
}

void rotation_excuse(struct rotation *rotation, uint64_t absence_ns)
{
    rotation->excused_ns += (int64_t)(absence_ns + rotation->schedule.tick_ns);
}

static uint64_t cycles_of(const struct rotation *rotation, const struct group *group)
{
    size_t slot = rotation_reference_slot(rotation, group);

    return slot == GROUP_NO_SLOT ? 0 : group->members[slot].delta;
}

/* How much more of the target's time fell in the group's turns than their share of the span. */
static int64_t surplus_of(const struct rotation *rotation, const struct group *group)
{
    size_t index = 0;

    while (rotation->turns[index].group != group)
        index++;

    double fair_ns = turn_timer_share(rotation->timer, index) * (double)rotation->all_running_ns;

    return (int64_t)group->running_delta - (int64_t)fair_ns;
}

bool rotation_account(struct rotation *rotation)
{
    uint64_t enabled_ns = 0;

    if (rotation->timer) {
        turn_timer_charge(rotation->timer, rotation->current);
        turn_timer_end_span(rotation->timer);
    }
    rotation->stalled = is_overdue(rotation);
    rotation->all_cycles = rotation->all_running_ns = 0;
    for (size_t i = 0; i < rotation->count; i++) {
        rotation->all_cycles += cycles_of(rotation, rotation->turns[i].group);
        rotation->all_running_ns += rotation->turns[i].group->running_delta;
        enabled_ns += rotation->turns[i].group->enabled_delta;
    }
    if (rotation->delay_group) {
        rotation->all_cycles += cycles_of(rotation, rotation->delay_group);
        rotation->all_running_ns += rotation->delay_group->running_delta;
        /* The first group is read first, so a slow read never looks like idle counters. */
        enabled_ns = rotation->turns[0].group->enabled_delta;
    }
    rotation->idle_ns += (int64_t)enabled_ns - (int64_t)rotation->all_running_ns;
    /* Once other programs have the counters, nothing is excused until a group runs again. */
    if (rotation->all_running_ns || !rotation->contended || !enabled_ns)
        rotation->contended = rotation->idle_ns > rotation->excused_ns;
    /* With a tick that is longer than planned for, the daemon's own moves leave idle time. */
    if (rotation->contended)
        machine_follow_ticks(rotation->cpu->env->machine, NS_PER_MS);
    if (rotation_is_stale(rotation) && rotation->delay_group) {
        rotation->contended = false;
        rotation->idle_ns = 0;
    }
    if (rotation->contended)
        rotation->idle_ns = rotation->excused_ns;
    else if (rotation->idle_ns < -READ_SPREAD_NS)
        rotation->idle_ns = -READ_SPREAD_NS;
    return rotation->contended;
}

void rotation_update(const struct rotation *rotation, struct vcounter *vcounter)
{
    struct slice slice = vcounter_slice(vcounter);
    uint64_t turns = rotation->count;

    if (rotation->clock)
        slice.span_ns = rotation->clock->enabled_delta;
    /* The span of a failed read only comes with the next. */
    if (rotation->clock && rotation->clock->unread)
        account_gap(&vcounter->estimator, 0, 0, rotation->clock->cause);
    if (rotation->reference && encodings_count_the_same(&vcounter->encoding, rotation->reference)) {
        slice.raw = rotation->all_cycles;
        slice.running_ns = rotation->all_running_ns;
        turns = 1;
        /* Once another program has left, small groups run at once and count the same cycles. */
        if (slice.running_ns > slice.span_ns) {
            slice.raw =
                (uint64_t)((double)slice.raw * (double)slice.span_ns / (double)slice.running_ns);
            slice.running_ns = slice.span_ns;
        }
    } else if (rotation->reference) {
        slice.cycles = cycles_of(rotation, vcounter->group);
        slice.all_cycles = rotation->all_cycles;
        slice.all_running_ns = rotation->all_running_ns;
    }
    slice.due_ns = slice.span_ns / turns;
    if (rotation->clock && turns > 1)
        slice.surplus_ns = surplus_of(rotation, vcounter->group);
    slice.may_be_locked = rotation_may_have_locked(rotation);
    if (vcounter->group->health != GROUP_HEALTHY)
        account_interrupted(&vcounter->estimator, &slice, turns, vcounter->group->cause);
    else if (rotation->contended)
        account_interrupted(&vcounter->estimator, &slice, turns,
                            group_waiting_cause(vcounter->group));
    else if (rotation->stalled && rotation->clock)
        account_interrupted(&vcounter->estimator, &slice, turns, GAP_STALL);
    else
        estimator_add_slice(&vcounter->estimator, &slice);
}

const struct encoding *rotation_reference(const struct rotation *rotation)
{
    return rotation->reference;
}

unsigned rotation_turns(const struct rotation *rotation)
{
    return (unsigned)rotation->count;
}

const struct group *rotation_group(const struct rotation *rotation, size_t index)
{
    if (index < rotation->count)
        return rotation->turns[index].group;
    return index == rotation->count ? rotation->delay_group : NULL;
}

bool rotation_may_have_locked(const struct rotation *rotation)
{
    return rotation->stalled && rotation->delay_group;
}

bool rotation_was_interrupted(const struct rotation *rotation, enum gap_cause *cause)
{
    *cause = rotation->contended ? GAP_OTHER_PROGRAM : GAP_STALL;
    return rotation->contended || (rotation->stalled && rotation->clock);
}
