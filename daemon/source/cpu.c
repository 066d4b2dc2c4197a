#include "daemon/source/cpu_sets.h"

struct cpu_source {
    struct source source;
    enum { CPU_COSTING, CPU_ATTACHING, CPU_ALIGNING } phase;
    struct cpu_sets_cost cost;
    struct cpu_sets sets;
};

static struct cpu_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct cpu_source, source);
}

static enum progress start(struct source *source, struct error *error)
{
    struct cpu_source *self = self_of(source);
    struct source_context *context = source->context;

    if (self->phase == CPU_ALIGNING)
        return cpu_sets_align(&self->sets);
    if (!cpu_list_update(&context->cpus, error))
        return PROGRESS_FAILED;
    if (self->phase == CPU_COSTING) {
        if (cpu_sets_add_cost(&self->sets, &self->cost))
            return PROGRESS_MORE;
        if (!fd_charge_take(&context->charge, self->cost.added, 0, self->cost.alone, error))
            return PROGRESS_FAILED;
        self->phase = CPU_ATTACHING;
    }

    enum progress progress = cpu_sets_attach(&self->sets, error);

    if (progress != PROGRESS_DONE)
        return progress;
    self->phase = CPU_ALIGNING;
    return PROGRESS_MORE;
}

static bool reconcile(struct source *source)
{
    struct error ignored;

    if (!cpu_list_update(&source->context->cpus, &ignored))
        source_retry_later(source);
    return cpu_sets_attach(&self_of(source)->sets, &ignored) == PROGRESS_MORE;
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
