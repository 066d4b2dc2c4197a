#include "daemon/session/table.h"

void table_free_sources(struct table *table)
{
    for (struct source *source; (source = TAILQ_FIRST(&table->sources));) {
        TAILQ_REMOVE(&table->sources, source, next);
        source_free(source);
    }
    fd_charge_leave(&table->context.charge);
}

bool table_refresh(struct table *table, uint64_t not_before)
{
    struct source *source;

    TAILQ_FOREACH_REVERSE (source, &table->sources, source_list, next) {
        if (source->ops->refresh(source, not_before))
            return true;
        if (table->context.not_before > not_before)
            not_before = table->context.not_before;
    }
    return false;
}

size_t table_read_times(const struct table *table, struct read_times *times)
{
    const struct source *source;
    size_t reads = 0;

    *times = (struct read_times){.oldest = UINT64_MAX};
    TAILQ_FOREACH (source, &table->sources, next)
        reads += source->ops->note_read_times(source, times);
    return reads;
}

bool table_snapshot(struct table *table, struct snapshot *snapshot)
{
    struct source_context *context = &table->context;
    const struct source *source;
    struct read_times times;

    source_context_note_gaps(context);
    cpu_list_note_returns(&context->cpus);
    if (!rows_snapshot(&context->rows, snapshot))
        return false;
    memcpy(snapshot->column_ids, table->columns.ids, snapshot->columns * sizeof(struct column_id));
    TAILQ_FOREACH (source, &table->sources, next)
        source->ops->add_to(source, snapshot);
    table_read_times(table, &times);
    snapshot->time = times.newest ? times.newest : loop_now(context->sources->loop);
    return true;
}
