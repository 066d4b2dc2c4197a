/*
 * What each client asked for. A session is opened, refreshed and then read: refreshing is the slow
 * part, which asks the kernel and yields to the loop; reading only does sums.
 *
 * Callbacks always come from the loop, never from inside the call that asked for them.
 */
#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/session/reading.h"
#include "daemon/source/fd_charge.h"
#include "daemon/source/process/process.h"

/* What all sessions share. */
struct sessions;
struct session;

struct sessions *sessions_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                              struct scheduler *scheduler, struct error *error);
/* Every session must be closed by now. */
void sessions_free(struct sessions *sessions);
/* Follows hotplug, which includes updating the machine and the counters, and cgroups. */
void sessions_notice(struct sessions *sessions, unsigned notices);

enum attribution_mode { ATTRIBUTION_AUTO, ATTRIBUTION_NATIVE };

/* For the sessions that open from now on. */
void sessions_set_attribution(struct sessions *sessions, enum attribution_mode mode);

struct sessions_status {
    /* Why cgroups get events of their own, or NULL if they are counted by attribution. */
    const char *native_reason;
    size_t skipped_cgroups;
    /* The sessions that may be missing cgroups, for want of watches or of the right to read. */
    size_t unwatched, unreadable;
};

struct sessions_status sessions_status(const struct sessions *sessions);

struct session_client {
    uid_t uid;
    /* 0 if it cannot be seen from the daemon's pid namespace. */
    pid_t pid;
    /* It has named its tasks by pidfds, so their ids are those of the daemon's namespace. */
    bool sent_pidfds;
    /* Others may count only core and software events, on CPUs and on what they own, unpinned. */
    bool administrator;
    /* NULL for no limit but the daemon's. */
    struct fd_quota *fd_quota;
};

/* Everything is copied. */
struct session_target {
    /* NULL for every CPU, present or to come, that is not isolated. Not with a pid. */
    const struct cpuset *cpus;
    /* Processes or threads, or none. */
    struct task_set tasks;
    const char *const *cgroups;
    size_t cgroup_count;
    /* It can be read by process. Not with a pid. */
    bool processes;
};

struct session_request {
    const char *id;
    /* The session owns it from the call on, also if that fails. */
    struct selection *selection;
    struct session_target target;
    bool pinned;
    /* It is meant for session_continue(). */
    bool continues;
    struct session_client client;
    /* It waits for CPUs and cgroups that are absent, and needs no supported event. */
    bool standing;
};

/* Checks the syntax of a cgroup path or glob. */
bool session_check_cgroup(const char *pattern, struct error *error);

/* `error` is NULL on success. Otherwise the session counts nothing, and is left to be closed. */
typedef void session_opened(void *context, struct session *session, const struct error *error);

/* Returns NULL for what can be refused at once, and then `opened` is not called. */
struct session *session_open(struct sessions *sessions, const struct session_request *request,
                             session_opened *opened, void *context, struct error *error);
/*
 * Makes a session that has just opened carry on from an older one: events of the same name keep
 * their counts, and the older one's cursors stay good. Close the older one next. On failure, which
 * is for want of memory, both are as they were.
 */
bool session_continue(struct session *session, struct session *older, struct error *error);
/*
 * Also while it is opening, and then `opened` is not called. Cancel its refreshes first. Its
 * descriptors are closed once the counters settle. Accepts NULL.
 */
void session_close(struct session *session);

const char *session_id(const struct session *session);
/* Its reasons include those that come from the target. */
const struct selection *session_selection(const struct session *session);
const struct session_target *session_target(const struct session *session);
bool session_is_pinned(const struct session *session);
/* Isolated CPUs that it leaves alone, or NULL. */
const struct cpuset *session_isolated(const struct session *session);

/* Embedded in whoever waits for it. Zeroed, it is idle. */
struct session_refresh {
    struct job job;
    struct session *session;
    uint64_t not_before;
    void (*done)(struct session_refresh *refresh);
};

/*
 * Makes every count of the session as new as `not_before`, a loop_now() time. Counts that are new
 * enough are not read again, so all who wait at once share one sweep.
 */
void session_refresh(struct session *session, struct session_refresh *refresh, uint64_t not_before,
                     void (*done)(struct session_refresh *refresh));
void session_refresh_cancel(struct session_refresh *refresh);
/*
 * Whether its counts are all that new, and no further apart than one sweep leaves them. Other
 * sessions may have read some of its CPUs, and a reading of such a mix would have no one span.
 */
bool session_is_of_one_moment(const struct session *session, uint64_t not_before);

/* Where a reader's last window ended. A new one is at the session's opening. */
struct session_cursor;

struct session_cursor *session_cursor_new(void);
void session_cursor_free(struct session_cursor *cursor);
/* The bytes that a cursor holds once it is moved to the session's latest reading. */
size_t session_cursor_size(const struct session *session);
/*
 * Moves it to the end of the reading that session_read() has just returned. On failure, which is
 * for want of memory, it stays where it was.
 */
bool session_cursor_move(struct session_cursor *cursor, const struct session *session,
                         struct error *error);

/* Whether the session's target can be broken down this way. */
bool session_check_by(const struct session *session, enum reading_by by, struct error *error);

/*
 * Sums the counts since `since`, or since the opening if that is NULL. The reading lasts until the
 * next call into this module, and once warm it takes no allocation.
 */
const struct reading *session_read(struct session *session, enum reading_by by,
                                   const struct session_cursor *since, struct error *error);
