#include "daemon/source/process/columns.h"

#include <sys/param.h>

struct column {
    struct estimator estimator;
    bool present;
    /* Enabled less running time that is not accounted for yet. */
    int64_t lag_ns;
    /* Since it last ran, how long the daemon kept it off while other groups had their turns. */
    uint64_t paused_ns;
    /* How long the kernel takes to go round the process's groups. */
    uint64_t round_ns;
};

struct process_columns {
    const struct plan *plan;
    struct column items[];
};

/* One column's deltas, summed over the types of core that count it. */
struct column_delta {
    struct slice slice;
    const struct pmu *pmu;
    size_t parts;
    bool needs_fixed_counter;
    bool interrupted;
    enum gap_cause cause;
};

struct process_columns *process_columns_new(const struct plan *plan)
{
    const struct event_list *list = plan->list;
    struct process_columns *columns =
        calloc(1, sizeof(*columns) + list->column_count * sizeof(*columns->items));

    if (!columns)
        return NULL;
    columns->plan = plan;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].column != EVENT_NO_COLUMN)
            columns->items[list->items[i].column].present = true;
    return columns;
}

static struct column_delta sum_column(const struct plan *plan, const struct process_deltas *deltas,
                                      size_t column)
{
    struct column_delta sum = {0};

    for (size_t i = 0; i < plan->list->count; i++) {
        const struct event_delta *delta = &deltas->events[plan->item_events[i]];

        if (plan->list->items[i].column != column)
            continue;
        sum.slice.raw += delta->count;
        sum.slice.running_ns += delta->running_ns;
        sum.slice.cycles += delta->cycles;
        sum.slice.span_ns = MAX(sum.slice.span_ns, delta->enabled_ns);
        if (delta->interrupted) {
            sum.interrupted = true;
            sum.cause = delta->cause;
        }
        sum.pmu = plan->list->items[i].encoding->pmu;
        if (!(plan->list->items[i].encoding->counters & sum.pmu->general))
            sum.needs_fixed_counter = true;
        sum.parts++;
    }
    return sum;
}

/* How long the event was enabled and did not run. */
static uint64_t waiting_time(struct column *column, const struct slice *slice, int64_t slack_ns)
{
    int64_t lag = column->lag_ns + (int64_t)slice->span_ns - (int64_t)slice->running_ns;

    column->lag_ns = lag > slack_ns ? 0 : lag;
    return lag > slack_ns ? (uint64_t)lag : 0;
}

static unsigned update_core(struct column *column, struct column_delta *sum,
                            const struct plan *plan, const struct process_deltas *deltas,
                            const struct wait_causes *causes)
{
    struct slice *slice = &sum->slice;
    uint64_t waited = waiting_time(column, slice, sum->parts > 1 ? causes->slack_ns : 0);
    /* On cores that lack the event it waits without missing anything, and nothing says how long. */
    bool is_everywhere = sum->parts == causes->core_types;
    /* After a probe, the counters are refilled at the next tick. */
    unsigned findings = waited > causes->probes * 2 * sum->pmu->tick_ns ? COLUMNS_WAITED : 0;

    uint64_t enabled_ns = slice->span_ns;

    slice->span_ns = slice->running_ns;
    if (deltas->lent || sum->interrupted)
        slice->span_ns = deltas->clock_ns;
    else if (deltas->paused)
        slice->span_ns = process_deltas_core_ns(deltas, plan);
    else if (is_everywhere || causes->overcommitted)
        slice->span_ns += waited;
    if (deltas->lent || sum->interrupted || !is_everywhere) {
        enum gap_cause cause = sum->interrupted ? sum->cause : GAP_CORE_TYPE;

        account_unscaled(&column->estimator, slice, deltas->lent ? GAP_LENT : cause);
        return 0;
    }
    /* Other kinds of target have the counters that it needs, which no probe would win back. */
    if (causes->starved && (sum->needs_fixed_counter || plan_spends_counter(plan)) &&
        !slice->running_ns) {
        account_unscaled(&column->estimator, slice, GAP_NO_COUNTER);
        return 0;
    }
    if (findings && !causes->overcommitted && !causes->sharing) {
        account_unscaled(&column->estimator, slice, GAP_OTHER_PROGRAM);
        return COLUMNS_CONTENDED;
    }

    if (deltas->stalled && enabled_ns < slice->span_ns) {
        account_gap(&column->estimator, slice->span_ns, enabled_ns, GAP_STALL);
        slice->span_ns = enabled_ns;
    }

    /* Even where other programs left none of the groups a counter, each was due its turn. */
    uint64_t all_due_ns = MAX(deltas->all_running_ns, slice->span_ns);

    slice->due_ns = MIN(all_due_ns * sum->parts / plan->core_groups, slice->span_ns);
    slice->all_cycles = deltas->all_cycles;
    slice->all_running_ns = deltas->all_running_ns;
    column->round_ns = plan->core_groups * sum->pmu->tick_ns;

    if (slice->running_ns)
        column->paused_ns = 0;
    else if (deltas->all_running_ns && enabled_ns < slice->span_ns)
        column->paused_ns += slice->span_ns - enabled_ns;

    uint64_t patience_ns = ESTIMATOR_INTERVAL_NS / 4 + 3 * column->round_ns + column->paused_ns;
    enum sharing sharing = account_kernel_rotated(&column->estimator, slice, patience_ns);

    if (sharing == SHARING_STARVED)
        return findings | COLUMNS_CONTENDED;
    return sharing == SHARING_TURNS ? findings | COLUMNS_SHARED : findings;
}

unsigned process_columns_update(struct process_columns *columns,
                                const struct process_deltas *deltas,
                                const struct wait_causes *causes)
{
    unsigned findings = 0;

    for (size_t i = 0; i < columns->plan->list->column_count; i++) {
        struct column *column = &columns->items[i];
        struct column_delta sum = sum_column(columns->plan, deltas, i);

        if (sum.parts && sum.pmu->kind == PMU_CORE)
            findings |= update_core(column, &sum, columns->plan, deltas, causes);
        else if (sum.parts)
            account_unscaled(&column->estimator, &sum.slice, GAP_KERNEL_ERROR);
        if (sum.interrupted)
            account_gap(&column->estimator, 0, 0, sum.cause);
        for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
            if (causes->uncounted & gap_bit(cause))
                account_gap(&column->estimator, 0, 0, cause);
    }
    return findings;
}

uint64_t process_columns_longest_wait(const struct process_columns *columns)
{
    uint64_t longest_ns = 0;

    for (size_t i = 0; i < columns->plan->list->column_count; i++)
        longest_ns = MAX(longest_ns, columns->items[i].estimator.waited_ns);
    return longest_ns;
}

void process_columns_close_interval(struct process_columns *columns)
{
    for (size_t i = 0; i < columns->plan->list->column_count; i++)
        estimator_close(&columns->items[i].estimator, columns->items[i].round_ns);
}

void process_columns_finish(struct process_columns *columns)
{
    for (size_t i = 0; i < columns->plan->list->column_count; i++)
        estimator_finish(&columns->items[i].estimator);
}

void process_columns_add_to(const struct process_columns *columns, struct total *row)
{
    for (size_t i = 0; i < columns->plan->list->column_count; i++)
        if (columns->items[i].present)
            total_add_estimator(&row[i], &columns->items[i].estimator, &(struct baseline){0});
}
