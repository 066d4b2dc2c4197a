/* Lets a session that a reload has edited carry on from the one that it replaces. */
#include "daemon/session/state.h"

static bool counts_the_same(const struct selected_event *a, const struct selected_event *b)
{
    if (a->reason || b->reason || a->part_count != b->part_count)
        return false;
    for (size_t i = 0; i < a->part_count; i++)
        if (!encodings_count_the_same(&a->parts[i], &b->parts[i]))
            return false;
    return true;
}

struct succession {
    struct session *session;
    const struct session *older;
    /* Both read the same virtual counters, so the two sheets are of the same instant. */
    struct sheet old_sheet, new_sheet;
};

static const struct selected_event *event_of(const struct session *session, size_t column)
{
    return &session->selection->events[session->columns.events[column]];
}

/* The same name if there is one, or else the same event under another. */
static size_t find_predecessor(const struct session *older, const struct selected_event *event)
{
    size_t found = SIZE_MAX;

    for (size_t i = 0; i < older->selection->event_count; i++)
        if (counts_the_same(event, event_of(older, i)) &&
            (found == SIZE_MAX || !strcmp(event->name, event_of(older, i)->name)))
            found = i;
    return found;
}

static size_t find_born_in(const struct session *older, const struct selected_event *event,
                           uint64_t birth)
{
    for (size_t i = 0; i < older->columns.event_list.column_count; i++)
        if (older->columns.births[i] == birth && counts_the_same(event, event_of(older, i)))
            return i;
    return SIZE_MAX;
}

/* The earliest birth that all of the inputs have a column of, or UINT64_MAX. */
static uint64_t find_common_birth(const struct succession *succession, const size_t *inputs,
                                  size_t count)
{
    const struct session *older = succession->older;
    uint64_t earliest = UINT64_MAX;

    for (size_t i = 0; i < older->columns.event_list.column_count; i++) {
        uint64_t birth = older->columns.births[i];
        size_t found = 0;

        while (birth < earliest && found < count &&
               find_born_in(older, event_of(succession->session, inputs[found]), birth) != SIZE_MAX)
            found++;
        if (found == count)
            earliest = birth;
    }
    return earliest;
}

static struct row *find_same(const struct session *session, const struct row *other)
{
    return other->path ? row_find_cgroup(session, other->path) : row_find(session, other->id);
}

/* Empty rows do no harm if the succession fails later. */
static bool add_missing_rows(struct session *session, const struct session *older)
{
    for (size_t i = 0; i < older->row_count; i++) {
        const struct row *old = older->rows[i];

        if (find_same(session, old) || (old->path && !session->target.cgroup_count))
            continue;

        enum row_kind kind = old->path                                  ? ROW_CGROUP
                             : session_wants_cpu(session, (int)old->id) ? ROW_CPU
                                                                        : ROW_REST;
        struct row *row = row_add(session, kind, old->id, old->path);

        if (!row)
            return false;
        row->counted = true;
        row->dropped = old->cgroup_ref || old->dropped;
        row->removed_at = old->cgroup_ref ? loop_now(session->sessions->loop) : old->removed_at;
    }
    return true;
}

/* The session's span began before the column did. */
static void begin_late(const struct session *session, size_t column)
{
    for (size_t i = 0; i < session->row_count; i++)
        session->rows[i]->carried[column].gaps++;
}

static void carry_over(const struct succession *succession, size_t column, size_t old_column)
{
    struct session *session = succession->session;
    const struct session *older = succession->older;

    if (old_column == SIZE_MAX) {
        begin_late(session, column);
        return;
    }
    if (column < session->selection->event_count &&
        !strcmp(event_of(session, column)->name, event_of(older, old_column)->name))
        session->columns.ids[column].own = older->columns.ids[old_column].own;
    session->columns.ids[column].origin = older->columns.ids[old_column].origin;
    session->columns.births[column] = older->columns.births[old_column];
    for (size_t i = 0; i < older->row_count; i++) {
        struct row *row = find_same(session, older->rows[i]);
        struct total total = sheet_row(&succession->old_sheet, i)[old_column];

        if (!row)
            continue;
        total_freeze(&total);
        total_add(&row->carried[column], &total);
        total_subtract(&row->carried[column],
                       &sheet_row(&succession->new_sheet, row->index)[column]);
    }
}

/* A metric is only right if its inputs cover the same time. */
static void carry_inputs_over(const struct succession *succession, const size_t *inputs,
                              size_t count)
{
    const struct session *session = succession->session;
    uint64_t birth = find_common_birth(succession, inputs, count);

    for (size_t i = 0; i < count; i++)
        if (inputs[i] >= session->selection->event_count)
            carry_over(succession, inputs[i],
                       find_born_in(succession->older, event_of(session, inputs[i]), birth));
}

static bool is_counting(const struct row *row)
{
    return row && (row->kind == ROW_CPU || row->cgroup_ref);
}

/* What the edit adds to the target has been running uncounted. */
static void join_rows(struct session *session, const struct session *older)
{
    bool wider = older->target.cgroup_count && !session->target.cgroup_count;
    bool more_cpus = false;

    /* The CPUs come first. */
    for (size_t i = 0; i < session->row_count; i++) {
        struct row *row = session->rows[i];
        const struct row *old = find_same(older, row);
        bool added = is_counting(row) && !is_counting(old);

        more_cpus |= added && row->kind == ROW_CPU;
        wider |= added && row->kind == ROW_CGROUP;
        if (added || (more_cpus && row->cgroup_ref))
            row_add_gap(session, row);
        if (old)
            row->id = old->id;
    }
    if (wider)
        rows_add_gap_to_total(session);
    rows_sort(session);
}

bool session_succeed(struct session *session, struct session *older, struct error *error)
{
    const struct selection *selection = session->selection;
    struct succession succession = {.session = session, .older = older};

    /* Opening the new session has read the counters that the two share. This reads the others. */
    session_refresh_at_once(older, session->asked_at);
    follow_note_skipped(older);

    bool taken = add_missing_rows(session, older) && rows_snapshot(older, &succession.old_sheet) &&
                 rows_snapshot(session, &succession.new_sheet);

    for (size_t i = 0; taken && i < selection->event_count; i++)
        carry_over(&succession, i, find_predecessor(older, event_of(session, i)));
    for (size_t i = 0; taken && i < selection->metric_count; i++)
        carry_inputs_over(&succession, session->columns.inputs[i],
                          selection->metrics[i].input_count);
    sheet_free(&succession.old_sheet);
    sheet_free(&succession.new_sheet);
    if (!taken)
        return FAIL_MEMORY(error);
    join_rows(session, older);
    session->started_ns = older->started_ns;
    session->opened_at = older->opened_at;
    return true;
}
