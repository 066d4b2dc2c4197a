/* Groups that fit on paper, but that the driver refuses or never runs. */
#include "tests/sim/counting/cases.h"

static struct event_code raw(uint64_t config)
{
    return (struct event_code){.type = PERF_TYPE_RAW, .config = config};
}

static const char *const stuck_lists[] = {
    /* One more than there are general counters. */
    "'r101','r10019','r1001b','r10021','r20'",
    /* Three that have only two counters between them, by themselves and in a rotation. */
    "'r101','r102','r103'",
    "'r101','r102','r103','r104','r20','r21','r22','r23','r24'",
};

START_TEST(a_group_that_never_runs_is_split_before_the_session_starts)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_RISCV});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session = fixture_open(&fixture, "'events':[%s]", stuck_lists[_i]);

    fixture_wait_ms(&fixture, 10000);
    ASSERT_COUNT(&fixture, &session, "r101", "estimated",
                 truth_since(&fixture, &session, raw(0x101), EVERYWHERE), 0.01);
}
END_TEST

START_TEST(a_cgroups_group_is_split_once_it_has_been_seen_not_to_run)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_RISCV});

    sim_create_cgroup(fixture.sim, "work", 0);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'work'", stuck_lists[1 + _i]);

    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "work"});
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *first = fixture_read(&fixture, &session, "");
    const json_t *line = json_object_get(json_object_get(first, "counters"), "r101");
    const char *reason = json_string_value(json_object_get(line, "reason"));

    ck_assert(reason && strstr(reason, "did not fit") && !strstr(reason, "another program"));
    fixture_wait_ms(&fixture, 3000);
    ASSERT_NEXT_WINDOW(&fixture, &session, "r101", raw(0x101), "estimated", 0.03);
}
END_TEST

START_TEST(counting_is_exact_again_when_the_events_that_forced_a_split_leave)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_RISCV});

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session stays = fixture_open(&fixture, "'events':['r101','r20','r21']");
    struct test_session leaves = fixture_open(&fixture, "'events':['r102','r103','r104']");

    ASSERT_NEXT_WINDOW(&fixture, &stays, "r101", raw(0x101), "estimated", 0.03);
    fixture_close(&fixture, &leaves);
    ASSERT_NEXT_WINDOW(&fixture, &stays, "r101", raw(0x101), "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

/* Each of these events needs the one register that holds its filter. */
START_TEST(a_group_that_the_driver_refuses_is_split)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-1"});
    const char *first = "cpu_core/event=0xb7,umask=1,config1=0x10001/";

    sim_set_load(fixture.sim, 0, STEADY);

    struct test_session session =
        fixture_open(&fixture,
                     "'events':['%s','cpu_core/event=0xb7,umask=1,config1=0x10002/',"
                     "'cpu_core/event=0xb7,umask=1,config1=0x10004/']",
                     first);

    fixture_wait_ms(&fixture, 3000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, first).status, "estimated");
    ck_assert_double_gt(series_of(reading, first).value, 0);
}
END_TEST

void add_splitting_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_group_that_never_runs_is_split_before_the_session_starts, 0,
                        ARRAY_LENGTH(stuck_lists));
    tcase_add_loop_test(tests, a_cgroups_group_is_split_once_it_has_been_seen_not_to_run, 0, 2);
    tcase_add_test(tests, counting_is_exact_again_when_the_events_that_forced_a_split_leave);
    tcase_add_test(tests, a_group_that_the_driver_refuses_is_split);
}
