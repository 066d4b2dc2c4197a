/*
 * A session leaves isolated CPUs alone unless it names them, but its cgroups may run there. This
 * source adds no counts. It holds the time for which each cgroup was counted against the kernel's
 * own account of the cgroup's CPU time, and makes the counts partial when the kernel knows of more.
 *
 * That account also holds the time from each wake-up to the switch, which can be a large part for a
 * task that sleeps often. So a difference counts only while the isolated CPUs do any work.
 */
#include <math.h>

#include "daemon/source/source.h"

/* The kernel adds a running task's time at each tick, so its account is late by up to this. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)
/* The two clocks start and stop at slightly different moments of a switch. */
#define TOLERANCE 0.05
#define TOLERANCE_NS (250 * NS_PER_US)
/* No wake-ups explain an account of this many times the counted time. Ticks can miss a short job.
 */
#define GROSS_RATIO 20

struct isolated_source {
    struct source source;
    size_t next_row;
    /* The ticks at which the isolated CPUs were busy, and when that was read. */
    uint64_t busy_ticks, ticks_read_at;
    /* Those at the last two checks. Work can show in the ticks one check before it does in an
     * account. */
    uint64_t checked_ticks[2];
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

/* If they cannot be read, the CPUs pass for busy. */
static void read_busy_ticks(struct isolated_source *self)
{
    const struct source_context *context = self->source.context;
    CLEANUP(buffer_free) struct buffer text = {0};

    self->ticks_read_at = loop_now(context->sources->loop);
    if (kernel_read_file(context->sources->kernel, "/proc/stat", &text) < 0) {
        self->busy_ticks++;
        return;
    }
    self->busy_ticks = 0;
    for (char *line = text.data; (line = strstr(line, "\ncpu"));) {
        long cpu = strtol(line + strlen("\ncpu"), &line, 10);

        if (cpu < 0 || cpu >= CPUSET_SIZE || !cpuset_has(&context->cpus.isolated, (int)cpu))
            continue;
        /* In user mode, the same with a nice value, and in the kernel. */
        for (int field = 0; field < 3; field++)
            self->busy_ticks += strtoull(line, &line, 10);
    }
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct source_context *context = source->context;
    struct row *row = find_stale(self_of(source), not_before);
    struct kernel_cgroup_usage usage;

    if (!row) {
        if (self_of(source)->ticks_read_at >= not_before)
            return false;
        read_busy_ticks(self_of(source));
        return true;
    }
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
    struct isolated_source *self = self_of(source);

    (void)error;
    if (refresh(source, 1))
        return PROGRESS_MORE;
    self->checked_ticks[0] = self->checked_ticks[1] = self->busy_ticks;
    return PROGRESS_DONE;
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    (void)source;
    (void)times;
    return 0;
}

/* Returns whether the cgroup may have run uncounted since the last check. */
static bool check(const struct isolated_source *self, struct row *row,
                  const struct snapshot *snapshot)
{
    bool were_busy = self->busy_ticks != self->checked_ticks[0];
    struct row_usage *usage = &row->usage;
    bool in_doubt = usage->lost && were_busy;
    double counted_ns = 0;

    usage->lost = false;
    for (size_t i = 0; i < snapshot->columns; i++)
        counted_ns =
            fmax(counted_ns, u128_to_double(snapshot_row(snapshot, row->index)[i].enabled_ns));

    double gained_ns = fmax(counted_ns - usage->counted_ns, 0);
    double missing_ns = -(usage->credit_ns + gained_ns * (1 + TOLERANCE));

    usage->counted_ns = counted_ns;
    usage->credit_ns = fmin(-missing_ns, most_lag_ns(self->source.context));
    if (missing_ns <= (double)TOLERANCE_NS)
        return in_doubt;
    usage->credit_ns = 0;
    return were_busy || missing_ns > GROSS_RATIO * gained_ns;
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    struct source_context *context = source->context;
    struct isolated_source *self = self_of(source);
    bool missed = context->rows.lost_accounts && self->busy_ticks != self->checked_ticks[0];

    context->rows.lost_accounts = false;
    for (size_t i = 0; i < context->rows.count; i++) {
        struct row *row = context->rows.all[i];

        if (row->kind == ROW_CGROUP && check(self, row, snapshot)) {
            rows_add_gap_now(&context->rows, row, GAP_ISOLATED, snapshot);
            missed = true;
        }
    }
    for (size_t i = 0; missed && i < context->cpus.count; i++)
        rows_add_gap_now(&context->rows, context->cpus.rows[i], GAP_ISOLATED, snapshot);
    self->checked_ticks[0] = self->checked_ticks[1];
    self->checked_ticks[1] = self->busy_ticks;
}

struct source *isolated_source_new(struct source_context *context, struct error *error)
{
    static const struct source_ops ops = {start, NULL, refresh, note_read_times, add_to, NULL};

    return source_new(context, &ops, sizeof(struct isolated_source), error);
}
