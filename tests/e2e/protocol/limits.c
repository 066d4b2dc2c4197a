#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

/* The figures of docs/limits.md, for one ordinary user. */
#define USER_CONNECTIONS 2048
#define USER_SESSIONS 2048
#define USER_EVENTS 16384
#define SESSION_EVENTS 512

START_TEST(a_message_may_have_256_kib_and_a_longer_one_is_refused_before_it_ends)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    send_quoted(&fixture.client, "%*s\r\n", 256 * 1024, LIST_SESSIONS);
    e2e_assert_holds(e2e_receive_line(&fixture.client), "\"sessions\"");
    send_quoted(&fixture.client, "%*s", 256 * 1024 + 1, LIST_SESSIONS);
    expect_error(&fixture.client, PROTO_LIMIT, "at most 262144 bytes");
    send_quoted(&fixture.client, LIST_SESSIONS "\n");
    ck_assert_int_eq(fixture_info(&fixture, "protocol"), 1);
}
END_TEST

START_TEST(an_oversized_request_names_its_limit)
{
    static const struct {
        const char *head, *item;
        size_t copies;
        const char *tail, *words;
    } requests[] = {
        {"{'events':[", "'os',", SESSION_EVENTS, "'os']}", "513 items and the limit is 512"},
        {"{'events':['", "x", 256, "']}", "256 bytes and the limit is 255"},
        {"{'events':['os'],'cgroup':[", "'a',", 1024, "'a']}", "the limit is 1024"},
        {"{'events':['os'],'cgroup':'", "x", 4096, "'}", "the limit is 4095"},
        {"{'events':['os'],'cpus':'", "0,", 20480, "0'}", "the limit is 40960"},
        {"{'events':[", "{},", 80000, "{}]}", "the limit is 4096"},
        {"{'events':", "[", 40, "}", "the limit is 32"},
    };
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(requests); i++) {
        CLEANUP(buffer_free) struct buffer items = {0};

        append_quoted(&items, requests[i].item, requests[i].copies);
        e2e_refused(&fixture.client, PROTO_LIMIT, requests[i].words, "session.open", "%s%s%s",
                    requests[i].head, items.data, requests[i].tail);
    }
}
END_TEST

/* Only that many open, others are not held up, and closing one makes room. */
static void fill_with_sessions(size_t count, size_t events, const char *words)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(buffer_free) struct buffer params = {0};
    struct e2e_session last;

    fixture_start(&fixture, NULL);
    buffer_append_text(&params, "{'cpus':'0','events':[");
    append_quoted(&params, "'cs',", events - 1);
    buffer_append_text(&params, "'cs']}");

    struct e2e_client *user = crowd_connect(&fixture.daemon, 2, E2E_NOBODY);

    for (size_t i = 0; i < count; i++)
        last = e2e_open(user, "%s", params.data);
    e2e_refused(&user[1], PROTO_LIMIT, words, "session.open", "%s", params.data);
    e2e_open(&fixture.client, "%s", params.data);
    json_decref(e2e_call(user, "session.close", "{'session':'%s'}", last.id));
    e2e_open(&user[1], "%s", params.data);
    crowd_disconnect(user, 2);
}

START_TEST(a_users_sessions_are_limited)
{
    fill_with_sessions(USER_SESSIONS, 1, "2049 sessions, and the limit for one user is 2048");
}
END_TEST

START_TEST(a_users_events_are_limited)
{
    fill_with_sessions(USER_EVENTS / SESSION_EVENTS, SESSION_EVENTS, "one user is 16384");
}
END_TEST

START_TEST(a_users_connections_are_limited)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, USER_CONNECTIONS + 1, E2E_NOBODY);

    expect_error(&crowd[USER_CONNECTIONS], PROTO_LIMIT, "the limit for one user is 2048");
    ck_assert_ptr_null(e2e_receive_line(&crowd[USER_CONNECTIONS]));
    ck_assert_int_eq(fixture_info(&fixture, "connections"), USER_CONNECTIONS + 1);
    crowd_disconnect(crowd, USER_CONNECTIONS + 1);
}
END_TEST

/* Opens sessions with events of their own, until the user's descriptors are used up. */
static void use_up_descriptors(struct e2e_client *client)
{
    for (int round = 0; round < 200; round++) {
        json_auto_t *reply =
            e2e_request(client, "session.open", "{'events':['os'],'pid':%d}", (int)getpid());

        if (json_object_get(reply, "error")) {
            e2e_assert_error(reply, PROTO_LIMIT, "descriptors");
            return;
        }
    }
    ck_abort_msg("the descriptors are not limited");
}

START_TEST(an_administrator_gets_in_when_the_others_have_used_up_their_connections)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct e2e_client *crowds[4];
    const size_t count = 100;

    e2e_daemon_init(&fixture.daemon, NULL);
    e2e_daemon_launch(&fixture.daemon, limit_descriptors, &(rlim_t){256});
    for (uid_t i = 0; i < ARRAY_LENGTH(crowds); i++) {
        crowds[i] = crowd_connect(&fixture.daemon, count, E2E_NOBODY - i);
        expect_error(&crowds[i][count - 1], PROTO_LIMIT, "too many connections");
    }
    e2e_connect(&fixture.client, &fixture.daemon);
    e2e_open(&fixture.client, "{'events':['os'],'cpus':'0'}");
    for (size_t i = 0; i < ARRAY_LENGTH(crowds); i++)
        crowd_disconnect(crowds[i], count);
}
END_TEST

static void exhaust_as_nobody(const struct e2e_daemon *daemon)
{
    struct e2e_client client;

    e2e_become(E2E_NOBODY, getegid());
    e2e_connect(&client, daemon);
    use_up_descriptors(&client);
    raise(SIGSTOP);
}

START_TEST(a_users_descriptors_are_limited_to_a_quarter)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    int status;

    e2e_daemon_init(&fixture.daemon, NULL);
    e2e_daemon_launch(&fixture.daemon, limit_descriptors, &(rlim_t){256});
    e2e_connect(&fixture.client, &fixture.daemon);

    pid_t child = fork();

    if (child == 0)
        exhaust_as_nobody(&fixture.daemon);
    ck_assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    ck_assert_int_gt(fixture_info(&fixture, "descriptors"), 0);
    ck_assert_int_le(fixture_info(&fixture, "descriptors"),
                     fixture_info(&fixture, "descriptor_budget") / 4);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}
END_TEST

#define DISCOVER REQUEST("1", "rpc.discover", "{}") "\n"

START_TEST(slow_readers_wait_and_lose_no_reply)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(buffer_free) struct buffer requests = {0};
    const size_t readers = 4;
    const size_t count = 500;

    fixture_start(&fixture, NULL);
    append_quoted(&requests, DISCOVER, count);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, readers, E2E_NOBODY);

    for (size_t i = 0; i < readers; i++)
        e2e_send(&crowd[i], requests.data);
    E2E_AWAIT(sleeps_through(&fixture, 50));
    for (size_t i = 0; i < readers * count; i++)
        e2e_assert_holds(e2e_receive_line(&crowd[i / count]), "\"openrpc\"");
    crowd_disconnect(crowd, readers);
}
END_TEST

START_TEST(unread_replies_past_the_limit_end_the_connection_that_holds_most)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(buffer_free) struct buffer requests = {0};
    json_auto_t *reply = NULL;
    const size_t count = 100;

    fixture_start(&fixture, NULL);
    append_quoted(&requests, DISCOVER, 1000);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, count, E2E_NOBODY);

    e2e_send(&crowd[0], requests.data);
    E2E_AWAIT(sleeps_through(&fixture, 50));
    for (size_t i = 1; i < count - 1; i++)
        e2e_send(&crowd[i], requests.data);
    E2E_AWAIT(has_hung_up(&crowd[0]));
    json_decref(e2e_call(&crowd[count - 1], "daemon.info", "{}"));
    while (!json_object_get(reply, "error")) {
        json_decref(reply);
        reply = e2e_receive(&crowd[0]);
    }
    e2e_assert_error(reply, PROTO_LIMIT, "unread replies");
    crowd_disconnect(crowd, count);
}
END_TEST

static void add_crowded_test(TCase *tests, const TTest *test)
{
    if (can_have_descriptors(10000))
        e2e_add_root_test(tests, test);
    else
        skip_test(test, "the descriptor limit is below 10000");
}

void add_limit_tests(TCase *tests)
{
    tcase_add_test(tests, a_message_may_have_256_kib_and_a_longer_one_is_refused_before_it_ends);
    tcase_add_test(tests, an_oversized_request_names_its_limit);
    add_crowded_test(tests, a_users_sessions_are_limited);
    add_crowded_test(tests, a_users_connections_are_limited);
    e2e_add_root_test(tests, a_users_events_are_limited);
    e2e_add_root_test(tests, a_users_descriptors_are_limited_to_a_quarter);
    e2e_add_root_test(tests,
                      an_administrator_gets_in_when_the_others_have_used_up_their_connections);
    e2e_add_root_test(tests, slow_readers_wait_and_lose_no_reply);
    e2e_add_root_test(tests, unread_replies_past_the_limit_end_the_connection_that_holds_most);
}
