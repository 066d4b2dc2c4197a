/* Whose cgroups an ordinary user may count. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/kernel/mounts.h"
#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define OF_CGROUP "{'events':['page-faults'],'cgroup':'%s/%s'}"

/* A private branch of the cgroup tree, which belongs to root. */
struct branch {
    char folder[PATH_MAX];
    const char *name;
};

static bool branch_create(struct branch *branch)
{
    CLEANUP(buffer_free) struct buffer root = {0};

    if (mounts_find_cgroup_root(&root) < 0)
        return false;
    snprintf(branch->folder, sizeof(branch->folder), "%s/pmud-test-XXXXXX", root.data);
    branch->name = branch->folder + root.length + 1;
    return mkdtemp(branch->folder) && chmod(branch->folder, 0755) == 0;
}

static void branch_add(const struct branch *branch, const char *child, uid_t owner)
{
    CLEANUP(buffer_free) struct buffer path = {0};

    buffer_printf(&path, "%s/%s", branch->folder, child);
    ck_assert(mkdir(path.data, 0755) == 0 && chown(path.data, owner, owner) == 0);
}

static void branch_remove(const struct branch *branch, const char *const *children)
{
    for (; *children; children++) {
        CLEANUP(buffer_free) struct buffer path = {0};

        buffer_printf(&path, "%s/%s", branch->folder, *children);
        ck_assert_int_eq(rmdir(path.data), 0);
    }
    ck_assert_int_eq(rmdir(branch->folder), 0);
}

static size_t key_count(struct e2e_client *client, const char *session)
{
    json_auto_t *reading =
        e2e_call(client, PROTO_SESSION_READ, "{'session':'%s','by':'cgroup'}", session);

    return json_array_size(E2E_GET(reading, "keys"));
}

START_TEST(a_user_counts_only_its_own_cgroups)
{
    struct branch branch;
    struct world world;

    ck_assert(branch_create(&branch));
    branch_add(&branch, "alice", ALICE);
    branch_add(&branch, "bob", BOB);
    world_start(&world);
    ck_assert_uint_eq(
        key_count(&world.alice, e2e_open(&world.alice, OF_CGROUP, branch.name, "alice").id), 1);
    e2e_open(&world.root, OF_CGROUP, branch.name, "bob");
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_CGROUP,
                branch.name, "bob");
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_CGROUP, "",
                branch.name);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_CGROUP, "", "");
    world_stop(&world);
    branch_remove(&branch, E2E_ARGV("alice", "bob"));
}
END_TEST

START_TEST(a_users_glob_never_takes_in_anothers_cgroup)
{
    struct branch branch;
    struct world world;

    ck_assert(branch_create(&branch));
    branch_add(&branch, "alice", ALICE);
    world_start(&world);

    struct e2e_session alices = e2e_open(&world.alice, OF_CGROUP, branch.name, "*");
    struct e2e_session roots = e2e_open(&world.root, OF_CGROUP, branch.name, "*");

    branch_add(&branch, "bob", BOB);
    E2E_AWAIT(key_count(&world.root, roots.id) == 2);
    ck_assert_uint_eq(key_count(&world.alice, alices.id), 1);
    world_stop(&world);
    branch_remove(&branch, E2E_ARGV("alice", "bob"));
}
END_TEST

START_TEST(no_path_leads_out_of_the_cgroup_tree)
{
    static const char *const paths[] = {"..", "../..", "a/../../cpu", "*/../..", "**/.."};
    struct world world;

    world_start(&world);
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        e2e_refused(&world.alice, PROTO_INVALID_PARAMS, "..", PROTO_SESSION_OPEN, OF_CGROUP, "",
                    paths[i]);
        e2e_refused(&world.root, PROTO_INVALID_PARAMS, "..", PROTO_SESSION_OPEN, OF_CGROUP, "",
                    paths[i]);
    }
    e2e_refused(&world.root, PROTO_NO_SUCH_TARGET, "", PROTO_SESSION_OPEN, OF_CGROUP, "",
                world.daemon.folder + 1);
    world_stop(&world);
}
END_TEST

static void add_cgroup_test(TCase *tests, const TTest *test)
{
    struct branch branch;

    if (branch_create(&branch) && rmdir(branch.folder) == 0)
        e2e_add_root_test(tests, test);
    else
        skip_test(test, "this user may not make cgroups, or cgroup v2 is not mounted");
}

void add_cgroup_rights_tests(TCase *tests)
{
    add_cgroup_test(tests, a_user_counts_only_its_own_cgroups);
    add_cgroup_test(tests, a_users_glob_never_takes_in_anothers_cgroup);
    add_cgroup_test(tests, no_path_leads_out_of_the_cgroup_tree);
}
