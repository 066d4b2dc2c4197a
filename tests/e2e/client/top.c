/* `pmuctl top` and Ctrl-C in a real terminal: a tmux of the test's own. */
#include <stdio.h>
#include <unistd.h>

#include "tests/e2e/client/shell.h"

#define TMUX "tmux -u -S tmux.sock "
#define TOP "pmuctl top -I 50 "
#define ROWS "^1-[0-9]+ of "

struct terminal {
    struct shell shell;
    struct e2e_process server;
};

static void terminal_close(struct terminal *terminal)
{
    e2e_process_free(&terminal->server);
    shell_close(&terminal->shell);
}

static void run_in_terminal(struct terminal *terminal, const char *command)
{
    char script[256];

    e2e_spawn(&terminal->server, E2E_ARGV("tmux", "-D", "-u", "-f", "/dev/null", "-S", "tmux.sock"),
              NULL, NULL);
    E2E_AWAIT(access("tmux.sock", F_OK) == 0);
    snprintf(script, sizeof(script),
             "until " TMUX "-N new-session -d -x 100 -y 24 sh -c "
             "'%s; echo \"ended with $?\"; read -r line'; do sleep 0.01; done",
             command);
    shell_run(&terminal->shell, 0, script);
}

/* Gives tmux a command, and waits until the screen fits the pattern. */
static void expect(struct terminal *terminal, const char *command, const char *pattern)
{
    uint64_t began = e2e_now_ms();
    char script[128];

    if (command) {
        snprintf(script, sizeof(script), TMUX "%s", command);
        shell_run(&terminal->shell, 0, script);
    }
    while (!matches(shell_run(&terminal->shell, 0, TMUX "capture-pane -p"), pattern) &&
           e2e_now_ms() - began < E2E_PATIENCE_MS)
        e2e_sleep_ms(20);
    assert_matches(terminal->shell.run.out, pattern);
}

START_TEST(top_sorts_scrolls_and_resizes_on_256_cpus)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    shell_simulate(&terminal.shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--cpus", "256",
                                             "--packages", "2"));
    run_in_terminal(&terminal, TOP "-e ipc --sort key");
    expect(&terminal, NULL, "^CPU +▲ +ipc .* COVER\n\\(all\\) .*\n0 +[0-9.]+ .*G +100.0% (■)+\n1 ");
    expect(&terminal, "send-keys End", "^255 .*\n237-256 of 256 ");
    expect(&terminal, "resize-window -x 60 -y 44", "^CPU .*\n.*\n216 (.*\n){40}217-256 of 256 ");
    expect(&terminal, "resize-window -x 3 -y 2", "^pmu\nCPU$");
    expect(&terminal, "resize-window -x 80 -y 10", "^CPU .*\n(.*\n){7}[0-9-]+ of 256 ");
    expect(&terminal, "send-keys r NPage", "^CPU +▼.*\n.*\n249 ");
    expect(&terminal, "send-keys Right", "ipc▲");
    expect(&terminal, "send-keys b b", "^PACKAGE (.*\n)*1-2 of 2 ");
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(top_shows_a_standing_cgroup_session)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    e2e_write_file("pmud.conf", "[session units]\nevents = cycles\ncgroup = slice/*\n");
    shell_simulate(&terminal.shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--config", "pmud.conf", "--load",
                            "idle", "--cgroup", "slice/db", "--cgroup", "slice/web"));
    run_in_terminal(&terminal, TOP "units");
    expect(&terminal, NULL,
           "^CGROUP +cycles▼.*\n.*\nslice/(db|web) +[0-9.]+M +100.0% (■)+\nslice/");
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(enter_opens_a_cgroups_children_and_then_its_processes)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    e2e_write_file("pmud.conf", "[session slices]\nevents = cycles\ncgroup = *\n");
    shell_simulate(&terminal.shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--config", "pmud.conf", "--load",
                            "idle", "--cgroup", "a", "--cgroup", "b[1]/db", "--cgroup", "b[1]/web",
                            "--cgroup", "b1/other"));
    run_in_terminal(&terminal, TOP "--sort key slices");
    expect(&terminal, NULL, "^a .*\nb1 .*\nb\\[1] (.*\n)*1-3 of 3 .*Enter open");
    expect(
        &terminal, "send-keys End Enter",
        "children of b\\[1],.*\nCGROUP .*cycles.*\n.*\nb\\[1]/db .*\nb\\[1]/web (.*\n)*1-2 of 2 ");
    expect(&terminal, "send-keys Down Enter", "processes of b\\[1]/web,.*\nPROCESS .*cycles");
    expect(&terminal, "send-keys BSpace", "children of b\\[1],");
    expect(&terminal, "send-keys Escape", "^a .*\nb1 ");
    expect(&terminal, "send-keys p", "processes of b\\[1],");
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(top_shows_processes_with_their_commands)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    shell_simulate(&terminal.shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--load", "idle",
                                             "--process", "4242"));
    run_in_terminal(&terminal, TOP "-e cycles --by process");
    expect(&terminal, NULL, "^PROCESS +cycles▼.*\n.*\n +4242 job-4242 +[0-9.]+[MG] ");
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(top_and_stat_call_pods_by_their_names)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    shell_run(
        &terminal.shell, 0,
        "mkdir -p pods/shop_storefront-7d4b9c6f5d-m2v8w_1 \"pods/batch_$(printf 'a\\033[2J')_2\"");
    shell_simulate(&terminal.shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--load", "idle", "--cgroup",
                            "kubepods/pod1=compute", "--cgroup", "kubepods/pod2=memory"));
    run_in_terminal(&terminal,
                    "pmuctl top -I 200 --kubelet-logs . -e cache-mpki,ipc -G kubepods/*");
    expect(&terminal, "resize-window -x 80 -y 10",
           "^CGROUP +cache-mpki▼ +ipc .*\n.*\nbatch/a\\\\x1b\\[2J "
           ".*\nshop/storefront-7d4b9c6f5d-m2v8w ");
    expect(&terminal, "send-keys q", "^ended with 0$");
#define STAT "pmuctl stat --kubelet-logs . -e cycles -G 'kubepods/*' --by cgroup --timeout 10 -o -"
    assert_matches(shell_run(&terminal.shell, 0, STAT), "^cycles +batch/a\\\\x1b\\[2J ");
    assert_matches(shell_run(&terminal.shell, 0, STAT " --csv"), ",kubepods/pod2,cycles,");
    shell_refused(&terminal.shell, 2, "pmuctl top --kubelet-logs nowhere", "holds pods/");
}
END_TEST

START_TEST(a_narrow_screen_keeps_the_first_column_beside_the_sorted_one)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, NULL);
    shell_simulate(&terminal.shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock"));
    run_in_terminal(&terminal, TOP "-e ipc,cache-miss-ratio,branch-miss-ratio --sort instructions");
    expect(&terminal, "resize-window -x 50 -y 10", "^CPU +ipc +instructions▼ +COVER \\+7 more$");
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(top_says_when_the_daemon_is_gone_and_recovers)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, "");
    run_in_terminal(&terminal, TOP);
    expect(&terminal, NULL, "page-faults(.*\n)*" ROWS);
    e2e_daemon_kill(&terminal.shell.daemon);
    expect(&terminal, NULL, "the socket is stale");
    ck_assert(!matches(terminal.shell.run.out, "page-faults"));
    e2e_daemon_launch(&terminal.shell.daemon, NULL, NULL);
    expect(&terminal, NULL, ROWS);
    expect(&terminal, "send-keys q", "^ended with 0$");
}
END_TEST

START_TEST(ctrl_c_ends_a_script_that_counts_commands)
{
    CLEANUP(terminal_close) struct terminal terminal = {0};

    shell_open(&terminal.shell, "");
    e2e_write_file("loop", "pmuctl stat -e cs -- sh -c 'echo ready; exec sleep 100'; exit 3");
    run_in_terminal(&terminal, "trap : INT; bash loop");
    expect(&terminal, NULL, "^ready$");
    expect(&terminal, "send-keys C-c", "^cs .*exact\n(.*\n)*ended with 130$");
}
END_TEST

void add_top_tests(TCase *tests)
{
    const TTest *const all[] = {top_sorts_scrolls_and_resizes_on_256_cpus,
                                top_shows_a_standing_cgroup_session,
                                top_and_stat_call_pods_by_their_names,
                                enter_opens_a_cgroups_children_and_then_its_processes,
                                top_shows_processes_with_their_commands,
                                a_narrow_screen_keeps_the_first_column_beside_the_sorted_one,
                                top_says_when_the_daemon_is_gone_and_recovers};

    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        add_test_if(tests, all[i], "tmux -V && ! pmuctl top 2>&1 | grep 'built without'",
                    "tmux is not installed, or pmuctl was built without top");
    add_test_if(tests, ctrl_c_ends_a_script_that_counts_commands, "tmux -V",
                "tmux is not installed");
}
