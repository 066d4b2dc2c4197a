#include "daemon/counter/watch.h"

#include <errno.h>
#include <stdio.h>

#include "daemon/counter/station.h"

#define NO_CPU (-1)

struct hold {
    struct tally *tally;
    size_t column;
    struct baseline baseline;
};

struct watch {
    struct counters *counters;
    enum { WATCH_OPENED, WATCH_READ, WATCH_COUNTING } state;
    size_t count;
    struct hold holds[];
};

static int first_in_package(const struct machine *machine, const struct cpuset *cpus, int package)
{
    CPUSET_FOREACH (cpu, cpus)
        if (machine_place(machine, cpu).package == package)
            return cpu;
    return NO_CPU;
}

/* A package is counted once if the session has any of its CPUs, even none of the cpumask's. */
static int uncore_cpu(const struct machine *machine, const struct pmu *pmu, const struct site *site)
{
    int package = machine_place(machine, site->cpu).package;
    struct cpuset hosts = pmu->cpus;

    if (site->late && first_in_package(machine, site->company, package) != NO_CPU)
        return NO_CPU;
    if (cpuset_has(&pmu->cpus, site->cpu))
        return site->cpu;
    cpuset_intersect(&hosts, site->company);
    if (!site->late && (first_in_package(machine, &hosts, package) != NO_CPU ||
                        first_in_package(machine, site->company, package) != site->cpu))
        return NO_CPU;
    return first_in_package(machine, &pmu->cpus, package);
}

/* Where a line is opened for this site. */
static int line_cpu(const struct machine *machine, const struct order_line *line,
                    const struct site *site)
{
    const struct pmu *pmu = line->encoding->pmu;

    if (pmu->kind == PMU_UNCORE)
        return uncore_cpu(machine, pmu, site);
    if (pmu->kind == PMU_CORE && pmu != machine_core_pmu(machine, site->cpu))
        return NO_CPU;
    return site->cpu;
}

static bool is_counted(struct counters *counters, const struct site *site, int cpu,
                       const struct encoding *encoding)
{
    struct station *station = cpu < counters->station_count ? counters->stations[cpu] : NULL;
    const struct rig *rig = station ? rig_find(station, site->scope, encoding->pmu) : NULL;

    for (const struct tally *tally = rig ? TAILQ_FIRST(&rig->tallies) : NULL; tally;
         tally = TAILQ_NEXT(tally, link))
        if (encodings_count_the_same(&tally->encoding, encoding))
            return true;
    return false;
}

static bool repeats(const struct order *order, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (encodings_count_the_same(order->lines[i].encoding, order->lines[index].encoding))
            return true;
    return false;
}

/* Each group has a leader. A rota's also have cycles, and it has a spacer or a clock. */
static size_t core_overhead(const struct pmu *pmu, size_t events)
{
    size_t general = counter_count(pmu->general) ? counter_count(pmu->general) : 1;

    return events <= counter_count(pmu->counters) ? 1 : 2 * (events / general + 2) + general;
}

size_t watch_cost(struct counters *counters, const struct order *order, const struct site *site,
                  bool alone)
{
    size_t events[PMU_UNCORE + 1] = {0};

    for (size_t i = 0; i < order->count; i++) {
        const struct encoding *encoding = order->lines[i].encoding;
        int cpu = line_cpu(counters->machine, &order->lines[i], site);

        if (cpu != NO_CPU && (alone || !is_counted(counters, site, cpu, encoding)) &&
            !repeats(order, i))
            events[encoding->pmu->kind]++;
    }

    size_t core = events[PMU_CORE];

    if (core)
        core += core_overhead(machine_core_pmu(counters->machine, site->cpu), core);
    return events[PMU_SOFTWARE] + (events[PMU_SOFTWARE] > 0) + core + 2 * events[PMU_PER_CPU] +
           events[PMU_UNCORE];
}

static bool take_holds(struct watch *watch, const struct order *order, const struct site *site,
                       struct error *error)
{
    struct station *pinning = NULL;

    for (size_t i = 0; i < order->count; i++) {
        const struct order_line *line = &order->lines[i];
        int cpu = line_cpu(watch->counters->machine, line, site);

        if (cpu == NO_CPU)
            continue;

        struct station *station = counters_station(watch->counters, cpu);
        struct tally *tally = station ? tally_get(station, site->scope, line, order->pinned) : NULL;

        if (!tally)
            return FAIL_MEMORY(error);
        watch->holds[watch->count++] = (struct hold){.tally = tally, .column = line->column};
        if (tally->pinned && tally->references == 1)
            pinning = station;
    }
    /* A session that was admitted is not turned away from a CPU that joins it later. */
    return !pinning || site->late || shares_admit_pinned(pinning, error);
}

struct watch *watch_open(struct counters *counters, const struct order *order,
                         const struct site *site, struct error *error)
{
    struct watch *watch = malloc(sizeof(*watch) + order->count * sizeof(struct hold));

    if (!watch) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *watch = (struct watch){.counters = counters};
    if (take_holds(watch, order, site, error))
        return watch;
    watch_close(watch);
    return NULL;
}

void watch_close(struct watch *watch)
{
    for (size_t i = 0; watch && i < watch->count; i++)
        tally_put(watch->holds[i].tally);
    free(watch);
}

static bool is_settled(const struct watch *watch)
{
    const struct station *settled = NULL;

    for (size_t i = 0; i < watch->count; i++) {
        struct station *station = watch->holds[i].tally->rig->station;

        if (station != settled && station->ticket && !station_step(station))
            return false;
        settled = station;
    }
    return true;
}

static bool check_sources(const struct watch *watch, struct error *error)
{
    for (size_t i = 0; i < watch->count; i++) {
        const struct tally *tally = watch->holds[i].tally;
        const struct rig *rig = tally->rig;
        char target[160];

        /* ENODEV: the CPU has just gone offline, and the notice is on its way. */
        if (tally->group || !rig->failure || rig->failure == ENODEV)
            continue;
        if (rig->scope && rig->failure == ENOENT)
            return FAIL(error, ERROR_NO_SUCH_TARGET,
                        "cannot count cgroup \"%.200s\": it is gone, or has no perf_event "
                        "controller; enable one in its parent's cgroup.subtree_control",
                        rig->scope->path);
        snprintf(target, sizeof(target), "CPU %d%s%.120s", rig->station->cpu,
                 rig->scope ? " for cgroup " : "", rig->scope ? rig->scope->path : "");
        return group_explain(rig->failure, target, error);
    }
    return true;
}

static void read_all(struct watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        size_t first = 0;

        while (watch->holds[first].tally->rig != watch->holds[i].tally->rig)
            first++;
        if (first == i)
            rig_read(watch->holds[i].tally->rig);
    }
}

enum progress watch_start(struct watch *watch, struct error *error)
{
    if (!is_settled(watch))
        return PROGRESS_MORE;
    read_all(watch);
    /* That read may show that the new groups cannot run. Let the station answer that, once. */
    if (watch->state == WATCH_OPENED) {
        watch->state = WATCH_READ;
        if (!is_settled(watch))
            return PROGRESS_MORE;
    }
    for (size_t i = 0; i < watch->count; i++)
        watch->holds[i].baseline = baseline_of(&watch->holds[i].tally->series);
    watch->state = WATCH_COUNTING;
    return check_sources(watch, error) ? PROGRESS_DONE : PROGRESS_FAILED;
}

bool watch_refresh(struct watch *watch, uint64_t not_before)
{
    for (size_t i = 0; watch->state == WATCH_COUNTING && i < watch->count; i++) {
        struct rig *rig = watch->holds[i].tally->rig;

        if (rig->read_at < not_before) {
            rig_read(rig);
            return true;
        }
    }
    return false;
}

void watch_note_read_times(const struct watch *watch, struct read_times *times)
{
    for (size_t i = 0; i < watch->count; i++) {
        uint64_t read_at = watch->holds[i].tally->rig->read_at;

        times->oldest = read_at < times->oldest ? read_at : times->oldest;
        times->newest = read_at > times->newest ? read_at : times->newest;
    }
}

void watch_add_to(const struct watch *watch, struct total *row)
{
    for (size_t i = 0; watch->state == WATCH_COUNTING && i < watch->count; i++) {
        const struct hold *hold = &watch->holds[i];

        if (hold->column != ORDER_NO_COLUMN)
            total_add_series(&row[hold->column], &hold->tally->series, &hold->baseline);
    }
}
