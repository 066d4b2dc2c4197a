#include "daemon/source/rows.h"

#include <search.h>
#include <stdio.h>

#include "base/array.h"
#include "base/macros.h"
#include "daemon/cgroup/scan.h"

/* Long enough for any scraper to see a removed cgroup's final counts. */
#define KEEP_REMOVED_NS (300 * NS_PER_S)
#define REMOVED_CGROUPS_MAX 2000
#define HIDDEN_CGROUPS_MAX 2000
#define PROCESSES_MAX 16384

void rows_init(struct rows *rows, size_t columns, uint64_t *next_id)
{
    *rows = (struct rows){.columns = columns};
    rows->next_id = next_id;
    TAILQ_INIT(&rows->cgroups.rows);
    TAILQ_INIT(&rows->hidden.rows);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_name(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;

    if (a->kind != b->kind)
        return compare(a->kind, b->kind);
    if (a->kind == ROW_CGROUP)
        return strcmp(a->path, b->path);
    return a->pid != b->pid ? a->pid - b->pid : compare(a->start_time, b->start_time);
}

static int by_id(const void *id, const void *row)
{
    return compare(*(const uint64_t *)id, (*(struct row *const *)row)->id);
}

static int by_row_id(const void *left, const void *right)
{
    return by_id(&(*(struct row *const *)left)->id, right);
}

struct row *rows_find(const struct rows *rows, uint64_t id)
{
    struct row **found = NULL;

    if (rows->count)
        found = bsearch(&id, rows->all, rows->count, sizeof(*rows->all), by_id);
    return found ? *found : NULL;
}

static struct row *find_named(const struct rows *rows, const struct row *key)
{
    struct row **found = tfind(key, &rows->index, by_name);

    return found ? *found : NULL;
}

struct row *rows_find_cgroup(const struct rows *rows, const char *path)
{
    return find_named(rows, &(struct row){.kind = ROW_CGROUP, .path = path});
}

static void place(struct rows *rows, struct row *row, size_t index)
{
    rows->all[index] = row;
    row->index = index;
}

void rows_sort(struct rows *rows)
{
    if (rows->count)
        qsort(rows->all, rows->count, sizeof(*rows->all), by_row_id);
    for (size_t i = 0; i < rows->count; i++)
        rows->all[i]->index = i;
}

static bool is_named(const struct row *row)
{
    return row->kind == ROW_CGROUP || row->kind == ROW_PROCESS;
}

static struct row *add_like(struct rows *rows, const struct row *model)
{
    size_t counts_size = rows->columns * sizeof(struct total);
    size_t path_size = model->path ? strlen(model->path) + 1 : 0;

    if (!ARRAY_RESERVE(rows->all, rows->count))
        return NULL;

    struct row *row = calloc(1, sizeof(*row) + counts_size + path_size);

    if (!row)
        return NULL;
    *row = *model;
    if (model->path)
        row->path = memcpy((char *)row->counts + counts_size, model->path, path_size);
    if (is_named(row) && !tsearch(row, &rows->index, by_name)) {
        free(row);
        return NULL;
    }
    if (row->id == ROW_NEW_ID)
        row->id = (*rows->next_id)++;
    if (row->kind == ROW_CGROUP)
        rows->matched = true;

    size_t index = rows->count++;

    for (; index && rows->all[index - 1]->id > row->id; index--)
        place(rows, rows->all[index - 1], index);
    place(rows, row, index);
    return row;
}

struct row *rows_add(struct rows *rows, enum row_kind kind, uint64_t id, const char *path)
{
    return add_like(rows, &(struct row){.kind = kind, .id = id, .path = path});
}

static struct row_queue *queue_of(struct rows *rows, const struct row *row)
{
    if (row->kind == ROW_PROCESS)
        return &rows->users[row->user_bucket].queue;
    return row->state == ROW_HIDDEN ? &rows->hidden : &rows->cgroups;
}

void rows_set_state(struct rows *rows, struct row *row, enum row_state state, uint64_t now)
{
    struct row_queue *queue = queue_of(rows, row);

    if (row->state != ROW_LIVE) {
        TAILQ_REMOVE(&queue->rows, row, link);
        queue->count--;
    }
    row->state = state;
    row->removed_at = now;
    if (row->kind == ROW_CGROUP && (state == ROW_REMOVED || state == ROW_HIDDEN))
        row->usage.lost = rows->lost_accounts = true;
    if (state != ROW_LIVE) {
        queue = queue_of(rows, row);
        TAILQ_INSERT_TAIL(&queue->rows, row, link);
        queue->count++;
    }
}

struct row *rows_open_cgroup(struct rows *rows, const char *path)
{
    struct row *row = rows_find_cgroup(rows, path);

    if (!row)
        return rows_add(rows, ROW_CGROUP, ROW_NEW_ID, path);
    rows_set_state(rows, row, ROW_LIVE, 0);
    row->usage = (struct row_usage){.counted_ns = row->usage.counted_ns, .lost = row->usage.lost};
    return row;
}

static bool is_hidden(const struct rows *rows, const struct row *row)
{
    if (row->kind != ROW_CGROUP || row->state == ROW_DROPPED || !rows->scan)
        return false;
    return scan_is_hidden(rows->scan, row->path);
}

struct row *rows_touch_cgroup(struct rows *rows, const char *path, uint64_t now)
{
    struct row *row = rows_find_cgroup(rows, path);

    if (row) {
        if (row->state != ROW_LIVE)
            rows_set_state(rows, row, row->state == ROW_HIDDEN ? ROW_HIDDEN : ROW_REMOVED, now);
        return row;
    }
    rows_trim(rows, now);
    row = rows_add(rows, ROW_CGROUP, ROW_NEW_ID, path);
    if (!row)
        return NULL;
    rows_set_state(rows, row, is_hidden(rows, row) ? ROW_HIDDEN : ROW_REMOVED, now);
    /* It may have had a row before. */
    if (row->state == ROW_HIDDEN && rows->forgot_hidden)
        rows_add_gap(rows, row, GAP_ATTRIBUTION_FULL);
    return row;
}

static bool add_users(struct rows *rows)
{
    rows->users = calloc(KERNEL_USER_BUCKETS, sizeof(*rows->users));
    for (size_t i = 0; rows->users && i < KERNEL_USER_BUCKETS; i++)
        TAILQ_INIT(&rows->users[i].queue.rows);
    return rows->users;
}

static bool may_be_forgotten(const struct user_processes *user, uint64_t start_time)
{
    return user->forgotten_start && start_time <= user->forgotten_start;
}

/* Root's processes can become anyone's, so a loss among them is a loss among all. */
struct row *rows_touch_process(struct rows *rows, const struct kernel_charge *charge)
{
    struct row key = {.kind = ROW_PROCESS,
                      .id = ROW_NEW_ID,
                      .pid = charge->pid,
                      .start_time = charge->start_time};
    struct row *row = find_named(rows, &key);

    if (!rows->users && !add_users(rows))
        return NULL;
    if (!row) {
        rows_trim(rows, 0);
        row = add_like(rows, &key);
        if (!row)
            return NULL;
        rows->process_count++;
        if (may_be_forgotten(&rows->users[charge->user_bucket], row->start_time) ||
            may_be_forgotten(&rows->users[KERNEL_ROOT_BUCKET], row->start_time))
            rows_add_gap(rows, row, GAP_ATTRIBUTION_FULL);
    }
    if (*charge->command)
        snprintf(row->command, sizeof(row->command), "%s", charge->command);
    rows_set_state(rows, row, ROW_LIVE, 0);
    /* CPUs are collected in any order, so a charge as root may be from before it dropped root. */
    if (charge->user_bucket != KERNEL_ROOT_BUCKET)
        row->user_bucket = charge->user_bucket;
    rows_set_state(rows, row, ROW_REMOVED, 0);
    return row;
}

void rows_lose_processes(struct rows *rows, const struct kernel_charge *charge)
{
    uint64_t known = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(rows->lost_users); i++) {
        rows->lost_users[i] |= charge->merged_users[i];
        known |= charge->merged_users[i];
    }
    if (!known)
        rows->lost_users[0] |= UINT64_C(1) << KERNEL_ROOT_BUCKET;
}

void rows_add_gap(const struct rows *rows, struct row *row, enum gap_cause cause)
{
    for (size_t i = 0; i < rows->columns; i++)
        gaps_note(&row->counts[i].gaps, cause);
}

void rows_add_gap_now(const struct rows *rows, struct row *row, enum gap_cause cause,
                      struct snapshot *snapshot)
{
    rows_add_gap(rows, row, cause);
    for (size_t i = 0; i < rows->columns; i++)
        gaps_note(&snapshot_row(snapshot, row->index)[i].gaps, cause);
}

void rows_add_gap_to_keys(struct rows *rows, enum gap_cause cause)
{
    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = rows->all[i];
        bool may_exist = row->state == ROW_LIVE || row->state == ROW_HIDDEN;

        if (row->kind == ROW_PROCESS || (row->kind == ROW_CGROUP && may_exist))
            rows_add_gap(rows, row, cause);
    }
}

/* Leaves a hole in the array. */
static void free_row(struct rows *rows, struct row *row)
{
    rows_set_state(rows, row, ROW_LIVE, 0);
    if (is_named(row))
        tdelete(row, &rows->index, by_name);
    if (row->kind == ROW_PROCESS) {
        struct user_processes *user = &rows->users[row->user_bucket];

        if (row->start_time > user->forgotten_start)
            user->forgotten_start = row->start_time;
        rows->process_count--;
    }
    rows->all[row->index] = NULL;
    free(row);
}

static void close_holes(struct rows *rows, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < rows->count; i++)
        if (rows->all[i])
            place(rows, rows->all[i], kept++);
    rows->count = kept;
}

void rows_remove(struct rows *rows, struct row *row)
{
    size_t index = row->index;

    free_row(rows, row);
    close_holes(rows, index);
}

/*
 * Frees the oldest until `most` are left, and all that have been kept for long enough. A hidden
 * cgroup goes to the end of the hidden ones instead, unless those are too many.
 */
static void expire_queue(struct rows *rows, struct row_queue *queue, size_t most, uint64_t now)
{
    uint64_t deadline = excess(now, KEEP_REMOVED_NS);

    for (struct row *row = TAILQ_FIRST(&queue->rows), *next; row; row = next) {
        next = TAILQ_NEXT(row, link);
        if (row->pools || (queue->count <= most && row->removed_at >= deadline))
            break;
        if (!is_hidden(rows, row)) {
            free_row(rows, row);
        } else if (row->state == ROW_HIDDEN && queue->count > most) {
            rows->forgot_hidden = true;
            free_row(rows, row);
        } else {
            rows_set_state(rows, row, ROW_HIDDEN, now);
        }
    }
}

/* Frees the oldest of the user who has most, until few enough are left. */
static void expire_processes(struct rows *rows)
{
    while (rows->process_count > PROCESSES_MAX) {
        struct row_queue *longest = &rows->users[0].queue;

        for (size_t i = 1; i < KERNEL_USER_BUCKETS; i++)
            if (rows->users[i].queue.count > longest->count)
                longest = &rows->users[i].queue;

        size_t before = longest->count;

        expire_queue(rows, longest, before - 1, 0);
        if (longest->count == before)
            break;
    }
}

static size_t count_queued(const struct rows *rows)
{
    return rows->cgroups.count + rows->hidden.count + rows->process_count;
}

void rows_expire(struct rows *rows, uint64_t now)
{
    size_t before = count_queued(rows);

    expire_queue(rows, &rows->cgroups, REMOVED_CGROUPS_MAX, now);
    expire_queue(rows, &rows->hidden, HIDDEN_CGROUPS_MAX, now);
    expire_processes(rows);
    if (count_queued(rows) < before)
        close_holes(rows, 0);
}

void rows_trim(struct rows *rows, uint64_t now)
{
    if (rows->cgroups.count > REMOVED_CGROUPS_MAX * 5 / 4 ||
        rows->hidden.count > HIDDEN_CGROUPS_MAX * 5 / 4 ||
        rows->process_count > PROCESSES_MAX * 5 / 4)
        rows_expire(rows, now);
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free_row(rows, rows->all[i]);
    free(rows->all);
    free(rows->users);
}

static bool has_lost(const struct rows *rows, size_t bucket)
{
    return rows->lost_users[bucket / 64] >> bucket % 64 & 1;
}

static void note_lost_processes(struct rows *rows)
{
    struct row *row;

    for (size_t i = 0; rows->users && i < KERNEL_USER_BUCKETS; i++)
        if (has_lost(rows, i) || has_lost(rows, KERNEL_ROOT_BUCKET))
            TAILQ_FOREACH (row, &rows->users[i].queue.rows, link)
                rows_add_gap(rows, row, GAP_ATTRIBUTION_FULL);
    memset(rows->lost_users, 0, sizeof(rows->lost_users));
}

bool rows_snapshot(struct rows *rows, struct snapshot *snapshot)
{
    note_lost_processes(rows);
    if (!snapshot_resize(snapshot, rows->count, rows->columns))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        snapshot->row_ids[i] = rows->all[i]->id;
        memcpy(snapshot_row(snapshot, i), rows->all[i]->counts,
               rows->columns * sizeof(struct total));
    }
    return true;
}
