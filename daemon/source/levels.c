/* The source of a session's levels. It reads each package's temperatures when they are asked for.
 */
#include "base/array.h"
#include "daemon/catalog/selection.h"
#include "daemon/machine/temperature.h"
#include "daemon/source/source.h"

/* One sensor of one package. Its level appears in the row of the session's first online CPU there.
 */
struct level {
    enum file_event kind;
    int package;
    const struct row *row;
    bool known;
    long millidegrees;
};

struct level_source {
    struct source source;
    const struct selection *selection;
    const size_t *events;
    struct level *levels;
    size_t count;
    uint64_t read_at;
    bool out_of_memory;
};

static struct level_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct level_source, source);
}

/* FILE_EVENT_NONE unless the column is a level that can be read. */
static enum file_event kind_of(const struct level_source *self, size_t column)
{
    const struct selected_event *event = &self->selection->events[self->events[column]];

    return selected_event_is_level(event) && !event->reason ? event->file : FILE_EVENT_NONE;
}

static bool has_level(const struct level_source *self, enum file_event kind, int package)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->levels[i].kind == kind && self->levels[i].package == package)
            return true;
    return false;
}

static void read_levels_of(struct level_source *self, const struct row *row)
{
    const struct source_context *context = self->source.context;
    const struct machine *machine = context->sources->machine;
    int package = machine_place(machine, (int)row->id).package;

    for (size_t column = 0; column < context->rows.columns; column++) {
        struct level level = {.kind = kind_of(self, column), .package = package, .row = row};
        struct error ignored;

        if (level.kind == FILE_EVENT_NONE || has_level(self, level.kind, package))
            continue;
        if (!ARRAY_RESERVE(self->levels, self->count)) {
            self->out_of_memory = true;
            return;
        }
        level.known = temperature_read(machine, level.kind, package, &level.millidegrees,
                                       &ignored) == LOOKUP_FOUND;
        self->levels[self->count++] = level;
    }
}

static void read_levels(struct level_source *self)
{
    const struct source_context *context = self->source.context;

    self->count = 0;
    self->out_of_memory = false;
    for (size_t i = 0; i < context->cpus.count; i++)
        if (cpuset_has(machine_online(context->sources->machine), (int)context->cpus.rows[i]->id))
            read_levels_of(self, context->cpus.rows[i]);
    self->read_at = loop_now(context->sources->loop);
}

static enum progress start(struct source *source, struct error *error)
{
    (void)error;
    read_levels(self_of(source));
    return PROGRESS_DONE;
}

static bool refresh(struct source *source, uint64_t not_before)
{
    if (self_of(source)->read_at >= not_before)
        return false;
    read_levels(self_of(source));
    return true;
}

/* A level has no span, so it does not say when a reading ends. */
static size_t note_read_times(const struct source *source, struct read_times *times)
{
    if (self_of(source)->read_at < times->oldest)
        times->oldest = self_of(source)->read_at;
    return self_of(source)->count;
}

static void write_column(const struct level_source *self, struct snapshot *snapshot, size_t column)
{
    /* The gaps of hotplug and reloads are in the past, which a level does not have. */
    for (size_t row = 0; row < snapshot->rows; row++)
        snapshot_row(snapshot, row)[column] = (struct total){0};
    for (size_t i = 0; i < self->count; i++) {
        const struct level *level = &self->levels[i];
        struct total *cell = &snapshot_row(snapshot, level->row->index)[column];

        if (level->kind != kind_of(self, column))
            continue;
        cell->present = true;
        cell->value.low = (uint64_t)(int64_t)level->millidegrees;
        if (!level->known || self->out_of_memory)
            gaps_note(&cell->gaps, GAP_SENSOR);
    }
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    for (size_t column = 0; column < snapshot->columns; column++)
        if (kind_of(self_of(source), column) != FILE_EVENT_NONE)
            write_column(self_of(source), snapshot, column);
}

static void release(struct source *source)
{
    free(self_of(source)->levels);
}

struct source *level_source_new(struct source_context *context, const struct selection *selection,
                                const size_t *events, struct error *error)
{
    static const struct source_ops ops = {start, NULL, refresh, note_read_times, add_to, release};
    struct level_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    self->selection = selection;
    self->events = events;
    return &self->source;
}
