/* Finds out which counters other programs hold. */
#include "daemon/counter/rota.h"
#include "daemon/counter/station.h"
#include "daemon/counter/task.h"

/* Probes that find nothing new come ever less often. */
#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)

void station_suspect(struct station *station)
{
    station->suspected = true;
    counters_enqueue(station);
}

bool rivals_probe_is_free(const struct station *station)
{
    struct counters *counters = station->counters;
    const struct rig *rig;
    bool named = false;

    if (counters->lent || !station->online || tasks_hold_counters(counters))
        return false;
    TAILQ_FOREACH (rig, &station->rigs, link) {
        if (rig->pinned || rig->steady || rig->rota)
            return false;
        named = true;
    }
    return named || !cpuset_has(machine_isolated(counters->machine), station->cpu);
}

/* The probe cannot tell the daemon's own pinned groups from others', if they were running. */
static void seat_own_pinned(const struct rig *rig, struct seating *own)
{
    const struct group *group;

    TAILQ_FOREACH (group, &rig->groups, link) {
        bool ran = rig->scope ? group->running_gain > 0 : group->health == GROUP_HEALTHY;

        for (size_t slot = 0; ran && group->options & GROUP_WITH_PIN && slot < group->count; slot++)
            seating_add(own, group->members[slot].encoding.counters);
    }
}

/*
 * Closing the probe's events would leave the counters empty until the next tick, but enabling a
 * group refills them at once. So the steady group is off for the probe, and its tallies are
 * bridged.
 */
static void step_aside(struct rig *rig, bool aside)
{
    struct tally *tally;

    if (!rig->steady || rig->scope)
        return;
    if (group_switch(rig->steady, !aside) && !aside) {
        rig_drop_group(rig, rig->steady);
        station_mark(rig, false);
        return;
    }
    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (tally->group == rig->steady)
            tally->change = TALLY_MOVED;
}

static counter_mask find_held(struct station *station, const struct pmu *pmu)
{
    counter_mask vacant = 0;
    struct seating own;
    struct error error;
    struct rig *rig;

    TAILQ_FOREACH (rig, &station->rigs, link) {
        if (rig->pmu == pmu && !TAILQ_EMPTY(&rig->groups)) {
            rig_read(rig);
            step_aside(rig, true);
        }
    }

    uint64_t began = loop_now(station->counters->loop);
    bool probed =
        machine_probe_free_counters(station->counters->machine, station->cpu, &vacant, &error);

    seating_init(&own, pmu->counters & ~vacant);
    TAILQ_FOREACH (rig, &station->rigs, link) {
        if (rig->pmu == pmu && !TAILQ_EMPTY(&rig->groups)) {
            if (rig->rota)
                rota_excuse(rig->rota, loop_now(station->counters->loop) - began);
            step_aside(rig, false);
            rig_read(rig);
            seat_own_pinned(rig, &own);
        }
    }
    return probed ? own.available & ~own.taken : station->held;
}

void rivals_probe(struct station *station)
{
    struct counters *counters = station->counters;
    const struct pmu *pmu = machine_core_pmu(counters->machine, station->cpu);
    bool is_free = rivals_probe_is_free(station);
    counter_mask held = pmu ? find_held(station, pmu) : 0;
    uint64_t pause = held == station->held && !is_free ? 2 * station->probe_pause_ns : 0;

    counters->probes++;
    tasks_revive_pinned(counters);
    station->probe_pause_ns = pause < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
                              : pause > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                                         : pause;
    /* Finding all clear before counting starts must not delay the answer to a first rival. */
    station->next_probe = is_free && !held ? 0 : loop_now(counters->loop) + station->probe_pause_ns;
    station->suspected = false;
    if (held != station->held)
        station_redivide(station);
    station->held = held;
}
