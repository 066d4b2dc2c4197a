#include "daemon/counter/shares.h"

/* KIND_COUNT for a cgroup that is nested too deeply. */
static size_t kind_of(const struct pmu_context *pmu_ctx)
{
    if (!pmu_ctx->cgroup)
        return KIND_CPU;

    size_t level = cgroup_ref_level(pmu_ctx->cgroup);

    return KIND_CGROUP + (level < CGROUP_LEVELS ? level : CGROUP_LEVELS);
}

bool shares_divide(struct shares *shares, enum placement_rule rule)
{
    struct consumer *unpinned = shares->consumers;
    struct consumer *pinned = shares->consumers + KIND_COUNT;
    const struct pmu_context *pmu_ctx;

    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        unpinned[kind] = (struct consumer){.precedence = PRECEDENCE_CGROUP};
        pinned[kind] = (struct consumer){.precedence = PRECEDENCE_CGROUP_PINNED, .pinned = true};
    }
    unpinned[KIND_CPU].precedence = PRECEDENCE_CPU;
    pinned[KIND_CPU].precedence = PRECEDENCE_CPU_PINNED;
    unpinned[KIND_PROCESS].precedence = PRECEDENCE_TASK;
    pinned[KIND_PROCESS].precedence = PRECEDENCE_TASK_PINNED;
    TAILQ_FOREACH (pmu_ctx, shares->pmu_contexts, link) {
        struct demand pinned_demand;
        struct demand rest;

        if (pmu_ctx->pmu->kind != PMU_CORE || kind_of(pmu_ctx) == KIND_COUNT)
            continue;
        layout_demand(&pmu_ctx->layout, rule, &pinned_demand, &rest);
        demand_cover(&unpinned[kind_of(pmu_ctx)].demand, &rest);
        demand_cover(&pinned[kind_of(pmu_ctx)].demand, &pinned_demand);
    }
    task_list_demand(shares->tasks, shares->pmu, &unpinned[KIND_PROCESS], &pinned[KIND_PROCESS]);
    return divide(shares->consumers, ARRAY_LENGTH(shares->consumers),
                  (struct counter_pool){shares->available, shares->pmu->general,
                                        shares->pmu->assigns_in_order});
}

/* The events of the kinds from `first` on. */
static size_t count_events(const struct shares *shares, enum pinning pinning, size_t first)
{
    const struct consumer *consumers = shares->consumers + (pinning == PINNED ? KIND_COUNT : 0);
    size_t events = 0;

    for (size_t kind = first; kind < KIND_COUNT; kind++)
        events += demand_size(&consumers[kind].demand);
    return events;
}

bool shares_are_wanted(const struct shares *shares)
{
    return count_events(shares, UNPINNED, KIND_CPU) || count_events(shares, PINNED, KIND_CPU);
}

/* Other programs count as one. */
static size_t count_users(const struct shares *shares)
{
    size_t users = shares->available != shares->pmu->counters;

    for (size_t i = 0; i < ARRAY_LENGTH(shares->consumers); i++)
        users += shares->consumers[i].share != 0;
    return users;
}

struct allocation shares_allocation(const struct shares *shares, const struct pmu_context *pmu_ctx)
{
    size_t kind = kind_of(pmu_ctx);

    if (kind == KIND_COUNT)
        return (struct allocation){0};
    return (struct allocation){
        .pinned_share = shares->consumers[KIND_COUNT + kind].share,
        .share = shares->consumers[kind].share,
        .room = shares->available & ~shares->consumers[KIND_COUNT + KIND_CPU].share,
        .held = shares->pmu->counters & ~shares->available,
        .room_is_shared = count_events(shares, UNPINNED, KIND_PROCESS) ||
                          count_events(shares, PINNED, KIND_PROCESS),
        .has_cgroups = count_events(shares, UNPINNED, KIND_CGROUP) > 0,
        .order_matters = shares->pmu->assigns_in_order && count_users(shares) > 1,
    };
}

bool shares_fit_tasks(const struct shares *shares)
{
    return shares->consumers[KIND_PROCESS].fits;
}

bool shares_starve_tasks(const struct shares *shares)
{
    return shares->consumers[KIND_PROCESS].starved;
}

static bool refuse(const struct shares *shares, int cpu, const char *why, enum error_kind kind,
                   struct error *error)
{
    const struct pmu *pmu = shares->pmu;

    return FAIL(error, kind,
                "cannot pin: %s. CPU %d has %u counters (%u general, %u held by other programs); "
                "pinned sessions would need %zu, and %zu other events are being counted. Pin fewer "
                "events, or leave out `pinned`",
                why, cpu, counter_count(pmu->counters), counter_count(pmu->general),
                counter_count(pmu->counters & ~shares->available),
                count_events(shares, PINNED, KIND_CPU), count_events(shares, UNPINNED, KIND_CPU));
}

bool shares_admit_pinned(const struct shares *shares, int cpu, struct error *error)
{
    enum error_kind no_room = shares->available == shares->pmu->counters ? ERROR_LIMIT : ERROR_BUSY;

    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (!shares->consumers[KIND_COUNT + kind].fits)
            return refuse(shares, cpu, "the events do not fit", no_room, error);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (shares->consumers[kind].starved)
            return refuse(shares, cpu, "it would starve other sessions", ERROR_BUSY, error);
    return true;
}
