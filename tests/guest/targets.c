/*
 * Processes and cgroups beside CPU-wide sessions, for 15 s with the counters oversubscribed. On
 * such short bursts, chance alone moves an estimate by about 2%, so each test judges the median of
 * three windows. A bias would show in all of them.
 */
#include "tests/guest/guest.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup/"
#define TOLERANCE 0.05
#define WINDOWS 3
/* For a CPU that is left one or two counters, whose estimate chance moves by about 5%. */
#define MOST_WINDOWS 9

/* A session either fits into a share of the counters, or must take turns within it. */
enum { NARROW, WIDE, WIDTH_COUNT };

struct subject {
    const char *name;
    struct e2e_session session;
    struct window {
        json_int_t value;
        uint64_t truth;
    } windows[MOST_WINDOWS];
    size_t count;
};

static struct subject open_subject(struct guest *guest, const char *name, int width,
                                   const char *target)
{
    unsigned events = width == NARROW ? 1 : guest->counters;

    return (struct subject){.name = name,
                            .session = guest_open_instructions(guest, events, target)};
}

static struct subject oversubscribe_cpus(struct guest *guest)
{
    guest_open_fillers(guest, 2);
    return open_subject(guest, "CPUs", WIDE, "");
}

static void end_window(struct guest *guest, struct subject *subject, uint64_t truth)
{
    json_auto_t *reading = guest_read_window(guest, &subject->session);
    json_t *counter = E2E_GET(reading, "counters", INSTRUCTIONS);

    ck_assert_str_ne(E2E_TEXT(counter, "status"), "partial");
    subject->windows[subject->count++] = (struct window){E2E_INTEGER(counter, "value"), truth};
}

static int by_error(const void *left, const void *right)
{
    const struct window *first = left, *second = right;
    double difference =
        (double)first->value / (double)first->truth - (double)second->value / (double)second->truth;

    return (difference > 0) - (difference < 0);
}

static void judge(struct subject *subject)
{
    const struct window *median = &subject->windows[subject->count / 2];

    qsort(subject->windows, subject->count, sizeof(*subject->windows), by_error);
    assert_near(subject->name, median->value, median->truth, TOLERANCE);
}

START_TEST(a_process_is_counted_beside_cpu_wide_sessions)
{
    CLEANUP(guest_stop) struct guest guest;
    char target[32];

    guest_start(&guest);
    snprintf(target, sizeof(target), ",'pid':%d", (int)getpid());

    struct subject cpus = oversubscribe_cpus(&guest);
    struct subject process = open_subject(&guest, "process", _i, target);

    for (int window = 0; window < WINDOWS; window++) {
        uint64_t truth = spin_periodically(100 * NS_PER_MS, 0.5, 15 * NS_PER_S);

        end_window(&guest, &process, truth);
        end_window(&guest, &cpus, truth);
    }
    judge(&process);
    judge(&cpus);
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

/*
 * Left to the kernel, the cgroup's groups would displace the others just when there is work. On a
 * CPU this slow and this idle the daemon's own instructions matter, so a pinned event has the
 * truth.
 */
START_TEST(a_cgroup_that_is_busy_a_fifth_of_the_time_biases_nothing)
{
    CLEANUP(guest_stop) struct guest guest;
    int witness = guest_pin_instructions();

    guest_start(&guest);
    make_cgroup(CGROUPS "busy");

    struct subject cpus = oversubscribe_cpus(&guest);
    struct subject cgroup = open_subject(&guest, "cgroup", _i, ",'cgroup':'busy'");

    json_decref(guest_read_window(&guest, &cpus.session));
    for (int window = 0; window < (_i == WIDE ? MOST_WINDOWS : WINDOWS); window++) {
        uint64_t before = e2e_event_read(witness);
        struct e2e_process workload = start_workload(CGROUPS "busy", "100", "20");

        end_window(&guest, &cgroup, finish_workload(&workload));
        end_window(&guest, &cpus, e2e_event_read(witness) - before);
    }
    e2e_event_close(witness);
    judge(&cgroup);
    judge(&cpus);
}
END_TEST

START_TEST(nested_cgroups_in_different_sessions_are_both_right)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    make_cgroup(CGROUPS "outer");
    e2e_write_file(CGROUPS "outer/cgroup.subtree_control", "+pids");
    make_cgroup(CGROUPS "outer/inner");

    struct subject cpus = oversubscribe_cpus(&guest);
    struct subject outer = open_subject(&guest, "outer cgroup", _i, ",'cgroup':'outer'");
    struct subject inner = open_subject(&guest, "inner cgroup", _i, ",'cgroup':'outer/inner'");

    for (int window = 0; window < WINDOWS; window++) {
        struct e2e_process inside = start_workload(CGROUPS "outer/inner", "100", "20");
        struct e2e_process beside = start_workload(CGROUPS "outer/beside", "70", "15");
        struct e2e_process outside = start_workload(CGROUPS "outside", "130", "10");
        uint64_t in_inner = finish_workload(&inside);
        uint64_t in_outer = in_inner + finish_workload(&beside);
        uint64_t in_all = in_outer + finish_workload(&outside);

        end_window(&guest, &inner, in_inner);
        end_window(&guest, &outer, in_outer);
        end_window(&guest, &cpus, in_all);
    }
    judge(&inner);
    judge(&outer);
    judge(&cpus);
}
END_TEST

/* Counting costs such a cgroup much of its time, which must not depend on whose turn it is. */
START_TEST(a_cgroup_of_short_bursts_is_right_in_the_last_of_many_groups)
{
    CLEANUP(guest_stop) struct guest guest;
    const char *target = ",'cgroup':'bursts'";

    guest_start(&guest);
    if (_i)
        ck_assert(e2e_daemon_reload(&guest.daemon, "[daemon]\nattribution = native\n"));
    make_cgroup(CGROUPS "bursts");
    guest_open_fillers_for(&guest, 3, target);

    struct subject cgroup = open_subject(&guest, "cgroup", WIDE, target);

    for (int window = 0; window < WINDOWS; window++) {
        struct e2e_process workload;

        e2e_spawn(&workload, E2E_ARGV("workload", "bursts", "9.3", "20000", "15"), join_cgroup,
                  (void *)CGROUPS "bursts");
        end_window(&guest, &cgroup, finish_workload(&workload));
    }
    judge(&cgroup);
}
END_TEST

void add_target_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "targets", "targets");

    tcase_add_loop_test(tests, a_process_is_counted_beside_cpu_wide_sessions, 0, WIDTH_COUNT);
    tcase_add_loop_test(tests, a_cgroup_that_is_busy_a_fifth_of_the_time_biases_nothing, 0,
                        WIDTH_COUNT);
    tcase_add_loop_test(tests, nested_cgroups_in_different_sessions_are_both_right, 0, WIDTH_COUNT);
    tcase_add_loop_test(tests, a_cgroup_of_short_bursts_is_right_in_the_last_of_many_groups, 0, 2);
}
