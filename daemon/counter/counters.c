#include "daemon/counter/station.h"
#include "daemon/counter/task.h"

/* Descriptors that counting leaves to connections and to groups that are being replaced. */
#define FEWEST_RESERVED 24
#define MOST_RESERVED 4096

struct counters *counters_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                              struct error *error)
{
    struct counters *counters = malloc(sizeof(*counters));

    if (!counters) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *counters = (struct counters){
        .loop = loop, .kernel = kernel, .machine = machine, .random = {kernel_random_seed(kernel)}};
    TAILQ_INIT(&counters->queue);
    TAILQ_INIT(&counters->waiters);
    return counters;
}

void counters_visit(struct counters *counters, void (*visit)(struct station *station))
{
    for (int cpu = 0; cpu < counters->station_count; cpu++)
        if (counters->stations[cpu])
            visit(counters->stations[cpu]);
}

static void free_station(struct station *station)
{
    /* Without tallies, applying a rig frees it. */
    while (!TAILQ_EMPTY(&station->rigs))
        rig_apply(TAILQ_FIRST(&station->rigs));
    timer_stop(station->counters->loop, &station->timer);
    free(station);
}

void counters_free(struct counters *counters)
{
    if (!counters)
        return;
    counters_visit(counters, free_station);
    job_stop(counters->loop, &counters->job);
    free(counters->stations);
    free(counters);
}

struct station *counters_station(struct counters *counters, int cpu)
{
    if (cpu >= counters->station_count) {
        int count = 2 * cpu + 1;
        struct station **stations =
            reallocarray(counters->stations, (size_t)count, sizeof(*stations));

        if (!stations)
            return NULL;
        while (counters->station_count < count)
            stations[counters->station_count++] = NULL;
        counters->stations = stations;
    }

    struct station *station = counters->stations[cpu];

    if (station || !(station = malloc(sizeof(*station))))
        return station;
    *station = (struct station){
        .counters = counters,
        .cpu = cpu,
        .online = cpuset_has(machine_online(counters->machine), cpu),
        .all_fit = true,
        .tasks_fit = true,
    };
    TAILQ_INIT(&station->rigs);
    TAILQ_INIT(&station->marked);
    return counters->stations[cpu] = station;
}

static void settle(struct job *job)
{
    struct counters *counters = CONTAINER_OF(job, struct counters, job);
    struct station *station = TAILQ_FIRST(&counters->queue);
    struct counters_waiter *waiter = TAILQ_FIRST(&counters->waiters);

    if (station || waiter)
        job_start(counters->loop, job, settle);
    if (waiter && (!station || station->ticket > waiter->turn)) {
        counters_cancel(counters, waiter);
        waiter->done(waiter);
    } else if (station && station_step(station)) {
        TAILQ_REMOVE(&counters->queue, station, link);
        station->ticket = 0;
    }
}

void counters_enqueue(struct station *station)
{
    struct counters *counters = station->counters;

    if (station->ticket)
        return;
    station->ticket = ++counters->last_ticket;
    TAILQ_INSERT_TAIL(&counters->queue, station, link);
    job_start(counters->loop, &counters->job, settle);
}

void counters_await(struct counters *counters, struct counters_waiter *waiter,
                    void (*done)(struct counters_waiter *waiter))
{
    counters_cancel(counters, waiter);
    *waiter =
        (struct counters_waiter){.done = done, .turn = counters->last_ticket, .waiting = true};
    TAILQ_INSERT_TAIL(&counters->waiters, waiter, link);
    job_start(counters->loop, &counters->job, settle);
}

void counters_cancel(struct counters *counters, struct counters_waiter *waiter)
{
    if (waiter->waiting)
        TAILQ_REMOVE(&counters->waiters, waiter, link);
    waiter->waiting = false;
}

static void follow_hotplug(struct station *station)
{
    struct counters *counters = station->counters;
    bool was_online = station->online;
    struct rig *rig;

    station->online = cpuset_has(machine_online(counters->machine), station->cpu);
    if (was_online ? !station->online : station->left_at == KERNEL_NEVER)
        station->left_at = loop_now(counters->loop);
    /* It may have gone and come back since the last notice, so every rig is checked. */
    TAILQ_FOREACH (rig, &station->rigs, link) {
        /* A CPU does no work while it is offline, so none of that time is missing. */
        if (!was_online && TAILQ_EMPTY(&rig->groups) && rig->read_at >= station->left_at)
            rig->read_at = loop_now(counters->loop);
        rig->doubted = true;
        station_mark(rig, false);
    }
    if (station->online != was_online)
        station_redivide(station);
}

static void doubt_absence(struct station *station)
{
    if (!station->online)
        station->left_at = KERNEL_NEVER;
}

void counters_follow_hotplug(struct counters *counters, bool updated)
{
    counters_visit(counters, follow_hotplug);
    if (!updated)
        counters_visit(counters, doubt_absence);
}

void counters_lend(struct counters *counters, bool lent)
{
    if (lent == counters->lent)
        return;
    counters->lent = lent;
    tasks_follow_loan(counters);
    counters_visit(counters, station_redivide);
}

static void add_to_status(const struct station *station, struct counters_status *status)
{
    const struct rig *rig;

    TAILQ_FOREACH (rig, &station->rigs, link)
        if (rig->rota)
            cpuset_add(&status->multiplexed, station->cpu);
    if (!station->tasks_fit)
        cpuset_add(&status->multiplexed, station->cpu);
    if (station->held && station->online)
        cpuset_add(&status->contested, station->cpu);
    if (station->online && counter_count(station->held) > status->most_held)
        status->most_held = counter_count(station->held);
}

size_t counters_descriptor_budget(struct counters *counters)
{
    size_t limit = kernel_descriptor_limit(counters->kernel);
    size_t reserved = limit / 8 < FEWEST_RESERVED ? FEWEST_RESERVED
                      : limit / 8 > MOST_RESERVED ? MOST_RESERVED
                                                  : limit / 8;

    return limit > reserved ? limit - reserved : 0;
}

void counters_status(struct counters *counters, struct counters_status *out)
{
    *out = (struct counters_status){
        .lent = counters->lent,
        .descriptors = kernel_handle_count(counters->kernel),
        .descriptor_budget = counters_descriptor_budget(counters),
    };
    for (int cpu = 0; cpu < counters->station_count; cpu++)
        if (counters->stations[cpu])
            add_to_status(counters->stations[cpu], out);
}

void counters_survey(struct counters *counters)
{
    /* The caller waits, so a large machine is only sampled. */
    uint64_t end = loop_now(counters->loop) + 2 * NS_PER_MS;
    size_t surveyed = 0;

    CPUSET_FOREACH (cpu, machine_online(counters->machine)) {
        struct station *station = counters_station(counters, cpu);

        if (surveyed++ >= 4 && loop_now(counters->loop) > end)
            return;
        if (station && rivals_probe_is_free(station))
            rivals_probe(station);
    }
}
