/*
 * A session leaves isolated CPUs alone unless it names them, but its cgroups may run there. This
 * source adds no counts. It holds the time for which each cgroup was counted against the kernel's
 * own account of the cgroup's CPU time, and makes the counts partial when the kernel knows of more.
 */
#include <math.h>

#include "daemon/source/source.h"

/* The kernel adds a running task's time at each tick, so its account is late by up to this. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)
/* The two clocks start and stop at slightly different moments of a switch. */
#define TOLERANCE 0.05
#define TOLERANCE_NS (250 * NS_PER_US)

struct isolated_source {
    struct source source;
    size_t next_row;
};

static struct isolated_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct isolated_source, source);
}

static double most_lag_ns(const struct source_context *context)
{
    return (double)(context->cpus.count * LONGEST_TICK_NS);
}

/* Returns a row whose usage is older than `not_before`, or NULL. */
static struct row *find_stale(struct isolated_source *self, uint64_t not_before)
{
    const struct rows *rows = &self->source.context->rows;

    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = rows->all[self->next_row++ % rows->count];

        if (row->kind == ROW_CGROUP && row->state == ROW_LIVE && row->usage.read_at < not_before)
            return row;
    }
    return NULL;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct source_context *context = source->context;
    struct row *row = find_stale(self_of(source), not_before);
    struct kernel_cgroup_usage usage;

    if (!row)
        return false;
    row->usage.read_at = loop_now(context->sources->loop);
    /* The counts must be newer than the account, or they would seem to have missed something. */
    context->not_before = row->usage.read_at;
    if (kernel_cgroup_usage(context->sources->kernel, row->path, &usage) < 0)
        return true;
    if (source->state == SOURCE_STARTING)
        row->usage.credit_ns = usage.populated ? most_lag_ns(context) : 0;
    else
        row->usage.credit_ns -= (double)excess(usage.cpu_ns, row->usage.cpu_ns);
    row->usage.cpu_ns = usage.cpu_ns;
    return true;
}

/* The other sources count by now, so the time before this is not the session's. */
static enum progress start(struct source *source, struct error *error)
{
    (void)error;
    return refresh(source, 1) ? PROGRESS_MORE : PROGRESS_DONE;
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    (void)source;
    (void)times;
    return 0;
}

/* Returns whether the cgroup may have run uncounted since the last check. */
static bool check(const struct source_context *context, struct row *row,
                  const struct snapshot *snapshot)
{
    struct row_usage *usage = &row->usage;
    double counted_ns = 0;

    /* Its account went with it. */
    if (row->state == ROW_REMOVED && !usage->closed) {
        usage->closed = true;
        return true;
    }
    for (size_t i = 0; i < snapshot->columns; i++)
        counted_ns =
            fmax(counted_ns, wide_to_double(snapshot_row(snapshot, row->index)[i].enabled_ns));
    usage->credit_ns += fmax(counted_ns - usage->counted_ns, 0) * (1 + TOLERANCE);
    usage->credit_ns = fmin(usage->credit_ns, most_lag_ns(context));
    usage->counted_ns = counted_ns;
    if (usage->credit_ns >= -(double)TOLERANCE_NS)
        return false;
    usage->credit_ns = 0;
    return true;
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    const struct source_context *context = source->context;
    bool missed = false;

    for (size_t i = 0; i < context->rows.count; i++) {
        struct row *row = context->rows.all[i];

        if (row->kind == ROW_CGROUP && check(context, row, snapshot)) {
            rows_add_gap_now(&context->rows, row, GAP_ISOLATED, snapshot);
            missed = true;
        }
    }
    for (size_t i = 0; missed && i < context->cpus.count; i++)
        rows_add_gap_now(&context->rows, context->cpus.rows[i], GAP_ISOLATED, snapshot);
}

struct source *isolated_source_new(struct source_context *context, struct error *error)
{
    static const struct source_ops ops = {start, NULL, refresh, note_read_times, add_to, NULL};

    return source_new(context, &ops, sizeof(struct isolated_source), error);
}
