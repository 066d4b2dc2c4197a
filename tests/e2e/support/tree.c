#include "tests/e2e/support/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_mount(struct tree *tree)
{
    FILE *mounts = setmntent("/proc/self/mounts", "r");
    const struct mntent *entry = NULL;

    while ((entry = getmntent(mounts)) && strcmp(entry->mnt_type, "cgroup2") != 0)
        continue;
    if (entry)
        snprintf(tree->mount, sizeof(tree->mount), "%s", entry->mnt_dir);
    endmntent(mounts);
    return entry != NULL;
}

static bool can_unshare_mounts(void)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0)
        _exit(unshare(CLONE_NEWNS) != 0);
    return waitpid(child, &status, 0) == child && status == 0;
}

bool tree_is_possible(void)
{
    struct tree tree;

    return find_mount(&tree) && access(tree.mount, W_OK) == 0 && can_unshare_mounts();
}

void tree_add_test(TCase *tests, const TTest *test)
{
    if (tree_is_possible())
        e2e_add_root_test(tests, test);
    else
        skip_test(test, "it needs a writable cgroup v2 tree and a mount namespace");
}

void tree_init(struct tree *tree)
{
    ck_assert(find_mount(tree));
    snprintf(tree->root, sizeof(tree->root), "%s/pmud-tree-XXXXXX", tree->mount);
    ck_assert_ptr_nonnull(mkdtemp(tree->root));
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)place;
    return type == FTW_DP ? rmdir(path) : 0;
}

void tree_remove(const struct tree *tree)
{
    E2E_AWAIT(nftw(tree->root, remove_cgroup, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

void tree_create(const struct tree *tree, const char *cgroup)
{
    char path[PATH_MAX];

    for (size_t length = 1; length <= strlen(cgroup); length++) {
        if (cgroup[length] && cgroup[length] != '/')
            continue;
        snprintf(path, sizeof(path), "%s/%.*s", tree->root, (int)length, cgroup);
        ck_assert(mkdir(path, 0755) == 0 || access(path, F_OK) == 0);
    }
}

static void become_the_root(void *context)
{
    const struct tree *tree = context;

    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount(tree->root, tree->mount, NULL, MS_BIND, NULL) != 0)
        _exit(EXIT_FAILURE);
}

void tree_launch_daemon(struct tree *tree, struct e2e_daemon *daemon)
{
    e2e_daemon_launch(daemon, become_the_root, tree);
}

/* As fork(), but the child is in the cgroup. */
static pid_t fork_into(const struct tree *tree, const char *cgroup)
{
    char path[PATH_MAX];

    tree_create(tree, cgroup);
    snprintf(path, sizeof(path), "%s/%s/cgroup.procs", tree->root, cgroup);

    pid_t child = fork();

    if (child != 0) {
        ck_assert_int_gt(child, 0);
        return child;
    }
    if (write(open(path, O_WRONLY), "0", 1) != 1)
        _exit(EXIT_FAILURE);
    return 0;
}

void tree_fault(const struct tree *tree, const char *cgroup, unsigned pages)
{
    pid_t child = fork_into(tree, cgroup);
    int status = 0;

    if (child == 0) {
        e2e_fault_pages(pages);
        _exit(EXIT_SUCCESS);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

pid_t tree_start_load(const struct tree *tree, const char *cgroup, unsigned pages_per_s)
{
    pid_t child = fork_into(tree, cgroup);

    if (child)
        return child;
    /* It goes by the clock, and so catches up when the machine was busy. */
    for (uint64_t began = e2e_now_ms(), done = 0;; e2e_sleep_ms(10))
        for (; done < (e2e_now_ms() - began) * pages_per_s / 1000; done++)
            e2e_fault_pages(1);
}

void tree_stop_load(pid_t load)
{
    kill(load, SIGKILL);
    waitpid(load, NULL, 0);
}
