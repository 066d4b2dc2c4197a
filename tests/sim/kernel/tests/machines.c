/* The drivers' rules and the kinds of machine that no guest can show. */
#include "tests/sim/kernel/tests/support.h"

#define PMUS "/sys/bus/event_source/devices/"
#define ATOM_TYPE 8
#define ENERGY ((struct event_code){.type = 11, .config = 2})

static void assert_file(struct kernel *sim, const char *path, const char *expected)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    ck_assert_int_eq(kernel_read_file(sim, path, &text), expected ? 0 : -ENOENT);
    ck_assert_str_eq(buffer_text(&text), expected ? expected : "");
}

static void work_a_second(struct kernel *sim)
{
    sim_set_load(sim, SIM_ALL_CPUS, &(struct sim_load){0});
    sim_advance(sim, NS_PER_S);
}

/* Raw codes in the order of opening, and how many of them one group admits. */
static const struct {
    enum sim_model model;
    size_t admitted;
    size_t count;
    uint64_t codes[12];
} groups[] = {
    {SIM_ARM64, 7, 8, {0x11, 0x11, 0x11, 0x11, 0x11, 0x11, 0x11, 0x11}},
    {SIM_CORTEX_A7, 1, 2, {0xff, 0xff}},
    {SIM_CORTEX_A8, 5, 6, {0x11, 0x11, 0x11, 0x11, 0xff, 0x11}},
    {SIM_SKYLAKE, 7, 8, {0xc4, 0xc4, 0xc4, 0xc4, 0xc0, 0x3c, 0x300, 0xc0}},
    {SIM_SKYLAKE, 1, 2, {0x300, 0x300}},
    /* The first four move aside for those that need counters 0 to 3. */
    {SIM_SKYLAKE_NO_SMT, 8, 9, {0xc4, 0xc4, 0xc4, 0xc4, 0x1d1, 0x1d1, 0x1d1, 0x1d1, 0xc4}},
    {SIM_SKYLAKE_NO_SMT, 4, 5, {0x1d1, 0x1d1, 0x1d1, 0x1d1, 0x1d1}},
    /* Cycles take counter 3 if they come first, and stay there. */
    {SIM_MIPS74K, 2, 3, {0x00, 0x84, 0x85}},
    {SIM_MIPS74K, 4, 5, {0x84, 0x85, 0x00, 0x01, 0x04}},
    {SIM_AMD, 6, 7, {0x76, 0x76, 0x76, 0x76, 0x76, 0x76, 0x76}},
};

START_TEST(a_driver_admits_what_its_counters_allow)
{
    SIM(sim, .model = groups[_i].model);
    kernel_handle leader = open_alone(sim, RAW(groups[_i].codes[0]), 0);

    for (size_t i = 1; i < groups[_i].count; i++) {
        kernel_handle member = open_member(sim, RAW(groups[_i].codes[i]), 0, leader);

        ck_assert_msg(i < groups[_i].admitted ? member >= 0 : member == -EINVAL, "event %zu", i);
    }
    work_a_second(sim);
    assert_true_count(sim, leader, RAW(groups[_i].codes[0]), EVERYWHERE);
}
END_TEST

START_TEST(every_model_with_a_working_pmu_counts_instructions)
{
    SIM(sim, .model = (enum sim_model)_i, .cpus = "0,5");
    kernel_handle event = open_alone(sim, HARDWARE(INSTRUCTIONS), 5);

    work_a_second(sim);
    if (_i == SIM_NO_PMU)
        ck_assert_int_eq(event, -ENOENT);
    else if (_i == SIM_DEAD_PMU)
        ck_assert(read_count(sim, event) == 0 && read_values(sim, event).running_ns == NS_PER_S);
    else
        assert_true_count(sim, event, HARDWARE(INSTRUCTIONS), (struct sim_scope){.cpus = "5"});
}
END_TEST

START_TEST(xtensa_admits_a_group_that_never_runs)
{
    SIM(sim, .model = SIM_XTENSA);
    kernel_handle leader = open_alone(sim, HARDWARE(CPU_CYCLES), 0);

    ck_assert_int_eq(open_alone(sim, RAW(0x101f0), 0), -EINVAL);
    for (int i = 0; i < 8; i++)
        ck_assert_int_ge(open_member(sim, HARDWARE(CPU_CYCLES), 0, leader), 0);
    work_a_second(sim);
    ck_assert_uint_eq(read_values(sim, leader).running_ns, 0);
}
END_TEST

START_TEST(mips_takes_no_software_leader)
{
    SIM(sim, .model = SIM_MIPS74K);

    ck_assert_int_eq(open_member(sim, RAW(0), 0, open_alone(sim, SOFTWARE(DUMMY), 0)), -EINVAL);
}
END_TEST

START_TEST(a_cortex_a9_counts_0_for_what_it_lists_but_lacks)
{
    SIM(sim, .model = SIM_CORTEX_A9);
    struct event_code user = HARDWARE(INSTRUCTIONS);
    kernel_handle lacking = open_alone(sim, RAW(0x08), 0);

    user.exclude_kernel = true;
    work_a_second(sim);
    assert_file(sim, PMUS "armv7_cortex_a9/events/inst_retired", "event=0x08");
    ck_assert_double_eq(read_count(sim, lacking), 0);
    ck_assert_int_eq(open_alone(sim, user, 0), -EINVAL);
}
END_TEST

START_TEST(intel_has_two_offcore_registers)
{
    SIM(sim, .model = SIM_SKYLAKE);
    struct event_code code = {PERF_TYPE_RAW, 0x1b7, .config1 = 1};
    kernel_handle leader = open_alone(sim, code, 0);

    ck_assert_int_ge(open_member(sim, code, 0, leader), 0);
    code.config1++;
    ck_assert_int_ge(open_member(sim, code, 0, leader), 0);
    code.config1++;
    ck_assert_int_eq(open_member(sim, code, 0, leader), -EINVAL);
}
END_TEST

START_TEST(a_threads_event_counts_on_its_own_type_of_core)
{
    SIM(sim, .model = SIM_INTEL_HYBRID, .cpus = "0-3");
    pid_t thread = sim_spawn_process(sim, (struct sim_process){0});
    const struct event_code atom_cycles = {PERF_TYPE_HARDWARE, .config = (uint64_t)ATOM_TYPE << 32};
    kernel_handle on_core = open_on_thread(sim, HARDWARE(CPU_CYCLES), thread);
    kernel_handle on_atom = open_on_thread(sim, atom_cycles, thread);

    assert_file(sim, PMUS "cpu_atom/cpus", "2-3");
    ck_assert_int_eq(open_alone(sim, atom_cycles, 0), -ENOENT);
    for (int cpu = 1; cpu < 4; cpu++) {
        unsigned load = sim_add_load(sim, cpu, &(struct sim_load){.thread = thread});

        sim_advance(sim, NS_PER_S);
        sim_stop_load(sim, load);
    }
    ck_assert_uint_eq(read_values(sim, on_core).enabled_ns, 3 * NS_PER_S);
    ck_assert_uint_eq(read_values(sim, on_core).running_ns, NS_PER_S);
    assert_true_count(sim, on_atom, atom_cycles, (struct sim_scope){.process = thread});
}
END_TEST

START_TEST(uncore_events_move_within_their_package_and_die_with_it)
{
    SIM(sim, .model = SIM_SKYLAKE, .cpus = "0-3", .packages = 2);
    kernel_handle event = open_alone(sim, ENERGY, 2);

    assert_file(sim, PMUS "power/cpumask", "0,2");
    sim_advance(sim, NS_PER_S);
    sim_set_cpu_online(sim, 2, false);
    sim_advance(sim, NS_PER_S);
    assert_file(sim, PMUS "power/cpumask", "0,3");
    assert_file(sim, "/sys/devices/system/cpu/cpu2/topology/core_id", NULL);
    assert_true_count(sim, event, ENERGY, (struct sim_scope){.cpus = "2-3"});
    sim_set_cpu_online(sim, 3, false);
    sim_set_cpu_online(sim, 3, true);
    sim_advance(sim, NS_PER_S);
    ck_assert_uint_eq(read_values(sim, event).running_ns, 2 * NS_PER_S);
}
END_TEST

START_TEST(hibernation_kills_events_without_a_notice)
{
    SIM(sim, .cpus = "0-1");
    kernel_handle first = open_alone(sim, HARDWARE(CPU_CYCLES), 0);
    kernel_handle second = open_alone(sim, HARDWARE(CPU_CYCLES), 1);

    work_a_second(sim);
    sim_hibernate(sim);
    sim_advance(sim, NS_PER_S);
    ck_assert_uint_eq(kernel_take_notices(sim), 0);
    ck_assert(read_count(sim, first) == 4e9 && read_count(sim, second) == 2e9);
    ck_assert_double_eq(sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE), 8e9);
}
END_TEST

START_TEST(competitors_and_the_watchdog_take_counters)
{
    SIM(sim, .model = SIM_AMD, .nmi_watchdog = true);
    unsigned flexible = sim_add_competitor(sim, (struct sim_competitor){.events = 5});
    kernel_handle event = open_alone(sim, HARDWARE(CPU_CYCLES), 0);

    sim_advance(sim, NS_PER_S);
    ck_assert_double_eq(sim_competitor_coverage(sim, flexible), 0.5);
    sim_remove_competitor(sim, flexible);
    sim_add_competitor(sim, (struct sim_competitor){.events = 5, .pinned = true});
    sim_advance(sim, NS_PER_S);
    ck_assert_uint_eq(read_values(sim, event).running_ns, NS_PER_S / 2);
}
END_TEST

START_TEST(privilege_follows_the_paranoid_level)
{
    static const int highest_level[] = {
        [SIM_SYS_ADMIN] = 3, [SIM_PERFMON] = 2, [SIM_UNPRIVILEGED] = 0};

    for (int level = -1; level <= 3; level++) {
        SIM(sim, .paranoid = level, .privilege = (enum sim_privilege)_i);

        ck_assert_int_eq(open_alone(sim, SOFTWARE(DUMMY), 0),
                         level > highest_level[_i] ? -EACCES : 0);
    }
}
END_TEST

START_TEST(calls_cost_time_are_counted_and_fail_on_request)
{
    SIM(sim, .descriptor_limit = 2, .cgroup_v1_only = true);
    uint64_t start = kernel_now(sim);
    const int expected[] = {0, -EIO, 1, -EMFILE};

    sim_set_call_cost(sim, 20 * NS_PER_US);
    sim_fail_calls(sim, 2, 1, EIO);
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        ck_assert_int_eq(open_alone(sim, SOFTWARE(DUMMY), 0), expected[i]);
    ck_assert_uint_eq(kernel_now(sim) - start, 80 * NS_PER_US);
    ck_assert(sim_counts(sim).opens == 4 && sim_counts(sim).events == 2);
    ck_assert_int_eq(kernel_cgroup_watch(sim, ""), -ENOTSUP);
}
END_TEST

START_TEST(a_thousand_sparse_cpus_have_their_places)
{
    SIM(sim, .cpus = "0-511,4096-4607", .offline = "1", .packages = 2, .nodes = 4,
        .threads_per_core = 2);

    assert_file(sim, "/sys/devices/system/cpu/online", "0,2-511,4096-4607");
    assert_file(sim, "/sys/devices/system/cpu/cpu4099/topology/physical_package_id", "1");
    assert_file(sim, "/sys/devices/system/cpu/cpu4099/topology/core_id", "1");
    assert_file(sim, "/sys/devices/system/node/node3/cpulist", "4352-4607");
    ck_assert_int_eq(open_alone(sim, SOFTWARE(DUMMY), 1), -ENODEV);
    work_a_second(sim);
    ck_assert_double_eq(sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE), 1023 * 2e9);
}
END_TEST

void add_machine_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_driver_admits_what_its_counters_allow, 0, ARRAY_LENGTH(groups));
    tcase_add_loop_test(tests, every_model_with_a_working_pmu_counts_instructions, 0,
                        SIM_MODEL_COUNT);
    tcase_add_test(tests, xtensa_admits_a_group_that_never_runs);
    tcase_add_test(tests, mips_takes_no_software_leader);
    tcase_add_test(tests, a_cortex_a9_counts_0_for_what_it_lists_but_lacks);
    tcase_add_test(tests, intel_has_two_offcore_registers);
    tcase_add_test(tests, a_threads_event_counts_on_its_own_type_of_core);
    tcase_add_test(tests, uncore_events_move_within_their_package_and_die_with_it);
    tcase_add_test(tests, hibernation_kills_events_without_a_notice);
    tcase_add_test(tests, competitors_and_the_watchdog_take_counters);
    tcase_add_loop_test(tests, privilege_follows_the_paranoid_level, SIM_SYS_ADMIN,
                        SIM_UNPRIVILEGED + 1);
    tcase_add_test(tests, calls_cost_time_are_counted_and_fail_on_request);
    tcase_add_test(tests, a_thousand_sparse_cpus_have_their_places);
}
