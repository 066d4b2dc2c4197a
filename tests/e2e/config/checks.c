/* What --check-config and a start say about a file. */
#include <stdio.h>
#include <unistd.h>

#include "tests/e2e/config/parts.h"

#define SESSION "[session s]\nevents = page-faults\n"

static const struct {
    const char *text;
    unsigned line;
    const char *words;
} mistakes[] = {
    {SESSION "cgroups = a\n", 3, "did you mean \"cgroup\"?"},
    {"[session s]\r\nevents = cycles,\r\n  # more\r\n  page-fautls\r\n", 4, "page-faults"},
    {SESSION "cgroup = a,\n  b/../c\n", 4, ".."},
    {SESSION "cpus = 1-\n", 3, "CPU list"},
    {SESSION "\n[category c]\nevents = instructoins\n", 5, "instructions"},
    {"[metric m]\n\nexpr = {page-faults} /\n", 3, "expression"},
    {"[metric m]\nexpr = {page-faults} / {cylces}\n", 2, "cycles"},
    {"[category c]\nevents = c\n", 2, "\"c\""},
    {"[metric ipc]\nexpr = {cycles}\n", 2, "ipc"},
    {"[daemon]\nsocket_group = no-such-group-here\n", 2, "no-such-group-here"},
};

static void assert_complains(const struct e2e_daemon *daemon, const char *flag, size_t mistake)
{
    struct e2e_process pmud;
    char place[80];

    snprintf(place, sizeof(place), "%s:%u: ", daemon->config, mistakes[mistake].line);
    e2e_run(&pmud, E2E_ARGV("pmud", "--socket", daemon->socket, "--config", daemon->config, flag));
    ck_assert_msg(pmud.status == EXIT_FAILURE, "status %d: %s", pmud.status, pmud.err);
    e2e_assert_holds(pmud.err, place);
    e2e_assert_holds(pmud.err, mistakes[mistake].words);
    ck_assert_int_ne(access(daemon->socket, F_OK), 0);
    e2e_process_free(&pmud);
}

START_TEST(a_check_and_a_start_name_file_line_and_cause)
{
    struct e2e_daemon daemon;

    e2e_daemon_init(&daemon, mistakes[_i].text);
    assert_complains(&daemon, "--check-config", (size_t)_i);
    assert_complains(&daemon, NULL, (size_t)_i);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_check_warns_of_a_metric_that_can_never_have_a_value)
{
    struct e2e_daemon daemon;
    struct e2e_process pmud;

    e2e_daemon_init(&daemon, "[metric rate]\nexpr = {page-faults} / {duration_time}\n[metric "
                             "never]\nexpr = {rate} / {user_time}\n");
    ck_assert_int_eq(e2e_run(&pmud, E2E_ARGV("pmud", "--check-config", "--config", daemon.config)),
                     0);
    e2e_assert_holds(pmud.err,
                     ":4: warning: the metric \"never\" can have no value here: user_time");
    ck_assert_ptr_null(strstr(pmud.err, "\"rate\""));
    e2e_process_free(&pmud);
    e2e_daemon_stop(&daemon);
}
END_TEST

static void drop_root(void *context)
{
    (void)context;
    if (geteuid() == 0)
        e2e_become(E2E_NOBODY, E2E_NOBODY);
}

START_TEST(any_user_can_check_a_file_beside_a_running_daemon)
{
    struct e2e_daemon daemon;
    struct e2e_process check;

    e2e_daemon_start(&daemon, "[session s]\nevents = basic, mine, rate\ncgroup = not/yet/*\n"
                              "[category mine]\nevents = cache-misses, page-faults\n"
                              "[metric rate]\nexpr = {page-faults} / {context-switches}\n");
    e2e_spawn(
        &check,
        E2E_ARGV("pmud", "--check-config", "--socket", daemon.socket, "--config", daemon.config),
        drop_root, NULL);
    ck_assert_msg(e2e_wait(&check) == 0, "%s", check.err);
    e2e_process_free(&check);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_file_that_was_named_must_exist)
{
    struct e2e_daemon daemon;
    struct e2e_process check;

    e2e_daemon_init(&daemon, NULL);
    ck_assert_int_eq(unlink(daemon.config), 0);
    ck_assert_int_eq(e2e_run(&check, E2E_ARGV("pmud", "--check-config", "--config", daemon.config)),
                     EXIT_FAILURE);
    e2e_assert_holds(check.err, daemon.config);
    e2e_assert_holds(check.err, "No such file");
    e2e_process_free(&check);
    e2e_daemon_stop(&daemon);
}
END_TEST

void add_check_tests(TCase *tests)
{
    tcase_add_test(tests, a_check_warns_of_a_metric_that_can_never_have_a_value);
    tcase_add_loop_test(tests, a_check_and_a_start_name_file_line_and_cause, 0,
                        ARRAY_LENGTH(mistakes));
    tcase_add_test(tests, any_user_can_check_a_file_beside_a_running_daemon);
    tcase_add_test(tests, a_file_that_was_named_must_exist);
}
