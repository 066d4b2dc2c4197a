/*
 * Decides who may use which of a CPU's counters. The consumers are those who can be counting at one
 * instant: the whole CPU, one process, and one cgroup for each level of nesting. Each has a pinned
 * twin.
 */
#include "daemon/counter/cpu_context.h"

/* Deeper cgroups share the last level, and report gaps when they collide. */
#define LEVELS 6

enum { CONSUMER_CPU, CONSUMER_PROCESSES, CONSUMER_CGROUPS, KINDS = CONSUMER_CGROUPS + LEVELS };

struct shares {
    const struct pmu *pmu;
    counter_mask available;
    /* The unpinned ones, then their pinned twins. */
    struct consumer consumers[2 * KINDS];
};

static size_t kind_of(const struct pmu_context *pmu_ctx)
{
    size_t level = pmu_ctx->cgroup_ref ? cgroup_ref_level(pmu_ctx->cgroup_ref) : 0;

    return pmu_ctx->cgroup_ref ? CONSUMER_CGROUPS + (level < LEVELS ? level : LEVELS - 1)
                               : CONSUMER_CPU;
}

static enum precedence precedence_of(size_t kind, bool pinned)
{
    if (kind == CONSUMER_CPU)
        return pinned ? PRECEDENCE_CPU_PINNED : PRECEDENCE_CPU;
    if (kind == CONSUMER_PROCESSES)
        return pinned ? PRECEDENCE_TASK_PINNED : PRECEDENCE_TASK;
    return PRECEDENCE_CGROUP;
}

static void gather(struct shares *shares, const struct cpu_context *cpu_ctx, bool sticky)
{
    struct consumer *consumers = shares->consumers;
    const struct pmu_context *pmu_ctx;

    for (size_t i = 0; i < ARRAY_LENGTH(shares->consumers); i++)
        consumers[i] = (struct consumer){.pinned = i >= KINDS,
                                         .precedence = precedence_of(i % KINDS, i >= KINDS)};
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        struct demand pinned;
        struct demand rest;

        if (pmu_ctx->pmu->kind != PMU_CORE)
            continue;
        layout_demand(pmu_ctx, sticky, &pinned, &rest);
        demand_cover(&consumers[kind_of(pmu_ctx)].demand, &rest);
        demand_cover(&consumers[KINDS + kind_of(pmu_ctx)].demand, &pinned);
    }
    task_list_demand(&cpu_ctx->scheduler->tasks, shares->pmu, &consumers[CONSUMER_PROCESSES],
                     &consumers[KINDS + CONSUMER_PROCESSES]);
}

static bool divide_as(struct shares *shares, const struct cpu_context *cpu_ctx, bool sticky)
{
    gather(shares, cpu_ctx, sticky);
    return divide(shares->consumers, ARRAY_LENGTH(shares->consumers),
                  (struct counter_pool){shares->available, shares->pmu->general,
                                        shares->pmu->seats_in_order});
}

static size_t events_of(const struct shares *shares, size_t first, size_t end)
{
    size_t events = 0;

    for (size_t i = first; i < end; i++)
        events += demand_size(&shares->consumers[i].demand);
    return events;
}

static bool has_neighbours(const struct shares *shares)
{
    size_t consumers = shares->available != shares->pmu->counters;

    for (size_t i = 0; i < ARRAY_LENGTH(shares->consumers); i++)
        consumers += shares->consumers[i].share != 0;
    return consumers > 1;
}

static void set_terms(const struct shares *shares, struct pmu_context *pmu_ctx, size_t others)
{
    struct terms old = pmu_ctx->terms;
    size_t kind = kind_of(pmu_ctx);

    pmu_ctx->terms = (struct terms){
        .pinned_share = shares->consumers[KINDS + kind].share,
        .share = shares->consumers[kind].share,
        .room = shares->available & ~shares->consumers[KINDS + CONSUMER_CPU].share,
        .crowded = others > 0,
        .orderly = shares->pmu->seats_in_order && has_neighbours(shares),
    };

    bool changed = old.share != pmu_ctx->terms.share ||
                   old.pinned_share != pmu_ctx->terms.pinned_share ||
                   old.orderly != pmu_ctx->terms.orderly ||
                   (pmu_ctx->rotation &&
                    (old.room != pmu_ctx->terms.room || old.crowded != pmu_ctx->terms.crowded));
    bool grows = counter_count(pmu_ctx->terms.share | pmu_ctx->terms.pinned_share) >
                 counter_count(old.share | old.pinned_share);

    if (changed)
        cpu_context_mark(pmu_ctx, !grows);
}

static void set_processes_fit(struct cpu_context *cpu_ctx, bool fit)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;

    if (fit == cpu_ctx->processes_fit)
        return;
    cpu_ctx->processes_fit = fit;
    if (fit)
        scheduler->tight_cpu_contexts--;
    else if (!scheduler->tight_cpu_contexts++)
        task_list_notify(&scheduler->tasks, TASK_NOTICE_OVERCOMMIT);
}

static void divide_counters(struct shares *shares, struct cpu_context *cpu_ctx)
{
    shares->available = cpu_ctx->scheduler->lent ? 0 : shares->pmu->counters & ~cpu_ctx->held;
    cpu_ctx->all_fit = divide_as(shares, cpu_ctx, true) || divide_as(shares, cpu_ctx, false);
}

void shares_divide(struct cpu_context *cpu_ctx)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;
    struct shares shares = {.pmu = machine_core_pmu(scheduler->env.machine, cpu_ctx->cpu)};
    struct pmu_context *pmu_ctx;

    if (!shares.pmu || !cpu_ctx->online) {
        set_processes_fit(cpu_ctx, true);
        return;
    }
    divide_counters(&shares, cpu_ctx);
    if (events_of(&shares, 0, ARRAY_LENGTH(shares.consumers)) && rivals_probe_is_free(cpu_ctx)) {
        rivals_probe(cpu_ctx);
        divide_counters(&shares, cpu_ctx);
    }

    size_t others = events_of(&shares, CONSUMER_CPU + 1, KINDS) +
                    events_of(&shares, KINDS + CONSUMER_CPU + 1, ARRAY_LENGTH(shares.consumers));

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (pmu_ctx->pmu->kind == PMU_CORE)
            set_terms(&shares, pmu_ctx, others);
    set_processes_fit(cpu_ctx, scheduler->lent || shares.consumers[CONSUMER_PROCESSES].fits);
}

static bool refuse(const struct shares *shares, const struct cpu_context *cpu_ctx, const char *why,
                   enum error_kind kind, struct error *error)
{
    return FAIL(error, kind,
                "cannot pin: %s. CPU %d has %u counters (%u general, %u held by other programs); "
                "pinned sessions would need %zu, and %zu other events are being counted. Pin fewer "
                "events, or leave out `pinned`",
                why, cpu_ctx->cpu, counter_count(shares->pmu->counters),
                counter_count(shares->pmu->general), counter_count(cpu_ctx->held),
                events_of(shares, KINDS, ARRAY_LENGTH(shares->consumers)),
                events_of(shares, 0, KINDS));
}

bool shares_admit_pinned(struct cpu_context *cpu_ctx, struct error *error)
{
    struct shares shares = {.pmu = machine_core_pmu(cpu_ctx->scheduler->env.machine, cpu_ctx->cpu)};

    if (!shares.pmu || !cpu_ctx->online)
        return true;
    if (rivals_probe_is_free(cpu_ctx))
        rivals_probe(cpu_ctx);
    shares.available = shares.pmu->counters & ~cpu_ctx->held;
    if (divide_as(&shares, cpu_ctx, false))
        return true;
    /* So that asking again finds the counters, if their holder has left. */
    if (cpu_ctx->held)
        cpu_context_suspect(cpu_ctx);
    for (size_t i = KINDS; i < ARRAY_LENGTH(shares.consumers); i++)
        if (!shares.consumers[i].fits)
            return refuse(&shares, cpu_ctx, "the events do not fit",
                          cpu_ctx->held ? ERROR_BUSY : ERROR_LIMIT, error);
    for (size_t i = 0; i < KINDS; i++)
        if (shares.consumers[i].starved)
            return refuse(&shares, cpu_ctx, "it would starve other sessions", ERROR_BUSY, error);
    return true;
}
