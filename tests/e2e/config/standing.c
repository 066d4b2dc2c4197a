/* Standing sessions, and what a reload does to them. */
#include <unistd.h>

#include "tests/e2e/config/parts.h"

#define PAGES 5000
#define SESSION "[session s]\nevents = page-faults, context-switches\n"

static struct e2e_daemon server;
static struct e2e_client client;

static void start(const char *config)
{
    e2e_daemon_start(&server, config);
    e2e_connect(&client, &server);
}

static void stop(void)
{
    e2e_disconnect(&client);
    e2e_daemon_stop(&server);
}

static json_t *read_session(const char *name)
{
    return e2e_call(&client, PROTO_SESSION_READ, "{'session':'%s'}", name);
}

static json_int_t faults_in(json_t *reading)
{
    ck_assert_str_eq(E2E_TEXT(reading, "counters", "page-faults", "status"), "exact");
    return E2E_INTEGER(reading, "counters", "page-faults", "value");
}

START_TEST(a_standing_session_counts_with_no_client_and_outlives_them)
{
    e2e_daemon_start(&server, "\xef\xbb\xbf[Session s]\r\n  Events = mine, # ours\r\n    half\r\n"
                              "[category mine]\r\nevents = page-faults, cpu-migrations\r\n"
                              "[metric half]\r\nexpr = {page-faults} / 2\r\n");
    e2e_fault_pages(PAGES);
    e2e_connect(&client, &server);
    ck_assert_int_ge(e2e_count(&client, "s", "cpu-migrations"), 0);
    e2e_disconnect(&client);
    e2e_connect(&client, &server);

    json_auto_t *reading = read_session("s");

    ck_assert_int_ge(faults_in(reading), PAGES);
    ck_assert_double_eq_tol(json_number_value(E2E_GET(reading, "metrics", "half", "value")),
                            (double)faults_in(reading) / 2, 0.51);
    stop();
}
END_TEST

START_TEST(what_this_machine_lacks_does_not_stop_the_daemon)
{
    start("[session some]\nevents = page-faults, task-clock:u\n"
          "[session none]\nevents = task-clock:u\n"
          "[session hardware]\nevents = ipc, cache, power\n"
          "[session later]\nevents = page-faults\ncgroup = pmud-test-absent\n"
          "[session far]\nevents = page-faults\ncpus = 8191\n");

    json_auto_t *some = read_session("some");
    json_auto_t *none = read_session("none");
    json_auto_t *hardware = read_session("hardware");

    ck_assert_int_ge(faults_in(some), 0);
    ck_assert_str_eq(E2E_TEXT(none, "counters", "task-clock:u", "status"), "unsupported");
    ck_assert(json_is_null(E2E_GET(none, "counters", "task-clock:u", "value")));
    if (!e2e_has_pmu())
        ck_assert_str_eq(E2E_TEXT(hardware, "metrics", "ipc", "status"), "unsupported");
    json_decref(read_session("later"));
    json_decref(read_session("far"));
    stop();
}
END_TEST

static const char *const edits[] = {
    SESSION,
    "[session t]\nevents = page-faults\n" SESSION,
    "[session s]\nevents = cpu-migrations, page-faults\n",
    "[session s]\nevents = mine\n[category mine]\nevents = page-faults\n",
    SESSION "cpus = 0-8191\n",
};

START_TEST(a_reload_keeps_the_count_of_every_event_that_remains)
{
    for (size_t i = 0; i < ARRAY_LENGTH(edits); i++) {
        start(SESSION);
        e2e_fault_pages(PAGES);

        json_auto_t *before = read_session("s");
        struct e2e_session inner = e2e_open(&client, "{'events':['page-faults']}");

        ck_assert(e2e_daemon_reload(&server, edits[i]));
        e2e_fault_pages(PAGES);

        /* This session spans the reload, so nothing that it counted may be missing. */
        json_int_t across = e2e_count(&client, inner.id, "page-faults");
        json_auto_t *after = read_session("s");

        ck_assert_int_ge(across, PAGES);
        ck_assert_int_ge(faults_in(after), faults_in(before) + across);
        ck_assert(json_equal(E2E_GET(before, "started"), E2E_GET(after, "started")));
        stop();
    }
}
END_TEST

START_TEST(a_reload_counts_nothing_twice)
{
    start("");

    struct e2e_session outer = e2e_open(&client, "{'events':['page-faults']}");

    for (size_t i = 0; i < ARRAY_LENGTH(edits); i++) {
        ck_assert(e2e_daemon_reload(&server, edits[i]));
        e2e_fault_pages(PAGES);
    }

    json_int_t standing = e2e_count(&client, "s", "page-faults");

    ck_assert_int_ge(standing, (json_int_t)ARRAY_LENGTH(edits) * PAGES);
    ck_assert_int_le(standing, e2e_count(&client, outer.id, "page-faults"));
    stop();
}
END_TEST

START_TEST(a_reload_drops_what_was_removed_with_its_descriptors)
{
    start("");

    size_t idle = e2e_daemon_perf_descriptors(&server);

    ck_assert(e2e_daemon_reload(&server, SESSION "[category mine]\nevents = cpu-clock\n"));
    ck_assert_uint_gt(e2e_daemon_perf_descriptors(&server), idle);
    ck_assert(e2e_daemon_reload(&server, ""));
    e2e_refused(&client, PROTO_UNKNOWN_SESSION, "", PROTO_SESSION_READ, "{'session':'s'}");
    e2e_refused(&client, PROTO_UNKNOWN_EVENT, "mine", PROTO_SESSION_OPEN, "{'events':['mine']}");
    E2E_AWAIT(e2e_daemon_perf_descriptors(&server) == idle);
    stop();
}
END_TEST

START_TEST(a_subscriber_hears_at_once_that_its_key_is_gone)
{
    start(SESSION "cgroup = pmud-test-absent\n");
    json_decref(e2e_call(&client, PROTO_SESSION_SUBSCRIBE,
                         "{'session':'s','by':'cgroup','interval_ms':3600000}"));
    ck_assert(e2e_daemon_reload(&server, SESSION));

    json_auto_t *notice = e2e_receive(&client);

    ck_assert_str_eq(E2E_TEXT(notice, "method"), PROTO_SESSION_CLOSED);
    e2e_assert_holds(E2E_TEXT(notice, "params", "message"), "reload");
    stop();
}
END_TEST

#define GOOD_PART "[session new]\nevents = cpu-clock\n[category added]\nevents = cpu-clock\n"

START_TEST(a_bad_file_changes_nothing)
{
    static const char *const bad[] = {
        GOOD_PART "[session s]\nevents\n",
        GOOD_PART "[session s]\nevents = page-fautls\n",
        GOOD_PART "[metric m]\nexpr = (\n",
        GOOD_PART "[daemon]\nsocket_group = no-such-group-here\n",
    };

    start(SESSION "[category old]\nevents = page-faults\n");
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++) {
        json_int_t before = e2e_count(&client, "s", "page-faults");
        size_t logged = strlen(e2e_peek(&server.process)->err);

        ck_assert(!e2e_daemon_reload(&server, bad[i]));
        e2e_assert_holds(e2e_peek(&server.process)->err + logged, "pmud.conf:6: ");
        e2e_fault_pages(PAGES);
        ck_assert_int_ge(e2e_count(&client, "s", "page-faults"), before + PAGES);
        e2e_refused(&client, PROTO_UNKNOWN_SESSION, "", PROTO_SESSION_READ, "{'session':'new'}");
        e2e_refused(&client, PROTO_UNKNOWN_EVENT, "", PROTO_SESSION_OPEN, "{'events':['added']}");
        e2e_open(&client, "{'events':['old']}");
    }
    ck_assert(e2e_daemon_reload(&server, GOOD_PART));
    stop();
}
END_TEST

void add_standing_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_standing_session_counts_with_no_client_and_outlives_them);
    e2e_add_counting_test(tests, what_this_machine_lacks_does_not_stop_the_daemon);
    e2e_add_counting_test(tests, a_reload_keeps_the_count_of_every_event_that_remains);
    e2e_add_counting_test(tests, a_reload_counts_nothing_twice);
    e2e_add_counting_test(tests, a_reload_drops_what_was_removed_with_its_descriptors);
    e2e_add_counting_test(tests, a_subscriber_hears_at_once_that_its_key_is_gone);
    e2e_add_counting_test(tests, a_bad_file_changes_nothing);
}
