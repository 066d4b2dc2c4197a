/*
 * A session's counts: a table with a column for each event. Every count is in one CPU's row, and a
 * cgroup's count is in that cgroup's row as well.
 */
#pragma once

#include "daemon/source/snapshot.h"

enum row_kind {
    ROW_CPU,
    /* Part of the total under no key: a process, or a CPU that a reload took away. */
    ROW_REST,
    ROW_CGROUP,
};

enum row_state {
    ROW_LIVE,
    /* Its cgroup is gone, and it only waits to expire. */
    ROW_REMOVED,
    /* A reload took its cgroup away. Its counts wait for its return, under no key. */
    ROW_DROPPED,
};

struct row {
    enum row_kind kind;
    enum row_state state;
    /* A CPU's number, or above them all. */
    uint64_t id;
    size_t index;
    /* Of a cgroup. */
    char *path;
    uint64_t removed_at;
    /* All but what the sources add to a snapshot from their open counters. */
    struct total counts[];
};

struct rows {
    /* Sorted by id. */
    struct row **all;
    size_t count;
    size_t columns;
    /* Shared by all sessions, so that a reload can mix two sessions' rows. */
    uint64_t *next_id;
};

/* For rows_add(). */
#define ROW_NEW_ID UINT64_MAX

/* `path` is for a cgroup. NULL when out of memory. */
struct row *rows_add(struct rows *rows, enum row_kind kind, uint64_t id, const char *path);
struct row *rows_find(const struct rows *rows, uint64_t id);
struct row *rows_find_cgroup(const struct rows *rows, const char *path);
void rows_remove(struct rows *rows, struct row *row);
/* Forgets the cgroups that were removed long enough before `now`. */
void rows_expire(struct rows *rows, uint64_t now);
/* Call after changing ids. */
void rows_sort(struct rows *rows);
void rows_free(struct rows *rows);
/* Something went uncounted, in every column. */
void rows_add_gap(const struct rows *rows, struct row *row, enum gap_cause cause);
/* Sets the snapshot's size, row ids and cells. False when out of memory. */
bool rows_snapshot(const struct rows *rows, struct snapshot *snapshot);
