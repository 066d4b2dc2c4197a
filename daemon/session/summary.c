#include "daemon/session/summary.h"

#include "daemon/session/values.h"

#define NO_KEY SIZE_MAX
#define NAMED_PATTERNS_MAX 8

void summary_free(struct summary *summary)
{
    buffer_free(&summary->keys);
    buffer_free(&summary->row_keys);
    buffer_free(&summary->earlier_columns);
    buffer_free(&summary->sums);
    buffer_free(&summary->lines);
    buffer_free(&summary->cells);
    buffer_free(&summary->units);
    buffer_free(&summary->skipped);
    buffer_free(&summary->reason);
}

static void *scratch(struct buffer *buffer, size_t count, size_t size)
{
    return buffer_reserve(buffer, count * size) ? buffer->data : NULL;
}

static struct reading_key key_of_cpu(const struct table *table, const struct row *row,
                                     enum reading_by by)
{
    if (by == READING_BY_CPU)
        return (struct reading_key){.number = (int)row->id};

    struct cpu_place place = machine_place(table->context.sources->machine, (int)row->id);

    switch (by) {
    case READING_BY_CORE:
        return (struct reading_key){.number = place.package, .core = place.core};
    case READING_BY_PACKAGE:
        return (struct reading_key){.number = place.package};
    default:
        return (struct reading_key){.number = place.node};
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

static bool is_by_cpu(enum reading_by by)
{
    return by != READING_BY_TOTAL && by != READING_BY_CGROUP && by != READING_BY_PROCESS;
}

/* Whether a process ran between the snapshots. Its time grows in each column that it has. */
static bool ran_in_span(const struct snapshot *since, const struct snapshot *now, size_t row,
                        size_t *hint)
{
    const struct total *earlier = snapshot_find_row(since, now->row_ids[row], hint);

    /* A session with processes is never reloaded, so its columns stay in place. */
    for (size_t column = 0; earlier && column < now->columns; column++)
        if (earlier[column].enabled_ns.low != snapshot_row(now, row)[column].enabled_ns.low)
            return true;
    return !earlier;
}

/* Sets each row's place among the keys, and returns how many keys there are. */
static size_t find_keys(const struct table *table, const struct snapshot *since,
                        const struct snapshot *now, enum reading_by by, struct reading_key *keys,
                        size_t *row_keys)
{
    const struct rows *rows = &table->context.rows;
    bool by_place_of_cpu = is_by_cpu(by);
    size_t hint = 0;
    size_t count = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = rows->all[i];

        row_keys[i] = NO_KEY;
        if (by == READING_BY_CGROUP && row->kind == ROW_CGROUP && row->state != ROW_DROPPED) {
            row_keys[i] = count;
            keys[count++] = (struct reading_key){.cgroup = cgroup_key(row->path)};
        } else if (by == READING_BY_PROCESS && row->kind == ROW_PROCESS &&
                   ran_in_span(since, now, i, &hint)) {
            row_keys[i] = count;
            keys[count++] = (struct reading_key){.number = row->pid,
                                                 .command = row->pid ? row->command : "idle"};
        } else if (by_place_of_cpu && row->kind == ROW_CPU) {
            count = insert_key(keys, count, key_of_cpu(table, row, by));
        }
    }
    for (size_t i = 0; by_place_of_cpu && i < rows->count; i++) {
        if (rows->all[i]->kind == ROW_CPU) {
            struct reading_key key = key_of_cpu(table, rows->all[i], by);
            const struct reading_key *found = bsearch(&key, keys, count, sizeof(key), by_place);

            row_keys[i] = (size_t)(found - keys);
            keys[row_keys[i]].cpus++;
        }
    }
    return count;
}

static const struct selected_event *event_of(const struct table *table, size_t column)
{
    return &table->selection->events[table->columns.events[column]];
}

static void add_cell(const struct table *table, size_t column, struct sum *sum,
                     const struct total *now, const struct total *earlier)
{
    if (selected_event_is_level(event_of(table, column)))
        sum_add_level(sum, now);
    else
        sum_add(sum, now, earlier);
}

/* The first row of `sums` is the total, and one for each key follows. */
static void add_up(const struct table *table, const struct snapshot *since,
                   const struct snapshot *now, const struct summary *summary, struct sum *sums)
{
    const size_t *row_keys = (const size_t *)summary->row_keys.data;
    size_t *earlier_columns = (size_t *)summary->earlier_columns.data;
    size_t hint = 0;

    for (size_t column = 0; column < now->columns; column++)
        earlier_columns[column] = snapshot_find_column(since, now, column);
    for (size_t i = 0; i < now->rows; i++) {
        const struct total *earlier_row = snapshot_find_row(since, now->row_ids[i], &hint);
        enum row_kind kind = table->context.rows.all[i]->kind;
        bool in_total = kind != ROW_CGROUP && kind != ROW_PROCESS;

        if (!in_total && row_keys[i] == NO_KEY)
            continue;
        for (size_t column = 0; column < now->columns; column++) {
            const struct total *cell = &snapshot_row(now, i)[column];
            const struct total *earlier = NULL;

            if (earlier_row && earlier_columns[column] != SIZE_MAX)
                earlier = &earlier_row[earlier_columns[column]];
            if (in_total)
                add_cell(table, column, &sums[column], cell, earlier);
            if (row_keys[i] != NO_KEY)
                add_cell(table, column, &sums[(row_keys[i] + 1) * now->columns + column], cell,
                         earlier);
        }
    }
}

static bool is_uncore(const struct table *table, size_t column)
{
    const struct selected_event *event = event_of(table, column);

    return event->part_count && event->parts[0].pmu->kind == PMU_UNCORE;
}

/*
 * An event is only absent from some CPUs if it is on others. With no target yet, it is an exact 0.
 * A cgroup or a process has every event that a CPU has by itself.
 */
static void fill_absences(const struct table *table, struct sum *sums, size_t keys,
                          enum reading_by by)
{
    size_t columns = table->columns.event_list.column_count;

    for (size_t column = 0; column < columns; column++) {
        if (event_of(table, column)->file != FILE_EVENT_NONE)
            continue;
        if (sums[column].span.present && is_by_cpu(by))
            continue;
        if (is_uncore(table, column) && (sums[column].span.present || table->context.cpus.count))
            continue;
        for (size_t key = 0; key <= keys; key++)
            sums[key * columns + column].span.present = true;
    }
}

/* Of an uncore event or a level. */
static enum pmu_scope scope_of(const struct selected_event *event)
{
    return selected_event_is_level(event) ? SCOPE_PACKAGE : event->parts[0].pmu->scope;
}

static void name_units(const struct table *table, const struct snapshot *now,
                       const size_t *row_keys, size_t column, struct unit_name *units)
{
    const struct pmu_host *host = machine_pmu(table->context.sources->machine, 0)->host;

    for (size_t i = 0; i < now->rows; i++) {
        if (row_keys[i] == NO_KEY || !snapshot_row(now, i)[column].present)
            continue;

        struct unit_name *unit = &units[row_keys[i]];
        struct unit_name name = scope_unit_name(scope_of(event_of(table, column)), &host->topology,
                                                (int)table->context.rows.all[i]->id);

        *unit =
            unit->text[0] && strcmp(unit->text, name.text) != 0 ? (struct unit_name){"*"} : name;
    }
}

/* False when out of memory. */
static bool describe_scopes(struct summary *summary, const struct table *table,
                            const struct snapshot *now, const struct reading *reading)
{
    const struct selection *selection = table->selection;
    struct reading_line *lines = (struct reading_line *)summary->lines.data;
    size_t keys = is_by_cpu(reading->by) ? reading->key_count : 0;
    struct unit_name *units = NULL;

    for (size_t i = 0; i < selection->event_count; i++) {
        if (!(is_uncore(table, i) || lines[i].is_level) || selection->events[i].reason)
            continue;
        lines[i].scope = scope_name(scope_of(&selection->events[i]));
        if (!keys)
            continue;
        if (!units)
            units = scratch(&summary->units, selection->event_count * keys, sizeof(*units));
        if (!units)
            return false;
        lines[i].units = memset(&units[i * keys], 0, keys * sizeof(*units));
        name_units(table, now, (const size_t *)summary->row_keys.data, i, &units[i * keys]);
    }
    for (size_t i = 0; i < selection->event_count + selection->metric_count; i++)
        if (lines[i].total.status == READING_UNSUPPORTED && !lines[i].reason)
            lines[i].reason = "its PMU serves none of the session's CPUs";
    return true;
}

/* A zero would hide a mistake in the pattern. False when out of memory. */
static bool mark_unmatched(struct summary *summary, const struct scan_request *cgroups,
                           size_t line_count, size_t keys)
{
    const struct reading_cell uncounted = {.status = READING_NOT_COUNTED,
                                           .causes = gap_bit(GAP_NO_MATCH)};
    struct reading_line *lines = (struct reading_line *)summary->lines.data;
    struct reading_cell *cells = (struct reading_cell *)summary->cells.data;
    struct buffer *reason = &summary->reason;

    buffer_truncate(reason, 0);
    buffer_append_text(reason, "no cgroup has matched ");
    for (size_t i = 0; i < cgroups->pattern_count && i < NAMED_PATTERNS_MAX; i++)
        buffer_printf(reason, "%s\"%.200s\"", i ? " or " : "", cgroups->patterns[i]);
    if (cgroups->pattern_count > NAMED_PATTERNS_MAX)
        buffer_printf(reason, " or %zu more patterns", cgroups->pattern_count - NAMED_PATTERNS_MAX);
    for (size_t i = 0; i < line_count; i++) {
        if (lines[i].total.status == READING_UNSUPPORTED)
            continue;
        lines[i].total = uncounted;
        lines[i].reason = buffer_text(reason);
        lines[i].causes |= uncounted.causes;
        lines[i].statuses_differ = false;
        for (size_t key = 0; key < keys; key++)
            cells[i * keys + key] = uncounted;
    }
    return !reason->failed;
}

static bool list_skipped(struct summary *summary, const struct source_context *context,
                         struct reading *reading)
{
    const char **paths = scratch(&summary->skipped, context->skipped_count, sizeof(*paths));
    const struct skipped_cgroup *skipped;

    if (!paths)
        return false;
    reading->skipped = paths;
    reading->skipped_count = context->skipped_count;
    TAILQ_FOREACH (skipped, &context->skipped, link)
        *paths++ = skipped->path;
    return true;
}

static void set_cells(struct reading_line *line, const struct reading_cell *cells, size_t count)
{
    line->cells = cells;
    line->causes = line->total.causes;
    for (size_t i = 0; i < count; i++) {
        line->causes |= cells[i].causes;
        if (cells[i].status != line->total.status)
            line->statuses_differ = true;
    }
}

static bool splits_cores(enum reading_by by)
{
    return by == READING_BY_CPU || by == READING_BY_PROCESS;
}

static void refuse_keys(struct reading_line *line, struct reading_cell *cells, size_t keys)
{
    for (size_t key = 0; key < keys; key++)
        cells[key] = (struct reading_cell){.status = READING_UNSUPPORTED};
    if (!line->reason)
        line->reason = "with SMT it holds only for whole cores; read it by core or in total";
}

static void write_lines(const struct table *table, const struct sum *sums, size_t keys,
                        const struct reading *reading, struct reading_line *lines,
                        struct reading_cell *cells)
{
    double duration_s = (double)reading->elapsed_ns / 1e9;
    const struct selection *selection = table->selection;
    size_t columns = table->columns.event_list.column_count;

    for (size_t i = 0; i < selection->event_count; i++, lines++, cells += keys) {
        values_of_counter_line(&selection->events[i], &sums[i], lines);
        for (size_t key = 0; key < keys; key++)
            cells[key] = values_of_counter(&selection->events[i], &sums[(key + 1) * columns + i]);
        set_cells(lines, cells, keys);
    }
    for (size_t i = 0; i < selection->metric_count; i++, lines++, cells += keys) {
        struct metric_inputs inputs = {selection, &selection->metrics[i], table->columns.inputs[i],
                                       duration_s};

        values_of_metric_line(&inputs, sums, lines);
        for (size_t key = 0; key < keys; key++)
            cells[key] = values_of_metric(&inputs, &sums[(key + 1) * columns]);
        if (inputs.metric->needs_whole_cores && splits_cores(reading->by))
            refuse_keys(lines, cells, keys);
        set_cells(lines, cells, keys);
    }
}

bool summary_make(struct summary *summary, const struct table *table, const struct snapshot *since,
                  const struct snapshot *now, struct reading *reading)
{
    const struct selection *selection = table->selection;
    size_t columns = table->columns.event_list.column_count;
    size_t line_count = selection->event_count + selection->metric_count;
    struct reading_key *keys = scratch(&summary->keys, table->context.rows.count, sizeof(*keys));
    size_t *row_keys = scratch(&summary->row_keys, table->context.rows.count, sizeof(*row_keys));

    if (!keys || !row_keys)
        return false;

    size_t key_count = find_keys(table, since, now, reading->by, keys, row_keys);
    struct sum *sums = scratch(&summary->sums, (key_count + 1) * columns, sizeof(*sums));
    struct reading_line *lines = scratch(&summary->lines, line_count, sizeof(*lines));
    struct reading_cell *cells = scratch(&summary->cells, line_count * key_count, sizeof(*cells));

    if (!sums || !lines || !cells || !scratch(&summary->earlier_columns, columns, sizeof(size_t)))
        return false;
    memset(sums, 0, (key_count + 1) * columns * sizeof(*sums));
    add_up(table, since, now, summary, sums);
    fill_absences(table, sums, key_count, reading->by);
    write_lines(table, sums, key_count, reading, lines, cells);
    reading->keys = keys;
    reading->key_count = key_count;
    reading->counts_tasks = table->cgroups.pattern_count > 0 || reading->by == READING_BY_PROCESS;
    reading->counters = lines;
    reading->counter_count = selection->event_count;
    reading->metrics = lines + selection->event_count;
    reading->metric_count = selection->metric_count;
    if (!describe_scopes(summary, table, now, reading))
        return false;
    /* Without an event, no cgroup is looked for. */
    if (table->cgroups.pattern_count && !table->context.rows.matched && selection->event_count)
        return mark_unmatched(summary, &table->cgroups, line_count, key_count);
    return list_skipped(summary, &table->context, reading);
}
