/*
 * The inside of daemon/session. A session's counts are a table with a column for each event. Every
 * count is in one CPU's row, and a cgroup's count is in that cgroup's row as well.
 */
#pragma once

#include "daemon/cgroup/scan.h"
#include "daemon/session/columns.h"
#include "daemon/session/session.h"
#include "daemon/session/sheet.h"
#include "daemon/source/process/process.h"

/* One target's counter sets, parallel to the session's `cpus`. It is whole once it has them all. */
struct crew {
    struct counter_set **sets;
    size_t count;
};

enum row_kind {
    ROW_CPU,
    /* Part of the total under no key: a process, or a CPU that a reload took away. */
    ROW_REST,
    ROW_CGROUP,
};

struct row {
    enum row_kind kind;
    /* A CPU's number, or above them all. */
    uint64_t id;
    size_t index;

    /* For a cgroup. Without a cgroup reference it is removed, and only waits to expire. */
    char *path;
    struct cgroup_ref *cgroup_ref;
    struct crew crew;
    /* It has had a whole crew: ever, and since its cgroup was last made. */
    bool counted, staffed;
    bool leaving;
    /* A reload took it away. Its counts wait for its return, under no key. */
    bool dropped;
    uint64_t removed_at;

    /* The counts of counter sets that are closed. */
    struct total carried[];
};

enum session_phase {
    SESSION_COSTING,
    SESSION_OPENING,
    /* Takes all baselines again in one quick sweep, so that they are of one moment. */
    SESSION_ALIGNING,
    SESSION_COUNTING,
    SESSION_FAILED,
};

/* How far a cgroup session is in following the tree. */
struct following {
    struct scan *scan;
    enum { FOLLOW_IDLE, FOLLOW_SCANNING, FOLLOW_ADMITTING } phase;
    bool stale, begun;
    /* This round gives descriptors back. */
    bool freed;
    size_t next_match;
    /* Paths that found no descriptors in the last round, and in this one. */
    struct skipped {
        char **paths;
        size_t count;
    } skipped, skipping;
};

struct session {
    struct sessions *sessions;
    char *id;
    struct selection *selection;
    struct columns columns;
    /* What it points to is the session's. */
    struct session_target target;
    struct session_client client;
    bool standing;
    uint64_t started_ns, asked_at, opened_at, refreshed_at;

    /* Sorted by id. */
    struct row **rows;
    size_t row_count;
    /* The rows of the CPUs that it counts on, in the order that they joined. */
    struct row **cpus;
    size_t cpu_count;
    struct cpuset members, isolated;
    bool avoids_isolated;
    /* Changes when counter sets come or go. */
    uint64_t layout;
    /* One of these three counts. */
    struct crew crew;
    struct process *process;
    struct following following;

    enum session_phase phase;
    session_opened *opened;
    void *context;
    struct error failure;
    struct job job;
    struct timer retry;
    struct scheduler_waiter waiter;
    size_t position;
    /* The crew whose last counter set is starting, its row if it has one, and the handles before
     * it. */
    struct crew *starting;
    struct row *starting_row;
    size_t handles_before;
    bool cpus_stale;
    /* How many CPUs it had when it opened. */
    size_t first_cpus;

    /* Descriptors: what one crew would add, and needs by itself; and the charge to the client. */
    size_t crew_cost, crew_cost_alone, charge;
    struct bill *bill;
    LIST_ENTRY(session) link;
};

struct summary;

struct sessions {
    struct loop *loop;
    struct kernel *kernel;
    struct machine *machine;
    struct scheduler *scheduler;
    LIST_HEAD(, session) all;
    LIST_HEAD(, bill) bills;
    struct scan_list scans;
    /* For rows and columns. It starts above every CPU. */
    uint64_t next_id;
    uint64_t salt;
    struct scheduler_waiter freed;
    struct timer hotplug_retry;
    /* Memory for readings. */
    struct sheet now;
    struct summary *summary;
};

/* admission.c: what a client may ask for */

/* Also gives a reason to the events that the target rules out. */
bool admit_request(struct sessions *sessions, const struct session_request *request,
                   struct error *error);
bool explain_cgroup_failure(int errnum, const char *path, struct error *error);

/* budget.c */

/* Sessions with equal signatures share all their descriptors. False when out of memory. */
bool budget_join(struct session *session, uint64_t signature);
void budget_leave(struct session *session);
/* Whether `descriptors` more fit, leaving `spare`, and the client can bear a total `charge`. */
bool budget_take(struct session *session, size_t descriptors, size_t spare, size_t charge,
                 struct error *error);
void budget_charge(struct session *session, size_t charge);

/* rows.c */

struct row *row_find(const struct session *session, uint64_t id);
struct row *row_find_cgroup(const struct session *session, const char *path);
/* `path` is for a cgroup. NULL when out of memory. */
struct row *row_add(struct session *session, enum row_kind kind, uint64_t id, const char *path);
/* Closes its counter sets and forgets their counts. */
void row_remove(struct session *session, struct row *row);
/* Something went uncounted, in every column. */
void row_add_gap(const struct session *session, struct row *row);
void rows_add_gap_to_total(const struct session *session);
void rows_sort(struct session *session);
/* Forgets the cgroups that were removed long enough ago. */
void rows_expire(struct session *session);
/* Closes a cgroup's last counter set and keeps its counts. */
void row_retire_counter_set(struct session *session, struct row *row);
/* Closes everything that the session counts with. */
void rows_clear(struct session *session);
bool rows_snapshot(const struct session *session, struct sheet *sheet);
/* The session's crews are numbered from 0 to row_count. NULL for a number that has none. */
const struct crew *rows_crew(const struct session *session, size_t number);

/* upkeep.c: opens the session, and then follows the machine */

void upkeep_start(struct session *session);
/* Has the session's job run again after a pause. */
void upkeep_retry(struct session *session);
bool session_wants_cpu(const struct session *session, int cpu);

/* follow.c: keeps a session's rows in step with the cgroup tree */

/* PROGRESS_DONE if there was nothing to do. It only fails while the session is opening. */
enum progress follow_step(struct session *session, struct error *error);
/* A cgroup's counter set could not be opened. */
void follow_give_up(struct session *session, struct row *row, const struct error *error);
/* Makes the total partial up to now, if cgroups are being skipped. */
void follow_note_skipped(struct session *session);
void follow_free(struct following *following);

/* sessions.c */

/* Descriptors were given back, so skipped cgroups get another try. */
void sessions_reconsider(struct sessions *sessions);

/* summary.c */

void summary_free(struct summary *summary);
