#include "daemon/counter/station.h"

#include "daemon/counter/task.h"

#define RETRY_NS NS_PER_S

void station_mark(struct rig *rig, bool shrinks)
{
    struct station *station = rig->station;

    if (rig->marked && shrinks)
        TAILQ_REMOVE(&station->marked, rig, mark_link);
    if (shrinks)
        TAILQ_INSERT_HEAD(&station->marked, rig, mark_link);
    else if (!rig->marked)
        TAILQ_INSERT_TAIL(&station->marked, rig, mark_link);
    rig->marked = true;
    station->needs_division |= rig->pmu->kind == PMU_CORE;
    counters_enqueue(station);
}

void station_redivide(struct station *station)
{
    station->needs_division = true;
    counters_enqueue(station);
}

static void review(struct timer *timer)
{
    struct station *station = CONTAINER_OF(timer, struct station, timer);
    struct rig *rig;
    /* A probe disturbs exact counts, so a suspicion that had to wait must be raised afresh. */
    bool recheck = station->suspected;

    station->suspected = false;
    TAILQ_FOREACH (rig, &station->rigs, link) {
        if (rig->failure)
            station_mark(rig, false);
        else if (recheck && (rig->pinned || rig->steady || rig->rota))
            rig_read(rig);
    }
    counters_enqueue(station);
}

/*
 * What others held may be free again, and that matters as soon as something does not fit. But it is
 * not worth a gap in a pinned process's counts.
 */
static bool wants_probe(const struct station *station)
{
    return station->online && !station->counters->lent &&
           (station->suspected ||
            (station->held && !station->all_fit && !tasks_are_pinned(station->counters)));
}

/* A station in good order has no timer. */
static void plan_review(struct station *station)
{
    struct loop *loop = station->counters->loop;
    uint64_t deadline = wants_probe(station) ? station->next_probe : KERNEL_NEVER;
    uint64_t retry = loop_now(loop) + RETRY_NS;
    const struct rig *rig;

    TAILQ_FOREACH (rig, &station->rigs, link)
        if (rig->failure && rig_is_online(rig) && retry < deadline)
            deadline = retry;
    if (deadline == KERNEL_NEVER)
        timer_stop(loop, &station->timer);
    else if (!station->timer.armed || deadline < station->timer.deadline)
        timer_start(loop, &station->timer, deadline, review);
}

bool station_step(struct station *station)
{
    struct rig *rig = TAILQ_FIRST(&station->marked);

    if (station->needs_division) {
        shares_divide(station);
        station->needs_division = false;
    } else if (wants_probe(station) && loop_now(station->counters->loop) >= station->next_probe) {
        rivals_probe(station);
    } else if (rig) {
        TAILQ_REMOVE(&station->marked, rig, mark_link);
        rig->marked = false;
        rig_apply(rig);
    } else {
        plan_review(station);
        return true;
    }
    return false;
}
