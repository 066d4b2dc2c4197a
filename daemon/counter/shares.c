/*
 * Decides who may use which of a CPU's counters. The tenants are those who can be counting at one
 * instant: the whole CPU, one task, and one cgroup for each level of nesting. Each has a pinned
 * twin.
 */
#include "daemon/counter/station.h"
#include "daemon/counter/task.h"

/* Deeper cgroups share the last level, and report gaps when they collide. */
#define LEVELS 6

enum { TENANT_CPU, TENANT_TASKS, TENANT_CGROUPS, KINDS = TENANT_CGROUPS + LEVELS };

struct shares {
    const struct pmu *pmu;
    counter_mask available;
    /* The unpinned ones, then their pinned twins. */
    struct tenant tenants[2 * KINDS];
};

static size_t kind_of(const struct rig *rig)
{
    size_t level = rig->scope ? scope_level(rig->scope) : 0;

    return rig->scope ? TENANT_CGROUPS + (level < LEVELS ? level : LEVELS - 1) : TENANT_CPU;
}

static enum precedence precedence_of(size_t kind, bool pinned)
{
    if (kind == TENANT_CPU)
        return pinned ? PRECEDENCE_CPU_PINNED : PRECEDENCE_CPU;
    if (kind == TENANT_TASKS)
        return pinned ? PRECEDENCE_TASK_PINNED : PRECEDENCE_TASK;
    return PRECEDENCE_CGROUP;
}

static void gather(struct shares *shares, const struct station *station, bool sticky)
{
    struct tenant *tenants = shares->tenants;
    const struct rig *rig;

    for (size_t i = 0; i < ARRAY_LENGTH(shares->tenants); i++)
        tenants[i] = (struct tenant){.pinned = i >= KINDS,
                                     .precedence = precedence_of(i % KINDS, i >= KINDS)};
    TAILQ_FOREACH (rig, &station->rigs, link) {
        struct demand pinned;
        struct demand rest;

        if (rig->pmu->kind != PMU_CORE)
            continue;
        layout_demand(rig, sticky, &pinned, &rest);
        demand_cover(&tenants[kind_of(rig)].demand, &rest);
        demand_cover(&tenants[KINDS + kind_of(rig)].demand, &pinned);
    }
    tasks_demand(station->counters, shares->pmu, &tenants[TENANT_TASKS],
                 &tenants[KINDS + TENANT_TASKS]);
}

static bool divide_as(struct shares *shares, const struct station *station, bool sticky)
{
    gather(shares, station, sticky);
    return divide(
        shares->tenants, ARRAY_LENGTH(shares->tenants),
        (struct estate){shares->available, shares->pmu->general, shares->pmu->seats_in_order});
}

static size_t events_of(const struct shares *shares, size_t first, size_t end)
{
    size_t events = 0;

    for (size_t i = first; i < end; i++)
        events += demand_size(&shares->tenants[i].demand);
    return events;
}

static bool has_neighbours(const struct shares *shares)
{
    size_t tenants = shares->available != shares->pmu->counters;

    for (size_t i = 0; i < ARRAY_LENGTH(shares->tenants); i++)
        tenants += shares->tenants[i].share != 0;
    return tenants > 1;
}

static void set_terms(const struct shares *shares, struct rig *rig, size_t others)
{
    struct terms old = rig->terms;
    size_t kind = kind_of(rig);

    rig->terms = (struct terms){
        .pinned_share = shares->tenants[KINDS + kind].share,
        .share = shares->tenants[kind].share,
        .room = shares->available & ~shares->tenants[KINDS + TENANT_CPU].share,
        .crowded = others > 0,
        .orderly = shares->pmu->seats_in_order && has_neighbours(shares),
    };

    bool changed =
        old.share != rig->terms.share || old.pinned_share != rig->terms.pinned_share ||
        old.orderly != rig->terms.orderly ||
        (rig->rota && (old.room != rig->terms.room || old.crowded != rig->terms.crowded));
    bool grows = counter_count(rig->terms.share | rig->terms.pinned_share) >
                 counter_count(old.share | old.pinned_share);

    if (changed)
        station_mark(rig, !grows);
}

static void set_tasks_fit(struct station *station, bool fit)
{
    struct counters *counters = station->counters;

    if (fit == station->tasks_fit)
        return;
    station->tasks_fit = fit;
    if (fit)
        counters->tight_stations--;
    else if (!counters->tight_stations++)
        tasks_expect_sharing(counters);
}

static void divide_counters(struct shares *shares, struct station *station)
{
    shares->available = station->counters->lent ? 0 : shares->pmu->counters & ~station->held;
    station->all_fit = divide_as(shares, station, true) || divide_as(shares, station, false);
}

void shares_divide(struct station *station)
{
    struct counters *counters = station->counters;
    struct shares shares = {.pmu = machine_core_pmu(counters->machine, station->cpu)};
    struct rig *rig;

    if (!shares.pmu || !station->online) {
        set_tasks_fit(station, true);
        return;
    }
    divide_counters(&shares, station);
    if (events_of(&shares, 0, ARRAY_LENGTH(shares.tenants)) && rivals_probe_is_free(station)) {
        rivals_probe(station);
        divide_counters(&shares, station);
    }

    size_t others = events_of(&shares, TENANT_CPU + 1, KINDS) +
                    events_of(&shares, KINDS + TENANT_CPU + 1, ARRAY_LENGTH(shares.tenants));

    TAILQ_FOREACH (rig, &station->rigs, link)
        if (rig->pmu->kind == PMU_CORE)
            set_terms(&shares, rig, others);
    set_tasks_fit(station, counters->lent || shares.tenants[TENANT_TASKS].fits);
}

static bool refuse(const struct shares *shares, const struct station *station, const char *why,
                   enum error_kind kind, struct error *error)
{
    return FAIL(error, kind,
                "cannot pin: %s. CPU %d has %u counters (%u general, %u held by other programs); "
                "pinned sessions would need %zu, and %zu other events are being counted. Pin fewer "
                "events, or leave out `pinned`",
                why, station->cpu, counter_count(shares->pmu->counters),
                counter_count(shares->pmu->general), counter_count(station->held),
                events_of(shares, KINDS, ARRAY_LENGTH(shares->tenants)),
                events_of(shares, 0, KINDS));
}

bool shares_admit_pinned(struct station *station, struct error *error)
{
    struct shares shares = {.pmu = machine_core_pmu(station->counters->machine, station->cpu)};

    if (!shares.pmu || !station->online)
        return true;
    if (rivals_probe_is_free(station))
        rivals_probe(station);
    shares.available = shares.pmu->counters & ~station->held;
    if (divide_as(&shares, station, false))
        return true;
    /* So that asking again finds the counters, if their holder has left. */
    if (station->held)
        station_suspect(station);
    for (size_t i = KINDS; i < ARRAY_LENGTH(shares.tenants); i++)
        if (!shares.tenants[i].fits)
            return refuse(&shares, station, "the events do not fit",
                          station->held ? ERROR_BUSY : ERROR_LIMIT, error);
    for (size_t i = 0; i < KINDS; i++)
        if (shares.tenants[i].starved)
            return refuse(&shares, station, "it would starve other sessions", ERROR_BUSY, error);
    return true;
}
