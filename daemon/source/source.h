/*
 * Where a session's counts come from: CPUs, cgroups or a process. A session has a list of sources,
 * which all write to its rows.
 *
 * Each source has a job that takes one short step at a time. While the source is STARTING, the
 * steps open its counters, and a failure is the client's answer: the source is FAILED and takes no
 * more steps. Once it is COUNTING, notices wake the job to reconcile the counters with the machine,
 * and a failure only leaves a gap and is tried again later.
 */
#pragma once

#include "daemon/cgroup/scan.h"
#include "daemon/counter/counter_set.h"
#include "daemon/source/cpu_list.h"
#include "daemon/source/fd_charge.h"

/* What the sources of all sessions share. */
struct sources {
    struct loop *loop;
    struct kernel *kernel;
    struct machine *machine;
    struct scheduler *scheduler;
    LIST_HEAD(, source) all;
    struct cgroup_tree tree;
    /* How many use attribution. The last one stops it. */
    size_t attributed;
    struct scheduler_waiter descriptors_freed;
};

struct skipped_cgroup {
    const char *path;
    TAILQ_ENTRY(skipped_cgroup) link;
};

/* What the sources of one session share. It outlives them. */
struct source_context {
    struct sources *sources;
    const struct event_list *events;
    uid_t uid;
    bool administrator;
    /* It waits for cgroups that cannot be counted yet, where a client's session is refused. */
    bool standing;
    /* It wants a row for each process. */
    bool processes;
    struct rows rows;
    struct cpu_list cpus;
    struct fd_charge charge;
    /* Matching cgroups that are not counted, for want of descriptors. */
    TAILQ_HEAD(, skipped_cgroup) skipped;
    size_t skipped_count;
    /* Matching cgroups may be going uncounted. */
    enum scan_failure tree_failure;
    /* A source can raise this, to have the sources before it read no earlier than itself. */
    uint64_t not_before;
};

enum source_notice {
    SOURCE_NOTICE_CPUS = 1 << 0,
    SOURCE_NOTICE_CGROUPS = 1 << 1,
    /* Some were given back. */
    SOURCE_NOTICE_DESCRIPTORS = 1 << 2,
    /* The pause of source_retry_later() is over. */
    SOURCE_NOTICE_RETRY = 1 << 3,
    SOURCE_NOTICE_ATTRIBUTION = 1 << 4,
};

struct source;

struct source_ops {
    /* A step while it is starting. When that is done, it counts from 0. */
    enum progress (*start)(struct source *source, struct error *error);
    /* A step while it is counting. Returns whether there is more to do. May be NULL. */
    bool (*reconcile)(struct source *source);
    /* Does one short read of counts older than `not_before`. Returns false if there were none. */
    bool (*refresh)(struct source *source, uint64_t not_before);
    /* Widens the times to take in when its counts were read. Returns the reads in a sweep. */
    size_t (*note_read_times)(const struct source *source, struct read_times *times);
    /* Adds the counts that are not in its rows yet, to the snapshot's rows of the same index. */
    void (*add_to)(const struct source *source, struct snapshot *snapshot);
    /* May be NULL. */
    void (*free)(struct source *source);
};

/* `error` is NULL on success. It may free the source. */
typedef void source_started(struct source *source, const struct error *error);

/* The head of each kind's own struct. */
struct source {
    const struct source_ops *ops;
    struct source_context *context;
    enum { SOURCE_NEW, SOURCE_STARTING, SOURCE_COUNTING, SOURCE_FAILED } state;
    source_started *started;
    /* Those that have come since its own steps last cleared them. */
    unsigned notices;
    /* A step sets this to have no more steps until the next notice. */
    bool awaits_notice;
    struct job job;
    struct timer retry;
    struct scheduler_waiter waiter;
    LIST_ENTRY(source) link;
    /* In its session's list. */
    TAILQ_ENTRY(source) next;
};

void sources_notice(struct sources *sources, unsigned notices);
/* Gives SOURCE_NOTICE_DESCRIPTORS, once the counters have settled and really closed them. */
void sources_expect_descriptors(struct sources *sources);

/* Makes the total partial up to now, if cgroups are being skipped or going unseen. */
void source_context_note_gaps(struct source_context *context);

void source_start(struct source *source, source_started *started);
void source_free(struct source *source);

/* The kinds */

struct process_target;
struct selection;

/* Whole CPUs: those of the session's list. */
struct source *cpu_source_new(struct source_context *context, struct error *error);
/* The cgroups that patterns match, each with events of its own. */
struct source *cgroup_source_new(struct source_context *context, const struct scan_request *cgroups,
                                 struct error *error);
/* The same by attribution, or whole CPUs if there are no patterns. Only this has process rows. */
struct source *attributed_source_new(struct source_context *context,
                                     const struct scan_request *cgroups, struct error *error);
/* Goes after either of those, to find the cgroups that ran on isolated CPUs. */
struct source *isolated_source_new(struct source_context *context, struct error *error);
/* One process with its threads and descendants, in a row under no key. */
struct source *pid_source_new(struct source_context *context, const struct process_target *target,
                              struct error *error);
/*
 * These two fill the columns of temperatures and of cpu-busy-time, in the CPUs' rows that another
 * source keeps. `events` has the index in the selection of each column's event.
 */
struct source *level_source_new(struct source_context *context, const struct selection *selection,
                                const size_t *events, struct error *error);
struct source *busy_time_source_new(struct source_context *context,
                                    const struct selection *selection, const size_t *events,
                                    struct error *error);

/* For the kinds to use */

/* Allocates a zeroed struct of `size` bytes that begins with a source. */
void *source_new(struct source_context *context, const struct source_ops *ops, size_t size,
                 struct error *error);
/* Puts its next step off until the kernel's events match what is wanted. */
void source_await_counters(struct source *source);
void source_retry_later(struct source *source);
