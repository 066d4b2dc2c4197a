/* What cgroups are called, from their paths and the kubelet's log folders. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/names/cgroup_names.h"
#include "tests/unit/client/cases.h"

#define UID "0c5e1f7a-3b1d-4c59-9a52-7d0e8f6b2a41"
#define SLICE "-pod0c5e1f7a_3b1d_4c59_9a52_7d0e8f6b2a41.slice"
#define STATIC_UID "6576683a93d91d8e2119df2c2755f2f1"
#define ID "5e1f0b9c8d7a6e5f4a3b2c1d0e9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c3d2e1f"
#define SANDBOX_ID "77aa0b9c8d7a6e5f4a3b2c1d0e9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c3d2e1f"
#define POD_FOLDER "pods/shop_web-pod-7d_" UID
#define LINK "containers/web-pod-7d_shop_side-car-" ID ".log"
#define LINK_TARGET "/var/log/" POD_FOLDER "/side-car/0.log"

struct node {
    char folder[32];
    struct cgroup_names names;
};

/* The test's process then works in the folder. */
static void node_open(struct node *node)
{
    *node = (struct node){.folder = "/tmp/pmud-logs-XXXXXX", .names.kubelet_logs = "."};
    ck_assert(mkdtemp(node->folder) && chdir(node->folder) == 0);
    ck_assert(mkdir("pods", 0700) == 0 && mkdir("containers", 0700) == 0);
    cgroup_names_begin_round(&node->names);
}

static void node_close(struct node *node)
{
    cgroup_names_free(&node->names);
    ck_assert(rmdir("pods") == 0 && rmdir("containers") == 0 && rmdir(node->folder) == 0);
}

static const char *const layouts[][2] = {
    {"kubepods/pod" UID, "shop/web-pod-7d"},
    {"kubepods/burstable/pod" UID "/" ID, "shop/web-pod-7d/side-car"},
    {"kubepods/besteffort/pod" UID "/crio-" ID, "shop/web-pod-7d/side-car"},
    {"kubelet/kubepods/burstable/pod" UID, "shop/web-pod-7d"},
    {"kubepods.slice/kubepods" SLICE, "shop/web-pod-7d"},
    {"kubepods.slice/kubepods-burstable.slice/kubepods-burstable" SLICE "/cri-containerd-" ID
     ".scope",
     "shop/web-pod-7d/side-car"},
    {"kubepods.slice/kubepods" SLICE "/crio-" ID ".scope/container",
     "shop/web-pod-7d/side-car/container"},
    {"kubepods.slice/kubepods" SLICE "/crio-conmon-" ID ".scope",
     "shop/web-pod-7d/crio-conmon-" ID ".scope"},
    {"kubepods.slice/kubepods" SLICE "/docker-" SANDBOX_ID ".scope",
     "shop/web-pod-7d/77aa0b9c8d7a6"},
    {"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods" SLICE, "shop/web-pod-7d"},
    {"system.slice/containerd.service/kubepods-burstable" SLICE ":cri-containerd:" ID,
     "shop/web-pod-7d/side-car"},
    {"system.slice/kubepods-besteffort" SLICE ":cri-containerd:" ID, "shop/web-pod-7d/side-car"},
};

/* The link alone is enough, for users to whom pods/ is closed. */
START_TEST(pods_and_containers_are_named_in_every_layout)
{
    CLEANUP(node_close) struct node node;

    node_open(&node);
    ck_assert_int_eq(symlink(LINK_TARGET, LINK), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++) {
        struct cgroup_name name = cgroup_names_find(&node.names, layouts[i][0]);

        ck_assert_str_eq(name.display, layouts[i][1]);
        ck_assert_pstr_eq(name.uid, UID);
        ck_assert_pstr_eq(name.namespace, "shop");
        ck_assert_pstr_eq(name.pod, "web-pod-7d");
        ck_assert_pstr_eq(name.container, strstr(name.display, "side-car") ? "side-car" : NULL);
        ck_assert_ptr_null(name.unit);
    }
    unlink(LINK);
}
END_TEST

START_TEST(only_the_hosts_own_units_have_a_unit)
{
    static const char *const cgroups[][2] = {
        {"system.slice/web.service", "web.service"},
        {"system.slice/system-getty.slice/getty@tty1.service", "getty@tty1.service"},
        {"init.scope", "init.scope"},
        {"kubepods.slice/kubepods-burstable.slice", "kubepods-burstable.slice"},
        {"machine.slice/box.scope/system.slice/web.service", NULL},
        {"system.slice/web.service/worker", NULL},
        {"kubepods/burstable", NULL},
        {"podman/pod1", NULL},
        {"/", NULL},
    };
    CLEANUP(cgroup_names_free) struct cgroup_names names = {0};

    cgroup_names_begin_round(&names);
    for (size_t i = 0; i < ARRAY_LENGTH(cgroups); i++) {
        struct cgroup_name name = cgroup_names_find(&names, cgroups[i][0]);

        ck_assert_pstr_eq(name.unit, cgroups[i][1]);
        ck_assert_str_eq(name.display, cgroups[i][0]);
        ck_assert_ptr_null(name.uid);
    }
}
END_TEST

static const char *pod_in_next_round(struct node *node, const char *cgroup)
{
    cgroup_names_begin_round(&node->names);
    return cgroup_names_find(&node->names, cgroup).pod;
}

START_TEST(a_name_may_come_late_and_outlasts_the_logs_while_it_is_asked_for)
{
    static const char cgroup[] = "kubepods/burstable/pod" STATIC_UID;
    static const char folder[] = "pods/kube-system_etcd-node.example.org_" STATIC_UID;
    CLEANUP(node_close) struct node node;

    node_open(&node);
    ck_assert_ptr_null(pod_in_next_round(&node, cgroup));
    ck_assert_pstr_eq(cgroup_names_find(&node.names, cgroup).uid, STATIC_UID);
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    ck_assert_pstr_eq(pod_in_next_round(&node, cgroup), "etcd-node.example.org");
    ck_assert_int_eq(rmdir(folder), 0);
    for (int round = 0; round < 3; round++)
        ck_assert_pstr_eq(pod_in_next_round(&node, cgroup), "etcd-node.example.org");
    cgroup_names_begin_round(&node.names);
    ck_assert_ptr_null(pod_in_next_round(&node, cgroup));
}
END_TEST

START_TEST(a_link_that_was_cut_short_still_names_its_container)
{
    static const char *const strays[] = {"containers/-", "containers/_-.log", "containers/a_b",
                                         "pods/_", ("pods/" UID)};
    CLEANUP(node_close) struct node node;
    char link[sizeof("containers/") + 255];

    node_open(&node);
    snprintf(link, sizeof(link), "containers/%0233d_shop_app-%.8s.log", 1, ID);
    ck_assert_int_eq(symlink("elsewhere", link), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(strays); i++)
        ck_assert_int_eq(symlink("/", strays[i]), 0);
    ck_assert_pstr_eq(cgroup_names_find(&node.names, "kubepods/pod" UID "/" ID).container, "app");
    ck_assert_ptr_null(cgroup_names_find(&node.names, "kubepods/pod" UID "/" SANDBOX_ID).container);
    unlink(link);
    for (size_t i = 0; i < ARRAY_LENGTH(strays); i++)
        unlink(strays[i]);
}
END_TEST

void add_name_tests(TCase *tests)
{
    tcase_add_test(tests, pods_and_containers_are_named_in_every_layout);
    tcase_add_test(tests, only_the_hosts_own_units_have_a_unit);
    tcase_add_test(tests, a_name_may_come_late_and_outlasts_the_logs_while_it_is_asked_for);
    tcase_add_test(tests, a_link_that_was_cut_short_still_names_its_container);
}
