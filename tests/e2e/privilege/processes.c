/* Whose processes an ordinary user may count. */
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define OF_PID "{'events':['page-faults'],'pid':%d}"

START_TEST(a_user_counts_only_its_own_processes)
{
    pid_t alices = sleeper_start_as(ALICE);
    pid_t bobs = sleeper_start_as(BOB);
    struct world world;

    world_start(&world);
    e2e_open(&world.alice, OF_PID, alices);
    e2e_open(&world.root, OF_PID, bobs);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, bobs);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID,
                world.daemon.process.pid);
    /* The connection came from this very process, but it is root's by now. */
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, getpid());
    world_stop(&world);
    sleeper_stop(alices);
    sleeper_stop(bobs);
}
END_TEST

/* Starts a process of root's with this id. */
static pid_t run_with_pid(pid_t pid)
{
    struct clone_args arguments = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));

    if (child == 0) {
        execlp("sleep", "sleep", "120", NULL);
        _exit(EXIT_FAILURE);
    }
    return child;
}

START_TEST(a_reused_pid_does_not_pass_for_the_users_own)
{
    struct world world;

    world_start(&world);

    pid_t pid = sleeper_start_as(ALICE);
    struct e2e_session session = e2e_open(&world.alice, OF_PID, pid);

    sleeper_stop(pid);

    json_int_t final = e2e_count(&world.alice, session.id, "page-faults");

    ck_assert_int_eq(run_with_pid(pid), pid);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, pid);
    ck_assert_int_eq(e2e_count(&world.alice, session.id, "page-faults"), final);
    sleeper_stop(pid);
    world_stop(&world);
}
END_TEST

static void ask_from_inside(void *world)
{
    struct e2e_client client;

    e2e_connect_as(&client, &((struct world *)world)->daemon, ALICE);
    e2e_refused(&client, PROTO_PERMISSION_DENIED, "namespace", PROTO_SESSION_OPEN, OF_PID, 1);
    e2e_open(&client, "{'events':['page-faults']}");
    e2e_connect(&client, &((struct world *)world)->daemon);
    e2e_refused(&client, PROTO_PERMISSION_DENIED, "namespace", PROTO_SESSION_OPEN, OF_PID, 1);
}

START_TEST(a_client_in_another_pid_namespace_counts_cpus_but_names_no_pid)
{
    struct world world;

    world_start(&world);
    sleeper_stop(sleeper_start_nested(ask_from_inside, &world));
    world_stop(&world);
}
END_TEST

void add_process_rights_tests(TCase *tests)
{
    e2e_add_root_test(tests, a_user_counts_only_its_own_processes);
    add_namespace_test(tests, a_reused_pid_does_not_pass_for_the_users_own, CLONE_NEWPID);
    add_namespace_test(tests, a_client_in_another_pid_namespace_counts_cpus_but_names_no_pid,
                       CLONE_NEWPID);
}
