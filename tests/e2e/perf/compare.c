/* Runs each command line through perf and through pmuctl. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/e2e/perf/lines.h"
#include "tests/e2e/perf/shape.h"
#include "tests/e2e/perf/world.h"

/* perf adds variables to the environment, and a program's start spends instructions on each. */
#define PMUCTL_IN_PERFS_ENVIRONMENT "perf stat --null --quiet pmuctl"

/* Returns how many counts it has compared. */
static size_t compare_stream(const struct command_line *line, const char *theirs, const char *ours)
{
    CLEANUP(shape_free) struct shape wanted = {0};
    CLEANUP(shape_free) struct shape got = {0};

    shape_take(&wanted, theirs, line->event);
    shape_take(&got, ours, line->event);
    ck_assert_msg(strcmp(buffer_text(&wanted.text), buffer_text(&got.text)) == 0,
                  "%s\nperf:\n%.1500s\npmuctl:\n%.1500s", line->script, theirs, ours);
    for (size_t i = 0; i < wanted.count; i++)
        ck_assert_msg(fabs(got.counts[i] - wanted.counts[i]) <= line->tolerance,
                      "%s\nperf counts %.0f, pmuctl %.0f", line->script, wanted.counts[i],
                      got.counts[i]);
    return wanted.count;
}

static void compare(const struct command_line *line, enum world_part part)
{
    CLEANUP(world_close) struct world world;
    CLEANUP(e2e_process_free) struct e2e_process perf = {0};
    CLEANUP(e2e_process_free) struct e2e_process pmuctl = {0};

    /* Some hosts' kernels hide switches from attribution, whose counts are then rightly partial. */
    world_open(&world, "[daemon]\nattribution = native\n", part);
    world_run(&perf, "perf", line->script);
    world_run(&pmuctl, world_is_guest() ? PMUCTL_IN_PERFS_ENVIRONMENT : "pmuctl", line->script);
    /* perf 6.1 loses the status of a command that ends before it waits, and then exits with 0. */
    for (int tries = 0; tries < 3 && perf.status == 0 && pmuctl.status != 0; tries++) {
        e2e_process_free(&perf);
        world_run(&perf, "perf", line->script);
    }
    if (line->comparison == BOTH_REFUSE) {
        ck_assert_msg(perf.status && pmuctl.status && *perf.err && *pmuctl.err && !*perf.out &&
                          !*pmuctl.out,
                      "%s\nperf: %d, pmuctl: %d", line->script, perf.status, pmuctl.status);
        return;
    }
    ck_assert_msg(perf.status == pmuctl.status, "%s\nperf: %d %.900s\npmuctl: %d %.900s",
                  line->script, perf.status, perf.err, pmuctl.status, pmuctl.err);
    if (line->comparison == SAME_STREAMS) {
        ck_assert_str_eq(pmuctl.out, perf.out);
        ck_assert_msg(*perf.err && *pmuctl.err, "%s\nno results on standard error", line->script);
        return;
    }

    size_t counts =
        compare_stream(line, perf.out, pmuctl.out) + compare_stream(line, perf.err, pmuctl.err);

    ck_assert_msg(counts || !line->event, "%s\nno count of %s", line->script, line->event);
}

START_TEST(commands_and_processes_are_counted_as_by_perf)
{
    compare(&software_lines.items[_i], WORLD_PLAIN);
}
END_TEST

START_TEST(cpus_are_counted_as_by_perf)
{
    compare(&cpu_lines.items[_i], WORLD_PLAIN);
}
END_TEST

START_TEST(cgroups_are_counted_as_by_perf)
{
    compare(&cgroup_lines.items[_i], WORLD_WITH_CGROUPS);
}
END_TEST

START_TEST(absent_events_are_reported_as_by_perf)
{
    compare(&lines_without_pmu.items[_i], WORLD_PLAIN);
}
END_TEST

START_TEST(hardware_events_are_counted_as_by_perf)
{
    compare(&hardware_lines.items[_i], WORLD_PLAIN);
}
END_TEST

static bool succeeds(const char *script)
{
    /* NOLINTNEXTLINE(cert-env33-c): the text is this file's own. */
    return system(script) == 0;
}

/* Other versions differ from one another in default events, derived figures and cgroup names. */
static const char *reason_to_skip_all(void)
{
    if (!e2e_can_count())
        return "this user may not count";
    if (!succeeds("perf stat -e faults true 2>/dev/null"))
        return "perf is not installed, or may not count";
    if (!succeeds("perf --version | grep -q ' 6\\.1\\.'"))
        return "the expected output is that of perf 6.1";
    return NULL;
}

static void add_lines(Suite *suite, const char *name, const TTest *test,
                      const struct command_lines *lines, const char *reason)
{
    if (reason)
        skip_test(test, reason);
    else
        tcase_add_loop_test(suite_add_case(suite, name), test, 0, lines->count);
}

static const char *first_reason(const char *general, bool applies, const char *own)
{
    if (general)
        return general;
    return applies ? own : NULL;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("perf stat");
    const char *reason = reason_to_skip_all();

    /* A guest has what a host lacks, and leaves the rest to it. */
    if (world_is_guest()) {
        add_lines(suite, "hardware", hardware_events_are_counted_as_by_perf, &hardware_lines,
                  reason);
        add_exact_cases(suite);
        return suite;
    }

    bool has_cgroups = succeeds("test -w \"$(findmnt -nt cgroup2 -o TARGET | head -n 1)\"");

    add_lines(suite, "software", commands_and_processes_are_counted_as_by_perf, &software_lines,
              reason);
    add_lines(suite, "cpus", cpus_are_counted_as_by_perf, &cpu_lines, reason);
    add_lines(suite, "cgroups", cgroups_are_counted_as_by_perf, &cgroup_lines,
              first_reason(reason, !has_cgroups, "this user may not make cgroups of version 2"));
    add_lines(suite, "no-pmu", absent_events_are_reported_as_by_perf, &lines_without_pmu,
              first_reason(reason, e2e_has_pmu(), "this machine has a PMU"));
    return suite;
}
