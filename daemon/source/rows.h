/*
 * A session's counts: a table with a column for each event. Every count is in one CPU's row. A
 * cgroup's count is in that cgroup's row as well, and a process's in that process's.
 */
#pragma once

#include <sys/queue.h>
#include <sys/types.h>

#include "daemon/kernel/attribution.h"
#include "daemon/source/snapshot.h"

struct scan;

enum row_kind {
    ROW_CPU,
    /* Part of the total under no key: a `pid` session, or a CPU that a reload took away. */
    ROW_REST,
    ROW_CGROUP,
    ROW_PROCESS,
};

enum row_state {
    ROW_LIVE,
    /* Its cgroup is gone, or is only known from its counts, as every process is. It will expire. */
    ROW_REMOVED,
    /* Its cgroup is in a folder that cannot be followed, so may still exist. It stays meanwhile. */
    ROW_HIDDEN,
    /* A reload took its cgroup away. Its counts wait for its return, under no key. */
    ROW_DROPPED,
};

/* A cgroup's CPU time by the kernel's account, for isolated.c. */
struct row_usage {
    uint64_t read_at, cpu_ns;
    /* The time that was counted, and how far that is ahead of the account. */
    double counted_ns, credit_ns;
    /* Since the last check the cgroup has been gone or out of sight, and its account with it. */
    bool lost;
};

struct row {
    enum row_kind kind;
    enum row_state state;
    /* A CPU's number, or above them all. */
    uint64_t id;
    size_t index;
    /* Of a cgroup. */
    const char *path;
    struct row_usage usage;
    /* Of a process. */
    pid_t pid;
    unsigned user_bucket;
    uint64_t start_time;
    char command[16];
    /* Unless it is live. */
    uint64_t removed_at;
    TAILQ_ENTRY(row) link;
    /* For pools.c: its estimates, which keep it from expiring; a CPU's recent multiplexed time. */
    struct row_pools *pools;
    double weight;
    /* All but what the sources add to a snapshot from their open counters. */
    struct total counts[];
};

/* Rows that will expire, oldest first. */
struct row_queue {
    TAILQ_HEAD(, row) rows;
    size_t count;
};

/* The processes of one bucket of users. They are kept apart, so that churn spares other users. */
struct user_processes {
    struct row_queue queue;
    /* The latest start of one whose row was given up, if any was. */
    uint64_t forgotten_start;
};

struct rows {
    /* Sorted by id. */
    struct row **all;
    size_t count;
    size_t columns;
    /* Shared by all sessions, so that a reload can mix two sessions' rows. */
    uint64_t *next_id;
    /* A search tree of the cgroups and processes. */
    void *index;
    struct row_queue cgroups, hidden;
    /* One for each bucket, or NULL until there is a process. */
    struct user_processes *users;
    size_t process_count;
    /* Under attribution, it tells which cgroups are hidden. Otherwise NULL. */
    const struct scan *scan;
    /* The row of a hidden cgroup has been given up for want of room. */
    bool forgot_hidden;
    /* It has had a cgroup. */
    bool matched;
    /* A bit for each bucket of users with work that no process has, since the last snapshot. */
    uint64_t lost_users[KERNEL_USER_BUCKETS / 64];
    /* For isolated.c: since its last check, some cgroup's account could not be read. */
    bool lost_accounts;
};

void rows_init(struct rows *rows, size_t columns, uint64_t *next_id);
void rows_free(struct rows *rows);

/* For rows_add(). */
#define ROW_NEW_ID UINT64_MAX

/* `path` is for a cgroup. All that add a row return NULL when out of memory. */
struct row *rows_add(struct rows *rows, enum row_kind kind, uint64_t id, const char *path);
struct row *rows_find(const struct rows *rows, uint64_t id);
struct row *rows_find_cgroup(const struct rows *rows, const char *path);
void rows_remove(struct rows *rows, struct row *row);
/* Call after changing ids. */
void rows_sort(struct rows *rows);

/* Finds or adds the cgroup's row, and makes it live. */
struct row *rows_open_cgroup(struct rows *rows, const char *path);
void rows_set_state(struct rows *rows, struct row *row, enum row_state state, uint64_t now);
/* These find or add a row for something that has just been counted, and may be gone already. */
struct row *rows_touch_cgroup(struct rows *rows, const char *path, uint64_t now);
struct row *rows_touch_process(struct rows *rows, const struct kernel_charge *charge);
/* The charge went to no process. Those whose work it may be are partial in the next snapshot. */
void rows_lose_processes(struct rows *rows, const struct kernel_charge *charge);
/* Frees the rows that have been kept for long enough, or are too many. They stay in the total. */
void rows_expire(struct rows *rows, uint64_t now);
/* The same, but only if enough have gathered to be worth a pass over all rows. */
void rows_trim(struct rows *rows, uint64_t now);

/* Something went uncounted, in every column. */
void rows_add_gap(const struct rows *rows, struct row *row, enum gap_cause cause);
/* The same, when the snapshot has been taken already. */
void rows_add_gap_now(const struct rows *rows, struct row *row, enum gap_cause cause,
                      struct snapshot *snapshot);
/* Something went uncounted that may have been any cgroup's or process's. */
void rows_add_gap_to_keys(struct rows *rows, enum gap_cause cause);
/* Sets the snapshot's size, row ids and cells. False when out of memory. */
bool rows_snapshot(struct rows *rows, struct snapshot *snapshot);
