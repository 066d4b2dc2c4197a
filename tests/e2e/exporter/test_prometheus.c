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

static void start_simulated_daemon(struct e2e_daemon *daemon)
{
    CLEANUP(buffer_free) struct buffer config = {0};
    CLEANUP(free_pointer) char *units = e2e_read_file(MONITORING "/examples/systemd-services.conf");
    CLEANUP(free_pointer) char *pods = e2e_read_file(MONITORING "/examples/kubernetes-pods.conf");

    buffer_printf(&config,
                  "%s%s[session host]\nevents = ipc, cache-miss-ratio, branch-miss-ratio\n"
                  "[session uncore]\nevents = power, uncore_imc/data_reads/\n",
                  units, pods);
    e2e_daemon_init(daemon, buffer_text(&config));
    e2e_spawn(&daemon->process,
              E2E_ARGV(PMUD_SIM, "--socket", daemon->socket, "--config", daemon->config,
                       "--model=skylake-no-smt", "--cgroup=system.slice/web.service",
                       "--cgroup=kubepods/burstable/pod0a-1"),
              NULL, NULL);
    E2E_AWAIT(strstr(e2e_peek(&daemon->process)->err, "listening on"));
}

static bool has_data(const struct prometheus *prometheus, const char *expression)
{
    CLEANUP(buffer_free) struct buffer query = {0};

    buffer_printf(&query, "count(%s)", expression);
    replace_all(&query, "$instance", ".+");
    replace_all(&query, "$busiest", "10");
    return prometheus_value(prometheus, "%s", buffer_text(&query)) > 0;
}

static void assert_panels_have_data(const struct prometheus *prometheus)
{
    json_auto_t *dashboard = json_load_file(MONITORING "/grafana/dashboard.json", 0, NULL);
    json_t *panel = NULL;
    json_t *target = NULL;
    size_t queries = 0;
    size_t i = 0;
    size_t j = 0;

    json_array_foreach (E2E_GET(dashboard, "panels"), i, panel) {
        json_array_foreach (json_object_get(panel, "targets"), j, target) {
            for (int tries = 0; !has_data(prometheus, E2E_TEXT(target, "expr")); tries++) {
                ck_assert_msg(tries < E2E_PATIENCE_MS / POLL_MS, "no data for %s",
                              E2E_TEXT(target, "expr"));
                e2e_sleep_ms(POLL_MS);
            }
            queries++;
        }
    }
    ck_assert_uint_gt(queries, 0);
}

START_TEST(every_query_of_the_dashboard_finds_data)
{
    struct e2e_daemon daemon;
    struct bridge bridge;
    struct prometheus prometheus;

    start_simulated_daemon(&daemon);
    bridge_start(&bridge, &daemon, NO_FLAGS);
    prometheus_start(&prometheus, daemon.folder, &bridge, 1);
    assert_panels_have_data(&prometheus);
    ck_assert(has_data(&prometheus, "unit:pmu_ipc:ratio_rate5m{unit='web.service'}"));
    ck_assert(has_data(&prometheus, "pod:pmu_ipc:ratio_rate5m{uid='0a-1'}"));
    ck_assert(has_data(&prometheus, "rate(pmu_energy_joules_total[1m]) > 0"));
    ck_assert(has_data(&prometheus, "rate(pmu_bytes_total[1m]) > 0"));
    bridge_scrape(&bridge);
    bridge_lint(&bridge, &daemon);
    prometheus_stop(&prometheus);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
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
    tcase_add_test(tests, every_query_of_the_dashboard_finds_data);
    tree_add_test(tests, rates_of_three_daemons_are_right_and_a_restart_makes_no_spike);
    return suite;
}
