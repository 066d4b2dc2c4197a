/* A session's table of counts. */
#include "base/array.h"
#include "daemon/session/state.h"

/* Long enough for any scraper to see a removed cgroup's final counts. */
#define KEEP_REMOVED_NS (300 * NS_PER_S)

struct row *row_find(const struct session *session, uint64_t id)
{
    for (size_t i = session->row_count; i-- && session->rows[i]->id >= id;)
        if (session->rows[i]->id == id)
            return session->rows[i];
    return NULL;
}

struct row *row_find_cgroup(const struct session *session, const char *path)
{
    for (size_t i = 0; i < session->row_count; i++)
        if (session->rows[i]->path && !strcmp(session->rows[i]->path, path))
            return session->rows[i];
    return NULL;
}

/* Moves a row down to its place among those before it. */
static void sink(struct session *session, size_t index)
{
    struct row *row = session->rows[index];

    for (; index && session->rows[index - 1]->id > row->id; index--) {
        session->rows[index] = session->rows[index - 1];
        session->rows[index]->index = index;
    }
    session->rows[index] = row;
    row->index = index;
    session->layout++;
}

void rows_sort(struct session *session)
{
    for (size_t i = 0; i < session->row_count; i++)
        sink(session, i);
}

struct row *row_add(struct session *session, enum row_kind kind, uint64_t id, const char *path)
{
    struct row *row =
        calloc(1, sizeof(*row) + session->columns.event_list.column_count * sizeof(struct total));

    if (!row || !ARRAY_RESERVE(session->rows, session->row_count) ||
        (path && !(row->path = strdup(path)))) {
        free(row);
        return NULL;
    }
    row->kind = kind;
    row->id = id;
    session->rows[session->row_count++] = row;
    sink(session, session->row_count - 1);
    return row;
}

void row_add_gap(const struct session *session, struct row *row)
{
    for (size_t i = 0; i < session->columns.event_list.column_count; i++)
        row->carried[i].gaps++;
}

void rows_add_gap_to_total(const struct session *session)
{
    for (size_t i = 0; i < session->cpu_count; i++)
        row_add_gap(session, session->cpus[i]);
}

static void disband(struct crew *crew)
{
    while (crew->count)
        counter_set_close(crew->sets[--crew->count]);
    free(crew->sets);
    crew->sets = NULL;
}

static void row_free(struct row *row)
{
    disband(&row->crew);
    cgroup_ref_put(row->cgroup_ref);
    free(row->path);
    free(row);
}

static void remove_where(struct session *session, const struct row *doomed, uint64_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < session->row_count; i++) {
        struct row *row = session->rows[i];

        if ((row->kind == ROW_CGROUP && !row->cgroup_ref &&
             row->removed_at + KEEP_REMOVED_NS < now) ||
            row == doomed) {
            row_free(row);
            session->layout++;
        } else {
            row->index = kept;
            session->rows[kept++] = row;
        }
    }
    session->row_count = kept;
}

void row_remove(struct session *session, struct row *row)
{
    remove_where(session, row, 0);
}

void rows_expire(struct session *session)
{
    remove_where(session, NULL, loop_now(session->sessions->loop));
}

static void carry(const struct session *session, struct row *row, const struct counter_set *set)
{
    counter_set_add_to(set, row->carried);
    for (size_t i = 0; i < session->columns.event_list.column_count; i++)
        total_freeze(&row->carried[i]);
}

void row_retire_counter_set(struct session *session, struct row *row)
{
    struct counter_set *set = row->crew.sets[--row->crew.count];
    uint64_t now = loop_now(session->sessions->loop);

    while (counter_set_refresh(set, now))
        continue;
    carry(session, row, set);
    carry(session, session->cpus[row->crew.count], set);
    counter_set_close(set);
    session->layout++;
}

void rows_clear(struct session *session)
{
    while (session->row_count)
        row_free(session->rows[--session->row_count]);
    disband(&session->crew);
    process_close(session->process);
    free(session->rows);
    free(session->cpus);
    session->process = NULL;
    session->rows = session->cpus = NULL;
    session->cpu_count = 0;
    session->starting = NULL;
}

const struct crew *rows_crew(const struct session *session, size_t number)
{
    const struct crew *crew =
        number < session->row_count ? &session->rows[number]->crew : &session->crew;

    return crew->count ? crew : NULL;
}

static void add_crew(const struct session *session, size_t number, struct sheet *sheet)
{
    const struct crew *crew = rows_crew(session, number);
    struct read_times times = {.newest = sheet->time};

    for (size_t i = 0; crew && i < crew->count; i++) {
        counter_set_note_read_times(crew->sets[i], &times);
        counter_set_add_to(crew->sets[i], sheet_row(sheet, session->cpus[i]->index));
        if (number < session->row_count)
            counter_set_add_to(crew->sets[i], sheet_row(sheet, number));
    }
    sheet->time = times.newest;
}

bool rows_snapshot(const struct session *session, struct sheet *sheet)
{
    size_t columns = session->columns.event_list.column_count;

    if (!sheet_resize(sheet, session->row_count, columns))
        return false;
    memcpy(sheet->column_ids, session->columns.ids, columns * sizeof(struct column_id));
    for (size_t i = 0; i < session->row_count; i++) {
        sheet->row_ids[i] = session->rows[i]->id;
        memcpy(sheet_row(sheet, i), session->rows[i]->carried, columns * sizeof(struct total));
    }
    sheet->time = session->process ? process_read_at(session->process) : 0;
    if (session->process)
        process_add_to(session->process, sheet_row(sheet, 0));
    for (size_t number = 0; number <= session->row_count; number++)
        add_crew(session, number, sheet);
    if (!sheet->time)
        sheet->time = loop_now(session->sessions->loop);
    return true;
}
