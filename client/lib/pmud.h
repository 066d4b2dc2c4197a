/*
 * libpmud: the client library of pmud, the performance counter daemon.
 *
 * It never exits, prints or raises SIGPIPE. A function that can fail takes a `struct pmud_error *`
 * last, which may be NULL, and returns false or NULL after filling it in. Destructors accept NULL.
 * A returned `const` pointer lives as long as the object that it came from. One thread at a time
 * may use a connection; readings and listings are immutable and may outlive theirs.
 *
 * Names, reasons and messages may hold other users' text: escape them for where they go.
 */
#ifndef PMUD_H
#define PMUD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

enum pmud_error_code {
    PMUD_OK,
    /* No daemon could be reached; `system_error` says why. */
    PMUD_ERROR_CONNECT,
    /*
     * The daemon stopped, restarted or hung up, and this connection's sessions ended with it.
     * Every call fails this way until pmud_reconnect() succeeds; then open the sessions again.
     */
    PMUD_ERROR_DISCONNECTED,
    /* The connection stays usable. The daemon may still act on the call; its reply is dropped. */
    PMUD_ERROR_TIMEOUT,
    /* The peer sent something that pmud would not. The connection may be closed as a result. */
    PMUD_ERROR_PROTOCOL,
    /* This process ran out of memory or descriptors. */
    PMUD_ERROR_SYSTEM,
    /* The daemon failed, through no fault of the request. */
    PMUD_ERROR_DAEMON,
    /* The rest are refusals. This one is for a malformed value or an unknown method. */
    PMUD_ERROR_INVALID,
    PMUD_ERROR_UNKNOWN_EVENT,
    PMUD_ERROR_UNSUPPORTED,
    PMUD_ERROR_UNKNOWN_SESSION,
    PMUD_ERROR_NO_SUCH_TARGET,
    PMUD_ERROR_PERMISSION_DENIED,
    PMUD_ERROR_LIMIT,
    PMUD_ERROR_BUSY,
};

struct pmud_error {
    enum pmud_error_code code;
    /* An errno value, or 0. */
    int system_error;
    /* The cause and the remedy. */
    char message[1024];
};

/* Connections */

struct pmud;

#define PMUD_DEFAULT_TIMEOUT_MS 30000
#define PMUD_FOREVER (-1)

/* `path` if it is not NULL, else $PMUD_SOCKET, else /run/pmud/pmud.sock. */
const char *pmud_socket_path(const char *path);

/* Connects to pmud_socket_path(path). The timeout holds for this and for each later call. */
struct pmud *pmud_connect(const char *path, int timeout_ms, struct pmud_error *error);
/* Ends the connection and its sessions, and frees it. */
void pmud_disconnect(struct pmud *pmud);
/* Ends the connection's sessions and connects afresh. After a failure it may be tried again. */
bool pmud_reconnect(struct pmud *pmud, struct pmud_error *error);
void pmud_set_timeout(struct pmud *pmud, int timeout_ms);

/* Calls any method. `params` is JSON text or NULL. Returns the result as JSON text, to free(). */
char *pmud_call(struct pmud *pmud, const char *method, const char *params,
                struct pmud_error *error);

/* What to count: every CPU, unless it says otherwise. Setters copy their arguments. */

struct pmud_spec;

/* A lack of memory here or in a setter is reported by pmud_open(), so NULL needs no check. */
struct pmud_spec *pmud_spec_new(void);
void pmud_spec_free(struct pmud_spec *spec);
/* Events, categories and metrics, with commas between. Those in `pmu/.../` or `{}` do not split. */
void pmud_spec_add_events(struct pmud_spec *spec, const char *list);
/* A metric for this session alone, such as "cpi" and "{cycles} / {instructions}". `unit` may be
 * NULL. */
void pmud_spec_add_metric(struct pmud_spec *spec, const char *name, const char *expression,
                          const char *unit);
/* A list such as "0-3,8". */
void pmud_spec_set_cpus(struct pmud_spec *spec, const char *cpus);
/* A process, its threads and its children. With `on_exec`, counting begins at its next exec. */
void pmud_spec_set_pid(struct pmud_spec *spec, pid_t pid, bool on_exec);
/* One more process, which is counted together with the others. */
void pmud_spec_add_pid(struct pmud_spec *spec, pid_t pid);
/* One thread, and whatever it starts. A spec has processes or threads, not both. */
void pmud_spec_add_thread(struct pmud_spec *spec, pid_t tid);
/* False leaves out their children, and threads that start later. */
void pmud_spec_set_inherit(struct pmud_spec *spec, bool inherit);
/* A path or glob, relative to the cgroup v2 root. */
void pmud_spec_add_cgroup(struct pmud_spec *spec, const char *pattern);
/* Lets a session of CPUs or cgroups be read by process. Only for administrators. */
void pmud_spec_set_processes(struct pmud_spec *spec, bool processes);
/* A pinned session is never multiplexed. */
void pmud_spec_set_pinned(struct pmud_spec *spec, bool pinned);

/* The next name of a list of events, which has no NUL, or NULL at the end. Advances `list`. */
const char *pmud_next_event(const char **list, size_t *length);

/* Sessions */

/* Returns the new session's name, to free(). Readings say which events are unsupported, and why. */
char *pmud_open(struct pmud *pmud, const struct pmud_spec *spec, struct pmud_error *error);
bool pmud_close(struct pmud *pmud, const char *session, struct pmud_error *error);

/* The sessions that this client may see. An index must be below the count. */
struct pmud_listing;

enum pmud_target { PMUD_TARGET_CPUS, PMUD_TARGET_PROCESS, PMUD_TARGET_CGROUPS };

struct pmud_listing *pmud_list(struct pmud *pmud, struct pmud_error *error);
void pmud_listing_free(struct pmud_listing *listing);
size_t pmud_listing_count(const struct pmud_listing *listing);
const char *pmud_listing_session(const struct pmud_listing *listing, size_t index);
/* Whether it is named in the daemon's configuration, and so has no owner. */
bool pmud_listing_standing(const struct pmud_listing *listing, size_t index);
enum pmud_target pmud_listing_target(const struct pmud_listing *listing, size_t index);
/* Why the daemon refused its latest reload, or NULL if it did not. */
const char *pmud_listing_reload_error(const struct pmud_listing *listing);

/* Reading */

struct pmud_reading;

enum pmud_by {
    PMUD_BY_TOTAL,
    PMUD_BY_CPU,
    PMUD_BY_CORE,
    PMUD_BY_PACKAGE,
    PMUD_BY_NODE,
    PMUD_BY_CGROUP,
    /* The keys are the pids that ran in the span. One that was used again is there twice. */
    PMUD_BY_PROCESS,
};

/* "total", "cpu" and so on. */
const char *pmud_by_name(enum pmud_by by);
bool pmud_by_parse(const char *name, enum pmud_by *by);

/* Zeroes ask for a fresh total since the session opened. */
struct pmud_query {
    const char *session;
    enum pmud_by by;
    /* Count from this connection's previous read of the session. */
    bool since_last;
    /* Accept counts that are this old. */
    unsigned max_age_ms;
};

struct pmud_reading *pmud_read(struct pmud *pmud, const struct pmud_query *query,
                               struct pmud_error *error);
/*
 * Reads `count` sessions in one batch, so that one sweep of the counters serves them all. If it
 * succeeds, each of `readings` is a reading to free, or NULL with the cause at the same index of
 * `errors` (which may be NULL). If it fails, all are NULL. Unless `listing` is NULL, the same
 * batch does the work of pmud_list(), which saves a poller that follows reloads a round trip.
 */
bool pmud_read_many(struct pmud *pmud, const struct pmud_query *queries, size_t count,
                    struct pmud_reading **readings, struct pmud_error *errors,
                    struct pmud_listing **listing, struct pmud_error *error);

/* Subscriptions: a sample is the reading of one interval. */

bool pmud_subscribe(struct pmud *pmud, const char *session, unsigned interval_ms, enum pmud_by by,
                    struct pmud_error *error);
bool pmud_unsubscribe(struct pmud *pmud, const char *session, struct pmud_error *error);
/*
 * The oldest sample of any subscription; those that arrive during other calls are kept for it.
 * Fails with PMUD_ERROR_TIMEOUT if none comes in time; with a timeout of 0 it never blocks. Fails
 * once with PMUD_ERROR_UNKNOWN_SESSION when a subscribed session is taken away, as by a reload.
 */
struct pmud_reading *pmud_next_sample(struct pmud *pmud, int timeout_ms, struct pmud_error *error);
/*
 * A descriptor that polls as readable while pmud_next_sample() may have a sample or an error to
 * give, or -1. It belongs to the connection, and stays the same across pmud_reconnect(). In a
 * forked child, either call puts a descriptor of the child's own under that number.
 */
int pmud_fd(struct pmud *pmud, struct pmud_error *error);

/* A reading. An index must be below the matching count. */

/* One counter or metric: its total, and its value for each of the reading's keys. */
struct pmud_series;

void pmud_reading_free(struct pmud_reading *reading);
/* The reading as the daemon wrote it: one line of JSON. */
const char *pmud_reading_json(const struct pmud_reading *reading);
const char *pmud_reading_session(const struct pmud_reading *reading);
/* In seconds since the epoch. If `started` changes, the counts began again from 0. */
double pmud_reading_started(const struct pmud_reading *reading);
double pmud_reading_time(const struct pmud_reading *reading);
double pmud_reading_elapsed_s(const struct pmud_reading *reading);
enum pmud_by pmud_reading_by(const struct pmud_reading *reading);

size_t pmud_reading_key_count(const struct pmud_reading *reading);
/* Such as "3" by CPU, "0:3" by core, "system.slice/cron.service" by cgroup. */
const char *pmud_reading_key(const struct pmud_reading *reading, size_t index);
/* By process: its command. Otherwise NULL. */
const char *pmud_reading_key_name(const struct pmud_reading *reading, size_t index);
/* By core, package or node: how many of the session's CPUs it has. Otherwise 0. */
unsigned pmud_reading_key_cpus(const struct pmud_reading *reading, size_t index);

size_t pmud_reading_counter_count(const struct pmud_reading *reading);
const struct pmud_series *pmud_reading_counter(const struct pmud_reading *reading, size_t index);
size_t pmud_reading_metric_count(const struct pmud_reading *reading);
const struct pmud_series *pmud_reading_metric(const struct pmud_reading *reading, size_t index);
/* The counter or metric of this name, in any letter case, or NULL, which no accessor takes. */
const struct pmud_series *pmud_reading_find(const struct pmud_reading *reading, const char *name);

/* Matching cgroups that are not counted, for want of descriptors. */
size_t pmud_reading_skipped_count(const struct pmud_reading *reading);
const char *pmud_reading_skipped(const struct pmud_reading *reading, size_t index);
/* The list of isolated CPUs that the session leaves alone, or NULL. */
const char *pmud_reading_isolated(const struct pmud_reading *reading);

/* A series. `key` is an index into the reading's keys, or PMUD_TOTAL. */

#define PMUD_TOTAL SIZE_MAX

/* From the strongest to the weakest. */
enum pmud_status {
    PMUD_STATUS_EXACT,
    PMUD_STATUS_ESTIMATED,
    PMUD_STATUS_PARTIAL,
    PMUD_STATUS_NOT_COUNTED,
    PMUD_STATUS_UNSUPPORTED,
};

/* "exact", "estimated" and so on. */
const char *pmud_status_name(enum pmud_status status);

const char *pmud_series_name(const struct pmud_series *series);
/* "ns", "joules", "bytes" and the like, or NULL for a plain count. */
const char *pmud_series_unit(const struct pmud_series *series);
/* Whether it is a present value, such as a temperature, and not a count over the span. */
bool pmud_series_is_level(const struct pmud_series *series);
/* What a counter outside the cores belongs to: "core", "l3", "package" or "machine". Else NULL. */
const char *pmud_series_scope(const struct pmud_series *series);
/* Which one of those a key's value belongs to, such as "1" for a package, or NULL. */
const char *pmud_series_scope_id(const struct pmud_series *series, size_t key);
/* Why it is not counted in full, or NULL. */
const char *pmud_series_reason(const struct pmud_series *series);
/* The causes of a key's gaps by name, such as "lent", for `index` from 0 until it gives NULL. */
const char *pmud_series_cause(const struct pmud_series *series, size_t key, size_t index);
/* A number that grows for as long as a counter misses work. It is 0 if it never did. */
uint64_t pmud_series_gaps(const struct pmud_series *series, size_t key);
/* A metric's expression, over the reading's counters and {duration_time}, or NULL. */
const char *pmud_series_formula(const struct pmud_series *series);
enum pmud_status pmud_series_status(const struct pmud_series *series, size_t key);

/* NaN where there is no value. */
double pmud_series_value(const struct pmud_series *series, size_t key);
/* The value to the last digit. False unless the daemon wrote an integer, as for counts < 2^63. */
bool pmud_series_count(const struct pmud_series *series, size_t key, uint64_t *count);
/* The value as the daemon wrote it, a JSON number, or NULL. It costs no conversion. */
const char *pmud_series_text(const struct pmud_series *series, size_t key);

/* Of an estimated total, else NaN: what was really counted, and the 95% bound once it is known. */
double pmud_series_raw(const struct pmud_series *series);
double pmud_series_error(const struct pmud_series *series);

/*
 * For how long it was wanted, and for how long it counted. NaN where the reading does not say:
 * for metrics, and for the keys of an exact counter unless they stand for cgroups or processes.
 */
double pmud_series_enabled_s(const struct pmud_series *series, size_t key);
double pmud_series_running_s(const struct pmud_series *series, size_t key);

#ifdef __cplusplus
}
#endif

#endif
