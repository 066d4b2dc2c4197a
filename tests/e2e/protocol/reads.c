#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

static json_int_t read_clock(struct e2e_client *client, const char *more)
{
    send_quoted(client, REQUEST("1", "session.read", "{'session':'clock'%s}") "\n", more);
    return receive_clock(client);
}

START_TEST(a_read_is_fresh_unless_it_allows_an_age)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    json_int_t first = read_clock(&fixture.client, "");
    json_int_t second = read_clock(&fixture.client, "");

    ck_assert_int_gt(second, first);
    ck_assert_int_eq(read_clock(&fixture.client, ",'max_age_ms':4294967295"), second);
    e2e_sleep_ms(3);
    ck_assert_int_gt(read_clock(&fixture.client, ",'max_age_ms':2"), second);
}
END_TEST

START_TEST(since_last_is_this_connections_previous_read_of_any_kind)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    CLEANUP(e2e_disconnect) struct e2e_client other;

    fixture_start(&fixture, CLOCK_CONFIG);
    e2e_connect(&other, &fixture.daemon);

    json_int_t sum = read_clock(&fixture.client, "");

    for (int round = 0; round < 5; round++) {
        read_clock(&other, ",'since':'last'");
        sum += read_clock(&fixture.client, ",'since':'last','by':'cpu'");
    }
    ck_assert_int_eq(read_clock(&fixture.client, ",'max_age_ms':3600000"), sum);
}
END_TEST

START_TEST(reads_that_arrive_together_share_one_sweep)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    const size_t count = 100;

    fixture_start(&fixture, CLOCK_CONFIG);

    struct e2e_client *crowd = crowd_connect(&fixture.daemon, count, geteuid());

    E2E_AWAIT(fixture_info(&fixture, "connections") == (json_int_t)count + 1);
    fixture_freeze(&fixture);
    send_quoted(&fixture.client, "[" READ_CLOCK "," READ_CLOCK "]\n");
    for (size_t i = 0; i < count; i++)
        send_quoted(&crowd[i], READ_CLOCK "\n" READ_CLOCK "\n");
    fixture_thaw(&fixture);

    json_auto_t *batch = e2e_receive(&fixture.client);
    json_t *first = json_array_get(batch, 0);
    json_int_t clock = E2E_INTEGER(first, "result", "counters", "cpu-clock", "value");

    ck_assert(json_equal(E2E_GET(first, "result", "counters"),
                         E2E_GET(json_array_get(batch, 1), "result", "counters")));
    for (size_t i = 0; i < 2 * count; i++)
        ck_assert_int_eq(receive_clock(&crowd[i / 2]), clock);
    crowd_disconnect(crowd, count);
}
END_TEST

START_TEST(an_ordinary_user_waits_for_one_fresh_sweep_in_10_ms_even_if_it_reconnects)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    const unsigned count = 20;
    json_int_t previous = 0;

    fixture_start(&fixture, CLOCK_CONFIG);

    uint64_t began = e2e_now_ms();

    for (unsigned round = 0; round < count; round++) {
        struct e2e_client *user = crowd_connect(&fixture.daemon, 1, E2E_NOBODY);
        json_int_t clock = read_clock(user, "");

        ck_assert_int_gt(clock, previous);
        previous = clock;
        crowd_disconnect(user, 1);
    }
    ck_assert_uint_ge(e2e_now_ms() - began, (count - 1) * 10);
}
END_TEST

START_TEST(with_sessions_open_and_nobody_asking_the_daemon_never_runs)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    struct e2e_session session = e2e_open(&fixture.client, "{'events':['os']}");

    json_decref(
        e2e_call(&fixture.client, "session.subscribe", "{'session':'clock','interval_ms':5}"));
    E2E_AWAIT(!sleeps_through(&fixture, 20));
    json_decref(e2e_call(&fixture.client, "session.unsubscribe", "{'session':'clock'}"));
    e2e_count(&fixture.client, session.id, "page-faults");
    E2E_AWAIT(sleeps_through(&fixture, 200));
    ck_assert(sleeps_through(&fixture, 1500));
}
END_TEST

void add_read_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_read_is_fresh_unless_it_allows_an_age);
    e2e_add_counting_test(tests, since_last_is_this_connections_previous_read_of_any_kind);
    e2e_add_counting_test(tests, reads_that_arrive_together_share_one_sweep);
    e2e_add_root_test(tests,
                      an_ordinary_user_waits_for_one_fresh_sweep_in_10_ms_even_if_it_reconnects);
    e2e_add_counting_test(tests, with_sessions_open_and_nobody_asking_the_daemon_never_runs);
}
