/* pmuctl's other commands, and its command line. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/e2e/client/shell.h"

#define CONFIG                                                                                     \
    "[session mine]\nevents = task-clock, twice\ncpus = 0\n"                                       \
    "[metric twice]\nexpr = 2 * {task-clock} / {task-clock}\n"

START_TEST(every_command_has_help_and_a_man_page_entry)
{
    SHELL(shell, NULL);

    assert_matches(shell_run(&shell, 0, "pmuctl --version"), "^pmuctl " PMUD_VERSION "$");
    shell_run(&shell, 0,
              "set -e; for command in stat top read list explain status doctor selftest reserve "
              "call; do\n"
              "  pmuctl --help | grep \"^  $command \"\n"
              "  pmuctl $command --help >help; grep \"^Usage: pmuctl $command\" help\n"
              "  test $(wc -L <help) -le 80\n"
              "  for word in $command $(grep -oE ' --[a-z][a-z-]+' help); do\n"
              "    grep -F -- \"*$word*\" \"$PMUD_SOURCE/docs/man/pmuctl.1.scd\"\n"
              "  done\n"
              "done");
}
END_TEST

static const char *const misuses[][2] = {
    {"", "no command; try"},
    {"stats", "unknown command 'stats'; 'pmuctl --help'"},
    {"stat --jsno", "unknown option '--jsno'; see 'pmuctl stat --help'"},
    {"stat --json -za", "unknown option '-z'"},
    {"stat --json=1", "needless value in option '--json=1'"},
    {"status --csv", "unknown option '--csv'"},
    {"stat -e", "'-e' needs a value"},
    {"stat -e ,", "names no event; 'pmuctl list'"},
    {"stat -I 1s", "bad interval '1s'; give -I whole milliseconds"},
    {"stat -I 0", "bad interval"},
    {"stat -p 1,x", "bad process 'x'; give -p ids"},
    {"stat -p ''", "names no process"},
    {"stat -p 1 -t 1", "choose one"},
    {"stat -p 4294967297", "bad process"},
    {"stat -p 1 -G a", "leave out the cgroups"},
    {"stat -e cs -G a,b", "2 cgroups for 1 event; .*--for-each-cgroup"},
    {"stat -e '{cs,{faults}}' true", "holds another"},
    {"stat -e '{cs}:x' true", "cannot follow a group"},
    {"stat -x '' true", "separator is empty"},
    {"stat -r -1 true", "bad number '-1'"},
    {"stat -D -1 true", "control is left out: .*-D"},
    {"stat --all-user --all-kernel", "leave both out"},
    {"stat --exact", "give one after --"},
    {"stat record true", "no 'stat record'.*--json -o"},
    {"record true", "no samples; .*pmuctl reserve -- perf record"},
    {"stat --per-die", "left out: use --per-socket"},
    {"stat --control=fd:3", "left out: .*-D"},
    {"stat -b 7", "bpf-prog is left out: .*use perf"},
    {"stat -C 0 -C 1", "one list"},
    {"stat --by $'\\e[H'", "bad key '\\\\x1b\\[H'; give --by total"},
    {"stat --by cgroup", "add -G"},
    {"stat --by cpu true", "only a total; .* with -a"},
    {"stat --json --csv", "choose one"},
    {"read", "missing; write 'pmuctl read SESSION'"},
    {"status now", "'now' is one argument too many"},
    {"list a b", "'a' is not events, categories or metrics"},
    {"top", "needs a terminal; .*pmuctl stat -I|built without"},
};

START_TEST(misuse_names_the_cause_and_the_remedy)
{
    SHELL(shell, NULL);
    char script[128];

    for (size_t i = 0; i < ARRAY_LENGTH(misuses); i++) {
        snprintf(script, sizeof(script), "pmuctl %s", misuses[i][0]);
        shell_refused(&shell, 2, script, misuses[i][1]);
    }
}
END_TEST

START_TEST(read_and_status_show_a_standing_session)
{
    SHELL(shell, CONFIG);

    assert_matches(shell_run(&shell, 0, "pmuctl read mine"), "^twice +2 +exact$");
    assert_matches(shell_run(&shell, 0, "pmuctl status"),
                   "^mine +standing +cpus 0 +task-clock, twice$");
    assert_matches(shell.run.out, "^software +software ");
    assert_matches(shell.run.out, "^Descriptors +[1-9][0-9]* of [1-9]");
    shell_refused(&shell, 1, "pmuctl read yours", "yours");

    json_auto_t *info =
        shell_json(&shell, "PMUD_SOCKET=x pmuctl --socket pmud.sock call daemon.info");
    json_auto_t *status = shell_json(&shell, "pmuctl status --json");

    ck_assert_str_eq(E2E_TEXT(info, "instance"), E2E_TEXT(status, "instance"));
    shell_start(&shell, "exec pmuctl read mine -I 10 --by cpu --csv");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out, ",0,task-clock,[0-9]+,ns,exact,,1,$"));
    kill(shell.run.pid, SIGTERM);
    shell_finish(&shell, 0);
}
END_TEST

START_TEST(list_shows_kinds_patterns_and_reasons)
{
    SHELL(shell, CONFIG);

    assert_matches(shell_run(&shell, 0, "pmuctl list"), "^basic +yes +.*cycles, instructions");
    assert_matches(shell.run.out, "^task-clock +yes +.*\\(in ns\\)$");
    assert_matches(shell_run(&shell, 0, "pmuctl list metrics 'tw*'"),
                   "^METRIC .*\ntwice +yes +.*2 \\* \\{task-clock\\}");
    assert_matches(shell_run(&shell, 0, "pmuctl list --model arm64 events sw_incr"),
                   "sw_incr +no \\[1\\] .*\n\n\\[1\\] [a-zA-Z]");
    shell_refused(&shell, 1, "pmuctl list zzz", "no name matches 'zzz'; try");
    shell_refused(&shell, 1, "pmuctl list --model z80", "z80.*skylake");

    json_auto_t *result = shell_json(&shell, "pmuctl list metrics twice --json");

    ck_assert_uint_eq(json_array_size(E2E_GET(result, "items")), 1);
}
END_TEST

START_TEST(explain_shows_encodings_and_groups)
{
    SHELL(shell, "");
    const char *text =
        shell_run(&shell, 0, "pmuctl explain --model skylake ipc,cpu/event=0x3c,umask=1/ r01c2:u");

    assert_matches(text, "^cpu/event=0x3c,umask=1/ +cpu +4 +0x13c +0, 1, 2, 3");
    assert_matches(text, "^r01c2:u .* 0x1c2 .* exclude_kernel$");
    assert_matches(text, "^ipc +.*instructions");
    assert_matches(text, "^GROUP +PMU +EVENTS\n1 +cpu +.*cycles");
    assert_matches(shell_run(&shell, 0, "pmuctl explain arch:sw_incr --model arm64"),
                   "^UNSUPPORTED +REASON\narch:sw_incr +[a-zA-Z]");
    shell_refused(&shell, 1, "pmuctl explain cylces", "cylces.*cycles");
}
END_TEST

START_TEST(reserve_holds_the_counters_while_the_command_runs)
{
    SHELL(shell, "");

    assert_matches(shell_run(&shell, 5, "pmuctl reserve -- sh -c 'pmuctl status; exit 5'"),
                   "^Reserved +yes");
    assert_matches(shell_run(&shell, 0, "pmuctl status"), "^Reserved +no");
    shell_refused(&shell, 127, "pmuctl reserve -- no-such-program", "no-such-program");
}
END_TEST

START_TEST(doctor_reports_on_a_daemon_that_runs_died_or_never_was)
{
    SHELL(shell, "");

    assert_matches(shell_run(&shell, 0, "pmuctl doctor; test $? -le 1"), "^ok +[a-zA-Z]");
    if (!e2e_has_pmu())
        assert_matches(shell.run.out, "PMU.*\n( +cause: .*\n)? +remedy: ");
    e2e_daemon_kill(&shell.daemon);
    assert_matches(shell_run(&shell, 1, "pmuctl doctor"),
                   "^error +the daemon is not running\n +cause: .*stale.*\n +remedy: start pmud");
    assert_matches(shell_run(&shell, 1, "pmuctl doctor --json --socket $'\\xff;'"),
                   "\"id\":\"socket_missing\",.*\"remedy\":\"start pmud");
}
END_TEST

/* The build's folder may be closed to others, so root gives up its way past permissions instead. */
START_TEST(doctor_explains_a_socket_that_is_closed_to_this_user)
{
    SHELL(shell, "");
#define AS_OUTSIDER "setpriv --bounding-set=-dac_override,-dac_read_search pmuctl doctor"

    assert_matches(shell_run(&shell, 1, "chown 1:1 pmud.sock && " AS_OUTSIDER),
                   "closed to this user\n +remedy: join its group \\(sudo usermod -aG [a-z]+ ");
    assert_matches(shell_run(&shell, 1, "chmod 600 pmud.sock && " AS_OUTSIDER),
                   "remedy: run as root, or set socket_group");
    assert_matches(shell_run(&shell, 1, "chown 1 . && chmod 700 . && cd / && " AS_OUTSIDER),
                   "a folder on the way is closed");
}
END_TEST

START_TEST(status_and_doctor_show_a_failed_reload_until_one_succeeds)
{
    SHELL(shell, "");

    /* The first fails as it is parsed, and the second as its names are resolved. */
    ck_assert(!e2e_daemon_reload(&shell.daemon, "[sesion s]\n"));
    assert_matches(shell_run(&shell, 0, "pmuctl status"), "^Reload failed .*pmud.conf:1: ");
    ck_assert(!e2e_daemon_reload(&shell.daemon, "[session s]\nevents = page-fualts\n"));
    assert_matches(shell_run(&shell, 0, "pmuctl doctor || true"),
                   "the latest reload failed(.*\n)*.*page-fualts");
    ck_assert(e2e_daemon_reload(&shell.daemon, ""));
    shell_run(&shell, 1, "{ pmuctl status; pmuctl doctor; } | grep -i 'reload failed'");
}
END_TEST

void add_command_tests(TCase *tests)
{
    tcase_add_test(tests, every_command_has_help_and_a_man_page_entry);
    tcase_add_test(tests, misuse_names_the_cause_and_the_remedy);
    e2e_add_counting_test(tests, read_and_status_show_a_standing_session);
    e2e_add_counting_test(tests, status_and_doctor_show_a_failed_reload_until_one_succeeds);
    e2e_add_counting_test(tests, list_shows_kinds_patterns_and_reasons);
    e2e_add_counting_test(tests, explain_shows_encodings_and_groups);
    e2e_add_counting_test(tests, reserve_holds_the_counters_while_the_command_runs);
    e2e_add_counting_test(tests, doctor_reports_on_a_daemon_that_runs_died_or_never_was);
    e2e_add_root_test(tests, doctor_explains_a_socket_that_is_closed_to_this_user);
}
