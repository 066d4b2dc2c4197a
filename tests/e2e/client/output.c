/* What pmuctl prints for readings that a script or the simulator supplies, and failed writes. */
#include "tests/e2e/client/shell.h"
#include "tests/unit/client/fake.h"

static const char mixed[] =
    "{'session':'s','time':9.5,'elapsed_s':2,'by':'total','isolated':'2-3','skipped':['a','b'],"
    "'counters':{"
    "'cycles':{'status':'estimated','value':8041200,'error':949.2,'enabled_s':4,'running_s':1},"
    "'young':{'status':'estimated','value':10,'error':null,'enabled_s':4,'running_s':2},"
    "'lent':{'status':'partial','value':70,'enabled_s':4,'running_s':3,'reason':'it was lent'},"
    "'idle':{'status':'not_counted','value':null,'enabled_s':4,'running_s':0,'reason':'no turn'},"
    "'energy':{'status':'exact','value':25.5,'unit':'joules'},"
    "'huge':{'status':'exact','value':2.5e19}},"
    "'metrics':{'ipc':{'status':'estimated','value':1.25,'error':0.02}}}";

static const char hostile[] =
    "{'session':'s','time':9.5,'elapsed_s':2,'by':'cgroup','keys':['=cmd(),\\'\\u001b[2J\\n'],"
    "'skipped':['\\u001b]0;x\\u0007'],'counters':{"
    "'@a\xc2\x9b':{'status':'partial','value':1,'values':[1],'unit':'\\r','reason':'-\\u001b'}}}";

static const char *answer(struct shell *shell, const char *script, const char *result)
{
    CLEANUP(fake_stop) struct fake fake;

    fake_start(&fake);
    ck_assert_int_eq(setenv("PMUD_SOCKET", fake.path, 1), 0);
    shell_start(shell, script);
    fake_accept(&fake);
    fake_hear(&fake);
    fake_result(&fake, 1, result);
    return shell_finish(shell, 0);
}

START_TEST(a_table_shows_bounds_coverage_units_and_notes)
{
    SHELL(shell, NULL);

    ck_assert_str_eq(
        answer(&shell, "pmuctl read s", mixed),
        "Counts for session 's', over 2.000 s\n"
        "\n"
        "EVENT       VALUE  UNIT     ERROR     RATE  COVERAGE  STATUS\n"
        "cycles  8,041,200           ± 950  4.02M/s     25.0%  estimated\n"
        "young          10             ± ?   5.00/s     50.0%  estimated\n"
        "lent           70                              75.0%  partial\n"
        "idle            -                               0.0%  not_counted\n"
        "energy     25.500  joules           12.8 W            exact\n"
        "huge      2.5e+19                  12.5E/s            exact\n"
        "ipc         1.250          ± 0.02                     estimated\n"
        "\n"
        "note: lent: it was lent\n"
        "note: idle: no turn\n"
        "note: 2 cgroups skipped for want of descriptors (a, b); match fewer, or raise the "
        "daemon's descriptor limit\n"
        "note: isolated CPUs are left alone (2-3); name them, as with -C, to count there\n");
}
END_TEST

START_TEST(csv_has_the_same_facts)
{
    SHELL(shell, NULL);

    ck_assert_str_eq(answer(&shell, "pmuctl read s --csv", mixed),
                     "time,elapsed_s,key,event,value,unit,status,error,coverage,reason\n"
                     "9.500000,2.000000,,cycles,8041200,,estimated,949.2,0.25,\n"
                     "9.500000,2.000000,,young,10,,estimated,,0.5,\n"
                     "9.500000,2.000000,,lent,70,,partial,,0.75,\"it was lent\"\n"
                     "9.500000,2.000000,,idle,,,not_counted,,0,\"no turn\"\n"
                     "9.500000,2.000000,,energy,25.5,joules,exact,,1,\n"
                     "9.500000,2.000000,,huge,2.5e19,,exact,,1,\n"
                     "9.500000,2.000000,,ipc,1.25,,estimated,0.02,,\n");
    assert_matches(shell.run.err, "2 cgroups skipped.*\n.*isolated CPUs");
}
END_TEST

START_TEST(perfs_formats_have_the_counts_and_warn_of_partial_ones)
{
    SHELL(shell, NULL);

    ck_assert_str_eq(answer(&shell, "pmuctl read s -x, -o -", mixed),
                     "8041200,,cycles,1000000000,25.00,,\n"
                     "10,,young,2000000000,50.00,,\n"
                     "70,,lent,3000000000,75.00,,\n"
                     "<not counted>,,idle,0,0.00,,\n"
                     "25.50,Joules,energy,0,100.00,,\n"
                     "25000000000000000000,,huge,0,100.00,,\n"
                     ",,,,,1.25,ipc\n");
    assert_matches(shell.run.err, "^pmuctl: lent: it was lent$");
    ck_assert_str_eq(answer(&shell, "pmuctl read s -x, --metric-only -o -", mixed),
                     "ipc,\n1.250,\n");
    assert_matches(answer(&shell, "pmuctl read s -j -o -", mixed),
                   "^\\{\"metric-value\" : 1.250000, \"metric-unit\" : \"ipc\"\\}$");
}
END_TEST

static void assert_harmless(const struct shell *shell)
{
    for (const char *const *text = E2E_ARGV(shell->run.out, shell->run.err); *text; text++)
        ck_assert_msg(!strpbrk(*text, "\033\a\r\x9b"), "a control got through");
}

START_TEST(other_peoples_text_stays_text_in_every_format)
{
    SHELL(shell, NULL);

    e2e_assert_holds(answer(&shell, "pmuctl read s", hostile), "=cmd(),\"\\x1b[2J\\x0a");
    assert_harmless(&shell);
    e2e_assert_holds(answer(&shell, "pmuctl read s --csv", hostile),
                     ",\"'=cmd(),\"\"\\x1b[2J\\x0a\",'@a\\xc2\\x9b,1,");
    assert_harmless(&shell);

    e2e_assert_holds(answer(&shell, "pmuctl read s -x, -o -", hostile),
                     "1,\\x0d,@a\\xc2\\x9b,=cmd()\\x2c\"\\x1b[2J\\x0a,");
    assert_harmless(&shell);

    json_auto_t *line = json_loads(answer(&shell, "pmuctl read s -j -o -", hostile), 0, NULL);

    ck_assert_str_eq(E2E_TEXT(line, "cgroup"), "=cmd(),\"\033[2J\n");
    assert_harmless(&shell);

    CLEANUP(free_pointer) char *original = requote(hostile);
    json_auto_t *sent = json_loads(original, 0, NULL);
    json_auto_t *printed = json_loads(answer(&shell, "pmuctl read s --json", hostile), 0, NULL);

    ck_assert(json_equal(sent, printed));
    assert_harmless(&shell);
    e2e_assert_holds(answer(&shell, "pmuctl doctor",
                            "{'findings':[{'severity':'warning','summary':'\\u001b[H'}]}"),
                     "\\x1b[H");
}
END_TEST

START_TEST(failed_writes_are_not_silent)
{
    SHELL(shell, "");

    shell_refused(&shell, 1, "pmuctl --help >/dev/full", "standard output: No space left");
    shell_refused(&shell, 1, "pmuctl status >&-", "cannot write to standard output");
    shell_refused(&shell, 1, "pmuctl stat -o /dev/full -- true", "/dev/full: No space left");
    shell_refused(&shell, 1, "pmuctl stat -I 5 | true", "Broken pipe");
}
END_TEST

START_TEST(multiplexed_events_show_their_coverage_and_bound)
{
    SHELL(shell, NULL);

    shell_simulate(&shell, E2E_ARGV("pmud-sim", "--socket", "pmud.sock"));
    shell_start(&shell, "exec pmuctl stat -I 100 -e ipc,cache,branch,tlb");
    E2E_AWAIT(matches(e2e_peek(&shell.run)->out,
                      " branch-misses +[0-9,]+ +± [0-9,]+ .*/s +[1-9][0-9]\\.[0-9]% +estimated$"));
    assert_matches(shell.run.out, " ipc +[0-9.]+ .*estimated$");
    shell_refused(&shell, 1, "pmuctl stat -a --pinned -e cache,branch,tlb -- true",
                  "[0-9]+ .*counter");
}
END_TEST

void add_output_tests(TCase *tests)
{
    tcase_add_test(tests, a_table_shows_bounds_coverage_units_and_notes);
    tcase_add_test(tests, csv_has_the_same_facts);
    tcase_add_test(tests, perfs_formats_have_the_counts_and_warn_of_partial_ones);
    tcase_add_test(tests, other_peoples_text_stays_text_in_every_format);
    e2e_add_counting_test(tests, failed_writes_are_not_silent);
    tcase_add_test(tests, multiplexed_events_show_their_coverage_and_bound);
}
