/*
 * In an arm64 guest with the counters oversubscribed: the errors of a cgroup that is busy a fifth
 * of the time, and of a CPU-wide session beside it. The CPU's truth is a pinned count, so it has
 * the daemon's own instructions in it too.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/bench/accuracy/witness.h"

#define CGROUP "/sys/fs/cgroup/busy"
#define WINDOWS 20
#define TOLERANCE 0.02

/* In milliseconds. Some divide the rotation, some lie just beside it, and the rest are far off. */
static const char *const periods[] = {"8",  "12",     "16.667", "20", "21",
                                      "24", "33.333", "50",     "70", "100"};

struct errors {
    unsigned within;
    unsigned bounded;
    double worst;
};

static void join_cgroup(void *context)
{
    (void)context;
    e2e_write_file(CGROUP "/cgroup.procs", "0");
}

/* The witness is a pinned session, or another program's event like the NMI watchdog's. */
enum { ALONE, BESIDE_ANOTHER_PROGRAM, SETTING_COUNT };

static void judge(struct errors *errors, json_t *reading, double truth)
{
    json_t *counter = E2E_GET(reading, "counters", INSTRUCTIONS);
    double excess = (double)E2E_INTEGER(counter, "value") - truth;

    /* A window that is partial is a miss, however close it comes. */
    if (strcmp(E2E_TEXT(counter, "status"), "estimated") != 0) {
        printf(" %+.2f%%, %s: %s |", 100 * excess / truth, E2E_TEXT(counter, "status"),
               json_string_value(json_object_get(counter, "reason")));
        return;
    }
    errors->within += fabs(excess) <= TOLERANCE * truth;
    errors->bounded += fabs(excess) <= json_number_value(E2E_GET(counter, "error"));
    errors->worst = fmax(errors->worst, fabs(excess) / truth);
    printf(" %+.2f%% |", 100 * excess / truth);
}

START_TEST(nineteen_windows_in_twenty_are_within_two_percent)
{
    CLEANUP(guest_stop) struct guest guest;
    struct errors of_cgroup = {0};
    struct errors of_cpus = {0};
    struct e2e_session witness = {0};
    int other_program = -1;

    if (_i == BESIDE_ANOTHER_PROGRAM)
        other_program = guest_pin_instructions();
    guest_start(&guest);
    ck_assert(mkdir(CGROUP, 0755) == 0 || errno == EEXIST);
    if (_i == ALONE)
        witness = witness_open(&guest);

    struct e2e_session cpus = guest_open_instructions(&guest, guest.counters, "");
    struct e2e_session cgroup = guest_open_instructions(&guest, guest.counters, ",'cgroup':'busy'");

    guest_open_fillers(&guest, 2);
    printf("\n%s:\n\n| period | cgroup | CPUs |\n|---|---|---|\n",
           _i == ALONE ? "Alone" : "Beside another program");
    for (size_t window = 0; window < WINDOWS; window++) {
        const char *period = periods[window % ARRAY_LENGTH(periods)];
        struct e2e_process workload;

        json_decref(guest_read_window(&guest, &cgroup));

        uint64_t before = _i == ALONE ? 0 : e2e_event_read(other_program);
        struct window of_all = window_begin(&guest, &cpus, _i == ALONE ? &witness : NULL);

        e2e_spawn(&workload, E2E_ARGV("workload", period, "20", "15"), join_cgroup, NULL);

        uint64_t work = finish_workload(&workload);
        uint64_t truth = _i == ALONE ? 0 : e2e_event_read(other_program) - before;
        json_auto_t *on_cpus = window_end(&of_all, &truth);
        json_auto_t *in_cgroup = guest_read_window(&guest, &cgroup);

        printf("| %s ms |", period);
        judge(&of_cgroup, in_cgroup, (double)work);
        judge(&of_cpus, on_cpus, (double)truth);
        printf("\n");
    }
    printf("| within 2%% | %u | %u |\n| bound held | %u | %u |\n| worst | %.2f%% | %.2f%% |\n",
           of_cgroup.within, of_cpus.within, of_cgroup.bounded, of_cpus.bounded,
           100 * of_cgroup.worst, 100 * of_cpus.worst);
    fflush(stdout);
    if (other_program >= 0)
        e2e_event_close(other_program);
    ck_assert_uint_ge(of_cgroup.within, WINDOWS - 1);
    ck_assert_uint_ge(of_cpus.within, WINDOWS - 1);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("attributed", &tests);

    tcase_set_timeout(tests, 1000);
    tcase_add_loop_test(tests, nineteen_windows_in_twenty_are_within_two_percent, 0, SETTING_COUNT);
    return suite;
}
