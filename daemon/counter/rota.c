#include "daemon/counter/rota.h"

#include "daemon/counter/station.h"

/* An interval this long can stand by itself when its rota is replaced. */
#define SHORTEST_INTERVAL_NS (500 * NS_PER_MS)
/* The most that the spread of one read in time is taken to explain. */
#define READ_SPREAD_NS ((int64_t)(50 * NS_PER_MS))

static bool rotates(const struct tally *tally)
{
    return tally->group && tally->group->role == GROUP_ROTATING;
}

static uint64_t cycle_ns(const struct rota *rota)
{
    return rota->count * (rota->spacer ? rota->schedule.tick_ns : rota->schedule.dwell_ns);
}

static void begin_interval(struct rota *rota)
{
    rota->idle_ns = rota->idle_ns < 0 ? rota->idle_ns : 0;
    rota->excused_ns = 2 * (int64_t)rota->schedule.tick_ns;
}

static double mean_disagreement(const struct rig *rig)
{
    const struct tally *tally;
    double sum = 0;
    size_t count = 0;

    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (rotates(tally) && series_disagreement(&tally->series) >= 0) {
            sum += series_disagreement(&tally->series);
            count++;
        }
    }
    return count ? sum / (double)count : -1;
}

/* Returns false if the read found the groups dead, and the rota is gone. */
static bool take_stock(struct rig *rig, bool close)
{
    struct tally *tally;

    rig_read(rig);
    if (!rig->rota)
        return false;
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (rotates(tally) && close)
            series_close(&tally->series, cycle_ns(rig->rota));
        else if (rotates(tally))
            series_mark(&tally->series);
    }
    if (close) {
        rig->rota->schedule.disagreement = mean_disagreement(rig);
        begin_interval(rig->rota);
    }
    return true;
}

/* A failed switch needs no handling: the groups' own times show what ran. */
static void switch_groups(struct rota *rota, const struct schedule_move *move)
{
    if (move->actions & (SCHEDULE_SPACER_ON | SCHEDULE_SPACER_OFF))
        group_switch(rota->spacer, move->actions & SCHEDULE_SPACER_ON);
    /* If a late timer catches the spacer running, the counters stay empty until the next tick. */
    if (move->actions & SCHEDULE_SPACER_OFF)
        rota->excused_ns += (int64_t)rota->schedule.tick_ns / 2;
    if (move->actions & SCHEDULE_TURN) {
        if (move->group != rota->current && group_switch(rota->groups[rota->current], false))
            return;
        rota->current = move->group;
        group_switch(rota->groups[rota->current], true);
    }
}

static void make_move(struct timer *timer)
{
    struct rota *rota = CONTAINER_OF(timer, struct rota, timer);
    struct station *station = rota->rig->station;
    struct loop *loop = station->counters->loop;
    struct schedule_move move = rota->spacer
                                    ? schedule_next_shift(&rota->schedule)
                                    : schedule_next_turn(&rota->schedule, station->turning);

    if (move.actions & (SCHEDULE_CLOSE | SCHEDULE_MARK) &&
        !take_stock(rota->rig, move.actions & SCHEDULE_CLOSE))
        return;
    switch_groups(rota, &move);

    uint64_t due = loop_now(loop) + move.wait_ns;
    /* A common grid lets one wake-up serve many CPUs. */
    uint64_t grid = rota->schedule.tick_ns / 2;

    timer_start(loop, timer, move.wait_ns ? (due + grid / 2) / grid * grid : due, make_move);
}

int rota_start(struct rota *rota)
{
    struct rig *rig = rota->rig;

    for (size_t i = 0; i < rota->count && rota->spacer; i++) {
        int status = group_switch(rota->groups[(rota->current + i) % rota->count], true);

        if (status) {
            rota_free(rota);
            return status;
        }
    }
    for (size_t i = 0; i < rota->count; i++)
        TAILQ_INSERT_TAIL(&rig->groups, rota->groups[i], link);
    if (rota->spacer)
        TAILQ_INSERT_TAIL(&rig->groups, rota->spacer, link);
    rig->station->turning += !rota->spacer;
    rig->rota = rota;
    begin_interval(rota);
    /* The first move reads nothing. */
    make_move(&rota->timer);
    return 0;
}

static void withdraw(struct rig *rig, struct group *group)
{
    group_switch(group, false);
    TAILQ_REMOVE(&rig->groups, group, link);
}

struct rota *rota_stop(struct rig *rig)
{
    struct rota *rota = rig->rota;
    struct tally *tally;

    if (!rota)
        return NULL;
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (!rotates(tally))
            continue;
        if (tally->series.open.span_ns >= SHORTEST_INTERVAL_NS)
            series_close(&tally->series, cycle_ns(rota));
        tally->group = NULL;
    }
    for (size_t i = 0; i < rota->count; i++)
        withdraw(rig, rota->groups[i]);
    if (rota->spacer)
        withdraw(rig, rota->spacer);
    timer_stop(rig->station->counters->loop, &rota->timer);
    rig->station->turning -= !rota->spacer;
    rig->rota = NULL;
    return rota;
}

bool rota_needs_clock(const struct rota *rota)
{
    return !rota->spacer;
}

struct group *rota_source(const struct rota *rota, const struct tally *tally)
{
    return tally->turn < rota->count ? rota->groups[tally->turn] : NULL;
}

static uint64_t cycles_of(const struct rota *rota, const struct group *group)
{
    return rota->has_reference
               ? group->members[group_find(group, &rota->rig->pmu->reference.identity)].gain
               : 0;
}

void rota_excuse(struct rota *rota, uint64_t absence_ns)
{
    rota->excused_ns += (int64_t)(absence_ns + rota->schedule.tick_ns);
}

bool rota_account(struct rota *rota)
{
    rota->all_cycles = rota->spacer ? cycles_of(rota, rota->spacer) : 0;
    rota->all_running_ns = rota->spacer ? rota->spacer->running_gain : 0;
    for (size_t i = 0; i < rota->count; i++) {
        const struct group *group = rota->groups[i];

        rota->all_cycles += cycles_of(rota, group);
        rota->all_running_ns += group->running_gain;
        /* The first group is read first, so a slow read never looks like idle counters. */
        if (rota->spacer ? i == 0 : !(group->options & GROUP_WITH_PIN))
            rota->idle_ns += (int64_t)group->enabled_gain;
    }
    if (rota->spacer || !rota->rig->scope)
        rota->idle_ns -= (int64_t)rota->all_running_ns;
    rota->robbed = rota->idle_ns > rota->excused_ns;
    if (rota->robbed)
        rota->idle_ns = rota->excused_ns;
    else if (rota->idle_ns < -READ_SPREAD_NS)
        rota->idle_ns = -READ_SPREAD_NS;
    return rota->robbed;
}

void rota_feed(const struct rota *rota, struct tally *tally)
{
    const struct group *group = tally->group;
    uint64_t span_ns = (rota->spacer ? group : rota->rig->clock)->enabled_gain;
    uint64_t turns = rota->count;
    struct sample sample = {
        .raw = group->members[tally->slot].gain,
        .running_ns = group->running_gain,
        .span_ns = span_ns,
    };

    if (rota->has_reference &&
        encodings_count_the_same(&tally->encoding, &rota->rig->pmu->reference)) {
        sample.raw = rota->all_cycles;
        sample.running_ns = rota->all_running_ns;
        turns = 1;
        /* Once a rival has left, several small groups run at once and count the same cycles. */
        if (sample.running_ns > span_ns) {
            sample.raw =
                (uint64_t)((double)sample.raw * (double)span_ns / (double)sample.running_ns);
            sample.running_ns = span_ns;
        }
    } else if (rota->has_reference) {
        sample.cycles = cycles_of(rota, group);
        sample.all_cycles = rota->all_cycles;
        sample.all_running_ns = rota->all_running_ns;
    }
    /* It stands only for the rounds that it took part in. */
    if ((rota->robbed || group->health != GROUP_HEALTHY) && sample.running_ns * turns < span_ns) {
        sample.span_ns = sample.running_ns * turns;
        series_add_missing(&tally->series, span_ns - sample.span_ns);
    }
    sample.due_ns = sample.span_ns / turns;
    series_add_sample(&tally->series, &sample);
}
