/* The shipped examples, rules and dashboard, on simulated hosts of three vendors. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/e2e/exporter/prometheus.h"
#include "tests/sim/kernel/sim.h"

/* Long enough for estimates of loads that run a tenth of the time. */
#define COUNTED_S 12
#define OWN_METRIC "[metric cpi]\nexpr = {cycles} / {instructions}\n"

/* Each has another layout of cgroups. On each, the pod `noisy` misses the cache. */
static const struct host {
    enum sim_model model;
    const char *quiet;
    const char *noisy;
} hosts[] = {
    {SIM_SAPPHIRE_RAPIDS, "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod0a_1.slice",
     "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0b_2.slice"},
    {SIM_ZEN4, "kubepods/pod0a-1", "kubepods/burstable/pod0b-2"},
    {SIM_NEOVERSE_V2, "system.slice/kubepods-pod0a_1.slice:cri-containerd:5e1f0b9c",
     "system.slice/containerd.service/kubepods-burstable-pod0b_2.slice:cri-containerd:77aa0b9c"},
};

#define HOSTS ARRAY_LENGTH(hosts)

struct fleet {
    struct e2e_daemon daemons[HOSTS];
    struct bridge bridges[HOSTS];
    struct prometheus prometheus;
};

static void append_file(struct buffer *config, const char *path)
{
    CLEANUP(free_pointer) char *text = e2e_read_file(path);

    buffer_append_text(config, text);
}

static void make_log_folders(const struct e2e_daemon *daemon)
{
    static const char *const folders[] = {"pods", "pods/shop_quiet_0a-1", "pods/batch_noisy_0b-2"};
    char path[PATH_MAX];

    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
        snprintf(path, sizeof(path), "%s/%s", daemon->folder, folders[i]);
        ck_assert_int_eq(mkdir(path, 0700), 0);
    }
}

static void start_host(const struct host *host, const char *config, struct e2e_daemon *daemon,
                       struct bridge *bridge)
{
    char quiet[256];
    char noisy[256];

    snprintf(quiet, sizeof(quiet), "%s=compute", host->quiet);
    snprintf(noisy, sizeof(noisy), "%s=memory", host->noisy);
    e2e_daemon_init(daemon, config);
    make_log_folders(daemon);
    e2e_spawn(&daemon->process,
              E2E_ARGV(PMUD_SIM, "--socket", daemon->socket, "--config", daemon->config, "--model",
                       sim_model_name(host->model), "--cpus=2", "--load=idle", "--cgroup", quiet,
                       "--cgroup", noisy, "--cgroup=system.slice/web.service=frontend"),
              NULL, NULL);
    await_port(&daemon->process, "listening on");
    bridge_start(bridge, daemon, E2E_ARGV("--kubelet-logs", daemon->folder));
}

static void fleet_start(struct fleet *fleet)
{
    CLEANUP(buffer_free) struct buffer config = {0};

    append_file(&config, MONITORING "/kubernetes/pmud.conf");
    append_file(&config, MONITORING "/examples/systemd-services.conf");
    append_file(&config, MONITORING "/examples/topdown.conf");
    buffer_append_text(&config, OWN_METRIC
                       "[session more]\nevents = cpi, package-power\n"
                       "[session clock]\nevents = frequency\ncgroup = system.slice/web.service\n");
    for (size_t i = 0; i < HOSTS; i++)
        start_host(&hosts[i], config.data, &fleet->daemons[i], &fleet->bridges[i]);
    prometheus_start(&fleet->prometheus, fleet->daemons[0].folder, fleet->bridges, HOSTS);
}

static void fleet_stop(struct fleet *fleet)
{
    prometheus_stop(&fleet->prometheus);
    for (size_t i = 0; i < HOSTS; i++) {
        bridge_stop(&fleet->bridges[i]);
        e2e_daemon_stop(&fleet->daemons[i]);
    }
}

/* Meanwhile the test scrapes too, as a second server would, at a pace of its own. */
static void await_counts(struct fleet *fleet)
{
    uint64_t began = e2e_now_ms();

    while (
        !(prometheus_value(&fleet->prometheus, "min(time() - min_over_time(timestamp(pmu_up == 1)"
                                               "[5m:1s]))") >= COUNTED_S)) {
        ck_assert_uint_lt(e2e_now_ms() - began, E2E_PATIENCE_MS);
        e2e_sleep_ms(730);
        for (size_t i = 0; i < HOSTS; i++)
            bridge_scrape(&fleet->bridges[i]);
    }
}

static void assert_noisy_pod_is_found(const struct prometheus *prometheus)
{
    json_auto_t *worst =
        prometheus_query(prometheus, "topk by (instance) (1, pod:pmu_llc_misses:rate5m)");

    ck_assert_uint_eq(json_array_size(worst), HOSTS);
    for (size_t i = 0; i < HOSTS; i++) {
        ck_assert_str_eq(E2E_TEXT(json_array_get(worst, i), "metric", "namespace"), "batch");
        ck_assert_str_eq(E2E_TEXT(json_array_get(worst, i), "metric", "pod"), "noisy");
    }
}

/* Of these kinds of work for equal times, as pmud-sim runs them. */
static struct sim_breakdown true_breakdown(enum sim_model model, const enum sim_work *works,
                                           size_t count)
{
    struct kernel *sim = sim_new(&(struct sim_machine){.model = model, .cpus = "0-2"});

    for (size_t i = 0; i < count; i++)
        sim_add_load(sim, (int)i, &(struct sim_load){.work = works[i]});
    sim_advance(sim, NS_PER_S);

    struct sim_breakdown breakdown = sim_true_breakdown(sim, (struct sim_scope){0});

    kernel_free(sim);
    return breakdown;
}

static void assert_shares(const struct fleet *fleet, size_t host, const char *level,
                          const char *labels, struct sim_breakdown truth)
{
    static const char *const names[] = {"retiring", "bad-speculation", "frontend", "backend"};
    double worst = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        double share =
            prometheus_value(&fleet->prometheus,
                             "%s:pmu_metric:rate5m{instance='127.0.0.1:%u',metric='topdown-%s',%s}",
                             level, fleet->bridges[host].server.port, names[i], labels);
        double true_share = truth.shares[2 * i] + truth.shares[2 * i + 1];

        ck_assert_msg(fabs(share - true_share) <= 0.02, "%s, %s %s: %s is %g, not %g",
                      sim_model_name(hosts[host].model), level, labels, names[i], share,
                      true_share);
        worst = fmax(worst, fabs(share - true_share));
    }
    printf("%s, %s %s: top-down is within %.2f points\n", sim_model_name(hosts[host].model), level,
           labels, 100 * worst);
    fflush(stdout);
}

static void assert_top_down(const struct fleet *fleet, size_t host)
{
    static const enum sim_work works[] = {SIM_MEMORY_BOUND, SIM_COMPUTE_BOUND, SIM_FRONTEND_BOUND};
    enum sim_model model = hosts[host].model;

    assert_shares(fleet, host, "pod", "pod='noisy'", true_breakdown(model, works, 1));
    assert_shares(fleet, host, "pod", "pod='quiet'", true_breakdown(model, works + 1, 1));
    assert_shares(fleet, host, "unit", "unit='web.service'", true_breakdown(model, works + 2, 1));
    assert_shares(fleet, host, "instance", "", true_breakdown(model, works, 3));
}

/* Arm's cores have no events for bandwidth or power. */
static void assert_one_query_serves_every_cpu(const struct prometheus *prometheus)
{
    static const struct {
        const char *metric;
        double hosts;
    } metrics[] = {{"flops", 3}, {"llc-mpki", 3},         {"frequency", 3},
                   {"cpi", 3},   {"memory-bandwidth", 2}, {"package-power", 2}};

    for (size_t i = 0; i < ARRAY_LENGTH(metrics); i++) {
        double found = prometheus_value(
            prometheus, "count(instance:pmu_metric:rate5m{metric='%s'} > 0)", metrics[i].metric);

        ck_assert_msg(found == metrics[i].hosts, "%g hosts have %s", found, metrics[i].metric);
    }
    ck_assert_double_eq(prometheus_value(prometheus,
                                         "count(abs({__name__=~'(unit|instance):pmu_metric:rate5m',"
                                         "metric='frequency'} - 2e9) < 1e8)"),
                        6);
    ck_assert_double_eq(
        prometheus_value(prometheus, "count(pmu_metric_supported{metric='package-power'} == 0)"),
        1);
    ck_assert_double_eq_tol(
        prometheus_value(prometheus, "sum(increase(pmu_metric_total{metric='cpi'}[5s])) / "
                                     "sum(increase(pmu_metric_weight_total{metric='cpi'}[5s]))"),
        prometheus_value(
            prometheus, "sum(increase(pmu_events_total{session='more',event='cycles'}[5s])) / "
                        "sum(increase(pmu_events_total{session='more',event='instructions'}[5s]))"),
        0.05);
}

static bool has_data(const struct prometheus *prometheus, const char *expression)
{
    CLEANUP(buffer_free) struct buffer query = {0};

    buffer_printf(&query, "count(%s)", expression);
    replace_all(&query, "$instance", ".+");
    replace_all(&query, "$pod", "noisy");
    replace_all(&query, "$unit", "web.service");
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
            ck_assert_msg(has_data(prometheus, E2E_TEXT(target, "expr")), "no data for %s",
                          E2E_TEXT(target, "expr"));
            queries++;
        }
    }
    ck_assert_uint_gt(queries, 0);
}

START_TEST(one_query_finds_the_noisy_pod_and_its_bottleneck_on_intel_amd_and_arm)
{
    struct fleet fleet;
    const struct prometheus *prometheus = &fleet.prometheus;

    fleet_start(&fleet);
    await_counts(&fleet);
    assert_noisy_pod_is_found(prometheus);
    for (size_t i = 0; i < HOSTS; i++)
        assert_top_down(&fleet, i);
    assert_one_query_serves_every_cpu(prometheus);
    assert_panels_have_data(prometheus);
    ck_assert(has_data(prometheus, "unit:pmu_ipc:ratio_rate5m{unit='web.service'}"));
    ck_assert(has_data(prometheus, "pod:pmu_ipc:ratio_rate5m{uid='0a-1'}"));
    ck_assert(has_data(prometheus, "pod:pmu_coverage:ratio_rate5m < 0.9"));
    for (size_t i = 0; i < HOSTS; i++)
        bridge_lint(&fleet.bridges[i], &fleet.daemons[i]);
    fleet_stop(&fleet);
}
END_TEST

START_TEST(the_examples_together_fit_amds_counters)
{
    static const char *const attributions[] = {"auto", "native"};
    CLEANUP(buffer_free) struct buffer config = {0};
    struct e2e_daemon daemon;
    struct bridge bridge;
    struct e2e_client client;

    buffer_printf(&config, "[daemon]\nattribution = %s\n[session basic]\nevents = basic\n",
                  attributions[_i]);
    append_file(&config, MONITORING "/examples/kubernetes-pods.conf");
    append_file(&config, MONITORING "/examples/kubernetes-containers.conf");
    append_file(&config, MONITORING "/examples/systemd-services.conf");
    start_host(&hosts[1], config.data, &daemon, &bridge);
    E2E_AWAIT(
        (bridge_scrape(&bridge),
         bridge_sum(&bridge, "pmu_event_enabled_seconds_total{session=\"pods\",event=\"cycles\"") >
             0.1));
    e2e_connect(&client, &daemon);

    json_auto_t *info = e2e_call(&client, "daemon.info", "{}");
    json_auto_t *pods = e2e_call(&client, "session.read", "{'session':'pods'}");

    ck_assert_str_eq(E2E_TEXT(info, "multiplexed"), "");
    ck_assert_str_eq(E2E_TEXT(pods, "metrics", "llc-mpki", "status"), "exact");
    e2e_disconnect(&client);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(what_is_counted_outside_the_cores_is_labelled_by_its_scope)
{
    struct e2e_daemon daemon;
    struct bridge bridge;

    e2e_daemon_init(&daemon, "[session s]\nevents = cycles, power/energy-pkg/, "
                             "package-temperature, uncore_imc/data_reads/\n");
    e2e_spawn(&daemon.process,
              E2E_ARGV(PMUD_SIM, "--socket", daemon.socket, "--config", daemon.config, "--cpus=4",
                       "--packages=2"),
              NULL, NULL);
    await_port(&daemon.process, "listening on");
    bridge_start(&bridge, &daemon, NO_FLAGS);
    bridge_scrape(&bridge);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_events_total{session=\"s\",event=\"cycles\",cpu="),
                      4);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_energy_joules_total"), 2);
    ck_assert_double_gt(
        bridge_sum(
            &bridge,
            "pmu_energy_joules_total{session=\"s\",event=\"power/energy-pkg/\",package=\"1\"}"),
        0);
    ck_assert_double_gt(
        bridge_sum(&bridge,
                   "pmu_bytes_total{session=\"s\",event=\"uncore_imc/data_reads/\",package=\"0\"}"),
        0);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_temperature_celsius"), 2);
    ck_assert_double_gt(
        bridge_sum(
            &bridge,
            "pmu_temperature_celsius{session=\"s\",event=\"package-temperature\",package=\"1\"}"),
        0);
    ck_assert_uint_eq(bridge_count(&bridge, "pmu_event_enabled_seconds_total"), 3);
    bridge_lint(&bridge, &daemon);
    bridge_stop(&bridge);
    e2e_daemon_stop(&daemon);
}
END_TEST

void add_fleet_tests(TCase *tests)
{
    tcase_add_test(tests, one_query_finds_the_noisy_pod_and_its_bottleneck_on_intel_amd_and_arm);
    tcase_add_loop_test(tests, the_examples_together_fit_amds_counters, 0, 2);
    tcase_add_test(tests, what_is_counted_outside_the_cores_is_labelled_by_its_scope);
}
