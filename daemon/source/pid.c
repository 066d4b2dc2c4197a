#include "daemon/source/process/process.h"
#include "daemon/source/source.h"

struct pid_source {
    struct source source;
    enum { PID_SURVEYING, PID_MAKING_ROOM, PID_ATTACHING, PID_SURVEYING_AGAIN } phase;
    struct process *process;
    struct row *row;
};

static struct pid_source *self_of(const struct source *source)
{
    return CONTAINER_OF(source, struct pid_source, source);
}

static enum progress survey(struct pid_source *self, struct error *error)
{
    size_t descriptors = 0;
    enum process_progress progress = process_survey(self->process, &descriptors, error);

    if (progress == PROCESS_MORE)
        return PROGRESS_MORE;
    if (progress == PROCESS_FAILED ||
        !fd_charge_take(&self->source.context->charge, descriptors, 0, descriptors, error))
        return PROGRESS_FAILED;
    self->phase = self->phase == PID_SURVEYING ? PID_MAKING_ROOM : PID_ATTACHING;
    return PROGRESS_MORE;
}

static enum progress start(struct source *source, struct error *error)
{
    struct pid_source *self = self_of(source);

    if (self->phase == PID_SURVEYING || self->phase == PID_SURVEYING_AGAIN)
        return survey(self, error);
    if (self->phase == PID_MAKING_ROOM) {
        if (!process_make_room(self->process, error))
            return PROGRESS_FAILED;
        self->phase = PID_ATTACHING;
        source_await_counters(source);
        return PROGRESS_MORE;
    }
    switch (process_attach(self->process, error)) {
    case PROCESS_MORE:
        return PROGRESS_MORE;
    case PROCESS_SURVEY_AGAIN:
        self->phase = PID_SURVEYING_AGAIN;
        return survey(self, error);
    case PROCESS_DONE:
        return PROGRESS_DONE;
    default:
        return PROGRESS_FAILED;
    }
}

static bool refresh(struct source *source, uint64_t not_before)
{
    return process_refresh(self_of(source)->process, not_before);
}

static size_t note_read_times(const struct source *source, struct read_times *times)
{
    times->oldest = times->newest = process_read_at(self_of(source)->process);
    return 1;
}

static void add_to(const struct source *source, struct snapshot *snapshot)
{
    process_add_to(self_of(source)->process, snapshot_row(snapshot, self_of(source)->row->index));
}

static void release(struct source *source)
{
    process_close(self_of(source)->process);
}

struct source *pid_source_new(struct source_context *context, const struct process_target *target,
                              struct error *error)
{
    static const struct source_ops ops = {start, NULL, refresh, note_read_times, add_to, release};
    struct row *row = rows_add(&context->rows, ROW_REST, ROW_NEW_ID, NULL);

    if (!row)
        return error_no_memory(error);

    struct pid_source *self = source_new(context, &ops, sizeof(*self), error);

    if (!self)
        return NULL;
    self->row = row;
    self->process = process_open(context->sources->scheduler, context->events, target, error);
    if (!self->process) {
        source_free(&self->source);
        return NULL;
    }
    return &self->source;
}
