/* Cgroup sessions, on real cgroups. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/exporter/cases.h"
#include "tests/e2e/support/tree.h"

#define ALL "[session all]\nevents = page-faults\ncgroup = *\n"
#define NATIVE "[daemon]\nattribution = native\n"
#define CLOCKS "pmu_time_seconds_total{"

struct scene {
    struct tree tree;
    struct e2e_daemon daemon;
    struct bridge bridge;
};

static void scene_start(struct scene *scene, const char *config)
{
    e2e_daemon_init(&scene->daemon, config);
    tree_launch_daemon(&scene->tree, &scene->daemon);
    bridge_start(&scene->bridge, &scene->daemon, NO_FLAGS);
}

static void scene_stop(struct scene *scene)
{
    bridge_stop(&scene->bridge);
    e2e_daemon_stop(&scene->daemon);
    tree_remove(&scene->tree);
}

static double value_of(const struct scene *scene, const char *family, const char *label)
{
    char series[512];

    snprintf(series, sizeof(series), "%s{session=\"all\",event=\"page-faults\",cgroup=\"%s\"} ",
             family, label);
    return bridge_sum(&scene->bridge, series);
}

START_TEST(odd_cgroup_names_keep_their_own_counts_and_pass_promtool)
{
    static const char *const names[][2] = {
        {"say \"hi\"} 1", "say \\\"hi\\\"} 1"},
        {"a\\x2db\\", "a\\\\x2db\\\\"},
        {"caf\xc3\xa9\t#\r", "caf\xc3\xa9\t#\r"},
        {"bad\xff", "bad%xFF"},
        {"bad\xfe", "bad%xFE"},
        {"bad%xFF", "bad%x25xFF"},
    };
    struct scene scene;

    tree_init(&scene.tree);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        tree_create(&scene.tree, names[i][0]);
    scene_start(&scene, ALL);
    for (unsigned i = 0; i < ARRAY_LENGTH(names); i++)
        tree_fault(&scene.tree, names[i][0], 1000 * (i + 1));
    bridge_scrape(&scene.bridge);
    bridge_lint(&scene.bridge, &scene.daemon);
    for (unsigned i = 0; i < ARRAY_LENGTH(names); i++) {
        ck_assert_double_eq_tol(value_of(&scene, "pmu_events_total", names[i][1]), 1000 * (i + 1),
                                100);
        ck_assert_double_gt(value_of(&scene, "pmu_event_enabled_seconds_total", names[i][1]), 0);
        ck_assert_double_gt(value_of(&scene, "pmu_event_running_seconds_total", names[i][1]), 0);
    }
    ck_assert_double_eq(bridge_sum(&scene.bridge, "pmu_skipped_cgroups"), 0);
    scene_stop(&scene);
}
END_TEST

START_TEST(a_reload_may_turn_a_cpu_session_into_a_cgroup_session)
{
    struct scene scene;

    tree_init(&scene.tree);
    tree_create(&scene.tree, "a");
    scene_start(&scene, "[session all]\nevents = page-faults\n");
    ck_assert(e2e_daemon_reload(&scene.daemon, ALL));
    e2e_assert_holds(bridge_scrape(&scene.bridge), ",cgroup=\"a\"} 0\n");
    ck_assert(e2e_daemon_reload(&scene.daemon, "[session all]\nevents = page-faults\n"));
    e2e_assert_holds(bridge_scrape(&scene.bridge), ",cpu=\"");
    scene_stop(&scene);
}
END_TEST

START_TEST(cgroups_that_do_not_fit_are_counted_as_skipped)
{
    const rlim_t descriptors = 256 + 8 * (rlim_t)sysconf(_SC_NPROCESSORS_ONLN);
    struct scene scene;
    char name[16];

    tree_init(&scene.tree);
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof(name), "c%d", i);
        tree_create(&scene.tree, name);
    }
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors, descriptors}), 0);
    scene_start(&scene, NATIVE ALL);
    bridge_scrape(&scene.bridge);

    size_t skipped = (size_t)bridge_sum(&scene.bridge, "pmu_skipped_cgroups{session=\"all\"}");

    ck_assert_uint_gt(skipped, 0);
    ck_assert_uint_eq(skipped + bridge_count(&scene.bridge, "pmu_events_total"), 200);
    scene_stop(&scene);
}
END_TEST

/* Of a cgroup to be counted: its path, and the path below it where its processes run. */
typedef const char *const member[2];

static void assert_busy(const struct scene *scene, const char *cgroup)
{
    char end[512];

    snprintf(end, sizeof(end), "event=\"task-clock\",cgroup=\"%s\"} ", cgroup);
    e2e_assert_holds(scene->bridge.reply.body.data, end);
    ck_assert_double_gt(
        strtod(strstr(strstr(scene->bridge.reply.body.data, CLOCKS), end) + strlen(end), NULL), 0);
}

/* The members appear after the daemon has started, as they do when a machine boots. */
static void assert_example_counts(const char *path, const member *members, size_t count,
                                  const char *const *others)
{
    CLEANUP(free_pointer) char *config = e2e_read_file(path);
    struct scene scene;
    char leaf[PATH_MAX];

    tree_init(&scene.tree);
    scene_start(&scene, config);
    for (; *others; others++)
        tree_create(&scene.tree, *others);
    for (size_t i = 0; i < count; i++)
        tree_create(&scene.tree, members[i][0]);
    E2E_AWAIT(bridge_scrape(&scene.bridge) && bridge_count(&scene.bridge, CLOCKS) >= count);
    for (size_t i = 0; i < count; i++) {
        snprintf(leaf, sizeof(leaf), "%s/%s", members[i][0], members[i][1]);
        tree_fault(&scene.tree, leaf, 100);
    }
    bridge_scrape(&scene.bridge);
    ck_assert_uint_eq(bridge_count(&scene.bridge, CLOCKS), count);
    for (size_t i = 0; i < count; i++)
        assert_busy(&scene, members[i][0]);
    scene_stop(&scene);
}

START_TEST(the_systemd_example_counts_every_service)
{
    static const member services[] = {
        {"system.slice/cron.service", ""},
        {"system.slice/systemd-udevd.service", "udev"},
        {"system.slice/system-getty.slice/getty@tty1.service", ""},
        {"web.slice/web-shop.slice/cart.service", ""},
        {"user.slice/user-1000.slice/user@1000.service", "app.slice/dbus.service"},
    };

    assert_example_counts(MONITORING "/examples/systemd-services.conf", services,
                          ARRAY_LENGTH(services),
                          E2E_ARGV("init.scope", "system.slice/boot.mount",
                                   "user.slice/user-1000.slice/session-1.scope"));
}
END_TEST

START_TEST(the_kubernetes_example_counts_every_pod)
{
    static const member pods[] = {
        {"kubepods.slice/kubepods-pod0a_1.slice", "cri-containerd-1.scope"},
        {"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0b_2.slice",
         "crio-2.scope"},
        {"kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod0c_3.slice", "3.scope"},
        {"kubepods/pod0d-4", "4"},
        {"kubepods/burstable/pod0e-5", "5"},
        {"kubepods/besteffort/pod0f-6", "6"},
        {"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod10_7.slice", "7.scope"},
        {"kubelet/kubepods/burstable/pod11-8", "8"},
        {"system.slice/containerd.service/kubepods-burstable-pod12_9.slice:cri-containerd:9", ""},
    };

    assert_example_counts(MONITORING "/examples/kubernetes-pods.conf", pods, ARRAY_LENGTH(pods),
                          E2E_ARGV("system.slice/kubelet.service", "podruntime/pod1"));
}
END_TEST

START_TEST(the_containers_example_counts_every_container)
{
    static const member containers[] = {
        {"kubepods.slice/kubepods-pod0a_1.slice/cri-containerd-1.scope", ""},
        {"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0b_2.slice/crio-2.scope",
         "container"},
        {"kubepods/pod0d-4/4", ""},
        {"kubelet/kubepods/burstable/pod0e-5/5", ""},
        {"system.slice/k3s.service/kubepods-burstable-pod12_9.slice:cri-containerd:9", ""},
    };

    assert_example_counts(MONITORING "/examples/kubernetes-containers.conf", containers,
                          ARRAY_LENGTH(containers),
                          E2E_ARGV("system.slice/kubelet.service", "podruntime/pod1"));
}
END_TEST

START_TEST(a_pod_in_two_sessions_is_named_once)
{
    struct scene scene;
    char path[64];

    tree_init(&scene.tree);
    tree_create(&scene.tree, "kubepods/pod12/5e1f0b9c");
    e2e_daemon_init(&scene.daemon, "[session a]\nevents = cs\ncgroup = kubepods/*/*\n"
                                   "[session b]\nevents = cs\ncgroup = **/5e1f0b9c\n");
    tree_launch_daemon(&scene.tree, &scene.daemon);
    bridge_start(&scene.bridge, &scene.daemon, E2E_ARGV("--kubelet-logs", scene.daemon.folder));
    e2e_assert_holds(bridge_scrape(&scene.bridge),
                     "\npmu_cgroup_info{cgroup=\"kubepods/pod12/5e1f0b9c\",uid=\"12\"} 1\n");
    snprintf(path, sizeof(path), "%s/containers", scene.daemon.folder);
    ck_assert(mkdir(path, 0700) == 0 && chdir(path) == 0);
    e2e_write_file("web_shop_app-5e1f0b9c.log", "");
    e2e_assert_holds(
        bridge_scrape(&scene.bridge),
        "/5e1f0b9c\",namespace=\"shop\",pod=\"web\",uid=\"12\",container=\"app\"} 1\n");
    ck_assert_uint_eq(bridge_count(&scene.bridge, "pmu_cgroup_info"), 1);
    scene_stop(&scene);
}
END_TEST

START_TEST(ended_cgroups_cannot_grow_the_page_without_bound)
{
    struct scene scene;
    char path[PATH_MAX];

    tree_init(&scene.tree);
    scene_start(&scene, ALL);
    for (int batch = 0; batch < 6; batch++) {
        for (int i = 0; i < 500; i++) {
            snprintf(path, sizeof(path), "%s/job-%d-%d", scene.tree.root, batch, i);
            ck_assert_int_eq(mkdir(path, 0755), 0);
        }
        snprintf(path, sizeof(path), "\"job-%d-499\"", batch);
        E2E_AWAIT(strstr(bridge_scrape(&scene.bridge), path));
        for (int i = 0; i < 500; i++) {
            snprintf(path, sizeof(path), "%s/job-%d-%d", scene.tree.root, batch, i);
            ck_assert_int_eq(rmdir(path), 0);
        }
    }
    E2E_AWAIT(
        (bridge_scrape(&scene.bridge), bridge_count(&scene.bridge, "pmu_events_total") == 2000));
    e2e_assert_holds(scene.bridge.reply.body.data, "\"job-5-499\"");
    scene_stop(&scene);
}
END_TEST

void add_cgroup_tests(TCase *tests)
{
    tree_add_test(tests, odd_cgroup_names_keep_their_own_counts_and_pass_promtool);
    tree_add_test(tests, a_reload_may_turn_a_cpu_session_into_a_cgroup_session);
    tree_add_test(tests, cgroups_that_do_not_fit_are_counted_as_skipped);
    tree_add_test(tests, the_systemd_example_counts_every_service);
    tree_add_test(tests, the_kubernetes_example_counts_every_pod);
    tree_add_test(tests, the_containers_example_counts_every_container);
    tree_add_test(tests, a_pod_in_two_sessions_is_named_once);
    tree_add_test(tests, ended_cgroups_cannot_grow_the_page_without_bound);
}
