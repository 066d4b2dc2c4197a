/*
 * Drives the real programs, which are found on PATH. Whatever goes wrong in these functions fails
 * the running Check test, so call only the e2e_can_*() and e2e_has_*() ones outside a test.
 */
#pragma once

#include <jansson.h>
#include <linux/perf_event.h>
#include <sys/types.h>

#include "proto/framer.h"
#include "proto/protocol.h"
#include "tests/support/suite.h"

/* Only catches hangs. */
#define E2E_PATIENCE_MS 60000
/* An ordinary user, with a group of the same number. */
#define E2E_NOBODY 65534

/* This machine */

/* Whether this user may count on a whole CPU. */
bool e2e_can_count(void);
/* Whether cycles can be opened there too. */
bool e2e_has_pmu(void);
/* Adds a test, or skips it visibly: if this user may not count, or also if it is not root. */
void e2e_add_counting_test(TCase *tests, const TTest *test);
void e2e_add_root_test(TCase *tests, const TTest *test);

uint64_t e2e_now_ms(void);
void e2e_sleep_ms(unsigned milliseconds);
/* Waits until the condition holds. */
#define E2E_AWAIT(condition)                                                                       \
    for (uint64_t e2e_began = e2e_now_ms(); !(condition); e2e_sleep_ms(2))                         \
    ck_assert_msg(e2e_now_ms() - e2e_began < E2E_PATIENCE_MS, "never true: %s", #condition)

/* An event of the test's own. The last two assert that it always ran, and return its count. */
int e2e_event_open(struct perf_event_attr attr, unsigned cpu);
uint64_t e2e_event_read(int event);
uint64_t e2e_event_close(int event);
void e2e_run_on_cpu(unsigned cpu);
/* Causes that many page faults. Any process or thread may call it. */
void e2e_fault_pages(uint64_t pages);

void e2e_write_file(const char *path, const char *text);
/* The caller frees it. */
char *e2e_read_file(const char *path);
/* Makes this process, which must be root's, an ordinary one of that user and group for good. */
void e2e_become(uid_t uid, gid_t gid);

/* Programs */

#define E2E_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct e2e_process {
    /* 0 once it has been waited for. */
    pid_t pid;
    /* After e2e_wait(): the status as a shell gives it (128 + a signal), and all that it wrote. */
    int status;
    char *out;
    char *err;
    int out_file;
    int err_file;
};

/* Runs in the child before it executes the program: to change its user, limits or environment. */
typedef void e2e_prepare(void *context);

/* Starts a program with no input, and captures its output. `prepare` may be NULL. */
void e2e_spawn(struct e2e_process *process, const char *const *argv, e2e_prepare *prepare,
               void *context);
/* Brings `out` and `err` up to date while it runs. Returns the process. */
struct e2e_process *e2e_peek(struct e2e_process *process);
bool e2e_has_exited(const struct e2e_process *process);
/* Returns the status. */
int e2e_wait(struct e2e_process *process);
/* Spawns and waits. */
int e2e_run(struct e2e_process *process, const char *const *argv);
/* Kills it if it still runs. */
void e2e_process_free(struct e2e_process *process);

/* A private daemon */

struct e2e_daemon {
    /* A temporary folder that all may enter. Tests may put their own files in it. */
    char folder[32];
    char socket[108];
    char config[64];
    /* Its log is e2e_peek(&daemon->process)->err. */
    struct e2e_process process;
};

/* e2e_daemon_init() and e2e_daemon_launch() in one. */
void e2e_daemon_start(struct e2e_daemon *daemon, const char *config);
/* Makes the folder and the configuration file, which is empty if `config` is NULL. */
void e2e_daemon_init(struct e2e_daemon *daemon, const char *config);
/* Starts pmud, also after a kill or a terminate, and waits until it answers. */
void e2e_daemon_launch(struct e2e_daemon *daemon, e2e_prepare *prepare, void *context);
/* Replaces the configuration, sends SIGHUP and waits. Returns whether the daemon took the file. */
bool e2e_daemon_reload(struct e2e_daemon *daemon, const char *config);
/* SIGKILL. The folder and the stale socket stay. */
void e2e_daemon_kill(struct e2e_daemon *daemon);
/* SIGTERM, and asserts a clean exit, so that a sanitizer's finding fails the test. */
void e2e_daemon_terminate(struct e2e_daemon *daemon);
/* Terminates it if it runs, and removes the folder with all that is in it. */
void e2e_daemon_stop(struct e2e_daemon *daemon);

/* Its descriptors whose link in /proc holds `kind`: "socket:", say, or "" for all. */
size_t e2e_daemon_descriptors(const struct e2e_daemon *daemon, const char *kind);
size_t e2e_daemon_perf_descriptors(const struct e2e_daemon *daemon);
/* A number from its /proc/PID/status, such as "VmHWM". */
uint64_t e2e_daemon_status(const struct e2e_daemon *daemon, const char *field);

/* A raw client. The caller owns every json_t that is returned. */

struct e2e_client {
    int socket;
    struct framer framer;
    json_int_t last_id;
};

/* Returns false, with errno set, if nobody listens or the socket is closed to this user. */
bool e2e_try_connect(struct e2e_client *client, const char *path);
void e2e_connect(struct e2e_client *client, const struct e2e_daemon *daemon);
/* For root: the daemon sees that uid, and this process's pid and group. */
void e2e_connect_as(struct e2e_client *client, const struct e2e_daemon *daemon, uid_t uid);
void e2e_disconnect(struct e2e_client *client);

/* Sends exactly these bytes. */
void e2e_send(struct e2e_client *client, const char *text);
/* The next line, until the next receive. NULL once the daemon has closed the connection. */
const char *e2e_receive_line(struct e2e_client *client);
json_t *e2e_receive(struct e2e_client *client);

/*
 * These send a request and pass over notifications until its reply. `params` is a printf format for
 * a JSON object, in which ' stands for ": e2e_call(&client, "session.read", "{'session':'%s'}", id)
 */

/* Returns the whole reply. */
PRINTF_LIKE(3, 4)
json_t *e2e_request(struct e2e_client *client, const char *method, const char *params, ...);
/* Asserts success, and returns the result. */
PRINTF_LIKE(3, 4)
json_t *e2e_call(struct e2e_client *client, const char *method, const char *params, ...);
/* Asserts an error with that code, whose message holds `words`. */
PRINTF_LIKE(5, 6)
void e2e_refused(struct e2e_client *client, enum proto_code code, const char *words,
                 const char *method, const char *params, ...);

struct e2e_session {
    char id[64];
};

PRINTF_LIKE(2, 3) struct e2e_session e2e_open(struct e2e_client *client, const char *params, ...);
/* Reads a session, and returns one counter's value since the opening. */
json_int_t e2e_count(struct e2e_client *client, const char *session, const char *event);

/* Follows keys from object to object, and asserts that each exists. The result is borrowed. */
#define E2E_GET(json, ...) e2e_get(json, E2E_ARGV(__VA_ARGS__))
#define E2E_TEXT(json, ...) json_string_value(E2E_GET(json, __VA_ARGS__))
#define E2E_INTEGER(json, ...) json_integer_value(E2E_GET(json, __VA_ARGS__))
json_t *e2e_get(json_t *json, const char *const *keys);
void e2e_assert_error(json_t *reply, enum proto_code code, const char *words);
void e2e_assert_holds(const char *text, const char *words);
