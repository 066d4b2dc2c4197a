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

/* The same name if there is one, or else the same event under another. */
static size_t find_predecessor(const struct session *session, const struct session *older,
                               size_t column)
{
    const struct selected_event *event =
        &session->selection->events[session->columns.events[column]];
    size_t found = SIZE_MAX;

    for (size_t i = 0; i < older->selection->event_count; i++)
        if (counts_the_same(event, &older->selection->events[i]) &&
            (found == SIZE_MAX || !strcmp(event->name, older->selection->events[i].name)))
            found = i;
    return found;
}

static struct row *find_successor(const struct session *session, const struct row *old)
{
    return old->path ? row_find_cgroup(session, old->path) : row_find(session, old->id);
}

/* Empty rows do no harm if the succession fails later. */
static bool add_missing_rows(struct session *session, const struct session *older)
{
    for (size_t i = 0; i < older->row_count; i++) {
        const struct row *old = older->rows[i];

        if (find_successor(session, old) || (old->path && !session->target.cgroup_count))
            continue;

        enum row_kind kind = old->path                                  ? ROW_CGROUP
                             : session_wants_cpu(session, (int)old->id) ? ROW_CPU
                                                                        : ROW_REST;
        struct row *row = row_add(session, kind, old->id, old->path);

        if (!row)
            return false;
        row->counted = true;
        row->removed_at = old->scope ? loop_now(session->sessions->loop) : old->removed_at;
    }
    return true;
}

static void carry_over(struct session *session, const struct session *older,
                       const struct sheet *old_sheet, const struct sheet *new_sheet, size_t column)
{
    size_t old_column = find_predecessor(session, older, column);

    if (old_column == SIZE_MAX)
        return;
    session->columns.ids[column] = older->columns.ids[old_column];
    for (size_t i = 0; i < older->row_count; i++) {
        struct row *row = find_successor(session, older->rows[i]);
        struct total total = sheet_row(old_sheet, i)[old_column];

        if (!row)
            continue;
        total_freeze(&total);
        total_add(&row->carried[column], &total);
        total_subtract(&row->carried[column], &sheet_row(new_sheet, row->index)[column]);
    }
}

bool session_succeed(struct session *session, struct session *older, struct error *error)
{
    CLEANUP(sheet_free) struct sheet old_sheet = {0};
    CLEANUP(sheet_free) struct sheet new_sheet = {0};

    /* Both read the same tallies, so the two sheets are of the same instant. */
    if (!add_missing_rows(session, older) || !rows_snapshot(older, &old_sheet) ||
        !rows_snapshot(session, &new_sheet))
        return FAIL_MEMORY(error);
    for (size_t column = 0; column < new_sheet.columns; column++)
        carry_over(session, older, &old_sheet, &new_sheet, column);
    for (size_t i = 0; i < older->row_count; i++) {
        struct row *row = find_successor(session, older->rows[i]);

        if (row)
            row->id = older->rows[i]->id;
    }
    rows_sort(session);
    session->started_ns = older->started_ns;
    session->opened_at = older->opened_at;
    return true;
}
