#include "daemon/counter/rig.h"

#include "daemon/counter/rota.h"
#include "daemon/counter/station.h"

struct rig *rig_find(struct station *station, const struct scope *scope, const struct pmu *pmu)
{
    struct rig *rig;

    TAILQ_FOREACH (rig, &station->rigs, link)
        if (rig->scope == scope && rig->pmu == pmu)
            break;
    return rig;
}

static struct rig *rig_new(struct station *station, struct scope *scope, const struct pmu *pmu)
{
    struct rig *rig = malloc(sizeof(*rig));

    if (!rig)
        return NULL;
    *rig = (struct rig){
        .station = station,
        .scope = scope,
        .pmu = pmu,
        .read_at = loop_now(station->counters->loop),
        .duty = scope ? 0 : 1,
    };
    TAILQ_INIT(&rig->tallies);
    TAILQ_INIT(&rig->groups);
    TAILQ_INSERT_TAIL(&station->rigs, rig, link);
    if (scope) {
        scope->references++;
        scope->core_rigs += pmu->kind == PMU_CORE;
    }
    station_mark(rig, false);
    return rig;
}

static void rig_free(struct rig *rig)
{
    rig_drop_groups(rig);
    timer_stop(rig->station->counters->loop, &rig->timer);
    TAILQ_REMOVE(&rig->station->rigs, rig, link);
    if (rig->scope)
        rig->scope->core_rigs -= rig->pmu->kind == PMU_CORE;
    scope_put(rig->scope);
    free(rig);
}

static struct tally *tally_find(const struct rig *rig, const struct order_line *line, bool pinned)
{
    struct tally *tally;

    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (tally->bundle == line->bundle && tally->pinned == pinned &&
            encodings_count_the_same(&tally->encoding, line->encoding))
            break;
    return tally;
}

struct tally *tally_get(struct station *station, struct scope *scope, const struct order_line *line,
                        bool pinned)
{
    const struct pmu *pmu = line->encoding->pmu;
    struct rig *rig = rig_find(station, scope, pmu);

    if (!rig && !(rig = rig_new(station, scope, pmu)))
        return NULL;
    pinned &= pmu->kind == PMU_CORE;

    struct tally *tally = tally_find(rig, line, pinned);

    if (!tally) {
        tally = malloc(sizeof(*tally));
        if (!tally)
            return NULL;
        *tally = (struct tally){
            .encoding = *line->encoding,
            .bundle = line->bundle,
            .tight = line->tight,
            .pinned = pinned,
            .rig = rig,
        };
        TAILQ_INSERT_TAIL(&rig->tallies, tally, link);
    }
    tally->references++;
    if (!tally->group)
        station_mark(rig, false);
    return tally;
}

void tally_put(struct tally *tally)
{
    if (--tally->references)
        return;
    TAILQ_REMOVE(&tally->rig->tallies, tally, link);
    station_mark(tally->rig, true);
    free(tally);
}

/* An uncore PMU can be reached through any CPU of its package. */
static int reachable_cpu(const struct rig *rig)
{
    const struct machine *machine = rig->station->counters->machine;
    int own = rig->station->cpu;

    if (rig->station->online || rig->pmu->kind != PMU_UNCORE)
        return own;
    CPUSET_FOREACH (cpu, &rig->pmu->cpus)
        if (machine_place(machine, cpu).package == machine_place(machine, own).package)
            return cpu;
    return own;
}

bool rig_is_online(const struct rig *rig)
{
    return rig->station->online || reachable_cpu(rig) != rig->station->cpu;
}

struct place rig_place(const struct rig *rig)
{
    return (struct place){
        .kernel = rig->station->counters->kernel,
        .cpu = reachable_cpu(rig),
        .cgroup = rig->scope ? rig->scope->handle : KERNEL_NO_HANDLE,
    };
}

void rig_drop_group(struct rig *rig, struct group *group)
{
    struct tally *tally;

    if (!group)
        return;
    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (tally->group == group)
            tally->group = NULL;
    rig->pinned = rig->pinned == group ? NULL : rig->pinned;
    rig->steady = rig->steady == group ? NULL : rig->steady;
    rig->clock = rig->clock == group ? NULL : rig->clock;
    TAILQ_REMOVE(&rig->groups, group, link);
    group_free(group);
}

void rig_drop_groups(struct rig *rig)
{
    struct tally *tally;

    rota_free(rota_stop(rig));
    while (!TAILQ_EMPTY(&rig->groups))
        rig_drop_group(rig, TAILQ_FIRST(&rig->groups));
    TAILQ_FOREACH (tally, &rig->tallies, link)
        series_finish(&tally->series);
}

void rig_apply(struct rig *rig)
{
    if (TAILQ_EMPTY(&rig->tallies)) {
        rig_free(rig);
        return;
    }
    if (rig->doubted)
        rig_read(rig);
    rig->doubted = false;
    rig->failure = 0;
    /* The kernel moves an uncore PMU's events to another CPU by itself. */
    if (!rig->station->online && rig->pmu->kind != PMU_UNCORE)
        rig_drop_groups(rig);
    else if (rig->pmu->kind == PMU_CORE)
        layout_apply(rig);
    else
        plain_apply(rig);
}
