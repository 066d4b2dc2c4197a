/* Other programs that use the PMU: those that take counters, and those that ask first. */
#include "tests/guest/guest.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_COUNTERS 6

/* Events that this process opens itself, on CPU 0. */
struct competitor {
    int events[MOST_COUNTERS];
    unsigned count;
};

static struct competitor competitor_open(struct guest *guest, unsigned count, bool pinned)
{
    struct competitor competitor = {.count = count};

    ck_assert_uint_le(count, MOST_COUNTERS);
    for (unsigned i = 0; i < count; i++) {
        struct perf_event_attr attr = {
            .type = PERF_TYPE_RAW, .config = guest_next_filler(guest), .pinned = pinned};

        competitor.events[i] = e2e_event_open(attr, 0);
    }
    return competitor;
}

static void competitor_close_having_always_run(const struct competitor *competitor)
{
    for (unsigned i = 0; i < competitor->count; i++)
        e2e_event_close(competitor->events[i]);
}

START_TEST(another_programs_pinned_events_give_partial_then_a_repack_then_growth)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");
    uint64_t before = spin(WORK);
    struct competitor competitor = competitor_open(&guest, 2, true);

    spin(WORK);

    json_auto_t *starved = guest_read(&guest, &session);

    assert_instructions(starved, before, "partial", 0.01);
    guest_await_status(&guest, &session, "estimated");
    guest_assert_window(&guest, &session, "estimated", 0.05);
    competitor_close_having_always_run(&competitor);
    guest_await_status(&guest, &session, "exact");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

START_TEST(a_daemon_that_starts_beside_pinned_events_grows_when_they_go)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct competitor competitor = competitor_open(&guest, 1, true);

    e2e_disconnect(&guest.client);
    e2e_daemon_terminate(&guest.daemon);
    e2e_daemon_launch(&guest.daemon, NULL, NULL);
    e2e_connect(&guest.client, &guest.daemon);

    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");

    guest_await_status(&guest, &session, "estimated");
    competitor_close_having_always_run(&competitor);
    guest_await_status(&guest, &session, "exact");
}
END_TEST

/* The parent sleeps meanwhile, so its own events never fail. */
START_TEST(a_pinned_process_whose_child_loses_the_counter_is_partial)
{
    CLEANUP(guest_stop) struct guest guest;
    char target[48];
    int status;

    guest_start(&guest);
    snprintf(target, sizeof(target), ",'pid':%d,'pinned':true", (int)getpid());

    struct e2e_session session = guest_open_instructions(&guest, 1, target);

    guest_assert_window(&guest, &session, "exact", 0.01);

    pid_t child = fork();

    if (child == 0) {
        spin(SECOND_OF_WORK);

        struct competitor competitor = competitor_open(&guest, guest.counters, true);

        competitor_close_having_always_run(&competitor);
        spin(SECOND_OF_WORK);
        _exit(EXIT_SUCCESS);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);

    json_auto_t *window = guest_read_window(&guest, &session);

    assert_instructions(window, SECOND_OF_WORK, "partial", 0.02);
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

static void profile_with_every_counter(struct guest *guest)
{
    struct competitor profiler = competitor_open(guest, guest->counters, false);

    spin(WORK);
    competitor_close_having_always_run(&profiler);
}

START_TEST(reserved_counters_are_free_and_their_time_is_missing)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session software = e2e_open(&guest.client, "{'events':['cpu-clock']}");
    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");
    uint64_t counted = spin(WORK);

    json_decref(e2e_call(&guest.client, "pmu.reserve", "{}"));
    profile_with_every_counter(&guest);
    json_decref(e2e_call(&guest.client, "pmu.release", "{}"));
    counted += spin(WORK);

    json_auto_t *reading = guest_read(&guest, &session);
    json_auto_t *software_reading = guest_read(&guest, &software);

    assert_instructions(reading, counted, "partial", 0.01);
    assert_status(software_reading, "cpu-clock", "exact");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

START_TEST(counters_come_back_when_pmuctl_reserve_is_killed)
{
    CLEANUP(guest_stop) struct guest guest;
    CLEANUP(e2e_process_free) struct e2e_process reserve;

    guest_start(&guest);

    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");

    e2e_spawn(&reserve, E2E_ARGV("pmuctl", "reserve", "--", "sh", "-c", "echo begun; sleep 200"),
              NULL, NULL);
    E2E_AWAIT(strstr(e2e_peek(&reserve)->out, "begun"));
    profile_with_every_counter(&guest);
    ck_assert_int_eq(kill(reserve.pid, SIGKILL), 0);
    guest_await_status(&guest, &session, "exact");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

void add_lending_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "lending", "sharing");

    tcase_add_test(tests, another_programs_pinned_events_give_partial_then_a_repack_then_growth);
    tcase_add_test(tests, a_daemon_that_starts_beside_pinned_events_grows_when_they_go);
    tcase_add_test(tests, a_pinned_process_whose_child_loses_the_counter_is_partial);
    tcase_add_test(tests, reserved_counters_are_free_and_their_time_is_missing);
    tcase_add_test(tests, counters_come_back_when_pmuctl_reserve_is_killed);
}
