/*
 * The source of `cpu-busy-time`. No perf event tells how long a CPU has not been idle, so it comes
 * from /proc/stat, in whose hundredths of a second it is an estimate.
 */
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/selection.h"
#include "daemon/source/source.h"

/* USER_HZ is 100 on every architecture that has a PMU. */
#define TICK_NS (10 * NS_PER_MS)
/* Three fields are each cut down to whole ticks. */
#define ROUNDING_VARIANCE (3.0 / 12 * TICK_NS * TICK_NS)

struct cpu_time {
    /* When the CPU was last in the file, and its time without work by then. */
    uint64_t read_at, idle_ns;
    /* Idle time that rounding has shown too late. The count never falls, so it is taken off later.
     */
    uint64_t owed_ns;
};

struct busy_time_source {
    struct source source;
    const struct selection *selection;
    const size_t *events;
    /* Parallel to the session's CPUs. */
    struct cpu_time *cpus;
    size_t count;
    uint64_t read_at;
};

static struct busy_time_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct busy_time_source, source);
}

/* Idle, waiting for I/O, or not run by the hypervisor. False if the CPU is offline. */
static bool find_idle_time(const char *text, uint64_t cpu, uint64_t *out)
{
    enum { IDLE = 3, WAITING = 4, STOLEN = 7 };
    char label[sizeof("\ncpu18446744073709551615 ")];

    snprintf(label, sizeof(label), "\ncpu%llu ", (unsigned long long)cpu);

    char *next = strstr(text, label);

    if (!next)
        return false;
    next += strlen(label);
    *out = 0;
    for (int field = 0; field <= STOLEN; field++) {
        uint64_t ticks = strtoull(next, &next, 10);

        if (field == IDLE || field == WAITING || field == STOLEN)
            *out += ticks * TICK_NS;
    }
    return true;
}

static void add_busy_time(const struct busy_time_source *self, struct row *row, uint64_t span_ns,
                          uint64_t busy_ns)
{
    const struct total delta = {.value.low = busy_ns,
                                .raw.low = busy_ns,
                                .enabled_ns.low = span_ns,
                                .running_ns.low = span_ns,
                                .estimates = 1,
                                .has_sample = true,
                                .present = true};

    for (size_t column = 0; column < self->source.context->rows.columns; column++) {
        if (self->selection->events[self->events[column]].file != FILE_EVENT_BUSY_TIME)
            continue;
        total_add(&row->counts[column], &delta);
        row->counts[column].edge_doubt.variance = ROUNDING_VARIANCE;
    }
}

static void update_cpu(struct busy_time_source *self, size_t index, const char *text, uint64_t now)
{
    struct row *row = self->source.context->cpus.rows[index];
    struct cpu_time *cpu = &self->cpus[index];
    uint64_t span_ns = now - self->read_at;
    uint64_t busy_ns = 0;
    uint64_t idle_ns;

    if (!find_idle_time(text, row->id, &idle_ns))
        return;
    if (cpu->read_at && cpu->read_at == self->read_at) {
        uint64_t unused_ns = excess(idle_ns, cpu->idle_ns) + cpu->owed_ns;

        busy_ns = excess(span_ns, unused_ns);
        cpu->owed_ns = excess(unused_ns, span_ns);
    } else {
        span_ns = 0;
    }
    add_busy_time(self, row, span_ns, busy_ns);
    cpu->read_at = now;
    cpu->idle_ns = idle_ns;
}

static bool update(struct busy_time_source *self, struct error *error)
{
    const struct source_context *context = self->source.context;
    CLEANUP(buffer_free) struct buffer text = {0};
    int status = kernel_read_file(context->sources->kernel, "/proc/stat", &text);
    uint64_t now = loop_now(context->sources->loop);

    if (status < 0)
        return FAIL(error, ERROR_FAULT, "cannot read /proc/stat: %s", strerror(-status));
    while (self->count < context->cpus.count) {
        if (!ARRAY_RESERVE(self->cpus, self->count))
            return FAIL_MEMORY(error);
        self->cpus[self->count++] = (struct cpu_time){0};
    }
    for (size_t i = 0; i < self->count; i++)
        update_cpu(self, i, buffer_text(&text), now);
    self->read_at = now;
    return true;
}

static enum progress start(struct source *source, struct error *error)
{
    return update(self_of(source), error) ? PROGRESS_DONE : PROGRESS_FAILED;
}

/* /proc/stat does not say that a CPU was offline for a while, which would look like work. */
static bool reconcile(struct source *source)
{
    struct error ignored;

    update(self_of(source), &ignored);
    return false;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    struct busy_time_source *self = self_of(source);
    struct error ignored;

    if (self->read_at >= not_before)
        return false;
    if (!update(self, &ignored)) {
        self->read_at = loop_now(source->context->sources->loop);
        cpu_list_add_gap(&source->context->cpus, GAP_KERNEL_ERROR);
    }
    return true;
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    if (self_of(source)->read_at < times->oldest)
        times->oldest = self_of(source)->read_at;
    return 1;
}

/* The counts are in the rows already. */
static void add_to(const struct source *source, struct snapshot *snapshot)
{
    (void)source;
    (void)snapshot;
}

static void release(struct source *source)
{
    free(self_of(source)->cpus);
}

struct source *busy_time_source_new(struct source_context *context,
                                    const struct selection *selection, const size_t *events,
                                    struct error *error)
{
    static const struct source_ops ops = {start,           reconcile, refresh,
                                          note_read_times, add_to,    release};
    struct busy_time_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    self->selection = selection;
    self->events = events;
    return &self->source;
}
