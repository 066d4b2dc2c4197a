/*
 * A counter set is opened, then read, then counting. Opening only takes references to virtual
 * counters. Starting waits for the CPU contexts to settle, reads once to see that the groups run,
 * and takes the baselines that its counts start from.
 */
#include "daemon/counter/counter_set.h"

#include <errno.h>
#include <stdio.h>

#include "daemon/counter/cpu_context.h"

#define NO_CPU (-1)

struct counter_ref {
    struct pmu_context *pmu_ctx;
    struct vcounter *vcounter;
    size_t column;
    struct baseline baseline;
};

struct counter_set {
    struct scheduler *scheduler;
    enum { COUNTER_SET_OPENED, COUNTER_SET_READ, COUNTER_SET_COUNTING } state;
    /* Its `attribution` is NULL unless it is attributed. */
    struct attribution_client client;
    size_t count;
    struct counter_ref refs[];
};

/*
 * A unit is counted once if the session has any of its CPUs: for the one in the cpumask, or else
 * for the first. Returns the CPU to open it on.
 */
static int uncore_cpu(const struct pmu *pmu, const struct counter_target *target)
{
    int first = pmu_first_in_unit(pmu, target->company, target->cpu);

    if (target->late && first != NO_CPU)
        return NO_CPU;
    if (cpuset_has(&pmu->cpus, target->cpu))
        return target->cpu;

    int reader = pmu_first_in_unit(pmu, &pmu->cpus, target->cpu);

    if (reader == NO_CPU || target->late)
        return reader;
    return first == target->cpu && !cpuset_has(target->company, reader) ? reader : NO_CPU;
}

/* Where an item is opened for this target. */
static int item_cpu(const struct machine *machine, const struct event_item *item,
                    const struct counter_target *target)
{
    const struct pmu *pmu = item->encoding->pmu;

    if (pmu->kind == PMU_UNCORE)
        return uncore_cpu(pmu, target);
    if (pmu->kind == PMU_CORE && pmu != machine_core_pmu(machine, target->cpu))
        return NO_CPU;
    return target->cpu;
}

static bool is_counted(const struct scheduler *scheduler, const struct counter_target *target,
                       int cpu, const struct encoding *encoding)
{
    const struct cpu_context *cpu_ctx = scheduler_find_cpu(scheduler, cpu);

    if (!cpu_ctx)
        return false;

    const struct pmu_context *pmu_ctx =
        cpu_context_find(cpu_ctx, target->cgroup_ref, encoding->pmu);

    return pmu_ctx && vcounter_find(&pmu_ctx->vcounters, encoding);
}

static bool repeats(const struct event_list *event_list, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (encodings_count_the_same(event_list->items[i].encoding,
                                     event_list->items[index].encoding))
            return true;
    return false;
}

/* Each group has a leader. A rotation's also have cycles, and it has a delay group or a clock. */
static size_t core_overhead(const struct pmu *pmu, size_t events)
{
    size_t general = counter_count(pmu->general) ? counter_count(pmu->general) : 1;

    return events <= counter_count(pmu->counters) ? 1 : 2 * (events / general + 2) + general;
}

size_t counter_set_cost(struct scheduler *scheduler, const struct event_list *event_list,
                        const struct counter_target *target, bool alone)
{
    const struct machine *machine = scheduler_env(scheduler)->machine;
    size_t events[PMU_UNCORE + 1] = {0};

    for (size_t i = 0; i < event_list->count; i++) {
        const struct encoding *encoding = event_list->items[i].encoding;
        int cpu = item_cpu(machine, &event_list->items[i], target);

        if (cpu != NO_CPU && (alone || !is_counted(scheduler, target, cpu, encoding)) &&
            !repeats(event_list, i))
            events[encoding->pmu->kind]++;
    }

    size_t core = events[PMU_CORE];

    if (core)
        core += core_overhead(machine_core_pmu(machine, target->cpu), core);
    return events[PMU_SOFTWARE] + (events[PMU_SOFTWARE] > 0) + core + 2 * events[PMU_PER_CPU] +
           events[PMU_UNCORE];
}

/* Passes a PMU context's flags up. */
static void follow_up(const struct counter_set *set, struct pmu_context *pmu_ctx)
{
    cpu_context_follow_up(scheduler_find_cpu(set->scheduler, pmu_ctx->cpu->id), pmu_ctx);
    scheduler_follow_up(set->scheduler, pmu_ctx->cpu->id);
}

static bool take_refs(struct counter_set *set, const struct event_list *event_list,
                      const struct counter_target *target, struct error *error)
{
    bool pins_more = false;

    for (size_t i = 0; i < event_list->count; i++) {
        const struct event_item *item = &event_list->items[i];
        struct counter_ref ref = {.column = item->column};
        int cpu = item_cpu(scheduler_env(set->scheduler)->machine, item, target);

        if (cpu == NO_CPU)
            continue;

        struct cpu_context *cpu_ctx = scheduler_open_cpu(set->scheduler, cpu);

        if (cpu_ctx)
            ref.pmu_ctx = cpu_context_open(cpu_ctx, target->cgroup_ref, item->encoding->pmu);
        if (!ref.pmu_ctx)
            return FAIL_MEMORY(error);
        ref.vcounter = pmu_context_get(ref.pmu_ctx, item, event_list->pinned ? PINNED : UNPINNED);
        follow_up(set, ref.pmu_ctx);
        if (!ref.vcounter)
            return FAIL_MEMORY(error);
        set->refs[set->count++] = ref;
        if (ref.vcounter->pinned && ref.vcounter->references == 1)
            pins_more = true;
    }
    /* A session that was admitted is not turned away from a CPU that joins it later. */
    if (!pins_more || target->late)
        return true;

    bool admitted =
        cpu_context_admit_pinned(scheduler_find_cpu(set->scheduler, target->cpu), error);

    scheduler_follow_up(set->scheduler, target->cpu);
    return admitted;
}

struct counter_set *counter_set_open(struct scheduler *scheduler,
                                     const struct event_list *event_list,
                                     const struct counter_target *target, struct error *error)
{
    struct counter_set *set = malloc(sizeof(*set) + event_list->count * sizeof(struct counter_ref));

    if (!set)
        return error_no_memory(error);
    *set = (struct counter_set){.scheduler = scheduler};
    if (take_refs(set, event_list, target, error))
        return set;
    counter_set_close(set);
    return NULL;
}

bool counter_set_attribute(struct counter_set *set, struct attribution_listener *listener)
{
    struct attribution_client *client = &set->client;
    struct attribution *attribution = NULL;

    if (client->events)
        return true;
    client->events = calloc(set->count + 1, sizeof(*client->events));
    if (!client->events)
        return false;
    for (size_t i = 0; i < set->count; i++) {
        const struct counter_ref *ref = &set->refs[i];

        if (ref->column == EVENT_NO_COLUMN || ref->pmu_ctx->pmu->kind == PMU_UNCORE)
            continue;
        attribution = ref->pmu_ctx->cpu->attribution;
        client->events[client->count++] =
            (struct attributed_event){.vcounter = ref->vcounter, .column = ref->column};
    }
    client->listener = listener;
    client->attribution = attribution;
    if (attribution)
        attribution_join(client);
    return true;
}

void counter_set_close(struct counter_set *set)
{
    if (!set)
        return;
    if (set->client.attribution)
        attribution_leave(&set->client);
    free(set->client.events);
    for (size_t i = 0; i < set->count; i++) {
        pmu_context_put(set->refs[i].pmu_ctx, set->refs[i].vcounter);
        follow_up(set, set->refs[i].pmu_ctx);
    }
    free(set);
}

/* Does one step for the first CPU context that needs one. Returns true if none did. */
static bool settle(const struct counter_set *set)
{
    int settled = NO_CPU;

    for (size_t i = 0; i < set->count; i++) {
        int cpu = set->refs[i].pmu_ctx->cpu->id;

        if (cpu != settled && !scheduler_step(set->scheduler, cpu))
            return false;
        settled = cpu;
    }
    return true;
}

static bool check_sources(const struct counter_set *set, struct error *error)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct pmu_context *pmu_ctx = set->refs[i].pmu_ctx;
        int failure = pmu_ctx->failure;
        char target[160];

        /* ENODEV: the CPU has just gone offline, and the notice is on its way. */
        if (set->refs[i].vcounter->group || !failure || failure == ENODEV)
            continue;
        if (pmu_ctx->cgroup && failure == ENOENT)
            return FAIL(error, ERROR_NO_SUCH_TARGET,
                        "cannot count cgroup \"%.200s\": it is gone, or has no perf_event "
                        "controller; enable one in its parent's cgroup.subtree_control",
                        pmu_ctx->cgroup->path);
        if (pmu_ctx->cgroup)
            snprintf(target, sizeof(target), "CPU %d for cgroup %.120s", pmu_ctx->cpu->id,
                     pmu_ctx->cgroup->path);
        else
            snprintf(target, sizeof(target), "CPU %d", pmu_ctx->cpu->id);
        return group_explain(failure, target, error);
    }
    return true;
}

static void read_context(const struct counter_set *set, struct pmu_context *pmu_ctx)
{
    pmu_context_read(pmu_ctx);
    follow_up(set, pmu_ctx);
}

/* Through the core's groups if they are attributed, since reading those shows contention. */
static void collect(const struct counter_set *set)
{
    struct attribution *attribution = set->client.attribution;
    int cpu = attribution->cpu->id;
    struct pmu_context *core = NULL;

    if (attribution->has_core_events)
        core = cpu_context_find(scheduler_find_cpu(set->scheduler, cpu), NULL,
                                machine_core_pmu(attribution->cpu->env->machine, cpu));
    if (core)
        read_context(set, core);
    else
        attribution_collect(attribution);
}

bool counter_set_drain(struct counter_set *set)
{
    const struct attribution *attribution = set->client.attribution;

    if (!attribution ||
        !kernel_attribution_is_filling(attribution->cpu->env->kernel, attribution->cpu->id))
        return false;
    collect(set);
    return true;
}

static void read_all(struct counter_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        size_t first = 0;

        while (set->refs[first].pmu_ctx != set->refs[i].pmu_ctx)
            first++;
        if (first == i)
            read_context(set, set->refs[i].pmu_ctx);
    }
}

enum progress counter_set_start(struct counter_set *set, struct error *error)
{
    if (!settle(set))
        return PROGRESS_MORE;
    read_all(set);
    /* That read may show that the new groups cannot run. Let the CPU context answer that, once. */
    if (set->state == COUNTER_SET_OPENED) {
        set->state = COUNTER_SET_READ;
        if (!settle(set))
            return PROGRESS_MORE;
    }
    for (size_t i = 0; i < set->count; i++)
        set->refs[i].baseline = baseline_of(&set->refs[i].vcounter->estimator);
    if (set->client.attribution) {
        attribution_collect(set->client.attribution);
        set->client.listening = true;
    }
    set->state = COUNTER_SET_COUNTING;
    return check_sources(set, error) ? PROGRESS_DONE : PROGRESS_FAILED;
}

bool counter_set_refresh(struct counter_set *set, uint64_t not_before)
{
    for (size_t i = 0; set->state == COUNTER_SET_COUNTING && i < set->count; i++) {
        struct pmu_context *pmu_ctx = set->refs[i].pmu_ctx;

        if (pmu_ctx->read_at < not_before) {
            read_context(set, pmu_ctx);
            return true;
        }
    }
    if (!set->client.listening || set->client.attribution->collected_at >= not_before)
        return false;
    collect(set);
    return true;
}

static void widen(struct read_times *times, uint64_t read_at)
{
    if (read_at < times->oldest)
        times->oldest = read_at;
    if (read_at > times->newest)
        times->newest = read_at;
}

void counter_set_note_read_times(const struct counter_set *set, struct read_times *times)
{
    for (size_t i = 0; i < set->count; i++)
        widen(times, set->refs[i].pmu_ctx->read_at);
    if (set->client.listening)
        widen(times, set->client.attribution->collected_at);
}

void counter_set_mark_present(const struct counter_set *set, struct total *row)
{
    for (size_t i = 0; i < set->client.count; i++)
        row[set->client.events[i].column].present = true;
}

void counter_set_add_to(const struct counter_set *set, struct total *row)
{
    for (size_t i = 0; set->state == COUNTER_SET_COUNTING && i < set->count; i++) {
        const struct counter_ref *ref = &set->refs[i];

        if (ref->column != EVENT_NO_COLUMN)
            total_add_estimator(&row[ref->column], &ref->vcounter->estimator, &ref->baseline);
    }
}
