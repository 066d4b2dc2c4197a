/* libpmud against a daemon that is late, absent, restarted or confused. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/connection.h"
#include "tests/unit/client/cases.h"

#define SAMPLE(session)                                                                            \
    "{'jsonrpc':'2.0','method':'session.sample','params':" EMPTY_READING(session) "}\n"

static void assert_call_gives(struct pair *pair, const char *expected)
{
    CLEANUP(free_pointer) char *result = pmud_call(pair->pmud, "m", NULL, &pair->error);

    ck_assert_msg(result, "%s", pair->error.message);
    ck_assert_str_eq(result, expected);
}

static void assert_call_fails(struct pair *pair, enum pmud_error_code code, const char *words)
{
    ck_assert_ptr_null(pmud_call(pair->pmud, "m", NULL, &pair->error));
    pair_assert_error(pair, code, words);
}

static void time_out(struct pair *pair)
{
    pmud_set_timeout(pair->pmud, 1);
    assert_call_fails(pair, PMUD_ERROR_TIMEOUT, "in 1 ms");
    pmud_set_timeout(pair->pmud, PMUD_FOREVER);
}

static void assert_sample(struct pair *pair, const char *session)
{
    struct pmud_reading *sample = pmud_next_sample(pair->pmud, 0, &pair->error);

    ck_assert_msg(sample, "%s", pair->error.message);
    ck_assert_str_eq(pmud_reading_session(sample), session);
    pmud_reading_free(sample);
}

static void assert_no_sample(struct pair *pair, enum pmud_error_code code, const char *words)
{
    ck_assert_ptr_null(pmud_next_sample(pair->pmud, 0, &pair->error));
    pair_assert_error(pair, code, words);
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 1;
}

START_TEST(late_replies_are_never_taken_for_the_next_call)
{
    PAIR(pair);

    time_out(&pair);
    fake_say(&pair.fake, "{'id':1,'res");
    time_out(&pair);
    fake_say(&pair.fake, "ult':1}\n{'id':null,'error':{'code':-32700,'message':'late'}}\n");
    fake_result(&pair.fake, 3, "3");
    assert_call_gives(&pair, "3");
}
END_TEST

START_TEST(a_late_reply_is_not_taken_for_a_sample)
{
    PAIR(pair);

    time_out(&pair);
    fake_result(&pair.fake, 1, EMPTY_READING("late"));
    assert_no_sample(&pair, PMUD_ERROR_TIMEOUT, "");
    fake_result(&pair.fake, 2, "2");
    assert_call_gives(&pair, "2");
}
END_TEST

START_TEST(a_request_that_timed_out_half_sent_is_completed_first)
{
    PAIR(pair);
    CLEANUP(buffer_free) struct buffer params = {0};
    int status;

    buffer_printf(&params, "[%*s]", 250000, "");
    pmud_set_timeout(pair.pmud, 1);
    ck_assert_ptr_null(pmud_call(pair.pmud, "long", params.data, NULL));
    if (fork() == 0) {
        bool whole =
            strstr(fake_hear(&pair.fake), "'long'") &&
            strcmp(fake_hear(&pair.fake), "{'jsonrpc':'2.0','id':2,'method':'m','params':{}}") == 0;

        fake_say(&pair.fake, "{'id':1,'result':1}\n{'id':2,'result':%d}\n", whole);
        _exit(0);
    }
    pmud_set_timeout(pair.pmud, PMUD_FOREVER);
    assert_call_gives(&pair, "1");
    ck_assert(wait(&status) > 0 && status == 0);
}
END_TEST

START_TEST(a_message_may_arrive_a_byte_at_a_time)
{
    PAIR(pair);

    for (const char *byte = "\r\n\n" SAMPLE("a"); *byte; byte++) {
        assert_no_sample(&pair, PMUD_ERROR_TIMEOUT, "");
        fake_say(&pair.fake, "%c", *byte);
    }
    assert_sample(&pair, "a");
}
END_TEST

/* SIGPIPE has its default action here, and would end the test. */
START_TEST(a_restart_is_a_distinct_error_until_reconnected)
{
    PAIR(pair);

    fake_die(&pair.fake);
    assert_call_fails(&pair, PMUD_ERROR_DISCONNECTED, "open them again");
    ck_assert(!pmud_reconnect(pair.pmud, &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_CONNECT, "stale");
    fake_listen(&pair.fake);
    assert_call_fails(&pair, PMUD_ERROR_DISCONNECTED, "restarted");
    ck_assert(pmud_reconnect(pair.pmud, &pair.error));
    fake_accept(&pair.fake);
    fake_result(&pair.fake, 3, "3");
    assert_call_gives(&pair, "3");
}
END_TEST

START_TEST(the_daemons_last_words_are_heard)
{
    PAIR(pair);

    fake_say(&pair.fake, "{'id':null,'error':{'code':-32006,'message':'too many connections'}}\n");
    fake_die(&pair.fake);
    assert_call_fails(&pair, PMUD_ERROR_LIMIT, "too many connections");
    assert_call_fails(&pair, PMUD_ERROR_DISCONNECTED, "");
}
END_TEST

static const char *const nonsense[] = {
    "HTTP/1.1 400 Bad Request",
    "{'id':2,'result':{}}",
    "{'id':'1','result':{}}",
    "{'id':1,'result':{}",
    "{'id':1,'result':{}}}",
    "{'result':{}}",
    "[]",
    "1",
};

START_TEST(nonsense_ends_the_connection)
{
    PAIR(pair);

    fake_say(&pair.fake, "%s\n{'id':1,'result':1}\n{'id':2,'result':2}\n", nonsense[_i]);
    assert_call_fails(&pair, PMUD_ERROR_PROTOCOL, "the daemon sent");
    assert_call_fails(&pair, PMUD_ERROR_DISCONNECTED, "");
}
END_TEST

START_TEST(samples_read_during_a_call_are_kept_and_wake_the_descriptor)
{
    PAIR(pair);
    int fd = pmud_fd(pair.pmud, NULL);

    ck_assert(!is_readable(fd));
    fake_say(&pair.fake, SAMPLE("a") "{'method':'news'}\n{'id':1,'result':1}\n" SAMPLE("b"));
    assert_call_gives(&pair, "1");
    ck_assert(is_readable(fd));
    assert_sample(&pair, "a");
    ck_assert(is_readable(fd));
    assert_sample(&pair, "b");
    ck_assert(!is_readable(fd));
}
END_TEST

START_TEST(the_descriptor_tells_of_a_restart_and_outlives_it)
{
    PAIR(pair);
    int fd = pmud_fd(pair.pmud, NULL);

    /* As a forked child would, this keeps the old socket alive. */
    int copy = dup(pair.pmud->link.fd);

    fake_say(&pair.fake, SAMPLE("last"));
    fake_die(&pair.fake);
    assert_sample(&pair, "last");
    assert_no_sample(&pair, PMUD_ERROR_DISCONNECTED, "");
    ck_assert(is_readable(fd));
    fake_listen(&pair.fake);
    ck_assert(pmud_reconnect(pair.pmud, NULL));
    fake_accept(&pair.fake);
    ck_assert(!is_readable(fd));
    fake_say(&pair.fake, SAMPLE("first"));
    ck_assert(is_readable(fd));
    assert_sample(&pair, "first");
    close(copy);
}
END_TEST

/* Whether the descriptor keeps its number, and tells of the child's samples alone. */
static bool reconnect_in_child(struct pair *pair, int fd)
{
    if (!pmud_reconnect(pair->pmud, NULL) || pmud_fd(pair->pmud, NULL) != fd || is_readable(fd))
        return false;
    fake_accept(&pair->fake);
    fake_say(&pair->fake, SAMPLE("child"));
    return is_readable(fd);
}

START_TEST(a_child_that_reconnects_leaves_its_parents_descriptor_alone)
{
    PAIR(pair);
    int fd = pmud_fd(pair.pmud, NULL);
    int status;

    fake_say(&pair.fake, SAMPLE("kept") "{'id':1,'result':1}\n");
    assert_call_gives(&pair, "1");
    if (fork() == 0)
        _exit(!reconnect_in_child(&pair, fd));
    ck_assert(wait(&status) > 0 && status == 0);
    ck_assert(is_readable(fd));
    assert_sample(&pair, "kept");
    ck_assert(!is_readable(fd));
    fake_say(&pair.fake, SAMPLE("parent"));
    ck_assert(is_readable(fd));
    assert_sample(&pair, "parent");
}
END_TEST

START_TEST(untaken_samples_stop_calls_and_none_is_dropped)
{
    PAIR(pair);
    int sent = 0;

    for (pair.error.code = PMUD_OK; pair.error.code == PMUD_OK && sent < 1000;) {
        fake_say(&pair.fake, "{%100000s%s", "", &SAMPLE("a")[1]);
        fake_result(&pair.fake, ++sent, "0");
        free(pmud_call(pair.pmud, "m", NULL, &pair.error));
    }
    pair_assert_error(&pair, PMUD_ERROR_LIMIT, "take them with pmud_next_sample");
    while (sent--)
        assert_sample(&pair, "a");
}
END_TEST

START_TEST(a_subscriber_hears_that_its_session_is_gone)
{
    PAIR(pair);

    fake_say(&pair.fake, "{'method':'session.closed','params':{'session':'web'}}\n" SAMPLE("db"));
    assert_no_sample(&pair, PMUD_ERROR_UNKNOWN_SESSION, "'web' has ended");
    assert_sample(&pair, "db");
}
END_TEST

static void assert_unreachable(struct pair *pair, const char *path, int cause, const char *words)
{
    ck_assert_ptr_null(pmud_connect(path, 1, &pair->error));
    pair_assert_error(pair, PMUD_ERROR_CONNECT, words);
    ck_assert_int_eq(pair->error.system_error, cause);
}

START_TEST(connection_errors_name_the_cause_and_the_remedy)
{
    PAIR(pair);
    char too_long[200] = {0};

    memset(too_long, 'x', sizeof(too_long) - 1);
    assert_unreachable(&pair, too_long, EINVAL, "choose a shorter one");
    assert_unreachable(&pair, pair.fake.folder, ENOTSOCK, "not a socket; name its socket");
    fake_die(&pair.fake);
    assert_unreachable(&pair, pair.fake.path, ECONNREFUSED, "nothing listens there; start pmud");
    unlink(pair.fake.path);
    assert_unreachable(&pair, pair.fake.path, ENOENT, "does not exist; start pmud");
}
END_TEST

START_TEST(connecting_to_a_full_backlog_times_out)
{
    PAIR(pair);
    struct pmud *waiting[64];
    size_t count = 0;

    while ((waiting[count] = pmud_connect(pair.fake.path, 1, &pair.error)))
        ck_assert_uint_lt(++count, ARRAY_LENGTH(waiting));
    pair_assert_error(&pair, PMUD_ERROR_TIMEOUT, "accepts no connections");
    while (count)
        pmud_disconnect(waiting[--count]);
}
END_TEST

void add_connection_tests(TCase *tests)
{
    tcase_add_test(tests, late_replies_are_never_taken_for_the_next_call);
    tcase_add_test(tests, a_late_reply_is_not_taken_for_a_sample);
    tcase_add_test(tests, a_request_that_timed_out_half_sent_is_completed_first);
    tcase_add_test(tests, a_message_may_arrive_a_byte_at_a_time);
    tcase_add_test(tests, a_restart_is_a_distinct_error_until_reconnected);
    tcase_add_test(tests, the_daemons_last_words_are_heard);
    tcase_add_loop_test(tests, nonsense_ends_the_connection, 0, ARRAY_LENGTH(nonsense));
    tcase_add_test(tests, samples_read_during_a_call_are_kept_and_wake_the_descriptor);
    tcase_add_test(tests, the_descriptor_tells_of_a_restart_and_outlives_it);
    tcase_add_test(tests, a_child_that_reconnects_leaves_its_parents_descriptor_alone);
    tcase_add_test(tests, untaken_samples_stop_calls_and_none_is_dropped);
    tcase_add_test(tests, a_subscriber_hears_that_its_session_is_gone);
    tcase_add_test(tests, connection_errors_name_the_cause_and_the_remedy);
    tcase_add_test(tests, connecting_to_a_full_backlog_times_out);
}
