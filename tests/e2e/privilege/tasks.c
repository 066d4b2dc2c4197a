/* What rights are judged by: who owns a task, and which tasks are its descendants. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "daemon/kernel/kernel.h"
#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

static void take_misleading_name(void *uid)
{
    become_user(uid);
    prctl(PR_SET_NAME, ") Z\nUid:\t0\t0\t0");
}

static void become_undumpable(void *uid)
{
    become_user(uid);
    prctl(PR_SET_DUMPABLE, 0);
}

static void keep_capabilities(void *uid)
{
    prctl(PR_SET_KEEPCAPS, 1);
    become_user(uid);
}

static void keep_other_saved_uid(void *uid)
{
    ck_assert_int_eq(setresuid(*(uid_t *)uid, *(uid_t *)uid, BOB), 0);
    prctl(PR_SET_DUMPABLE, 1);
}

START_TEST(a_task_is_its_users_only_if_that_user_could_trace_it)
{
    static const struct {
        e2e_prepare *prepare;
        uid_t owner;
    } cases[] = {{take_misleading_name, ALICE},
                 {become_undumpable, 0},
                 {keep_capabilities, 0},
                 {keep_other_saved_uid, 0}};
    pid_t sleepers[ARRAY_LENGTH(cases)];
    struct kernel_task task;

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        sleepers[i] = sleeper_start(cases[i].prepare, &(uid_t){ALICE});
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        ck_assert_int_eq(kernel_task_describe(NULL, sleepers[i], &task), 0);
        ck_assert_uint_eq(task.owner, cases[i].owner);
        ck_assert(task.process == sleepers[i] && !task.zombie && !task.nested_namespace);
        sleeper_stop(sleepers[i]);
    }
}
END_TEST

static void describe_self_in_foreign_proc(void *context)
{
    struct kernel_task task;

    (void)context;
    if (kernel_task_describe(NULL, getpid(), &task) != -EXDEV)
        _exit(EXIT_FAILURE);
}

START_TEST(the_proc_of_another_pid_namespace_is_not_believed)
{
    struct kernel_task task;
    pid_t nested = sleeper_start_nested(describe_self_in_foreign_proc, NULL);

    ck_assert_int_eq(kernel_task_describe(NULL, nested, &task), 0);
    ck_assert(task.nested_namespace);
    sleeper_stop(nested);
}
END_TEST

static void start_child(void *context)
{
    (void)context;
    sleeper_start_as(ALICE);
}

static int count_thread(void *count, pid_t thread)
{
    (void)thread;
    ++*(size_t *)count;
    return 0;
}

START_TEST(a_family_is_found_without_the_children_files)
{
    pid_t child = sleeper_start(start_child, NULL);
    char folder[48];
    size_t count = 0;

    snprintf(folder, sizeof(folder), "/proc/%d/task/%d", child, child);
    ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
    ck_assert_int_eq(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    ck_assert_int_eq(mount("none", folder, "tmpfs", 0, NULL), 0);
    ck_assert_int_eq(kernel_task_list_tree(NULL, child, count_thread, &count), 0);
    ck_assert_uint_eq(count, 2);
    sleeper_stop(child);
}
END_TEST

void add_task_tests(TCase *tests)
{
    e2e_add_root_test(tests, a_task_is_its_users_only_if_that_user_could_trace_it);
    add_namespace_test(tests, the_proc_of_another_pid_namespace_is_not_believed, CLONE_NEWPID);
    add_namespace_test(tests, a_family_is_found_without_the_children_files, CLONE_NEWNS);
}
