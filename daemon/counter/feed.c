/* Turns what a rig's groups gained into exact counts, estimates and gaps. */
#include <errno.h>

#include "daemon/counter/rota.h"
#include "daemon/counter/station.h"

#define INTERVAL_NS NS_PER_S
/* No kernel clock is so coarse that it stands still for this long. */
#define FROZEN_NS (50 * NS_PER_MS)

/* One read of a rig. */
struct pass {
    struct rig *rig;
    /* How long the target ran since the last one: measured if a group could, else a guess. */
    uint64_t span_ns;
    /* The CPU was online for some of that time. */
    bool was_online;
    bool dead;
    bool robbed;
};

static void end_uncore_interval(struct timer *timer)
{
    struct rig *rig = CONTAINER_OF(timer, struct rig, timer);
    struct loop *loop = rig->station->counters->loop;
    struct tally *tally;

    rig_read(rig);
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (rig->seen_shared)
            series_close(&tally->series, INTERVAL_NS / 50);
        else
            series_finish(&tally->series);
    }
    if (rig->seen_shared)
        timer_start(loop, timer, loop_now(loop) + INTERVAL_NS, end_uncore_interval);
    rig->seen_shared = false;
}

static void feed_uncore(struct rig *rig, struct tally *tally, uint64_t raw)
{
    struct loop *loop = rig->station->counters->loop;
    struct sample sample = {.raw = raw,
                            .running_ns = tally->group->running_gain,
                            .span_ns = tally->group->enabled_gain};

    if (series_observe(&tally->series, &sample, INTERVAL_NS / 4) != OBSERVED_SHARED)
        return;
    rig->seen_shared = true;
    if (!rig->timer.armed)
        timer_start(loop, &rig->timer, loop_now(loop) + INTERVAL_NS, end_uncore_interval);
}

/* The daemon planned for it to run all the time, so any shortfall is another program's doing. */
static void feed_steady(struct pass *pass, struct tally *tally, uint64_t raw)
{
    const struct group *group = tally->group;
    bool can_wait = group->role == GROUP_STEADY && !(group->options & GROUP_WITH_PIN);

    series_add_exact(&tally->series, raw, group->running_gain);
    if (can_wait && group->enabled_gain > group->running_gain) {
        series_add_missing(&tally->series, group->enabled_gain - group->running_gain);
        pass->robbed = true;
    }
}

static void feed_from_source(struct pass *pass, struct tally *tally)
{
    const struct group *group = tally->group;
    uint64_t before = tally->series.enabled_ns;
    enum pmu_kind kind = pass->rig->pmu->kind;

    if (group->role == GROUP_ROTATING)
        rota_feed(pass->rig->rota, tally);
    else if (kind == PMU_CORE || kind == PMU_SOFTWARE)
        feed_steady(pass, tally, group->members[tally->slot].gain);
    else
        feed_uncore(pass->rig, tally, group->members[tally->slot].gain);

    uint64_t covered = tally->series.enabled_ns - before;

    if (group->health == GROUP_INTERRUPTED || group->health == GROUP_LOST ||
        (pass->dead && rig_is_online(pass->rig)))
        series_add_missing(&tally->series, pass->span_ns > covered ? pass->span_ns - covered : 0);
    pass->robbed |= group->health == GROUP_INTERRUPTED && kind == PMU_CORE;
}

/* Nothing runs in a cgroup that has been removed, so nothing is missed. */
static bool has_lost_its_target(const struct rig *rig)
{
    return rig->scope && rig->failure == ENOENT;
}

static void feed(struct pass *pass, struct tally *tally)
{
    struct rig *rig = pass->rig;

    if (tally->change == TALLY_MOVED) {
        if (pass->span_ns)
            series_bridge(&tally->series, pass->span_ns);
        if (!tally->group || tally->group->role != GROUP_ROTATING)
            series_finish(&tally->series);
    } else if (tally->group && tally->change == TALLY_STAYED) {
        feed_from_source(pass, tally);
    } else if (pass->was_online && (pass->span_ns || !rig->clock) && !has_lost_its_target(rig)) {
        series_add_missing(&tally->series, pass->span_ns);
    }
    tally->change = TALLY_STAYED;
}

/* A lone event cannot shrink when hotplug kills it, but its clock stops. */
static bool is_frozen(const struct group *group, uint64_t elapsed_ns)
{
    return group->options & GROUP_WITHOUT_DUMMY && group->place.cgroup == KERNEL_NO_HANDLE &&
           group->role != GROUP_ROTATING && group->health == GROUP_HEALTHY &&
           !group->enabled_gain && elapsed_ns > FROZEN_NS;
}

static void read_groups(struct pass *pass, uint64_t elapsed_ns)
{
    struct rig *rig = pass->rig;
    const struct group *witness = NULL;
    struct group *group;

    TAILQ_FOREACH (group, &rig->groups, link) {
        /* A group that is read for the first time has not seen the whole span. */
        bool was_read = group->enabled_ns > 0;

        group_read(group);
        if (was_read && is_frozen(group, elapsed_ns))
            group->health = GROUP_DEAD;
        pass->dead |= group->health == GROUP_DEAD || group->health == GROUP_LOST;
        if ((was_read || rig->duty == 0) && group->health == GROUP_HEALTHY &&
            group->role != GROUP_ROTATING)
            witness = group;
    }
    pass->span_ns = elapsed_ns;
    if (!rig->scope || TAILQ_EMPTY(&rig->groups))
        return;
    pass->span_ns = witness ? witness->enabled_gain : (uint64_t)((double)elapsed_ns * rig->duty);
    if (witness && elapsed_ns)
        rig->duty = (double)witness->enabled_gain / (double)elapsed_ns;
}

void rig_read(struct rig *rig)
{
    struct pass pass = {.rig = rig,
                        .was_online = rig_is_online(rig) || rig->read_at < rig->station->left_at};
    uint64_t now = loop_now(rig->station->counters->loop);
    struct tally *tally;

    read_groups(&pass, now - rig->read_at);
    rig->read_at = now;
    if (rig->rota)
        pass.robbed = rota_account(rig->rota);
    TAILQ_FOREACH (tally, &rig->tallies, link)
        feed(&pass, tally);
    if (pass.dead) {
        rig_drop_groups(rig);
        station_mark(rig, false);
    } else if (pass.robbed) {
        station_suspect(rig->station);
    }
}
