/* The example agents and bash completion. */
#include <stdio.h>

#include "tests/e2e/client/shell.h"

START_TEST(the_manual_shows_the_agents_as_they_are)
{
    SHELL(shell, NULL);

    shell_run(
        &shell, 0,
        "set -e; cd \"$PMUD_SOURCE/docs\"\n"
        "block() { sed -n \"/^\\`\\`\\`$1\\$/,/^\\`\\`\\`\\$/p\" library.md | sed '1d;$d'; }\n"
        "block c | diff - examples/agent.c\n"
        "block python | diff - examples/agent.py\n"
        "test $(wc -l <examples/agent.py) -le 10");
}
END_TEST

#define SAMPLE "[0-9]+ page faults \\(exact\\)\n"

START_TEST(the_c_agent_counts_through_a_restart)
{
    SHELL(shell, "");

    shell_start(&shell, "exec agent");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out, SAMPLE));
    e2e_daemon_kill(&shell.daemon);
    e2e_daemon_launch(&shell.daemon, NULL, NULL);
    E2E_AWAIT(e2e_daemon_perf_descriptors(&shell.daemon) > 0 &&
              matches(e2e_peek(&shell.run)->out, SAMPLE SAMPLE));
    shell_refused(&shell, 1, "PMUD_SOCKET=nowhere agent", "^agent: .*does not exist; start pmud");
}
END_TEST

START_TEST(the_python_agent_counts)
{
    SHELL(shell, "");

    assert_matches(shell_run(&shell, 0, "python3 \"$PMUD_SOURCE/docs/examples/agent.py\""),
                   "^[0-9]+ page faults$");
}
END_TEST

/* Readline's word, which the offers replace, begins after the last space, colon or equals sign. */
static const char *const completions[][2] = {
    {"st", "stat status"},
    {"stat --pin", "--pinned"},
    {"stat --by co", "core"},
    {"stat --by=n", "node"},
    {"stat -a -e page-f", "page-faults"},
    {"stat -ae page-f", "page-faults"},
    {"stat -r 3 -x , -M cache-mp", "cache-mpki"},
    {"stat -e {cs,page-f", "{cs,page-faults"},
    {"stat --per-t", "--per-thread"},
    {"stat -e cs,bas", "cs,basic"},
    {"top --sort cache-miss-r", "cache-miss-ratio"},
    {"explain --model arm64 arch:l1d_cache_ref", "l1d_cache_refill"},
    {"explain --model=arm64 cs,ARCH:L1_d", "l1_data"},
    {"list categ", "categories"},
    {"read we", "web"},
    {"--socket nowhere read we", ""},
    {"call session.un", "session.unsubscribe"},
    {"stat -a -- pmuct", "pmuctl"},
    {"stat -- cat pmud.c", "pmud.conf"},
    {"stat -- cat --pin", ""},
};

START_TEST(bash_completes_commands_options_and_names)
{
    SHELL(shell, "[session web]\nevents = cs\n");

    for (size_t i = 0; i < ARRAY_LENGTH(completions); i++) {
        ck_assert_int_eq(setenv("typed", completions[i][0], 1), 0);
        ck_assert_str_eq(shell_run(&shell, 0,
                                   ". \"$PMUD_SOURCE/client/pmuctl/completion.bash\"\n"
                                   "COMP_LINE=\"pmuctl $typed\"; COMP_POINT=${#COMP_LINE}\n"
                                   "_pmuctl pmuctl \"${COMP_LINE##*[ :=]}\"\n"
                                   "echo -n $(printf '%s\\n' \"${COMPREPLY[@]}\" | sort -u)"),
                         completions[i][1]);
    }
}
END_TEST

START_TEST(bash_offers_exactly_the_daemons_methods)
{
    SHELL(shell, "");

    shell_run(
        &shell, 0,
        ". \"$PMUD_SOURCE/client/pmuctl/completion.bash\"\n"
        "COMP_LINE='pmuctl call ' COMP_POINT=12; _pmuctl pmuctl ''\n"
        "pmuctl call rpc.discover | grep -oE '\"name\": ?\"[a-z]+\\.[a-z]+\"' | cut -d'\"' -f4 |\n"
        "grep -vE 'session.(sample|closed)' | sort -u |\n"
        "diff - <(printf '%s\\n' \"${COMPREPLY[@]}\" | sort)");
}
END_TEST

void add_extra_tests(TCase *tests)
{
    tcase_add_test(tests, the_manual_shows_the_agents_as_they_are);
    e2e_add_counting_test(tests, the_c_agent_counts_through_a_restart);
    add_test_if(tests, the_python_agent_counts, "command -v python3", "python3 is not installed");
    e2e_add_counting_test(tests, bash_completes_commands_options_and_names);
    e2e_add_counting_test(tests, bash_offers_exactly_the_daemons_methods);
}
