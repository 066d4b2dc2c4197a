#include "daemon/source/rows.h"

#include "base/array.h"
#include "base/macros.h"

/* Long enough for any scraper to see a removed cgroup's final counts. */
#define KEEP_REMOVED_NS (300 * NS_PER_S)

struct row *rows_find(const struct rows *rows, uint64_t id)
{
    for (size_t i = rows->count; i-- && rows->all[i]->id >= id;)
        if (rows->all[i]->id == id)
            return rows->all[i];
    return NULL;
}

struct row *rows_find_cgroup(const struct rows *rows, const char *path)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->all[i]->path && !strcmp(rows->all[i]->path, path))
            return rows->all[i];
    return NULL;
}

static void place(struct rows *rows, struct row *row, size_t index)
{
    rows->all[index] = row;
    row->index = index;
}

/* Moves a row down to its place among those before it. */
static void insert_sorted(struct rows *rows, struct row *row, size_t index)
{
    for (; index && rows->all[index - 1]->id > row->id; index--)
        place(rows, rows->all[index - 1], index);
    place(rows, row, index);
}

void rows_sort(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        insert_sorted(rows, rows->all[i], i);
}

struct row *rows_add(struct rows *rows, enum row_kind kind, uint64_t id, const char *path)
{
    size_t counts_size = rows->columns * sizeof(struct total);

    if (!ARRAY_RESERVE(rows->all, rows->count))
        return NULL;

    struct row *row = calloc(1, sizeof(*row) + counts_size + (path ? strlen(path) + 1 : 0));

    if (!row)
        return NULL;
    row->kind = kind;
    row->id = id == ROW_NEW_ID ? (*rows->next_id)++ : id;
    if (path)
        row->path = memcpy((char *)row->counts + counts_size, path, strlen(path) + 1);
    insert_sorted(rows, row, rows->count++);
    return row;
}

void rows_add_gap(const struct rows *rows, struct row *row, enum gap_cause cause)
{
    for (size_t i = 0; i < rows->columns; i++)
        gaps_note(&row->counts[i].gaps, cause);
}

void rows_remove(struct rows *rows, struct row *row)
{
    rows->count--;
    for (size_t i = row->index; i < rows->count; i++)
        place(rows, rows->all[i + 1], i);
    free(row);
}

void rows_expire(struct rows *rows, uint64_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = rows->all[i];

        if (row->state != ROW_LIVE && row->removed_at + KEEP_REMOVED_NS < now)
            free(row);
        else
            place(rows, row, kept++);
    }
    rows->count = kept;
}

void rows_free(struct rows *rows)
{
    while (rows->count)
        free(rows->all[--rows->count]);
    free(rows->all);
}

bool rows_snapshot(const struct rows *rows, struct snapshot *snapshot)
{
    if (!snapshot_resize(snapshot, rows->count, rows->columns))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        snapshot->row_ids[i] = rows->all[i]->id;
        memcpy(snapshot_row(snapshot, i), rows->all[i]->counts,
               rows->columns * sizeof(struct total));
    }
    return true;
}
