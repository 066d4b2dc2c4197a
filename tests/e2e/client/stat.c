/* `pmuctl stat` against the real daemon. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/e2e/client/shell.h"

#define FAULTS(reading) E2E_INTEGER(reading, "counters", "page-faults", "value")
/* Its one large buffer costs a fault for each page, since the tests turn huge pages off. */
#define TOUCH(megabytes) "dd if=/dev/zero of=/dev/null count=1 status=none bs=" megabytes "M"

START_TEST(a_command_and_its_children_agree_with_perf_stat)
{
    SHELL(shell, "");
#define WORK "sh -c '" TOUCH("100") "; " TOUCH("100") "'"
    json_auto_t *reading = shell_json(&shell, "pmuctl stat -e page-faults --json -- " WORK);
    double perf =
        strtod(shell_run(&shell, 0, "perf stat -x, -e page-faults -- " WORK " 2>&1"), NULL);

    printf("page faults: pmuctl %lld, perf %.0f\n", (long long)FAULTS(reading), perf);
    ck_assert_double_ge(perf, 200e6 / (double)sysconf(_SC_PAGESIZE));
    ck_assert_double_eq_tol((double)FAULTS(reading), perf, perf / 100);
}
END_TEST

START_TEST(a_metric_can_be_given_on_the_command_line)
{
    SHELL(shell, "");
    json_auto_t *reading =
        shell_json(&shell, "pmuctl stat --metric 'rate = {page-faults} / {duration_time}' --metric "
                           "'any={page-faults}>=1' --json -o /dev/stdout -- true");

    ck_assert_double_eq_tol(json_number_value(E2E_GET(reading, "metrics", "rate", "value")) *
                                json_number_value(E2E_GET(reading, "elapsed_s")),
                            (double)FAULTS(reading), 0.01);
    ck_assert_double_eq(json_number_value(E2E_GET(reading, "metrics", "any", "value")), 1);
    ck_assert_uint_eq(json_object_size(E2E_GET(reading, "counters")), 1);
    shell_refused(&shell, 2, "pmuctl stat --metric '{a}=1' -- true", "NAME=EXPR");
}
END_TEST

START_TEST(the_exit_status_is_the_commands_as_a_shell_gives_it)
{
    SHELL(shell, "");

    assert_matches(shell_run(&shell, 3, "pmuctl stat -o - sh -c 'exit 3'"),
                   "^page-faults +[0-9,]+ ");
    assert_matches(shell_run(&shell, 137, "pmuctl stat -a -o - -- sh -c 'kill -9 $$'"), "all CPUs");
    shell_run(&shell, 4, "trap '' CHLD; exec pmuctl stat -- sh -c 'exit 4'");
    shell_refused(&shell, 127, "pmuctl stat -- no-such-program", "no-such-program.*check its name");
    shell_refused(&shell, 126, "pmuctl stat -- ./pmud.conf", "Permission denied; check");
}
END_TEST

START_TEST(the_command_inherits_nothing_of_pmuctls)
{
    SHELL(shell, "");

    shell_run(&shell, 0,
              "look() { \"$@\" grep '^Sig[BI]' /proc/self/status; \"$@\" ls /proc/self/fd; }\n"
              "look >plain; look pmuctl stat -I 999 -o counts -- >counted; diff plain counted");
}
END_TEST

START_TEST(without_a_pmu_basic_counts_the_rest_and_says_why)
{
    SHELL(shell, "");
    const char *text = shell_run(&shell, 0, "pmuctl stat -a -o - -- true");

    assert_matches(text, "^page-faults +[1-9][0-9,]* +[0-9.]+[kM]?/s +exact$");
    assert_matches(text, "^context-switches +[0-9,]+ .* exact$");
    assert_matches(text, "^cycles +- +unsupported$");
    assert_matches(text, "^instructions +- +unsupported$");
    assert_matches(text, "^note: cycles, instructions: .*PMU");
}
END_TEST

START_TEST(lists_repeat_and_counts_by_cpu_add_up)
{
    SHELL(shell, "");
    json_auto_t *reading = shell_json(
        &shell, "pmuctl stat -a --by cpu --json -e page-faults,cs -e task-clock --pinned true");
    const json_t *values = E2E_GET(reading, "counters", "page-faults", "values");
    json_int_t sum = 0;

    ck_assert_uint_eq(json_object_size(E2E_GET(reading, "counters")), 3);
    for (size_t i = 0; i < json_array_size(values); i++)
        sum += json_integer_value(json_array_get(values, i));
    ck_assert(sum > 0 && sum == FAULTS(reading));
    assert_matches(shell_run(&shell, 0, "pmuctl stat -C 0 --by cpu -e task-clock -o - true"),
                   "^task-clock +0 +[0-9,]+ +ns .* CPUs +exact\ntask-clock +\\(all\\) ");
}
END_TEST

/* The work comes last, so that some of it lies in the final, short interval. */
START_TEST(intervals_add_up_to_the_whole_run)
{
    SHELL(shell, "");
    json_auto_t *sums = shell_json(
        &shell,
        "work() { pmuctl stat -e page-faults --csv \"$@\" -- sh -c 'sleep 0.2; " TOUCH(
            "40") "'; }\n"
                  "{ work; work -I 70; } | awk -F, 'NR == 2 { whole = $5 } NR > 3 { sum += $5 }\n"
                  "END { print \"[\" whole \",\" sum \",\" NR - 3 \"]\" }'");
    double whole = json_number_value(json_array_get(sums, 0));

    ck_assert_double_eq_tol(json_number_value(json_array_get(sums, 1)), whole, whole / 20);
    ck_assert_int_ge(json_integer_value(json_array_get(sums, 2)), 2);
}
END_TEST

START_TEST(ctrl_c_ends_a_run_without_a_command)
{
    SHELL(shell, "");

    shell_start(&shell, "exec pmuctl stat -e cs -I 10");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out, "exact\n.*exact$"));
    kill(shell.run.pid, SIGINT);
    assert_matches(shell_finish(&shell, 0), "^ +TIME +EVENT +VALUE +RATE +STATUS$");
}
END_TEST

START_TEST(a_signal_reaches_the_command_and_the_counts_still_come)
{
    SHELL(shell, "");

    shell_start(&shell, "exec pmuctl stat -o - -- sh -c 'echo ready; exec sleep 100'");
    E2E_AWAIT(*e2e_peek(&shell.run)->out);
    kill(shell.run.pid, SIGINT);
    assert_matches(shell_finish(&shell, 128 + SIGINT), "^page-faults .* exact$");
}
END_TEST

START_TEST(attaching_ends_when_the_process_does)
{
    SHELL(shell, "");
    json_auto_t *reading = shell_json(
        &shell, "{ until [ -e counts ]; do sleep 0.01; done; " TOUCH(
                    "20") "; } &\n"
                          "pmuctl stat -p $! -e page-faults --json -o counts && cat counts");

    ck_assert_int_ge(FAULTS(reading), (20 << 20) / sysconf(_SC_PAGESIZE));
}
END_TEST

START_TEST(cgroups_are_counted_by_name)
{
    /* With attribution, a kernel that leaves a switch untraced would rightly cause a note. */
    SHELL(shell, "[daemon]\nattribution = native\n");
    const char *text =
        shell_run(&shell, 0,
                  "name=pmud-test-$$; top=$(findmnt -nt cgroup2 -o TARGET | head -n 1)/$name\n"
                  "mkdir $top $top/busy $top/$'\\e[2J'; trap 'rmdir $top/*/ $top' EXIT\n"
                  "pmuctl stat -G \"$name/*\" --by cgroup -e page-faults -o - -- "
                  "sh -c \"echo 0 >$top/busy/cgroup.procs; " TOUCH("80") "\"");

    assert_matches(text, "^page-faults +pmud-test-[0-9]+/busy +[0-9]+,[0-9]{3} ");
    assert_matches(text, "^page-faults +pmud-test-[0-9]+/\\\\x1b\\[2J +0 ");
    ck_assert_ptr_null(strstr(text, "note:"));
    assert_matches(
        shell_run(&shell, 0, "pmuctl stat -G 'pmud-test-absent/*' -e page-faults -o - -- true"),
        "not_counted\n\nnote: .*no cgroup has matched \"pmud-test-absent/\\*\"");
}
END_TEST

START_TEST(processes_are_named_by_command_and_pid)
{
    SHELL(shell, NULL);

    shell_simulate(&shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--load", "idle",
                                    "--process", "4242"));
    assert_matches(shell_run(&shell, 0, "pmuctl stat -a --by process -e cycles -o - -- sleep 0.2"),
                   "^EVENT +PROCESS .*\ncycles +job-4242-4242 +[0-9,]+ .*exact$");
    assert_matches(
        shell_run(&shell, 0, "pmuctl stat -a --by process -e cycles --json -o - -- sleep 0.2"),
        "\"keys\":\\[[0-9,]*4242[0-9,]*],\"names\":\\[[^]]*\"job-4242\"");
    assert_matches(shell_run(&shell, 0, "! pmuctl stat --by process -- true 2>&1"),
                   "add -a, -C or -G");
}
END_TEST

START_TEST(topdown_is_a_tree_that_names_the_largest_share_and_what_to_count_next)
{
    SHELL(shell, NULL);

    shell_simulate(&shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--model",
                                    "sapphirerapids", "--work", "memory"));

    const char *text = shell_run(&shell, 0, "pmuctl stat -a -e topdown -o - -- sleep 0.2");

    assert_matches(text, "^├─ topdown-retiring +(9|10)\\.[0-9]% +exact +(■){3}$");
    assert_matches(text, "^└─ topdown-backend +8[12]\\.[0-9]% +exact +(■){24,25}$");
    assert_matches(text, "^largest: topdown-backend: 8[12]% .*\nnext: count -e topdown-l2,");
    ck_assert(!matches(text, "^topdown-backend"));
    /* Its advice can be followed as it stands. */
    text = shell_run(&shell, 0,
                     "pmuctl stat -a -o - -e $(pmuctl stat -a -e topdown -o - -- sleep 0.1 | "
                     "sed -n 's/^next: count -e \\([^ ]*\\).*/\\1/p') -- sleep 0.5");
    assert_matches(text, "^   ├─ topdown-memory +7[0-9]\\.[0-9]%");
    assert_matches(text, "^largest: topdown-backend, and within it topdown-memory");
    text = shell_run(&shell, 0, "pmuctl stat -a --by cpu -e topdown -o - -- sleep 0.1");
    assert_matches(text, "^topdown-backend +3 +0\\.8(.*\n)*└─ topdown-backend");
}
END_TEST

START_TEST(a_dead_daemon_is_reported_and_the_command_runs_on)
{
    SHELL(shell, "");

    shell_start(&shell,
                "pmuctl stat -- sh -c 'echo a; until [ -e go ]; do sleep 0.01; done; echo b'");
    E2E_AWAIT(*e2e_peek(&shell.run)->out);
    e2e_daemon_kill(&shell.daemon);
    E2E_AWAIT(matches(e2e_peek(&shell.run)->err, "stopped or restarted"));
    e2e_write_file("go", "");
    ck_assert_str_eq(shell_finish(&shell, 1), "a\nb\n");
}
END_TEST

/* Each would run `touch ran` if it got that far. */
static const char *const mistakes[][2] = {
    {"-e page-fualts", "page-fualts.*page-faults"},
    {"-e sched:sched_switch", "tracepoint.*use perf stat"},
    {"-e 'syscalls:sys_enter_*'", "tracepoint.*use perf stat"},
    {"-e cs/name=x/,faults/name=x/", "both called \"x\""},
    {"-e cs --log-fd 77", "descriptor 77: .*open it first"},
    {"-e cs --pre false", "--pre ended with status 1"},
    {"-e cs --for-each-cgroup '^no-such-cgroup$'", "no cgroup matches|not mounted"},
    {"-C 3-1", "3-1.*0-3"},
    {"-C 8000", "8000"},
    {"-p 2147483647", "2147483647"},
    {"-G no/such/cgroup", "cgroup"},
    {"-e cs -o no/such/file", "no/such/file: No such file or directory; give -o"},
    {"--socket nowhere", "nowhere: the socket does not exist; start pmud"},
};

START_TEST(mistakes_stop_the_run_early_and_harm_no_other_session)
{
    SHELL(shell, "[session s]\nevents = page-faults\n");
    json_auto_t *before = shell_json(&shell, "pmuctl read s --json");
    char script[128];

    for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++) {
        snprintf(script, sizeof(script), "pmuctl stat %s -- touch ran", mistakes[i][0]);
        shell_refused(&shell, 1, script, mistakes[i][1]);
    }
    shell_refused(&shell, 1, "pmuctl call session.read '{\"session\":'",
                  "not JSON; give an object");
    shell_refused(&shell, 1, "pmuctl call session.read '{\"sesion\":\"s\"}'", "sesion.*session");
    shell_refused(&shell, 1, "pmuctl call session.raed", "session.raed");

    json_auto_t *after = shell_json(&shell, "test ! -e ran && pmuctl read s --json");

    ck_assert(json_equal(E2E_GET(before, "started"), E2E_GET(after, "started")));
    ck_assert_str_eq(E2E_TEXT(after, "counters", "page-faults", "status"), "exact");
    ck_assert_int_gt(FAULTS(after), FAULTS(before));
}
END_TEST

START_TEST(attaching_works_while_children_come_and_go)
{
    SHELL(shell, "");

    shell_run(&shell, 0,
              "while :; do /bin/true; done & trap 'kill $!' EXIT; set -e\n"
              "for _ in $(seq 100); do pmuctl stat -p $! -e os -- true 2>/dev/null; done");
}
END_TEST

START_TEST(a_reader_that_is_stuck_does_not_keep_sigterm_out)
{
    SHELL(shell, "");

    shell_run(&shell, 128 + SIGTERM,
              "mkfifo full; exec 3<>full\n"
              "dd if=/dev/zero of=full oflag=nonblock 2>/dev/null\n"
              "pmuctl stat -e cs -- touch ran 2>&3 &\n"
              "until [ -e ran ]; do sleep 0.01; done\n"
              "while kill $! 2>/dev/null; do sleep 0.1; done; wait $!");
}
END_TEST

START_TEST(a_reader_that_is_stuck_does_not_keep_sigterm_from_the_command)
{
    SHELL(shell, "");

    /* The pause lets the first interval's write begin. Without it, this passes the ordinary way. */
    shell_run(&shell, 0,
              "mkfifo full; exec 3<>full\n"
              "dd if=/dev/zero of=full oflag=nonblock 2>/dev/null\n"
              "pmuctl stat -e cs -I 1 -- sh -c 'trap \"touch told; exit\" TERM; touch ran\n"
              "    while [ -e ran ]; do sleep 0.01; done' 2>&3 &\n"
              "until [ -e ran ]; do sleep 0.01; done; sleep 0.2\n"
              "while kill $! 2>/dev/null; do sleep 0.1; done\n"
              "until [ -e told ]; do sleep 0.01; done");
}
END_TEST

START_TEST(all_is_every_cpu_and_a_dash_is_standard_output)
{
    SHELL(shell, "");

    assert_matches(shell_run(&shell, 0, "pmuctl stat -C all -o - -e cs -- true && [ ! -e ./- ]"),
                   "^Counts for all CPUs");
}
END_TEST

void add_stat_tests(TCase *tests)
{
    /* Inherited by all that the tests run. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    add_test_if(tests, a_command_and_its_children_agree_with_perf_stat,
                "perf stat -e page-faults true", "perf is not installed, or may not count");
    e2e_add_counting_test(tests, a_metric_can_be_given_on_the_command_line);
    e2e_add_counting_test(tests, the_exit_status_is_the_commands_as_a_shell_gives_it);
    e2e_add_counting_test(tests, the_command_inherits_nothing_of_pmuctls);
    if (e2e_has_pmu())
        skip_test(without_a_pmu_basic_counts_the_rest_and_says_why, "this machine has a PMU");
    else
        e2e_add_counting_test(tests, without_a_pmu_basic_counts_the_rest_and_says_why);
    e2e_add_counting_test(tests, lists_repeat_and_counts_by_cpu_add_up);
    e2e_add_counting_test(tests, intervals_add_up_to_the_whole_run);
    e2e_add_counting_test(tests, ctrl_c_ends_a_run_without_a_command);
    e2e_add_counting_test(tests, a_signal_reaches_the_command_and_the_counts_still_come);
    e2e_add_counting_test(tests, attaching_ends_when_the_process_does);
    add_test_if(tests, cgroups_are_counted_by_name,
                "test -w \"$(findmnt -nt cgroup2 -o TARGET | head -n 1)\"",
                "this user may not make cgroups of version 2");
    tcase_add_test(tests, processes_are_named_by_command_and_pid);
    tcase_add_test(tests, topdown_is_a_tree_that_names_the_largest_share_and_what_to_count_next);
    e2e_add_counting_test(tests, a_dead_daemon_is_reported_and_the_command_runs_on);
    e2e_add_counting_test(tests, mistakes_stop_the_run_early_and_harm_no_other_session);
    e2e_add_counting_test(tests, attaching_works_while_children_come_and_go);
    e2e_add_counting_test(tests, a_reader_that_is_stuck_does_not_keep_sigterm_out);
    e2e_add_counting_test(tests, a_reader_that_is_stuck_does_not_keep_sigterm_from_the_command);
    e2e_add_counting_test(tests, all_is_every_cpu_and_a_dash_is_standard_output);
}
