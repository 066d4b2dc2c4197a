/* A daemon that is missing, stuck or restarted. */
#include <signal.h>
#include <unistd.h>

#include "tests/e2e/exporter/cases.h"

#define ENABLED "pmu_event_enabled_seconds_total{session=\"basic\",event=\"page-faults\"}"

static void assert_down(struct bridge *bridge)
{
    e2e_assert_holds(bridge_scrape(bridge), "\npmu_up 0\n");
    ck_assert_uint_eq(bridge_count(bridge, "pmu_"), 1);
}

START_TEST(it_waits_for_a_daemon_and_follows_it_down_and_up)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    assert_down(&bridge);
    bridge_lint(&bridge, &daemon);
    for (int round = 0; round < 2; round++) {
        e2e_daemon_launch(&daemon, NULL, NULL);
        e2e_assert_holds(bridge_scrape(&bridge), ENABLED);
        e2e_daemon_kill(&daemon);
        assert_down(&bridge);
    }
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_restart_between_scrapes_costs_no_scrape)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    e2e_daemon_terminate(&daemon);
    e2e_daemon_launch(&daemon, NULL, NULL);
    e2e_assert_holds(bridge_scrape(&bridge), ENABLED);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(an_outage_is_logged_once)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    e2e_assert_holds(e2e_peek(&bridge.process)->err, daemon.socket);

    size_t logged = strlen(bridge.process.err);

    assert_down(&bridge);
    ck_assert_uint_eq(strlen(e2e_peek(&bridge.process)->err), logged);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

/* One timeout each, these scrapes would take longer than the test may. */
static void assert_a_crowd_shares_the_wait(struct bridge *bridge)
{
    int connections[450];

    for (size_t i = 0; i < ARRAY_LENGTH(connections); i++) {
        connections[i] = http_connect(bridge->server);
        http_send(connections[i], "GET /metrics HTTP/1.0\r\n\r\n");
    }
    for (size_t i = 0; i < ARRAY_LENGTH(connections); i++) {
        http_receive(connections[i], &bridge->reply);
        e2e_assert_holds(bridge->reply.body.data, "\npmu_up 0\n");
        close(connections[i]);
    }
}

START_TEST(a_stuck_daemon_is_down_and_a_short_stall_loses_no_count)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, E2E_ARGV("--timeout=300"));
    E2E_AWAIT(strstr(bridge_scrape(&bridge), ENABLED));
    kill(daemon.process.pid, SIGSTOP);
    assert_down(&bridge);
    assert_a_crowd_shares_the_wait(&bridge);
    kill(daemon.process.pid, SIGCONT);
    E2E_AWAIT(strstr(bridge_scrape(&bridge), ENABLED));
    ck_assert_double_gt(bridge_sum(&bridge, ENABLED), 0.3);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_failed_reload_shows_until_one_succeeds)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_config_last_reload_successful 1\n");
    ck_assert(!e2e_daemon_reload(&daemon, "[session s]\nevents = page-fualts\n"));
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_config_last_reload_successful 0\n");
    e2e_assert_holds(bridge.reply.body.data, "page-fualts");
    ck_assert(e2e_daemon_reload(&daemon, ""));
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_config_last_reload_successful 1\n");
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

static double scrape_gaps(struct bridge *bridge)
{
    e2e_sleep_ms(20);
    bridge_scrape(bridge);
    return bridge_sum(bridge, "pmu_gaps_total");
}

START_TEST(gaps_grow_only_while_work_goes_uncounted)
{
    struct e2e_daemon daemon;
    struct bridge bridge;
    struct e2e_client client;

    e2e_daemon_init(&daemon, "[session s]\nevents = cycles\n");
    e2e_spawn(&daemon.process,
              E2E_ARGV(PMUD_SIM, "--socket", daemon.socket, "--config", daemon.config), NULL, NULL);
    await_port(&daemon.process, "listening on");
    bridge_start(&bridge, &daemon, NO_FLAGS);
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_gaps_total{session=\"s\"} 0\n");
    e2e_connect(&client, &daemon);
    json_decref(e2e_call(&client, "pmu.reserve", "{}"));

    double gaps = scrape_gaps(&bridge);

    ck_assert_double_gt(scrape_gaps(&bridge), gaps);
    json_decref(e2e_call(&client, "pmu.release", "{}"));
    gaps = scrape_gaps(&bridge);
    ck_assert_double_eq(scrape_gaps(&bridge), gaps);
    e2e_disconnect(&client);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

void add_outage_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_failed_reload_shows_until_one_succeeds);
    tcase_add_test(tests, gaps_grow_only_while_work_goes_uncounted);
    e2e_add_counting_test(tests, it_waits_for_a_daemon_and_follows_it_down_and_up);
    e2e_add_counting_test(tests, a_restart_between_scrapes_costs_no_scrape);
    tcase_add_test(tests, an_outage_is_logged_once);
    e2e_add_counting_test(tests, a_stuck_daemon_is_down_and_a_short_stall_loses_no_count);
}
