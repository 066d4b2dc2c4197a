/* Sessions on cgroups. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/counting/parts.h"
#include "tests/e2e/support/tree.h"
#include "tests/support/attribution.h"

#define OF_CGROUP OF_FAULTS ",'cgroup':'%s'}"
#define PAGES 50000
/* Removed cgroups keep their keys for a while, so their names repeat. */
#define NAMES 50

struct scene {
    struct tree tree;
    struct e2e_daemon daemon;
    struct e2e_client client;
};

#define AUTO NULL
#define NATIVE "[daemon]\nattribution = native\n"

static void scene_start(struct scene *scene, const char *config)
{
    tree_init(&scene->tree);
    e2e_daemon_init(&scene->daemon, config);
    tree_launch_daemon(&scene->tree, &scene->daemon);
    e2e_connect(&scene->client, &scene->daemon);
}

static void scene_stop(struct scene *scene)
{
    e2e_disconnect(&scene->client);
    e2e_daemon_stop(&scene->daemon);
    tree_remove(&scene->tree);
}

/* -1 if the cgroup is not among the keys. */
static json_int_t count_of(struct scene *scene, const struct e2e_session *session,
                           const char *cgroup)
{
    json_auto_t *reading =
        e2e_call(&scene->client, PROTO_SESSION_READ, "{'session':'%s','by':'cgroup'}", session->id);
    const json_t *keys = E2E_GET(reading, "keys");

    for (size_t i = 0; i < json_array_size(keys); i++)
        if (strcmp(json_string_value(json_array_get(keys, i)), cgroup) == 0)
            return json_integer_value(
                json_array_get(E2E_GET(reading, "counters", FAULTS, "values"), i));
    return -1;
}

static void remove_cgroup(const struct scene *scene, const char *cgroup)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", scene->tree.root, cgroup);
    E2E_AWAIT(rmdir(path) == 0);
}

START_TEST(cgroups_with_different_loads_are_told_apart_and_include_their_descendants)
{
    CLEANUP(scene_stop) struct scene scene;

    scene_start(&scene, NATIVE);
    tree_create(&scene.tree, "apps/light");
    tree_create(&scene.tree, "apps/heavy/inner");
    tree_create(&scene.tree, "apps/idle");

    struct e2e_session apps = e2e_open(&scene.client, OF_CGROUP, "apps/**/*");
    struct e2e_session inner = e2e_open(&scene.client, OF_CGROUP, "apps/heavy/inner");

    tree_fault(&scene.tree, "apps/light", PAGES);
    tree_fault(&scene.tree, "apps/heavy", PAGES);
    tree_fault(&scene.tree, "apps/heavy/inner", 2 * PAGES);
    tree_fault(&scene.tree, "other", PAGES);
    assert_within_a_percent(count_of(&scene, &apps, "apps/light"), PAGES);
    assert_within_a_percent(count_of(&scene, &apps, "apps/heavy"), (json_int_t)3 * PAGES);
    ck_assert_int_eq(count_of(&scene, &apps, "apps/idle"), 0);
    ck_assert_int_eq(count_of(&scene, &apps, "apps/heavy/inner"), -1);
    assert_within_a_percent(e2e_count(&scene.client, apps.id, FAULTS), (json_int_t)4 * PAGES);
    assert_within_a_percent(e2e_count(&scene.client, inner.id, FAULTS), (json_int_t)2 * PAGES);
}
END_TEST

/* Once the daemon holds the descriptors, a read comes after it has begun to count. */
static void await_descriptors(struct scene *scene, size_t count)
{
    E2E_AWAIT(e2e_daemon_perf_descriptors(&scene->daemon) == count);
    json_decref(e2e_call(&scene->client, PROTO_DAEMON_INFO, "{}"));
}

START_TEST(a_removed_cgroup_keeps_its_count_and_goes_on_when_it_is_made_again)
{
    CLEANUP(scene_stop) struct scene scene;

    scene_start(&scene, NATIVE);
    tree_create(&scene.tree, "job");

    struct e2e_session session = e2e_open(&scene.client, OF_CGROUP, "job");
    size_t descriptors = e2e_daemon_perf_descriptors(&scene.daemon);

    for (json_int_t lives = 1; lives <= 3; lives++) {
        tree_create(&scene.tree, "job");
        await_descriptors(&scene, descriptors);
        tree_fault(&scene.tree, "job", PAGES);
        remove_cgroup(&scene, "job");
        await_descriptors(&scene, 0);
        assert_within_a_percent(count_of(&scene, &session, "job"), lives * PAGES);
        assert_within_a_percent(e2e_count(&scene.client, session.id, FAULTS), lives * PAGES);
    }
}
END_TEST

static void churn(struct scene *scene, size_t descriptors_each, unsigned rounds)
{
    char name[32];

    while (rounds--) {
        for (unsigned i = 0; i < 2 * NAMES; i++) {
            snprintf(name, sizeof(name), "jobs/%u", i % NAMES);
            if (i < NAMES)
                tree_create(&scene->tree, name);
            if (i == NAMES)
                await_descriptors(scene, (1 + NAMES) * descriptors_each);
            if (i >= NAMES)
                remove_cgroup(scene, name);
        }
        await_descriptors(scene, descriptors_each);
    }
}

START_TEST(a_thousand_cgroups_come_and_go_and_leak_nothing)
{
    CLEANUP(scene_stop) struct scene scene;

    scene_start(&scene, NATIVE);
    tree_create(&scene.tree, "jobs/lasting");
    e2e_open(&scene.client, OF_CGROUP, "jobs/*");

    size_t each = e2e_daemon_perf_descriptors(&scene.daemon);
    size_t descriptors = e2e_daemon_descriptors(&scene.daemon, "");

    churn(&scene, each, 2);

    uint64_t memory_kb = e2e_daemon_status(&scene.daemon, "RssAnon");

    churn(&scene, each, 1000 / NAMES);
    E2E_AWAIT(e2e_daemon_descriptors(&scene.daemon, "") == descriptors);
    assert_no_growth(&scene.daemon, memory_kb);
}
END_TEST

/* Many of them vanish while the daemon is opening their events, with all trace of what ran. */
START_TEST(cgroups_that_are_removed_at_once_are_no_failure)
{
    CLEANUP(scene_stop) struct scene scene;
    char name[32];

    scene_start(&scene, NATIVE);
    tree_create(&scene.tree, "jobs/lasting");

    struct e2e_session session = e2e_open(&scene.client, OF_CGROUP, "jobs/*");
    size_t descriptors = e2e_daemon_perf_descriptors(&scene.daemon);

    for (unsigned i = 0; i < 500; i++) {
        snprintf(name, sizeof(name), "jobs/%u", i);
        tree_create(&scene.tree, name);
        remove_cgroup(&scene, name);
    }
    await_descriptors(&scene, descriptors);

    json_auto_t *reading =
        e2e_call(&scene.client, PROTO_SESSION_READ, "{'session':'%s'}", session.id);

    if (strcmp(E2E_TEXT(reading, "counters", FAULTS, "status"), "exact") != 0)
        e2e_assert_holds(E2E_TEXT(reading, "counters", FAULTS, "reason"), "before its counters");
    ck_assert_ptr_null(json_object_get(reading, "skipped"));
    ck_assert_int_eq(E2E_INTEGER(reading, "counters", FAULTS, "value"), 0);
}
END_TEST

START_TEST(a_cgroup_with_the_longest_name_does_not_hide_later_ones)
{
    CLEANUP(scene_stop) struct scene scene;
    char name[PATH_MAX] = "";

    scene_start(&scene, NATIVE);

    struct e2e_session session = e2e_open(&scene.client, OF_CGROUP, "job-*");
    int folder = open(scene.tree.root, O_DIRECTORY | O_CLOEXEC);

    memset(name, 'x', sizeof(name) - 1);
    ck_assert_int_eq(mkdirat(folder, name, 0755), 0);
    ck_assert_int_eq(unlinkat(folder, name, AT_REMOVEDIR), 0);
    close(folder);
    tree_create(&scene.tree, "job-1");
    E2E_AWAIT(count_of(&scene, &session, "job-1") == 0);
}
END_TEST

#define JOBS 1000
#define JOB_PAGES 300
#define IDLE_CGROUPS 2000

/* Returns the reading by cgroup, and the count of native events on their parent. */
static json_t *run_short_jobs(struct scene *scene, json_int_t *truth)
{
    struct scene witness = {.tree = scene->tree};
    char name[32];

    for (unsigned i = 0; i < IDLE_CGROUPS; i++) {
        snprintf(name, sizeof(name), "all/idle-%u", i);
        tree_create(&scene->tree, name);
    }
    e2e_daemon_init(&witness.daemon, NATIVE);
    tree_launch_daemon(&witness.tree, &witness.daemon);
    e2e_connect(&witness.client, &witness.daemon);

    struct e2e_session parent = e2e_open(&witness.client, OF_CGROUP, "all");
    struct e2e_session session = e2e_open(&scene->client, OF_CGROUP, "all/job-*");

    for (unsigned i = 0; i < JOBS; i++) {
        snprintf(name, sizeof(name), "all/job-%u", i);
        tree_fault(&scene->tree, name, JOB_PAGES);
        remove_cgroup(scene, name);
    }
    *truth = e2e_count(&witness.client, parent.id, FAULTS);
    e2e_disconnect(&witness.client);
    e2e_daemon_stop(&witness.daemon);
    return e2e_call(&scene->client, PROTO_SESSION_READ, "{'session':'%s','by':'cgroup'}",
                    session.id);
}

/* Every job has its key, and its whole count unless it says otherwise. Returns how many do. */
static size_t count_partial_jobs(json_t *reading)
{
    json_t *line = E2E_GET(reading, "counters", FAULTS);
    size_t partial = 0;

    ck_assert_uint_eq(json_array_size(E2E_GET(reading, "keys")), JOBS);
    for (size_t i = 0; i < JOBS; i++) {
        const json_t *status = json_array_get(json_object_get(line, "statuses"), i);

        if (strcmp(status ? json_string_value(status) : E2E_TEXT(line, "status"), "exact") != 0)
            partial++;
        else
            ck_assert_int_ge(json_integer_value(json_array_get(E2E_GET(line, "values"), i)),
                             JOB_PAGES);
    }
    return partial;
}

START_TEST(short_jobs_in_new_cgroups_are_attributed_whole)
{
    CLEANUP(scene_stop) struct scene scene;
    json_int_t truth;

    scene_start(&scene, AUTO);

    json_auto_t *reading = run_short_jobs(&scene, &truth);
    json_int_t total = E2E_INTEGER(reading, "counters", FAULTS, "value");
    /* Some kernels do not trace every switch. Each miss can cost one job. */
    json_int_t partial = (json_int_t)count_partial_jobs(reading);

    ck_assert_int_lt(partial, JOBS / 4);
    ck_assert_int_le(llabs(total - truth), truth * (1 + partial) / JOBS);
}
END_TEST

START_TEST(short_jobs_that_native_events_miss_are_partial)
{
    CLEANUP(scene_stop) struct scene scene;
    json_int_t truth;

    scene_start(&scene, NATIVE);

    json_auto_t *reading = run_short_jobs(&scene, &truth);

    /* The daemon may not have heard of the last ones yet. */
    if (json_array_size(E2E_GET(reading, "keys")) == JOBS)
        count_partial_jobs(reading);
    if (E2E_INTEGER(reading, "counters", FAULTS, "value") != truth)
        e2e_assert_holds(E2E_TEXT(reading, "counters", FAULTS, "reason"), "before its counters");
}
END_TEST

static void unmount_cgroup_v2(void *tree)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        umount2(((const struct tree *)tree)->mount, MNT_DETACH) != 0)
        _exit(EXIT_FAILURE);
}

START_TEST(a_missing_cgroup_and_a_host_without_cgroup_v2_are_explained)
{
    CLEANUP(scene_stop) struct scene scene;

    scene_start(&scene, AUTO);
    e2e_refused(&scene.client, PROTO_NO_SUCH_TARGET, "no cgroup \"absent\"", PROTO_SESSION_OPEN,
                OF_CGROUP, "absent");
    e2e_disconnect(&scene.client);
    e2e_daemon_terminate(&scene.daemon);
    e2e_daemon_launch(&scene.daemon, unmount_cgroup_v2, &scene.tree);
    e2e_connect(&scene.client, &scene.daemon);
    e2e_refused(&scene.client, PROTO_UNSUPPORTED, "cgroup v2 is not mounted", PROTO_SESSION_OPEN,
                OF_CGROUP, "*");
}
END_TEST

void add_cgroup_tests(TCase *tests)
{
    tree_add_test(tests, cgroups_with_different_loads_are_told_apart_and_include_their_descendants);
    tree_add_test(tests, a_removed_cgroup_keeps_its_count_and_goes_on_when_it_is_made_again);
    tree_add_test(tests, a_cgroup_with_the_longest_name_does_not_hide_later_ones);
    tree_add_test(tests, a_thousand_cgroups_come_and_go_and_leak_nothing);
    tree_add_test(tests, cgroups_that_are_removed_at_once_are_no_failure);
    tree_add_test(tests, short_jobs_that_native_events_miss_are_partial);
    if (attribution_lack())
        skip_test(short_jobs_in_new_cgroups_are_attributed_whole, attribution_lack());
    else
        tree_add_test(tests, short_jobs_in_new_cgroups_are_attributed_whole);
    tree_add_test(tests, a_missing_cgroup_and_a_host_without_cgroup_v2_are_explained);
}
