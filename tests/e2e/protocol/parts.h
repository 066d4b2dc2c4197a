/* Every test here has its own daemon, and one client of it. */
#pragma once

#include "tests/e2e/support/e2e.h"

void add_jsonrpc_tests(TCase *tests);
void add_method_tests(TCase *tests);
void add_schema_tests(TCase *tests);
void add_read_tests(TCase *tests);
void add_subscription_tests(TCase *tests);
void add_socket_tests(TCase *tests);
void add_activation_tests(TCase *tests);
void add_limit_tests(TCase *tests);
void add_abuse_tests(TCase *tests);

struct fixture {
    struct e2e_daemon daemon;
    struct e2e_client client;
};

/* A standing session whose count is different at every sweep. */
#define CLOCK_CONFIG "[session clock]\nevents = cpu-clock\n"

/* JSON text for send_quoted(). */
#define REQUEST(id, method, params)                                                                \
    "{'jsonrpc':'2.0','id':" id ",'method':'" method "','params':" params "}"
#define READ_CLOCK REQUEST("1", "session.read", "{'session':'clock'}")
#define LIST_SESSIONS REQUEST("1", "session.list", "{}")

void fixture_start(struct fixture *fixture, const char *config);
/* For CLEANUP(). */
void fixture_stop(struct fixture *fixture);
/* Stops or continues the daemon, so that what is sent meanwhile arrives at once. */
void fixture_freeze(struct fixture *fixture);
void fixture_thaw(struct fixture *fixture);
json_int_t fixture_info(struct fixture *fixture, const char *member);
uint64_t run_time_ns(const struct e2e_daemon *daemon);
/* Whether the daemon neither runs nor wants to, and so makes no system call. */
bool sleeps_through(const struct fixture *fixture, unsigned milliseconds);

/* Sends text in which ' stands for ". */
PRINTF_LIKE(2, 3) void send_quoted(struct e2e_client *client, const char *format, ...);
/* Appends that many copies, with " for '. */
void append_quoted(struct buffer *out, const char *text, size_t copies);
/* Asserts that the next line is this, with " for '. */
void expect_line(struct e2e_client *client, const char *quoted);
void expect_error(struct e2e_client *client, enum proto_code code, const char *words);
/* The count in the reply to READ_CLOCK. */
json_int_t receive_clock(struct e2e_client *client);
bool has_hung_up(const struct e2e_client *client);

/* Connects that many clients as this user, which is the test's own unless the test is root. */
struct e2e_client *crowd_connect(const struct e2e_daemon *daemon, size_t count, uid_t uid);
void crowd_disconnect(struct e2e_client *crowd, size_t count);
/* Raises this process's limit, and says whether it and a daemon then have that many. */
bool can_have_descriptors(size_t count);
/* An e2e_prepare whose context is an rlim_t. */
void limit_descriptors(void *count);
