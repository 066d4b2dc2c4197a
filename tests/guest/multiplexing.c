/* More CPU-wide events than counters. */
#include <stdio.h>
#include <unistd.h>

#include "tests/guest/guest.h"

#define PINNED ",'pinned':true"

/* Four groups that take turns of 4 ms each meet this load in the same phase for ever. */
START_TEST(a_load_that_locks_onto_the_rotation_is_estimated_within_5_percent)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);
    guest_open_fillers(&guest, 3);

    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");
    uint64_t truth = spin_periodically(16 * NS_PER_MS, 0.3, 15 * NS_PER_S);
    json_auto_t *reading = guest_read(&guest, &session);

    assert_instructions(reading, truth, "estimated", 0.05);
}
END_TEST

/* Some of these periods never meet a tick, and waking up takes longer than the work does. */
START_TEST(a_process_that_works_in_short_bursts_is_estimated_without_bias)
{
    CLEANUP(guest_stop) struct guest guest;
    char pid[48];

    guest_start(&guest);
    /* The daemon is this process's child. */
    snprintf(pid, sizeof(pid), ",'pid':%d,'inherit':false", getpid());

    struct e2e_session session = guest_open_instructions(&guest, guest.counters + 3, pid);

    spin_in_bursts(31 * NS_PER_MS, 10000, NS_PER_S);
    for (uint64_t period_ms = 31; period_ms <= 32; period_ms++) {
        json_decref(guest_read_window(&guest, &session));

        uint64_t truth = spin_in_bursts(period_ms * NS_PER_MS, 20000, 20 * NS_PER_S);
        json_auto_t *reading = guest_read_window(&guest, &session);

        /* Parsing the readings adds about 3%. */
        assert_instructions(reading, truth, "estimated", 0.05);
    }
}
END_TEST

START_TEST(counting_is_exact_again_once_the_rest_fits)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session session = guest_open_instructions(&guest, guest.counters, "");

    guest_assert_window(&guest, &session, "exact", 0.01);

    struct e2e_session fillers = guest_open_fillers(&guest, 2);

    guest_assert_window(&guest, &session, "estimated", 0.05);
    json_decref(e2e_call(&guest.client, "session.close", "{'session':'%s'}", fillers.id));
    guest_await_status(&guest, &session, "exact");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

static void assert_all_are_estimated(json_t *reading)
{
    const char *name;
    json_t *counter;

    json_object_foreach (E2E_GET(reading, "counters"), name, counter)
        assert_status(reading, name, "estimated");
}

START_TEST(a_pinned_session_is_exact_while_the_others_take_turns)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session earlier = guest_open_fillers(&guest, 2);
    struct e2e_session pinned = guest_open_instructions(&guest, 2, PINNED);
    struct e2e_session later = guest_open_fillers(&guest, 1);

    guest_assert_window(&guest, &pinned, "exact", 0.01);

    json_auto_t *whole = guest_read(&guest, &pinned);
    json_auto_t *earlier_reading = guest_read(&guest, &earlier);
    json_auto_t *later_reading = guest_read(&guest, &later);

    assert_status(whole, INSTRUCTIONS, "exact");
    assert_all_are_estimated(earlier_reading);
    assert_all_are_estimated(later_reading);
}
END_TEST

START_TEST(a_pinned_session_that_does_not_fit_is_refused_with_the_numbers)
{
    CLEANUP(guest_stop) struct guest guest;

    guest_start(&guest);

    struct e2e_session session = guest_open_instructions(&guest, 1, "");

    e2e_refused(&guest.client, PROTO_LIMIT, guest.counters == 4 ? "4 general" : "6 general",
                "session.open", "{'events':['r70','r71','r72','r73','r74','r75','r76']" PINNED "}");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

void add_multiplexing_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "multiplexing", "sharing");

    tcase_add_test(tests, a_load_that_locks_onto_the_rotation_is_estimated_within_5_percent);
    tcase_add_test(tests, a_process_that_works_in_short_bursts_is_estimated_without_bias);
    tcase_add_test(tests, counting_is_exact_again_once_the_rest_fits);
    tcase_add_test(tests, a_pinned_session_is_exact_while_the_others_take_turns);
    tcase_add_test(tests, a_pinned_session_that_does_not_fit_is_refused_with_the_numbers);
}
