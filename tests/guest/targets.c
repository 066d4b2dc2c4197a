/* Processes and cgroups beside CPU-wide sessions, for 15 s with the counters oversubscribed. */
#include "tests/guest/guest.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup/"
#define TOLERANCE 0.05

/* A session either fits into a share of the counters, or must take turns within it. */
enum { NARROW, WIDE, WIDTH_COUNT };

static unsigned width(const struct guest *guest, int choice)
{
    return choice == NARROW ? 1 : guest->counters;
}

static struct e2e_session oversubscribe_cpus(struct guest *guest)
{
    guest_open_fillers(guest, 2);
    return guest_open_instructions(guest, guest->counters, "");
}

static void assert_session(struct guest *guest, const char *what, const struct e2e_session *session,
                           uint64_t truth)
{
    json_auto_t *reading = guest_read(guest, session);
    json_t *counter = E2E_GET(reading, "counters", INSTRUCTIONS);

    ck_assert_str_ne(E2E_TEXT(counter, "status"), "partial");
    assert_near(what, E2E_INTEGER(counter, "value"), truth, TOLERANCE);
}

START_TEST(a_process_is_counted_beside_cpu_wide_sessions)
{
    CLEANUP(guest_stop) struct guest guest;
    char target[32];

    guest_start(&guest);
    snprintf(target, sizeof(target), ",'pid':%d", (int)getpid());

    struct e2e_session cpus = oversubscribe_cpus(&guest);
    struct e2e_session process = guest_open_instructions(&guest, width(&guest, _i), target);
    uint64_t truth = spin_periodically(100 * NS_PER_MS, 0.5, 15 * NS_PER_S);

    assert_session(&guest, "process", &process, truth);
    assert_session(&guest, "CPUs", &cpus, truth);
}
END_TEST

static void make_cgroup(const char *path)
{
    ck_assert_msg(mkdir(path, 0755) == 0 || errno == EEXIST, "%s: %s", path, strerror(errno));
}

static void join_cgroup(void *path)
{
    char file[128];

    snprintf(file, sizeof(file), "%s/cgroup.procs", (const char *)path);
    e2e_write_file(file, "0");
}

static struct e2e_process start_workload(const char *cgroup, const char *period_ms,
                                         const char *duty_percent)
{
    struct e2e_process process;

    make_cgroup(cgroup);
    e2e_spawn(&process, E2E_ARGV("workload", period_ms, duty_percent, "15"), join_cgroup,
              (void *)cgroup);
    return process;
}

/* Left to the kernel, the cgroup's groups would displace the others just when there is work. */
START_TEST(a_cgroup_that_is_busy_a_fifth_of_the_time_biases_nothing)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    make_cgroup(CGROUPS "busy");

    struct e2e_session cpus = oversubscribe_cpus(&guest);
    struct e2e_session cgroup =
        guest_open_instructions(&guest, width(&guest, _i), ",'cgroup':'busy'");
    struct e2e_process workload = start_workload(CGROUPS "busy", "100", "20");
    uint64_t truth = finish_workload(&workload);

    assert_session(&guest, "cgroup", &cgroup, truth);
    assert_session(&guest, "CPUs", &cpus, truth);
}
END_TEST

START_TEST(nested_cgroups_in_different_sessions_are_both_right)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    make_cgroup(CGROUPS "outer");
    e2e_write_file(CGROUPS "outer/cgroup.subtree_control", "+pids");
    make_cgroup(CGROUPS "outer/inner");

    unsigned events = width(&guest, _i);
    struct e2e_session cpus = oversubscribe_cpus(&guest);
    struct e2e_session outer = guest_open_instructions(&guest, events, ",'cgroup':'outer'");
    struct e2e_session inner = guest_open_instructions(&guest, events, ",'cgroup':'outer/inner'");
    struct e2e_process inside = start_workload(CGROUPS "outer/inner", "100", "20");
    struct e2e_process beside = start_workload(CGROUPS "outer/beside", "70", "15");
    struct e2e_process outside = start_workload(CGROUPS "outside", "130", "10");
    uint64_t in_inner = finish_workload(&inside);
    uint64_t in_outer = in_inner + finish_workload(&beside);
    uint64_t in_all = in_outer + finish_workload(&outside);

    assert_session(&guest, "inner cgroup", &inner, in_inner);
    assert_session(&guest, "outer cgroup", &outer, in_outer);
    assert_session(&guest, "CPUs", &cpus, in_all);
}
END_TEST

void add_target_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "targets", "sharing");

    tcase_add_loop_test(tests, a_process_is_counted_beside_cpu_wide_sessions, 0, WIDTH_COUNT);
    tcase_add_loop_test(tests, a_cgroup_that_is_busy_a_fifth_of_the_time_biases_nothing, 0,
                        WIDTH_COUNT);
    tcase_add_loop_test(tests, nested_cgroups_in_different_sessions_are_both_right, 0, WIDTH_COUNT);
}
