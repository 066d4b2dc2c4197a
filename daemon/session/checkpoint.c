#include "daemon/session/checkpoint.h"

static bool counts_the_same(const struct selected_event *a, const struct selected_event *b)
{
    if (a->reason || b->reason || a->file != b->file || a->part_count != b->part_count)
        return false;
    for (size_t i = 0; i < a->part_count; i++)
        if (!encodings_count_the_same(&a->parts[i], &b->parts[i]))
            return false;
    return true;
}

struct checkpoint {
    struct table *table;
    const struct table *older;
    /* Both read the same virtual counters, so the two snapshots are of the same instant. */
    struct snapshot *old_snapshot, *new_snapshot;
    /* For each row of `older`, the one that continues it, or NULL. */
    struct row **successors;
};

static const struct selected_event *event_of(const struct table *table, size_t column)
{
    return &table->selection->events[table->columns.events[column]];
}

/* The same name if there is one, or else the same event under another. */
static size_t find_predecessor(const struct table *older, const struct selected_event *event)
{
    size_t found = SIZE_MAX;

    for (size_t i = 0; i < older->selection->event_count; i++)
        if (counts_the_same(event, event_of(older, i)) &&
            (found == SIZE_MAX || !strcmp(event->name, event_of(older, i)->name)))
            found = i;
    return found;
}

static size_t find_born_in(const struct table *older, const struct selected_event *event,
                           uint64_t birth)
{
    for (size_t i = 0; i < older->columns.event_list.column_count; i++)
        if (older->columns.births[i] == birth && counts_the_same(event, event_of(older, i)))
            return i;
    return SIZE_MAX;
}

/* The earliest birth that all of the inputs have a column of, or UINT64_MAX. */
static uint64_t find_common_birth(const struct checkpoint *checkpoint, const size_t *inputs,
                                  size_t count)
{
    const struct table *older = checkpoint->older;
    uint64_t earliest = UINT64_MAX;

    for (size_t i = 0; i < older->columns.event_list.column_count; i++) {
        uint64_t birth = older->columns.births[i];
        size_t found = 0;

        while (birth < earliest && found < count &&
               find_born_in(older, event_of(checkpoint->table, inputs[found]), birth) != SIZE_MAX)
            found++;
        if (found == count)
            earliest = birth;
    }
    return earliest;
}

static struct row *find_same(const struct table *table, const struct row *other)
{
    if (other->path)
        return rows_find_cgroup(&table->context.rows, other->path);
    return rows_find(&table->context.rows, other->id);
}

/* Empty rows do no harm if the checkpoint fails later. */
static bool add_missing_rows(struct table *table, const struct table *older)
{
    for (size_t i = 0; i < older->context.rows.count; i++) {
        const struct row *old = older->context.rows.all[i];

        if (find_same(table, old) || (old->path && !table->cgroups.pattern_count))
            continue;

        enum row_kind kind = old->kind;

        if (kind != ROW_CGROUP)
            kind = cpu_list_wants(&table->context.cpus, (int)old->id) ? ROW_CPU : ROW_REST;

        struct row *row = rows_add(&table->context.rows, kind, old->id, old->path);

        if (!row)
            return false;
        if (kind == ROW_CGROUP && old->state == ROW_LIVE)
            rows_set_state(&table->context.rows, row, ROW_DROPPED,
                           loop_now(table->context.sources->loop));
        else if (kind == ROW_CGROUP)
            rows_set_state(&table->context.rows, row, old->state, old->removed_at);
    }
    return true;
}

/* The session's span began before the column did. */
static void begin_late(const struct table *table, size_t column)
{
    for (size_t i = 0; i < table->context.rows.count; i++)
        gaps_note(&table->context.rows.all[i]->counts[column].gaps, GAP_RELOAD);
}

static void carry_over(const struct checkpoint *checkpoint, size_t column, size_t old_column)
{
    struct table *table = checkpoint->table;
    const struct table *older = checkpoint->older;

    if (old_column == SIZE_MAX) {
        begin_late(table, column);
        return;
    }
    if (column < table->selection->event_count &&
        !strcmp(event_of(table, column)->name, event_of(older, old_column)->name))
        table->columns.ids[column].own = older->columns.ids[old_column].own;
    table->columns.ids[column].origin = older->columns.ids[old_column].origin;
    table->columns.births[column] = older->columns.births[old_column];
    for (size_t i = 0; i < older->context.rows.count; i++) {
        struct row *row = checkpoint->successors[i];
        struct total total = snapshot_row(checkpoint->old_snapshot, i)[old_column];

        if (!row)
            continue;
        total_freeze(&total);
        total_add(&row->counts[column], &total);
        total_subtract(&row->counts[column],
                       &snapshot_row(checkpoint->new_snapshot, row->index)[column]);
    }
}

/* A metric is only right if its inputs cover the same time. */
static void carry_inputs_over(const struct checkpoint *checkpoint, const size_t *inputs,
                              size_t count)
{
    const struct table *table = checkpoint->table;
    uint64_t birth = find_common_birth(checkpoint, inputs, count);

    for (size_t i = 0; i < count; i++)
        if (inputs[i] >= table->selection->event_count)
            carry_over(checkpoint, inputs[i],
                       find_born_in(checkpoint->older, event_of(table, inputs[i]), birth));
}

static bool is_counting(const struct row *row)
{
    return row && row->kind != ROW_REST && row->state == ROW_LIVE;
}

/* What the edit adds to the target has been running uncounted. */
static void join_rows(struct table *table, const struct table *older)
{
    bool wider = older->cgroups.pattern_count && !table->cgroups.pattern_count;
    bool more_cpus = false;

    /* The CPUs come first. */
    for (size_t i = 0; i < table->context.rows.count; i++) {
        struct row *row = table->context.rows.all[i];
        const struct row *old = find_same(older, row);
        bool added = is_counting(row) && !is_counting(old);

        if (added && row->kind == ROW_CPU)
            more_cpus = true;
        if (added && row->kind == ROW_CGROUP)
            wider = true;
        if (added || (more_cpus && row->kind == ROW_CGROUP && is_counting(row)))
            rows_add_gap(&table->context.rows, row, GAP_RELOAD);
        if (old)
            row->id = old->id;
    }
    if (wider)
        cpu_list_add_gap(&table->context.cpus, GAP_RELOAD);
    rows_sort(&table->context.rows);
}

bool checkpoint_restore(struct table *table, struct table *older)
{
    const struct selection *selection = table->selection;
    CLEANUP(snapshot_free) struct snapshot old_snapshot = {0};
    CLEANUP(snapshot_free) struct snapshot new_snapshot = {0};
    const struct rows *old_rows = &older->context.rows;

    if (!add_missing_rows(table, older) || !table_snapshot(older, &old_snapshot) ||
        !table_snapshot(table, &new_snapshot))
        return false;

    struct row **successors = calloc(old_rows->count + 1, sizeof(struct row *));
    struct checkpoint checkpoint = {table, older, &old_snapshot, &new_snapshot, successors};

    if (!successors)
        return false;
    for (size_t i = 0; i < old_rows->count; i++)
        successors[i] = find_same(table, old_rows->all[i]);
    for (size_t i = 0; i < selection->event_count; i++)
        carry_over(&checkpoint, i, find_predecessor(older, event_of(table, i)));
    for (size_t i = 0; i < selection->metric_count; i++)
        carry_inputs_over(&checkpoint, table->columns.inputs[i], selection->metrics[i].input_count);
    free(successors);
    join_rows(table, older);
    /* Its total goes on, also if its own patterns match nothing. */
    if (older->context.rows.matched || !older->cgroups.pattern_count)
        table->context.rows.matched = true;
    return true;
}
