/* The daemon and its helper, as two processes. */
#include <signal.h>
#include <stdio.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define STANDING "[session s]\nevents = page-faults\n"
#define BIT(capability) (UINT64_C(1) << (capability))

/* Beside CAP_PERFMON, the helper may hold CAP_BPF for its loader, but not in effect. */
static void assert_holds_only(pid_t pid, uint64_t capabilities)
{
    uint64_t for_loader = HAVE_BPF && capabilities == BIT(CAP_PERFMON) ? BIT(CAP_BPF) : 0;

    ck_assert_uint_eq(status_field(pid, "CapPrm", 16) & ~for_loader, capabilities);
    ck_assert_uint_eq(status_field(pid, "CapEff", 16), capabilities);
    ck_assert_uint_eq(status_field(pid, "CapInh", 16), 0);
    ck_assert_uint_eq(status_field(pid, "CapAmb", 16), 0);
    ck_assert_uint_eq(status_field(pid, "NoNewPrivs", 10), 1);
}

/* Above level 2, only some kernels insist on CAP_SYS_ADMIN. */
static void assert_least_privilege(const struct e2e_daemon *daemon)
{
    pid_t helper = find_child(daemon->process.pid);
    bool strict = paranoid_level() > 2 && status_field(helper, "CapEff", 16) != BIT(CAP_PERFMON);

    assert_holds_only(daemon->process.pid, 0);
    assert_holds_only(helper, strict ? BIT(CAP_SYS_ADMIN) : BIT(CAP_PERFMON));
}

static void assert_counts(const struct e2e_daemon *daemon)
{
    struct e2e_client client;

    e2e_connect(&client, daemon);

    struct e2e_session session = e2e_open(&client, "{'events':['context-switches']}");

    E2E_AWAIT(e2e_count(&client, session.id, "context-switches") > 0);
    e2e_disconnect(&client);
}

START_TEST(started_as_root_only_the_helper_keeps_a_capability)
{
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, STANDING);
    assert_least_privilege(&daemon);
    ck_assert_uint_eq(status_field(daemon.process.pid, "CapBnd", 16), 0);
    assert_counts(&daemon);
    ck_assert(e2e_daemon_reload(&daemon, ""));
    e2e_daemon_terminate(&daemon);
    ck_assert_int_ne(access(daemon.socket, F_OK), 0);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(started_as_a_service_it_keeps_the_lesser_capability_and_its_user_administers)
{
    struct e2e_daemon daemon;
    struct e2e_client client;

    start_service(&daemon, BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN), STANDING);
    assert_least_privilege(&daemon);
    assert_counts(&daemon);
    e2e_connect_as(&client, &daemon, ALICE);
    e2e_open(&client, "{'events':['page-faults'],'pid':%d,'pinned':true}", getpid());
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(sys_admin_serves_where_perfmon_is_not_given)
{
    struct e2e_daemon daemon;

    start_service(&daemon, BIT(CAP_SYS_ADMIN) | BIT(CAP_CHOWN), NULL);
    assert_holds_only(find_child(daemon.process.pid), BIT(CAP_SYS_ADMIN));
    assert_counts(&daemon);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(without_capabilities_it_starts_and_counts_or_says_why_not)
{
    struct e2e_daemon daemon;
    struct e2e_client client;
    bool permissive = paranoid_level() <= 0;

    start_service(&daemon, 0, STANDING);
    assert_holds_only(find_child(daemon.process.pid), 0);
    e2e_connect(&client, &daemon);

    json_auto_t *result = e2e_call(&client, PROTO_DAEMON_DIAGNOSE, "{}");
    json_t *first = json_array_get(E2E_GET(result, "findings"), 0);

    ck_assert_str_eq(E2E_TEXT(first, "id"), permissive ? "no_capability" : "no_permission");
    e2e_assert_holds(E2E_TEXT(first, "remedy"), "CAP_PERFMON");
    if (permissive)
        assert_counts(&daemon);
    else
        e2e_refused(&client, PROTO_PERMISSION_DENIED, "CAP_", PROTO_SESSION_OPEN,
                    "{'events':['page-faults']}");
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(the_helper_holds_nothing_but_its_channel)
{
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, STANDING);

    struct e2e_daemon helper = {.process.pid = find_child(daemon.process.pid)};

    ck_assert_uint_gt(e2e_daemon_perf_descriptors(&daemon), 0);
    ck_assert_uint_eq(e2e_daemon_descriptors(&helper, ""), 1);
    ck_assert_uint_eq(e2e_daemon_descriptors(&helper, "socket:"), 1);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(the_daemon_fails_when_its_helper_dies)
{
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, NULL);
    ck_assert_int_eq(kill(find_child(daemon.process.pid), SIGKILL), 0);
    ck_assert_int_eq(e2e_wait(&daemon.process), EXIT_FAILURE);
    e2e_assert_holds(daemon.process.err, "helper");
    ck_assert_int_ne(access(daemon.socket, F_OK), 0);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(the_helper_ends_when_the_daemon_is_killed)
{
    struct e2e_daemon daemon;
    int status;

    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    e2e_daemon_start(&daemon, NULL);

    pid_t helper = find_child(daemon.process.pid);

    e2e_daemon_kill(&daemon);
    ck_assert_int_eq(waitpid(helper, &status, 0), helper);
    ck_assert_int_eq(status, 0);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(signals_for_the_whole_group_do_not_end_the_helper)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGTSTP};
    struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, NULL);

    pid_t helper = find_child(daemon.process.pid);

    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        ck_assert_int_eq(kill(helper, signals[i]), 0);
    assert_counts(&daemon);
    e2e_daemon_stop(&daemon);
    ck_assert_int_ne(kill(helper, 0), 0);
}
END_TEST

void add_separation_tests(TCase *tests)
{
    e2e_add_root_test(tests, started_as_root_only_the_helper_keeps_a_capability);
    e2e_add_root_test(tests,
                      started_as_a_service_it_keeps_the_lesser_capability_and_its_user_administers);
    e2e_add_root_test(tests, sys_admin_serves_where_perfmon_is_not_given);
    e2e_add_root_test(tests, without_capabilities_it_starts_and_counts_or_says_why_not);
    e2e_add_root_test(tests, the_helper_holds_nothing_but_its_channel);
    tcase_add_test(tests, the_daemon_fails_when_its_helper_dies);
    tcase_add_test(tests, the_helper_ends_when_the_daemon_is_killed);
    e2e_add_counting_test(tests, signals_for_the_whole_group_do_not_end_the_helper);
}
