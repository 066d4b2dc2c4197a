/* Makes a reading: sums a session's rows under their keys, over a span. */
#include "daemon/session/figures.h"
#include "daemon/session/state.h"

#define NO_KEY SIZE_MAX

struct session_cursor {
    struct sheet sheet;
};

/* The buffers are scratch arrays, kept from one reading to the next. */
struct summary {
    struct reading reading;
    struct buffer keys, row_keys, earlier_columns, sums, lines, cells;
};

struct session_cursor *session_cursor_new(void)
{
    return calloc(1, sizeof(struct session_cursor));
}

void session_cursor_free(struct session_cursor *cursor)
{
    if (cursor)
        sheet_free(&cursor->sheet);
    free(cursor);
}

size_t session_cursor_size(const struct session *session)
{
    return sheet_size(session->row_count, session->columns.event_list.column_count);
}

bool session_cursor_move(struct session_cursor *cursor, const struct session *session,
                         struct error *error)
{
    if (!sheet_copy(&cursor->sheet, &session->sessions->now))
        return FAIL_MEMORY(error);
    return true;
}

void summary_free(struct summary *summary)
{
    if (!summary)
        return;
    buffer_free(&summary->keys);
    buffer_free(&summary->row_keys);
    buffer_free(&summary->earlier_columns);
    buffer_free(&summary->sums);
    buffer_free(&summary->lines);
    buffer_free(&summary->cells);
    free(summary);
}

bool session_check_by(const struct session *session, enum reading_by by, struct error *error)
{
    if (session->target.pid && by != READING_BY_TOTAL)
        return FAIL(
            error, ERROR_INVALID,
            "a process is counted wherever it runs, so it has only a total; leave out `by`");
    if (!session->target.cgroup_count && by == READING_BY_CGROUP)
        return FAIL(error, ERROR_INVALID,
                    "this session counts no cgroups; open one with `cgroup` to read by cgroup");
    return true;
}

static void *scratch(struct buffer *buffer, size_t count, size_t size)
{
    return buffer_reserve(buffer, count * size) ? buffer->data : NULL;
}

static struct reading_key key_of_cpu(const struct session *session, int cpu, enum reading_by by)
{
    struct cpu_place place = by == READING_BY_CPU ? (struct cpu_place){0}
                                                  : machine_place(session->sessions->machine, cpu);

    switch (by) {
    case READING_BY_CORE:
        return (struct reading_key){.number = place.package, .core = place.core};
    case READING_BY_PACKAGE:
        return (struct reading_key){.number = place.package};
    case READING_BY_NODE:
        return (struct reading_key){.number = place.node};
    default:
        return (struct reading_key){.number = cpu};
    }
}

static int by_place(const void *left, const void *right)
{
    const struct reading_key *a = left;
    const struct reading_key *b = right;

    return a->number != b->number ? a->number - b->number : a->core - b->core;
}

/* Keeps the keys sorted and distinct. They mostly arrive in order. */
static size_t insert_key(struct reading_key *keys, size_t count, struct reading_key key)
{
    if (count && by_place(&keys[count - 1], &key) >= 0 &&
        bsearch(&key, keys, count, sizeof(key), by_place))
        return count;

    size_t place = count;

    for (; place && by_place(&keys[place - 1], &key) > 0; place--)
        keys[place] = keys[place - 1];
    keys[place] = key;
    return count + 1;
}

static size_t find_keys(const struct session *session, enum reading_by by, struct reading_key *keys,
                        size_t *row_keys)
{
    bool by_place_of_cpu = by != READING_BY_TOTAL && by != READING_BY_CGROUP;
    size_t count = 0;

    for (size_t i = 0; i < session->row_count; i++) {
        const struct row *row = session->rows[i];

        row_keys[i] =
            by == READING_BY_CGROUP && row->kind == ROW_CGROUP && !row->dropped ? count : NO_KEY;
        if (row_keys[i] != NO_KEY)
            keys[count++] = (struct reading_key){.cgroup = *row->path ? row->path : "/"};
        else if (by_place_of_cpu && row->kind == ROW_CPU)
            count = insert_key(keys, count, key_of_cpu(session, (int)row->id, by));
    }
    for (size_t i = 0; by_place_of_cpu && i < session->row_count; i++) {
        if (session->rows[i]->kind == ROW_CPU) {
            struct reading_key key = key_of_cpu(session, (int)session->rows[i]->id, by);

            row_keys[i] =
                (size_t)((struct reading_key *)bsearch(&key, keys, count, sizeof(key), by_place) -
                         keys);
        }
    }
    return count;
}

/* The first row of `sums` is the total, and one for each key follows. */
static void add_up(const struct session *session, const struct sheet *since,
                   const struct summary *summary, struct sum *sums)
{
    const struct sheet *now = &session->sessions->now;
    const size_t *row_keys = (const size_t *)summary->row_keys.data;
    size_t *earlier_columns = (size_t *)summary->earlier_columns.data;
    size_t hint = 0;

    for (size_t column = 0; column < now->columns; column++)
        earlier_columns[column] = sheet_find_column(since, now, column);
    for (size_t i = 0; i < now->rows; i++) {
        const struct total *earlier_row = sheet_find_row(since, now->row_ids[i], &hint);
        bool in_total = session->rows[i]->kind != ROW_CGROUP;

        for (size_t column = 0; column < now->columns; column++) {
            const struct total *cell = &sheet_row(now, i)[column];
            const struct total *earlier = earlier_row && earlier_columns[column] != SIZE_MAX
                                              ? &earlier_row[earlier_columns[column]]
                                              : NULL;

            if (in_total)
                sum_add(&sums[column], cell, earlier);
            if (row_keys[i] != NO_KEY)
                sum_add(&sums[(row_keys[i] + 1) * now->columns + column], cell, earlier);
        }
    }
}

/* An event is only absent from a key if it is elsewhere. With no target yet, it is an exact 0. */
static void fill_absences(struct sum *sums, size_t keys, size_t columns, enum reading_by by)
{
    for (size_t column = 0; column < columns; column++) {
        if (sums[column].span.present && by != READING_BY_CGROUP)
            continue;
        for (size_t key = 0; key <= keys; key++)
            sums[key * columns + column].span.present = true;
    }
}

static void write_lines(const struct session *session, const struct sum *sums, size_t keys,
                        struct reading_line *lines, struct reading_cell *cells)
{
    const struct selection *selection = session->selection;
    size_t columns = session->columns.event_list.column_count;

    for (size_t i = 0; i < selection->event_count + selection->metric_count; i++, cells += keys) {
        bool is_metric = i >= selection->event_count;
        size_t metric = is_metric ? i - selection->event_count : 0;
        struct metric_inputs inputs = {selection, is_metric ? &selection->metrics[metric] : NULL,
                                       session->columns.inputs[metric]};

        if (is_metric)
            figure_metric_line(&inputs, sums, &lines[i]);
        else
            figure_counter_line(&selection->events[i], &sums[i], &lines[i]);
        lines[i].cells = cells;
        for (size_t key = 0; key < keys; key++) {
            const struct sum *row = &sums[(key + 1) * columns];

            cells[key] = is_metric ? figure_metric(&inputs, row)
                                   : figure_counter(&selection->events[i], &row[i]);
            lines[i].statuses_differ |= cells[key].status != lines[i].total.status;
        }
    }
}

static bool summarise(const struct session *session, enum reading_by by, const struct sheet *since,
                      struct summary *summary)
{
    const struct selection *selection = session->selection;
    size_t columns = session->columns.event_list.column_count;
    size_t line_count = selection->event_count + selection->metric_count;
    struct reading_key *keys = scratch(&summary->keys, session->row_count, sizeof(*keys));
    size_t *row_keys = scratch(&summary->row_keys, session->row_count, sizeof(*row_keys));

    if (!keys || !row_keys)
        return false;

    size_t key_count = find_keys(session, by, keys, row_keys);
    struct sum *sums = scratch(&summary->sums, (key_count + 1) * columns, sizeof(*sums));
    struct reading_line *lines = scratch(&summary->lines, line_count, sizeof(*lines));
    struct reading_cell *cells = scratch(&summary->cells, line_count * key_count, sizeof(*cells));

    if (!sums || !lines || !cells || !scratch(&summary->earlier_columns, columns, sizeof(size_t)))
        return false;
    memset(sums, 0, (key_count + 1) * columns * sizeof(*sums));
    add_up(session, since, summary, sums);
    fill_absences(sums, key_count, columns, by);
    write_lines(session, sums, key_count, lines, cells);
    summary->reading = (struct reading){
        .session = session->id,
        .started_ns = session->started_ns,
        .by = by,
        .keys = keys,
        .key_count = key_count,
        .counters = lines,
        .counter_count = selection->event_count,
        .metrics = lines + selection->event_count,
        .metric_count = selection->metric_count,
        .skipped = (const char *const *)session->following.skipped.paths,
        .skipped_count = session->following.skipped.count,
        .isolated = session_isolated(session),
    };
    return true;
}

static void stamp(const struct session *session, const struct sheet *since, struct reading *reading)
{
    struct sessions *sessions = session->sessions;
    uint64_t begin = since->time ? since->time : session->opened_at;

    if (sessions->now.time < begin)
        sessions->now.time = begin;
    reading->elapsed_ns = sessions->now.time - begin;
    reading->time_ns =
        kernel_wall_clock(sessions->kernel) - (loop_now(sessions->loop) - sessions->now.time);
}

const struct reading *session_read(struct session *session, enum reading_by by,
                                   const struct session_cursor *since,
                                   struct session_cursor *advance, struct error *error)
{
    static const struct sheet opening;
    struct sessions *sessions = session->sessions;
    const struct sheet *earlier = since ? &since->sheet : &opening;

    if (!session_check_by(session, by, error))
        return NULL;
    if (session->target.cgroup_count)
        rows_expire(session);
    follow_note_skipped(session);
    if (!sessions->summary)
        sessions->summary = calloc(1, sizeof(*sessions->summary));
    if (sessions->summary && rows_snapshot(session, &sessions->now) &&
        summarise(session, by, earlier, sessions->summary)) {
        stamp(session, earlier, &sessions->summary->reading);
        if (!advance || sheet_copy(&advance->sheet, &sessions->now))
            return &sessions->summary->reading;
    }
    (void)FAIL_MEMORY(error);
    return NULL;
}
