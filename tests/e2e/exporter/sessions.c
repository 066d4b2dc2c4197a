/* Which sessions are exported, and how their counts are written. */
#include "tests/e2e/exporter/cases.h"

#define ONE "[session one]\nevents = page-faults, cpu-clock\n"
#define TWO "[session two]\nevents = context-switches\n"
#define ONE_FAULTS "pmu_events_total{session=\"one\",event=\"page-faults\""

START_TEST(basic_is_counted_when_there_are_no_standing_sessions)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_up 1\n");
    ck_assert_double_gt(
        bridge_sum(&bridge, "pmu_events_total{session=\"basic\",event=\"context-switches\",cpu=\""),
        0);
    bridge_lint(&bridge, &daemon);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_scrape_is_fresh_and_in_base_units)
{
    struct e2e_daemon daemon;
    struct e2e_client client;
    struct bridge bridge;

    e2e_daemon_start(&daemon, ONE);
    e2e_connect(&client, &daemon);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    for (int round = 0; round < 20; round++) {
        double before = (double)e2e_count(&client, "one", "cpu-clock") / 1e9;

        bridge_scrape(&bridge);

        double seconds = bridge_sum(&bridge, "pmu_time_seconds_total{session=\"one\"");

        ck_assert_double_gt(seconds, before);
        ck_assert_double_lt(seconds, (double)e2e_count(&client, "one", "cpu-clock") / 1e9);
    }
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_events_total{session=\"one\",event=\"cpu-c"), 0);
    e2e_disconnect(&client);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(what_is_not_counted_has_no_series_but_a_reason)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, "[session s]\nevents = page-faults, task-clock:u\n");
    bridge_start(&bridge, &daemon, NO_FLAGS);

    const char *page = bridge_scrape(&bridge);

    e2e_assert_holds(page, "# Missing: task-clock:u: ");
    e2e_assert_holds(page, "\npmu_event_supported{session=\"s\",event=\"page-faults\"} 1\n");
    e2e_assert_holds(page, "\npmu_event_supported{session=\"s\",event=\"task-clock:u\"} 0\n");
    ck_assert_ptr_eq(strstr(page, "event=\"task-clock:u\""),
                     strstr(page, "event=\"task-clock:u\"} 0\n"));
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_event_enabled_seconds_total"), 1);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(flags_choose_sessions_and_repeats_make_no_duplicates)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, ONE TWO);
    bridge_start(&bridge, &daemon,
                 E2E_ARGV("--session=one", "--session=one", "--session=gone", "-e",
                          "page-faults,os,page-faults", "-e", "os,basic"));
    e2e_assert_holds(bridge_scrape(&bridge), "\npmu_session_up{session=\"gone\"} 0\n");
    ck_assert_double_eq(bridge_sum(&bridge, "pmu_session_up"), 2);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_session_up"), 3);
    ck_assert_uint_gt(bridge_count(&bridge, "pmu_events_total{session=\"adhoc\""), 0);
    e2e_assert_holds(e2e_peek(&bridge.process)->err, "session gone: ");
    bridge_lint(&bridge, &daemon);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(by_names_the_label)
{
    static const char *const keys[][2] = {
        {"cpu", ONE_FAULTS ",cpu=\""},
        {"core", ONE_FAULTS ",core=\""},
        {"package", ONE_FAULTS ",package=\""},
        {"node", ONE_FAULTS ",node=\""},
        {"total", ONE_FAULTS "} "},
        {"cgroup", ONE_FAULTS "} "},
    };
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, ONE);
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        bridge_start(&bridge, &daemon, E2E_ARGV("--by", keys[i][0]));
        e2e_assert_holds(bridge_scrape(&bridge), keys[i][1]);
        bridge_stop(&bridge);
    }
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_session_that_cannot_open_leaves_the_daemon_up)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, E2E_ARGV("-e", "task-clock:u"));
    e2e_assert_holds(bridge_scrape(&bridge), "# Missing: adhoc: ");
    ck_assert_double_eq(bridge_sum(&bridge, "pmu_up"), 1);
    ck_assert_double_eq(bridge_sum(&bridge, "pmu_session_up"), 0);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

static size_t count_sessions(const struct e2e_daemon *daemon)
{
    struct e2e_client client;

    e2e_connect(&client, daemon);

    json_auto_t *listing = e2e_call(&client, "session.list", "{}");

    e2e_disconnect(&client);
    return json_array_size(E2E_GET(listing, "sessions"));
}

START_TEST(the_first_scrape_after_a_reload_follows_it)
{
    static const struct {
        const char *config;
        size_t count;
        const char *series;
    } steps[] = {
        {ONE, 1, ONE_FAULTS},
        {ONE TWO, 2, "pmu_events_total{session=\"two\""},
        {TWO, 1, "pmu_events_total{session=\"two\""},
        {"", 1, "pmu_events_total{session=\"basic\""},
        {"[session basic]\nevents = minor-faults\n", 1, "\"basic\",event=\"minor-faults\""},
    };
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_start(&daemon, NULL);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
        ck_assert(e2e_daemon_reload(&daemon, steps[i].config));
        e2e_assert_holds(bridge_scrape(&bridge), steps[i].series);
        ck_assert_uint_eq(bridge_count(&bridge, "pmu_session_up"), steps[i].count);
        ck_assert_uint_eq(count_sessions(&daemon), steps[i].count);
    }
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

void add_session_tests(TCase *tests)
{
    e2e_add_counting_test(tests, basic_is_counted_when_there_are_no_standing_sessions);
    e2e_add_counting_test(tests, a_scrape_is_fresh_and_in_base_units);
    e2e_add_counting_test(tests, what_is_not_counted_has_no_series_but_a_reason);
    e2e_add_counting_test(tests, flags_choose_sessions_and_repeats_make_no_duplicates);
    e2e_add_counting_test(tests, by_names_the_label);
    e2e_add_counting_test(tests, a_session_that_cannot_open_leaves_the_daemon_up);
    e2e_add_counting_test(tests, the_first_scrape_after_a_reload_follows_it);
}
