#include "tests/e2e/client/shell.h"

#include <regex.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void shell_open(struct shell *shell, const char *config)
{
    *shell = (struct shell){0};
    e2e_daemon_init(&shell->daemon, config);
    ck_assert_int_eq(setenv("PMUD_SOCKET", shell->daemon.socket, 1), 0);
    ck_assert_int_eq(setenv("LC_ALL", "C.UTF-8", 1), 0);
    ck_assert_int_eq(chdir(shell->daemon.folder), 0);
    if (config)
        e2e_daemon_launch(&shell->daemon, NULL, NULL);
}

void shell_simulate(struct shell *shell, const char *const *argv)
{
    e2e_spawn(&shell->daemon.process, argv, NULL, NULL);
    E2E_AWAIT(access(shell->daemon.socket, F_OK) == 0);
}

void shell_close(struct shell *shell)
{
    e2e_process_free(&shell->run);
    e2e_daemon_stop(&shell->daemon);
}

void shell_start(struct shell *shell, const char *script)
{
    e2e_process_free(&shell->run);
    e2e_spawn(&shell->run, E2E_ARGV("bash", "-o", "pipefail", "-c", script), NULL, NULL);
}

const char *shell_finish(struct shell *shell, int status)
{
    struct e2e_process *run = &shell->run;

    e2e_wait(run);
    ck_assert_msg(run->status == status && !matches(run->err, "Sanitizer|runtime error:"),
                  "status %d, not %d:\n%.1500s%.1500s", run->status, status, run->out, run->err);
    return run->out;
}

const char *shell_run(struct shell *shell, int status, const char *script)
{
    shell_start(shell, script);
    return shell_finish(shell, status);
}

void shell_refused(struct shell *shell, int status, const char *script, const char *pattern)
{
    ck_assert_str_eq(shell_run(shell, status, script), "");
    assert_matches(shell->run.err, pattern);
}

json_t *shell_json(struct shell *shell, const char *script)
{
    const char *text = shell_run(shell, 0, script);
    json_t *json = json_loads(text, 0, NULL);

    ck_assert_msg(json && strcspn(text, "\n") + 1 == strlen(text), "not a line of JSON: %.999s",
                  text);
    return json;
}

bool matches(const char *text, const char *pattern)
{
    regex_t compiled;

    ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);

    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;

    regfree(&compiled);
    return found;
}

void assert_matches(const char *text, const char *pattern)
{
    ck_assert_msg(matches(text, pattern), "no /%s/ in:\n%.3000s", pattern, text);
}

void add_test_if(TCase *tests, const TTest *test, const char *script, const char *reason)
{
    const char *const argv[] = {"sh", "-c", "eval \"$0\" >/dev/null 2>&1", script, NULL};
    pid_t pid;
    int status;

    if (posix_spawnp(&pid, "sh", NULL, NULL, (char *const *)argv, environ) == 0 &&
        waitpid(pid, &status, 0) == pid && status == 0)
        e2e_add_counting_test(tests, test);
    else
        skip_test(test, reason);
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("pmuctl", &tests);

    add_stat_tests(tests);
    add_perf_option_tests(suite_add_case(suite, "perf-options"));
    add_command_tests(tests);
    add_output_tests(tests);
    add_top_tests(tests);
    add_extra_tests(tests);
    add_recipe_tests(suite_add_case(suite, "recipes"));
    return suite;
}
