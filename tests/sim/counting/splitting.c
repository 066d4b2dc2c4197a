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
    STAGE stage = stage_new((struct sim_machine){.model = SIM_RISCV});

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket = stage_open(&stage, "'events':[%s]", stuck_lists[_i]);

    stage_wait_ms(&stage, 10000);
    ASSERT_COUNT(&stage, &ticket, "r101", "estimated",
                 truth_since(&stage, &ticket, raw(0x101), EVERYWHERE), 0.01);
}
END_TEST

START_TEST(a_cgroups_group_is_split_once_it_has_been_seen_not_to_run)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_RISCV});

    sim_create_cgroup(stage.sim, "work", 0);

    struct ticket ticket = stage_open(&stage, "'events':[%s],'cgroup':'work'", stuck_lists[1 + _i]);

    sim_set_load(stage.sim, 0, &(struct sim_load){.cgroup = "work"});
    stage_wait_ms(&stage, 1000);

    json_auto_t *first = stage_read(&stage, &ticket, "");
    const json_t *line = json_object_get(json_object_get(first, "counters"), "r101");
    const char *reason = json_string_value(json_object_get(line, "reason"));

    ck_assert(reason && strstr(reason, "did not fit") && !strstr(reason, "another program"));
    stage_wait_ms(&stage, 3000);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "r101", raw(0x101), "estimated", 0.03);
}
END_TEST

START_TEST(counting_is_exact_again_when_the_events_that_forced_a_split_leave)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_RISCV});

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket stays = stage_open(&stage, "'events':['r101','r20','r21']");
    struct ticket leaves = stage_open(&stage, "'events':['r102','r103','r104']");

    ASSERT_NEXT_WINDOW(&stage, &stays, "r101", raw(0x101), "estimated", 0.03);
    stage_close(&stage, &leaves);
    ASSERT_NEXT_WINDOW(&stage, &stays, "r101", raw(0x101), "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
}
END_TEST

/* Each of these events needs the one register that holds its filter. */
START_TEST(a_group_that_the_driver_refuses_is_split)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-1"});
    const char *first = "cpu_core/event=0xb7,umask=1,config1=0x10001/";

    sim_set_load(stage.sim, 0, STEADY);

    struct ticket ticket =
        stage_open(&stage,
                   "'events':['%s','cpu_core/event=0xb7,umask=1,config1=0x10002/',"
                   "'cpu_core/event=0xb7,umask=1,config1=0x10004/']",
                   first);

    stage_wait_ms(&stage, 3000);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(reading, first).status, "estimated");
    ck_assert_double_gt(figure_of(reading, first).value, 0);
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
