/*
 * A cgroup's row and the CPUs' rows must add up to the same total. So whenever a pool's estimate
 * grows, the CPU that fed it gains as much. Its doubts of the instant do not add up that way: they
 * are spread over the CPUs when a snapshot is taken.
 */
#include "daemon/source/pools.h"

/* Ticks of the timer without a count, after which a row's pools are settled and freed. */
#define IDLE_TICKS_LIVE 60
#define IDLE_TICKS_ENDED 3

struct pool {
    const struct pmu *pmu;
    unsigned turns;
    struct estimator estimator;
    /* The estimator as of its last change. */
    struct total total;
    /* The CPUs that fed it first and last, or NULL. */
    struct row *first_cpu, *last_cpu;
    struct pool *next;
};

struct row_pools {
    struct row *row;
    unsigned idle_ticks;
    /* It has had a count in the open interval. */
    bool fed;
    LIST_ENTRY(row_pools) link;
    /* A list for each column. */
    struct pool *columns[];
};

static void publish(struct pool *pool, size_t column)
{
    struct total before = pool->total;

    pool->total = (struct total){0};
    total_add_estimator(&pool->total, &pool->estimator, &(struct baseline){0});
    if (!pool->last_cpu)
        return;

    struct total growth = pool->total;

    total_subtract(&growth, &before);
    growth.edge_doubt = (struct doubt){0};
    growth.waiting_ns = 0;
    total_add(&pool->last_cpu->counts[column], &growth);
}

static void settle(struct pool *pool, struct row *row, size_t column)
{
    if (pool->last_cpu) {
        doubt_add(&pool->last_cpu->counts[column].doubt, pool->total.edge_doubt);
        pool->first_cpu->counts[column].waiting_ns += pool->total.waiting_ns;
    }
    total_freeze(&pool->total);
    total_add(&row->counts[column], &pool->total);
}

static void settle_row(const struct pools *pools, struct row_pools *row_pools)
{
    for (size_t column = 0; column < pools->rows->columns; column++) {
        for (struct pool *pool = row_pools->columns[column], *next; pool; pool = next) {
            next = pool->next;
            settle(pool, row_pools->row, column);
            free(pool);
        }
    }
    row_pools->row->pools = NULL;
    LIST_REMOVE(row_pools, link);
    free(row_pools);
}

static void close_row(const struct pools *pools, struct row_pools *row_pools)
{
    for (size_t column = 0; column < pools->rows->columns; column++) {
        for (struct pool *pool = row_pools->columns[column]; pool; pool = pool->next) {
            estimator_close(&pool->estimator, pool->turns * pool->pmu->tick_ns);
            publish(pool, column);
        }
    }
    row_pools->fed = false;
}

void pools_close_interval(struct pools *pools)
{
    struct row_pools *row_pools;

    if (!estimator_interval_ends(&pools->interval_began, loop_now(pools->loop)))
        return;
    LIST_FOREACH (row_pools, &pools->all, link)
        if (row_pools->fed)
            close_row(pools, row_pools);
}

static void settle_if_idle(const struct pools *pools, struct row_pools *row_pools)
{
    unsigned most_idle = row_pools->row->state == ROW_LIVE ? IDLE_TICKS_LIVE : IDLE_TICKS_ENDED;

    if (row_pools->idle_ticks++ >= most_idle)
        settle_row(pools, row_pools);
}

static void fade_weights(const struct rows *rows)
{
    for (size_t i = 0; i < rows->count && rows->all[i]->id < CPUSET_SIZE; i++)
        rows->all[i]->weight /= 4;
}

static void tick(struct timer *timer)
{
    struct pools *pools = CONTAINER_OF(timer, struct pools, timer);

    pools_close_interval(pools);
    for (struct row_pools *row_pools = LIST_FIRST(&pools->all), *next; row_pools;
         row_pools = next) {
        next = LIST_NEXT(row_pools, link);
        settle_if_idle(pools, row_pools);
    }
    if (pools->fed) {
        fade_weights(pools->rows);
        pools->fed = false;
    }
    if (!LIST_EMPTY(&pools->all))
        timer_start(pools->loop, timer, loop_now(pools->loop) + ESTIMATOR_INTERVAL_NS, tick);
}

/* NULL when out of memory. */
static struct pool *open_pool(struct pools *pools, struct row *row,
                              const struct attributed_count *count)
{
    if (!row->pools) {
        row->pools = calloc(1, sizeof(*row->pools) + pools->rows->columns * sizeof(struct pool *));
        if (!row->pools)
            return NULL;
        row->pools->row = row;
        LIST_INSERT_HEAD(&pools->all, row->pools, link);
    }
    row->pools->idle_ticks = 0;
    row->pools->fed = true;
    if (!pools->timer.armed)
        timer_start(pools->loop, &pools->timer, loop_now(pools->loop) + ESTIMATOR_INTERVAL_NS,
                    tick);

    struct pool **place = &row->pools->columns[count->column];

    while (*place && ((*place)->pmu != count->pmu || (*place)->turns != count->turns))
        place = &(*place)->next;
    if (!*place) {
        *place = malloc(sizeof(**place));
        if (*place)
            **place = (struct pool){.pmu = count->pmu, .turns = count->turns};
    }
    return *place;
}

/* Adds all that needs no estimate. */
static void add_plain(struct total *total, const struct attributed_count *count)
{
    if (!count->turns) {
        u128_add(&total->value, (struct u128){.low = count->slice.raw});
        u128_add(&total->raw, (struct u128){.low = count->slice.raw});
        u128_add(&total->enabled_ns, (struct u128){.low = count->slice.span_ns});
        u128_add(&total->running_ns, (struct u128){.low = count->slice.running_ns});
    }
    if (count->partial) {
        u128_add(&total->enabled_ns, (struct u128){.low = count->missing_ns});
        gaps_note(&total->gaps, count->cause);
    }
}

void pools_add(struct pools *pools, struct row *row, struct row *cpu,
               const struct attributed_count *count)
{
    struct attributed_count plain = *count;
    struct pool *pool = NULL;

    if (count->turns && count->slice.span_ns) {
        pool = open_pool(pools, row, count);
        if (!pool) {
            plain.turns = 0;
            plain.partial = true;
            plain.cause = GAP_KERNEL_ERROR;
        }
    }
    add_plain(&row->counts[count->column], &plain);
    if (cpu)
        add_plain(&cpu->counts[count->column], &plain);
    if (!pool)
        return;
    estimator_add_slice(&pool->estimator, &count->slice);
    pool->last_cpu = cpu;
    if (!pool->first_cpu)
        pool->first_cpu = cpu;
    if (cpu)
        cpu->weight += (double)count->slice.span_ns;
    pools->fed = true;
    publish(pool, count->column);
}

static void add_column_to(const struct pools *pools, size_t column, const struct cpu_list *cpus,
                          struct snapshot *snapshot)
{
    const struct row_pools *row_pools;
    struct doubt edge_doubt = {0};
    double weight = 0;

    LIST_FOREACH (row_pools, &pools->all, link) {
        for (const struct pool *pool = row_pools->columns[column]; pool; pool = pool->next) {
            total_add(&snapshot_row(snapshot, row_pools->row->index)[column], &pool->total);
            if (!pool->first_cpu)
                continue;
            snapshot_row(snapshot, pool->first_cpu->index)[column].waiting_ns +=
                pool->total.waiting_ns;
            doubt_add(&edge_doubt, pool->total.edge_doubt);
        }
    }
    for (size_t i = 0; i < cpus->count; i++)
        weight += cpus->rows[i]->weight;
    for (size_t i = 0; weight > 0 && i < cpus->count; i++) {
        struct total *total = &snapshot_row(snapshot, cpus->rows[i]->index)[column];

        doubt_add(&total->edge_doubt, doubt_share(edge_doubt, cpus->rows[i]->weight / weight));
    }
}

void pools_add_to(const struct pools *pools, const struct cpu_list *cpus, struct snapshot *snapshot)
{
    for (size_t column = 0; !LIST_EMPTY(&pools->all) && column < snapshot->columns; column++)
        add_column_to(pools, column, cpus, snapshot);
}

void pools_free(struct pools *pools)
{
    for (struct row_pools *row_pools = LIST_FIRST(&pools->all), *next; row_pools;
         row_pools = next) {
        next = LIST_NEXT(row_pools, link);
        settle_row(pools, row_pools);
    }
    timer_stop(pools->loop, &pools->timer);
}
