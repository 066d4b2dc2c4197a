#include "daemon/source/cpu_sets.h"

struct cpu_source {
    struct source source;
    struct cpu_sets sets;
};

static struct cpu_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct cpu_source, source);
}

static enum progress start(struct source *source, struct error *error)
{
    return cpu_sets_start(&self_of(source)->sets, error);
}

static bool reconcile(struct source *source)
{
    return cpu_sets_reconcile(&self_of(source)->sets);
}

static bool refresh(struct source *source, uint64_t not_before)
{
    return cpu_sets_refresh(&self_of(source)->sets, not_before);
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    return cpu_sets_note_read_times(&self_of(source)->sets, times);
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    cpu_sets_add_to(&self_of(source)->sets, NULL, snapshot);
}

static void release(struct source *source)
{
    cpu_sets_free(&self_of(source)->sets);
}

struct source *cpu_source_new(struct source_context *context, struct error *error)
{
    static const struct source_ops ops = {start,           reconcile, refresh,
                                          note_read_times, add_to,    release};
    struct cpu_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    self->sets.source = &self->source;
    return &self->source;
}
