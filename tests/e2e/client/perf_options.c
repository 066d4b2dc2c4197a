/* What tests/e2e/perf cannot show by comparing: perf's options where perf differs or varies. */
#include <signal.h>
#include <unistd.h>

#include "tests/e2e/client/shell.h"

#define NUMBER(json, ...) json_number_value(E2E_GET(json, __VA_ARGS__))
#define TOUCH "dd if=/dev/zero of=/dev/null count=1 status=none bs="
/* Makes the cgroups a/x, b/y and "c,d" below $name, and `in CGROUP` for 8 MB of faults in one. */
#define CGROUPS                                                                                    \
    "name=pmud-test-$$; export top=$(findmnt -nt cgroup2 -o TARGET | head -n 1)/$name\n"           \
    "mkdir -p $top/{a/x,b/y,c\\,d}; trap 'rmdir $top/*/*/ $top/*/ $top' EXIT\n"                    \
    "echo 'for c; do sh -c \"echo 0 >$top/$c/cgroup.procs; " TOUCH "8M\"; done' >in\n"

static double pages_in(double megabytes)
{
    return megabytes * (1 << 20) / (double)sysconf(_SC_PAGESIZE);
}

START_TEST(a_commands_output_stays_its_own)
{
    SHELL(shell, "");

    ck_assert_str_eq(
        shell_run(&shell, 0, "seq 1000 | pmuctl stat -- gzip >z.gz && gunzip <z.gz | tail -n 1"),
        "1000\n");
    assert_matches(shell.run.err, "^page-faults .* exact$");
}
END_TEST

START_TEST(a_descriptors_name_adds_to_its_file)
{
    SHELL(shell, "");

    ck_assert_str_eq(
        shell_run(&shell, 0,
                  "echo old >log; stat() { pmuctl stat -e cs --csv \"$@\" true; }\n"
                  "stat -o /dev/stderr 2>>log; stat -o /dev/fd/5 5>>log\n"
                  "{ stat -o /dev/stdout; echo new; } >>log; cut -c 1-3 log | xargs |\n"
                  "tr -d 0-9"),
        "old tim  tim  tim  new\n");
}
END_TEST

/* The runs touch 8, 16 and 24 MB, so the mean's standard error is 8 MB over the root of 3. */
START_TEST(repeats_give_the_mean_and_its_standard_error)
{
    SHELL(shell, "");
    json_auto_t *mean =
        shell_json(&shell, "pmuctl stat -r 3 -e faults --json --pre 'echo >>n' -- "
                           "bash -c 'mapfile <n; exec " TOUCH "$((8 * ${#MAPFILE[@]}))M'");
    double value = NUMBER(mean, "counters", "faults", "value");

    ck_assert_int_eq(E2E_INTEGER(mean, "runs"), 3);
    ck_assert(value > pages_in(16) && value < pages_in(16) + 600);
    ck_assert_double_eq_tol(NUMBER(mean, "counters", "faults", "spread") * value,
                            pages_in(8) / 1.732, 40);
    assert_matches(shell_run(&shell, 0, "pmuctl stat -r 2 -e faults -o - true"),
                   "the mean of 2 runs.*\n\nEVENT +VALUE +SPREAD .*\nfaults +[0-9]+ +± [0-9.]+% ");
}
END_TEST

START_TEST(a_signal_ends_the_repeats_and_the_cut_run_is_left_out)
{
    SHELL(shell, "");

    shell_start(&shell,
                "exec pmuctl stat -r 9 -e faults --json -o out -- "
                "sh -c 'echo >>n; [ $(wc -l <n) -lt 3 ] || { echo ready; exec sleep 99; }'");
    E2E_AWAIT(*e2e_peek(&shell.run)->out);
    kill(shell.run.pid, SIGTERM);
    shell_finish(&shell, 128 + SIGTERM);

    json_auto_t *mean = shell_json(&shell, "cat out");

    ck_assert_int_eq(E2E_INTEGER(mean, "runs"), 2);
    shell_start(&shell, "exec pmuctl stat -r 0 -x, -e faults -o - -- sleep 0.01");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out, ",faults,.*\n.*,faults,.*\n.*,faults,"));
    kill(shell.run.pid, SIGTERM);
    e2e_wait(&shell.run);
}
END_TEST

/* With a minute's delay, all of the first command is left out. The second waits for the counting.
 */
START_TEST(a_delay_leaves_out_the_start)
{
    SHELL(shell, "");
    json_auto_t *early = shell_json(&shell, "pmuctl stat -D 60000 -e faults --json -- " TOUCH "8M");
    const char *late =
        shell_run(&shell, 0,
                  "pmuctl stat -D 50 -I 20 -e faults -x, -o out -- sh -c '\n"
                  "  until grep -q faults out; do sleep 0.01; done; " TOUCH "40M' &&\n"
                  "awk -F, '{ sum += $2 } END { print sum }' out");

    ck_assert_int_eq(E2E_INTEGER(early, "counters", "faults", "value"), 0);
    ck_assert_double_ge(strtod(late, NULL), pages_in(40));
}
END_TEST

START_TEST(the_times_are_the_commands)
{
    SHELL(shell, "");
    json_auto_t *reading = shell_json(
        &shell, "pmuctl stat -e task-clock,user_time,system_time,duration_time --json -- "
                "bash -c 'sleep 0.2; for ((i = 0; i < 50000; i++)); do :; done'");
    double cpu_ns = NUMBER(reading, "counters", "user_time", "value") +
                    NUMBER(reading, "counters", "system_time", "value");
    double clock_ns = NUMBER(reading, "counters", "task-clock", "value");

    /* The task clock also runs while a hypervisor has taken the CPU away. */
    ck_assert(cpu_ns > clock_ns / 10 && cpu_ns < clock_ns * 1.5 + 2e7);
    ck_assert_double_ge(NUMBER(reading, "counters", "duration_time", "value"), 2e8);
    assert_matches(shell_run(&shell, 0, "pmuctl stat -e user_time --timeout 1"),
                   "^note: user_time: .*command");
}
END_TEST

START_TEST(lists_of_cgroups_are_a_sum_or_one_for_each_event)
{
    SHELL(shell, "[daemon]\nattribution = native\n");
    json_auto_t *sum =
        shell_json(&shell, CGROUPS "pmuctl stat -e faults -G \"$name/a/*,$name/b/*\" "
                                   "--json -- sh in a/x b/y c,d");

    ck_assert_double_eq_tol(NUMBER(sum, "counters", "faults", "value"), pages_in(16) + 300, 300);
    assert_matches(
        shell_run(&shell, 0,
                  CGROUPS "pmuctl stat -e minor-faults,faults -G $name/a,$name/b -o - -- "
                          "sh in b/y"),
        "^minor-faults +pmud-test-[0-9]+/a +0 .*\nfaults +pmud-test-[0-9]+/b +[0-9,]{3}");
    assert_matches(shell_run(&shell, 0,
                             CGROUPS
                             "pmuctl stat -e faults --for-each-cgroup \"^$name/c\" -x, -o - "
                             "-- sh in c,d"),
                   "^[0-9]+,,faults,pmud-test-[0-9]+/c\\\\x2cd,[0-9]+,100.00,,$");
}
END_TEST

START_TEST(commands_and_processes_are_counted_in_another_pid_namespace)
{
    SHELL(shell, "");
    json_auto_t *command =
        shell_json(&shell, "unshare -pf pmuctl stat -e faults --json -- " TOUCH "8M");
    json_auto_t *processes = shell_json(
        &shell, "unshare -pf --mount-proc bash -c '\n"
                "work() { until [ -e out ]; do sleep 0.01; done; " TOUCH "8M; }\n"
                "work & a=$!; work & pmuctl stat -p $a,$! -e faults --json -o out; cat out'");

    ck_assert_double_eq_tol(NUMBER(command, "counters", "faults", "value"), pages_in(8) + 300, 300);
    ck_assert_double_ge(NUMBER(processes, "counters", "faults", "value"), pages_in(16));
    shell_refused(&shell, 1, "unshare -pf pmuctl stat -p 999 -- true", "not running");
}
END_TEST

START_TEST(a_run_ends_with_the_last_of_its_threads)
{
    SHELL(shell, "");

    assert_matches(
        shell_run(&shell, 0,
                  "work() { until [ -e $1 ]; do sleep 0.01; done; " TOUCH "8M; >$2; }\n"
                  "work out next & a=$!; work next last &\n"
                  "pmuctl stat -t $a,$! --per-thread -e faults -o out; cat last out"),
        "^EVENT +THREAD .*\nfaults +bash-[0-9]+ +[0-9,]{3}.*\nfaults +bash-[0-9]+ +[0-9,]{3}");
}
END_TEST

START_TEST(reading_intervals_goes_on_after_a_restart)
{
    SHELL(shell, "[session s]\nevents = cs\n");

    shell_start(&shell, "exec pmuctl read s -I 10");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out, "exact$"));
    e2e_daemon_kill(&shell.daemon);
    E2E_AWAIT(matches(e2e_peek(&shell.run)->err, "waiting for it"));

    size_t before = strlen(e2e_peek(&shell.run)->out);

    e2e_daemon_launch(&shell.daemon, NULL, NULL);
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out + before, "exact\n.*exact$"));
    kill(shell.run.pid, SIGINT);
    shell_finish(&shell, 0);
    ck_assert_str_eq(
        shell_run(&shell, 0, "pmuctl read s -I 1 --interval-count 3 -x, -o - | grep -c ,cs,"),
        "3\n");
}
END_TEST

START_TEST(energy_beside_a_process_is_the_machines_and_says_so)
{
    SHELL(shell, NULL);

    shell_simulate(&shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--process", "4000=compute"));

    const char *text = shell_run(
        &shell, 0, "pmuctl stat -p 4000 -e power/energy-pkg/,instructions -o - -- sleep 0.1");

    assert_matches(text,
                   "^power/energy-pkg/ +[0-9.]*[1-9][0-9.]* +joules .* W +exact\ninstructions ");
    assert_matches(text, "^note: power/energy-pkg/: counted for the whole machine");
    assert_matches(
        shell_run(&shell, 0, "pmuctl stat -p 4000 -e power/energy-pkg/ -x, -o - sleep 0.1"),
        "^[0-9]+\\.[0-9]{2},Joules,power/energy-pkg/,");
}
END_TEST

START_TEST(exact_keeps_the_order_and_estimates_nothing)
{
    SHELL(shell, NULL);

    shell_simulate(&shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock"));
    shell_run(
        &shell, 0,
        "set -e; stat() { pmuctl stat -a --csv -e cs,tlb,ipc,r1c2,cache,branch-mpki \"$@\"; }\n"
        "stat true | cut -d, -f4 >order; stat --exact sh -c 'echo >>runs' >exact\n"
        "cut -d, -f4 exact | diff order -\n"
        "test $(grep -c ,exact, exact) = $(($(wc -l <order) - 1))\n"
        "test $(wc -l <runs) -ge 3 -a $(wc -l <runs) -le 5");
    /* It is suggested only where the command is what is counted. */
    assert_matches(shell_run(&shell, 0, "pmuctl stat -a -e tlb,cache,branch -o - sleep 0.1"),
                   "estimated|not_counted");
    ck_assert_ptr_null(strstr(shell.run.out, "--exact"));
}
END_TEST

START_TEST(a_packages_event_has_lines_only_for_the_cpus_that_count_it)
{
    SHELL(shell, NULL);

    shell_simulate(&shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--packages", "2"));
    ck_assert_str_eq(
        shell_run(&shell, 0, "pmuctl stat -aA -x, -e power/energy-pkg/ -o - true | cut -d, -f1,3"),
        "CPU0,Joules\nCPU2,Joules\n");
}
END_TEST

START_TEST(beside_slots_topdown_retiring_is_intels_event)
{
    SHELL(shell, NULL);

    shell_simulate(&shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--model", "sapphirerapids"));
    ck_assert_str_eq(
        shell_run(&shell, 0,
                  "pmuctl stat -a -x, -o - -e '{slots,topdown-retiring}:u' sleep 0.01 |\n"
                  "grep '^[1-9]' | cut -d, -f3"),
        "slots\ntopdown-retiring\n");
    assert_matches(shell_run(&shell, 0, "pmuctl stat -a -x, -o - -M topdown-retiring sleep 0.01"),
                   "^,,,,,[0-9.]+,%  topdown-retiring$");
}
END_TEST

void add_perf_option_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_commands_output_stays_its_own);
    e2e_add_counting_test(tests, a_descriptors_name_adds_to_its_file);
    e2e_add_counting_test(tests, repeats_give_the_mean_and_its_standard_error);
    e2e_add_counting_test(tests, a_signal_ends_the_repeats_and_the_cut_run_is_left_out);
    e2e_add_counting_test(tests, a_delay_leaves_out_the_start);
    e2e_add_counting_test(tests, the_times_are_the_commands);
    add_test_if(tests, lists_of_cgroups_are_a_sum_or_one_for_each_event,
                "test -w \"$(findmnt -nt cgroup2 -o TARGET | head -n 1)\"",
                "this user may not make cgroups of version 2");
    add_test_if(tests, commands_and_processes_are_counted_in_another_pid_namespace,
                "unshare -pf --mount-proc true", "this user may not make pid namespaces");
    e2e_add_counting_test(tests, a_run_ends_with_the_last_of_its_threads);
    e2e_add_counting_test(tests, reading_intervals_goes_on_after_a_restart);
    tcase_add_test(tests, a_packages_event_has_lines_only_for_the_cpus_that_count_it);
    tcase_add_test(tests, energy_beside_a_process_is_the_machines_and_says_so);
    tcase_add_test(tests, beside_slots_topdown_retiring_is_intels_event);
    tcase_add_test(tests, exact_keeps_the_order_and_estimates_nothing);
}
