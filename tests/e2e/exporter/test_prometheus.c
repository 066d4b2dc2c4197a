/* The real Prometheus on real bridges. */
#include <stdio.h>

#include "tests/e2e/exporter/prometheus.h"
#include "tests/e2e/support/tree.h"

#define HOSTS 3
#define FAULTS_PER_S 1000
#define WINDOW "8s"
#define WINDOW_MS 8000
#define POLL_MS 200
#define INSTANCE "{instance='127.0.0.1:%u'}"

#define AWAIT_VALUE(prometheus, wanted, ...)                                                       \
    E2E_AWAIT((e2e_sleep_ms(POLL_MS), prometheus_value(prometheus, __VA_ARGS__) == (wanted)))

/* Each daemon counts a cgroup of its own, where the nth has n times the load of the first. */
struct fleet {
    struct tree tree;
    pid_t loads[HOSTS];
    struct e2e_daemon daemons[HOSTS];
    struct bridge bridges[HOSTS];
    struct prometheus prometheus;
};

static void fleet_start(struct fleet *fleet)
{
    char cgroup[16];
    char config[128];

    tree_init(&fleet->tree);
    for (unsigned i = 0; i < HOSTS; i++) {
        snprintf(cgroup, sizeof(cgroup), "host%u", i);
        snprintf(config, sizeof(config), "[session s]\nevents = page-faults\ncgroup = %s\n",
                 cgroup);
        fleet->loads[i] = tree_start_load(&fleet->tree, cgroup, (i + 1) * FAULTS_PER_S);
        e2e_daemon_init(&fleet->daemons[i], config);
        tree_launch_daemon(&fleet->tree, &fleet->daemons[i]);
        bridge_start(&fleet->bridges[i], &fleet->daemons[i], NO_FLAGS);
    }
    prometheus_start(&fleet->prometheus, fleet->daemons[0].folder, fleet->bridges, HOSTS);
}

static void fleet_stop(struct fleet *fleet)
{
    prometheus_stop(&fleet->prometheus);
    for (unsigned i = 0; i < HOSTS; i++) {
        bridge_stop(&fleet->bridges[i]);
        e2e_daemon_stop(&fleet->daemons[i]);
        tree_stop_load(fleet->loads[i]);
    }
    tree_remove(&fleet->tree);
}

static void assert_within_5_percent(const char *what, double value, double truth)
{
    printf("%s: %.6g for %g\n", what, value, truth);
    fflush(stdout);
    ck_assert_double_eq_tol(value, truth, truth * 0.05);
}

static void assert_rates(const struct fleet *fleet)
{
    for (unsigned i = 0; i < HOSTS; i++)
        assert_within_5_percent("a host's rate",
                                prometheus_value(&fleet->prometheus,
                                                 "rate(pmu_events_total" INSTANCE "[" WINDOW "])",
                                                 fleet->bridges[i].server.port),
                                (i + 1) * FAULTS_PER_S);
    assert_within_5_percent(
        "their sum",
        prometheus_value(&fleet->prometheus, "sum(rate(pmu_events_total[" WINDOW "]))"),
        (1 + 2 + 3) * FAULTS_PER_S);
}

START_TEST(rates_of_three_daemons_are_right_and_a_restart_makes_no_spike)
{
    struct fleet fleet;
    const struct prometheus *prometheus = &fleet.prometheus;

    fleet_start(&fleet);
    AWAIT_VALUE(prometheus, HOSTS, "sum(pmu_up)");
    e2e_sleep_ms(WINDOW_MS);
    assert_rates(&fleet);

    unsigned port = fleet.bridges[0].server.port;

    e2e_daemon_kill(&fleet.daemons[0]);
    AWAIT_VALUE(prometheus, 0, "pmu_up" INSTANCE, port);
    ck_assert_double_eq(prometheus_value(prometheus, "sum(pmu_up)"), HOSTS - 1);
    AWAIT_VALUE(prometheus, 1, "ALERTS{alertname='PmudDown'}");
    tree_launch_daemon(&fleet.tree, &fleet.daemons[0]);
    AWAIT_VALUE(prometheus, 1, "pmu_up" INSTANCE, port);
    e2e_sleep_ms(WINDOW_MS / 2);
    ck_assert_double_eq(
        prometheus_value(prometheus, "resets(pmu_events_total" INSTANCE "[5m])", port), 1);
    assert_within_5_percent("the highest rate, restart included",
                            prometheus_value(prometheus,
                                             "max_over_time(rate(pmu_events_total" INSTANCE
                                             "[" WINDOW "])[2m:250ms])",
                                             port),
                            FAULTS_PER_S);
    fleet_stop(&fleet);
}
END_TEST

START_TEST(the_rules_pass_their_tests)
{
    static const char *const files[] = {RULE_TESTS "/recording-rules.test.yml",
                                        RULE_TESTS "/alerting-rules.test.yml"};
    struct e2e_process promtool;

    e2e_run(&promtool, E2E_ARGV("promtool", "test", "rules", files[_i]));
    ck_assert_msg(promtool.status == 0, "%.3000s", promtool.err);
    e2e_process_free(&promtool);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = suite_with_case("prometheus", &tests);

    tcase_add_loop_test(tests, the_rules_pass_their_tests, 0, 2);
    add_fleet_tests(suite_add_case(suite, "fleet"));
    tree_add_test(tests, rates_of_three_daemons_are_right_and_a_restart_makes_no_spike);
    return suite;
}
