/* Sessions on whole CPUs. */
#include <sched.h>

#include "tests/e2e/counting/parts.h"

#define CLIENTS 100
#define PAGES 2000

static int open_own_counter(unsigned cpu)
{
    return e2e_event_open(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
        cpu);
}

static const char *const overlapping[] = {
    "'page-faults'", "'faults','cs'", "'os'", "'basic'", "'page-faults:u','minor-faults'", "'cs'",
};

/* The first visitor opens counters that the session goes on using after it has left. */
START_TEST(a_count_lies_between_those_of_counters_opened_just_before_and_after)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    CLEANUP(e2e_disconnect) struct e2e_client client;
    struct e2e_client visitors[2];
    unsigned cpu = (unsigned)sched_getcpu();

    e2e_run_on_cpu(cpu);
    e2e_daemon_start(&daemon, NULL);
    e2e_connect(&client, &daemon);
    e2e_connect(&visitors[0], &daemon);
    e2e_open(&visitors[0], "{'events':[%s]}", overlapping[_i]);
    e2e_fault_pages(PAGES);

    int outer = open_own_counter(cpu);
    struct e2e_session session = e2e_open(&client, OF_FAULTS ",'cpus':'%u'}", cpu);
    int inner = open_own_counter(cpu);

    for (size_t i = 1; i <= 2 * ARRAY_LENGTH(overlapping); i++) {
        e2e_connect(&visitors[i % 2], &daemon);
        e2e_open(&visitors[i % 2], "{'events':[%s]}", overlapping[i % ARRAY_LENGTH(overlapping)]);
        e2e_disconnect(&visitors[(i + 1) % 2]);
        e2e_fault_pages(PAGES);
    }
    e2e_disconnect(&visitors[0]);

    json_int_t least = (json_int_t)e2e_event_close(inner);
    json_auto_t *reading = e2e_call(&client, PROTO_SESSION_READ, "{'session':'%s'}", session.id);
    json_int_t most = (json_int_t)e2e_event_close(outer);

    ck_assert_int_ge(least, (json_int_t)ARRAY_LENGTH(overlapping) * 2 * PAGES);
    ck_assert_int_ge(E2E_INTEGER(reading, "counters", FAULTS, "value"), least);
    ck_assert_int_le(E2E_INTEGER(reading, "counters", FAULTS, "value"), most);
    ck_assert_str_eq(E2E_TEXT(reading, "counters", FAULTS, "status"), "exact");
}
END_TEST

START_TEST(a_hundred_clients_hold_no_more_descriptors_than_one)
{
    static const char *const spellings[] = {"'page-faults','context-switches','cycles'",
                                            "'cpu-cycles','CS','faults'"};
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    struct e2e_client clients[CLIENTS];
    size_t for_one = 0;

    e2e_daemon_start(&daemon, NULL);
    for (size_t i = 0; i < CLIENTS; i++) {
        e2e_connect(&clients[i], &daemon);
        e2e_open(&clients[i], "{'events':[%s]}", spellings[i % 2]);
        for_one = i ? for_one : e2e_daemon_perf_descriptors(&daemon);
    }
    ck_assert_uint_gt(for_one, 0);
    ck_assert_uint_eq(e2e_daemon_perf_descriptors(&daemon), for_one);
    for (size_t i = 0; i < CLIENTS; i++)
        e2e_disconnect(&clients[i]);
    E2E_AWAIT(e2e_daemon_perf_descriptors(&daemon) == 0);
}
END_TEST

void add_cpu_tests(TCase *tests)
{
    const TTest *bracketed = a_count_lies_between_those_of_counters_opened_just_before_and_after;

    if (e2e_can_count())
        tcase_add_loop_test(tests, bracketed, 0, ARRAY_LENGTH(overlapping));
    else
        skip_test(bracketed, "this user may not count on CPUs");
    e2e_add_counting_test(tests, a_hundred_clients_hold_no_more_descriptors_than_one);
}
