#include "daemon/counter/rotation.h"

#include "daemon/counter/cpu_context.h"
#include "daemon/mux/accounting.h"

/* An interval this long can stand by itself when its rotation is replaced. */
#define SHORTEST_INTERVAL_NS (500 * NS_PER_MS)
/* The most that the spread of one read in time is taken to explain. */
#define READ_SPREAD_NS ((int64_t)(50 * NS_PER_MS))

static bool rotates(const struct vcounter *vcounter)
{
    return vcounter->group && vcounter->group->role == GROUP_ROTATING;
}

static uint64_t cycle_ns(const struct rotation *rotation)
{
    return rotation->count *
           (rotation->delay_group ? rotation->schedule.tick_ns : rotation->schedule.dwell_ns);
}

static void begin_interval(struct rotation *rotation)
{
    rotation->idle_ns = rotation->idle_ns < 0 ? rotation->idle_ns : 0;
    rotation->excused_ns = 2 * (int64_t)rotation->schedule.tick_ns;
}

static double mean_disagreement(const struct pmu_context *pmu_ctx)
{
    const struct vcounter *vcounter;
    double sum = 0;
    size_t count = 0;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (rotates(vcounter) && estimator_disagreement(&vcounter->estimator) >= 0) {
            sum += estimator_disagreement(&vcounter->estimator);
            count++;
        }
    }
    return count ? sum / (double)count : -1;
}

/* Returns false if the read found the groups dead, and the rotation is gone. */
static bool take_stock(struct pmu_context *pmu_ctx, bool close)
{
    struct vcounter *vcounter;

    pmu_context_read(pmu_ctx);
    if (!pmu_ctx->rotation)
        return false;
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (rotates(vcounter) && close)
            estimator_close(&vcounter->estimator, cycle_ns(pmu_ctx->rotation));
        else if (rotates(vcounter))
            estimator_mark(&vcounter->estimator);
    }
    if (close) {
        pmu_ctx->rotation->schedule.disagreement = mean_disagreement(pmu_ctx);
        begin_interval(pmu_ctx->rotation);
    }
    return true;
}

/* A failed switch needs no handling: the groups' own times show what ran. */
static void switch_groups(struct rotation *rotation, const struct schedule_move *move)
{
    if (move->actions & (SCHEDULE_DELAY_GROUP_ON | SCHEDULE_DELAY_GROUP_OFF))
        group_switch(rotation->delay_group, move->actions & SCHEDULE_DELAY_GROUP_ON);
    /* If a late timer catches the delay group running, the counters stay empty until the next tick.
     */
    if (move->actions & SCHEDULE_DELAY_GROUP_OFF)
        rotation->excused_ns += (int64_t)rotation->schedule.tick_ns / 2;
    if (move->actions & SCHEDULE_TURN) {
        if (move->group != rotation->current &&
            group_switch(rotation->groups[rotation->current], false))
            return;
        rotation->current = move->group;
        group_switch(rotation->groups[rotation->current], true);
    }
}

static void make_move(struct timer *timer)
{
    struct rotation *rotation = CONTAINER_OF(timer, struct rotation, timer);
    struct cpu_context *cpu_ctx = rotation->pmu_ctx->cpu_ctx;
    struct loop *loop = cpu_ctx->scheduler->env.loop;
    struct schedule_move move = rotation->delay_group
                                    ? schedule_next_shift(&rotation->schedule)
                                    : schedule_next_turn(&rotation->schedule, cpu_ctx->turning);

    if (move.actions & (SCHEDULE_CLOSE | SCHEDULE_MARK) &&
        !take_stock(rotation->pmu_ctx, move.actions & SCHEDULE_CLOSE))
        return;
    switch_groups(rotation, &move);

    uint64_t due = loop_now(loop) + move.wait_ns;
    /* A common grid lets one wake-up serve many CPUs. */
    uint64_t grid = rotation->schedule.tick_ns / 2;

    timer_start(loop, timer, move.wait_ns ? (due + grid / 2) / grid * grid : due, make_move);
}

int rotation_start(struct rotation *rotation)
{
    struct pmu_context *pmu_ctx = rotation->pmu_ctx;

    for (size_t i = 0; i < rotation->count && rotation->delay_group; i++) {
        int status =
            group_switch(rotation->groups[(rotation->current + i) % rotation->count], true);

        if (status) {
            rotation_free(rotation);
            return status;
        }
    }
    for (size_t i = 0; i < rotation->count; i++)
        TAILQ_INSERT_TAIL(&pmu_ctx->groups, rotation->groups[i], link);
    if (rotation->delay_group)
        TAILQ_INSERT_TAIL(&pmu_ctx->groups, rotation->delay_group, link);
    pmu_ctx->cpu_ctx->turning += !rotation->delay_group;
    pmu_ctx->rotation = rotation;
    begin_interval(rotation);
    /* The first move reads nothing. */
    make_move(&rotation->timer);
    return 0;
}

static void withdraw(struct pmu_context *pmu_ctx, struct group *group)
{
    group_switch(group, false);
    TAILQ_REMOVE(&pmu_ctx->groups, group, link);
}

struct rotation *rotation_stop(struct pmu_context *pmu_ctx)
{
    struct rotation *rotation = pmu_ctx->rotation;
    struct vcounter *vcounter;

    if (!rotation)
        return NULL;
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (!rotates(vcounter))
            continue;
        if (vcounter->estimator.open.span_ns >= SHORTEST_INTERVAL_NS)
            estimator_close(&vcounter->estimator, cycle_ns(rotation));
        vcounter->group = NULL;
    }
    for (size_t i = 0; i < rotation->count; i++)
        withdraw(pmu_ctx, rotation->groups[i]);
    if (rotation->delay_group)
        withdraw(pmu_ctx, rotation->delay_group);
    timer_stop(pmu_ctx->cpu_ctx->scheduler->env.loop, &rotation->timer);
    pmu_ctx->cpu_ctx->turning -= !rotation->delay_group;
    pmu_ctx->rotation = NULL;
    return rotation;
}

bool rotation_needs_clock(const struct rotation *rotation)
{
    return !rotation->delay_group;
}

struct group *rotation_source(const struct rotation *rotation, const struct vcounter *vcounter)
{
    return vcounter->turn < rotation->count ? rotation->groups[vcounter->turn] : NULL;
}

static uint64_t cycles_of(const struct rotation *rotation, const struct group *group)
{
    return rotation->has_reference
               ? group->members[group_find(group, &rotation->pmu_ctx->pmu->reference.identity)]
                     .delta
               : 0;
}

void rotation_excuse(struct rotation *rotation, uint64_t absence_ns)
{
    rotation->excused_ns += (int64_t)(absence_ns + rotation->schedule.tick_ns);
}

bool rotation_account(struct rotation *rotation)
{
    rotation->all_cycles = rotation->delay_group ? cycles_of(rotation, rotation->delay_group) : 0;
    rotation->all_running_ns = rotation->delay_group ? rotation->delay_group->running_delta : 0;
    for (size_t i = 0; i < rotation->count; i++) {
        const struct group *group = rotation->groups[i];

        rotation->all_cycles += cycles_of(rotation, group);
        rotation->all_running_ns += group->running_delta;
        /* The first group is read first, so a slow read never looks like idle counters. */
        if (rotation->delay_group ? i == 0 : !(group->options & GROUP_WITH_PIN))
            rotation->idle_ns += (int64_t)group->enabled_delta;
    }
    if (rotation->delay_group || !rotation->pmu_ctx->cgroup_ref)
        rotation->idle_ns -= (int64_t)rotation->all_running_ns;
    rotation->robbed = rotation->idle_ns > rotation->excused_ns;
    if (rotation->robbed)
        rotation->idle_ns = rotation->excused_ns;
    else if (rotation->idle_ns < -READ_SPREAD_NS)
        rotation->idle_ns = -READ_SPREAD_NS;
    return rotation->robbed;
}

void rotation_feed(const struct rotation *rotation, struct vcounter *vcounter)
{
    const struct group *group = vcounter->group;
    uint64_t span_ns = (rotation->delay_group ? group : rotation->pmu_ctx->clock)->enabled_delta;
    uint64_t turns = rotation->count;
    struct slice slice = {
        .raw = group->members[vcounter->slot].delta,
        .running_ns = group->running_delta,
        .span_ns = span_ns,
    };

    if (rotation->has_reference &&
        encodings_count_the_same(&vcounter->encoding, &rotation->pmu_ctx->pmu->reference)) {
        slice.raw = rotation->all_cycles;
        slice.running_ns = rotation->all_running_ns;
        turns = 1;
        /* Once a rival has left, several small groups run at once and count the same cycles. */
        if (slice.running_ns > span_ns) {
            slice.raw = (uint64_t)((double)slice.raw * (double)span_ns / (double)slice.running_ns);
            slice.running_ns = span_ns;
        }
    } else if (rotation->has_reference) {
        slice.cycles = cycles_of(rotation, group);
        slice.all_cycles = rotation->all_cycles;
        slice.all_running_ns = rotation->all_running_ns;
    }
    slice.due_ns = span_ns / turns;
    if (rotation->robbed || group->health != GROUP_HEALTHY)
        account_interrupted(&vcounter->estimator, &slice, turns);
    else
        estimator_add_slice(&vcounter->estimator, &slice);
}
