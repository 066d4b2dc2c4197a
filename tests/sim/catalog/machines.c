/* Detection, counters found by trial, and CPUs that come and go. */
#include "daemon/arch/backend.h"
#include "tests/sim/catalog/fixture.h"

#define INTEL_FIXED (FIXED_COUNTER(0) | FIXED_COUNTER(1) | FIXED_COUNTER(2))

static const struct {
    enum sim_model sim;
    const char *model;
    counter_mask counters;
} machines[] = {
    {SIM_ARM64, "arm64", 0x3f | CYCLE_COUNTER},
    {SIM_CORTEX_A5, "armv7", 0x3 | CYCLE_COUNTER},
    {SIM_CORTEX_A7, "armv7", 0xf | CYCLE_COUNTER},
    {SIM_CORTEX_A8, "armv7", 0xf | CYCLE_COUNTER},
    {SIM_CORTEX_A9, "cortex-a9", 0x3f | CYCLE_COUNTER},
    {SIM_CORTEX_A15, "armv7", 0x3f | CYCLE_COUNTER},
    {SIM_SKYLAKE, "skylake", 0xf | INTEL_FIXED},
    {SIM_SKYLAKE_NO_SMT, "skylake", 0xff | INTEL_FIXED},
    {SIM_SKYLAKE_SERVER, "skylakex", 0xf | INTEL_FIXED},
    {SIM_MIPS74K, "mips74k", 0xf},
    {SIM_AMD, "zen1", 0x3f},
    {SIM_ZEN4, "zen4", 0x3f},
    {SIM_SAPPHIRE_RAPIDS, "sapphirerapids", 0xff | INTEL_FIXED | FIXED_COUNTER(3)},
    {SIM_SAPPHIRE_RAPIDS_VM, "sapphirerapids", 0xff | INTEL_FIXED},
    {SIM_NEOVERSE_V2, "neoverse-v2", 0x3f | CYCLE_COUNTER},
    {SIM_INTEL_HYBRID, "alderlake-p", 0xff | INTEL_FIXED | FIXED_COUNTER(3)},
    {SIM_BIG_LITTLE, "arm64", 0x3f | CYCLE_COUNTER},
    {SIM_POWER9, "generic", 0xf},
    {SIM_XTENSA, "xtensa", 0xff},
};

static const struct pmu *core(int cpu)
{
    const struct pmu *pmu = machine_core_pmu(fixture.machine, cpu);

    ck_assert_ptr_nonnull(pmu);
    return pmu;
}

static counter_mask free_counters(void)
{
    counter_mask counters;

    ck_assert_msg(machine_probe_free_counters(fixture.machine, 0, 0, &counters, &fixture.error),
                  "%s", fixture.error.message);
    return counters;
}

static unsigned hold(unsigned events, const struct event_code *code)
{
    return sim_add_competitor(
        fixture.sim, (struct sim_competitor){
                         .cpu = SIM_ALL_CPUS, .events = events, .code = code, .pinned = true});
}

static void set_online(int cpu, bool online)
{
    sim_set_cpu_online(fixture.sim, cpu, online);
    ck_assert_msg(machine_update(fixture.machine, &fixture.error), "%s", fixture.error.message);
}

START_TEST(each_model_is_detected_with_its_counters)
{
    fixture_start(machines[_i].sim);
    ck_assert_str_eq(core(0)->model, machines[_i].model);
    ck_assert_uint_eq(core(0)->counters, machines[_i].counters);
    ck_assert_uint_eq(free_counters(), machines[_i].counters);
    ck_assert_uint_eq(core(0)->filler.counters, core(0)->general);
    ck_assert_int_eq(pmu_free_reference(core(0), core(0)->counters).counters != 0,
                     core(0)->counters != core(0)->general);
    ck_assert_uint_eq(core(0)->tick_ns, 4 * NS_PER_MS);
}
END_TEST

START_TEST(a_busy_pmu_has_its_full_size)
{
    counter_mask counters = machines[_i].counters;

    fixture_prepare((struct sim_machine){.model = machines[_i].sim, .cpus = "0-3"});
    sim_add_competitor(fixture.sim,
                       (struct sim_competitor){.cpu = 0,
                                               .events = counter_count(counters & GENERAL_COUNTERS),
                                               .pinned = true});
    fixture_attach();
    ck_assert_uint_eq(core(0)->counters, counters);
    ck_assert_uint_eq(free_counters() & GENERAL_COUNTERS, 0);
    ck_assert_ptr_null(fixture_event("instructions")->reason);
}
END_TEST

START_TEST(a_pmu_that_checks_no_groups_grows_when_a_competitor_leaves)
{
    fixture_prepare((struct sim_machine){.model = SIM_XTENSA});

    unsigned competitor = hold(8, NULL);

    fixture_attach();
    ck_assert_uint_eq(free_counters(), 0);

    struct encoding early = fixture_part("cycles");

    sim_remove_competitor(fixture.sim, competitor);
    ck_assert_uint_eq(free_counters(), 0xff);
    ck_assert_uint_eq(core(0)->counters, 0xff);
    ck_assert_uint_eq(early.counters & 0xff, 0xff);
}
END_TEST

START_TEST(the_free_counters_are_of_the_right_class)
{
    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE, .nmi_watchdog = true});
    fixture_attach();
    ck_assert_uint_eq(core(0)->counters & ~free_counters(), FIXED_COUNTER(1));

    fixture_start(SIM_SKYLAKE_NO_SMT);
    hold(3, &(struct event_code){.type = PERF_TYPE_RAW, .config = 0x01d1});
    ck_assert_uint_eq(free_counters(), 0xf1 | INTEL_FIXED);

    fixture_start(SIM_MIPS74K);
    hold(2, &(struct event_code){.type = PERF_TYPE_RAW, .config = 0x84});
    ck_assert_uint_eq(free_counters(), 0x5);
}
END_TEST

START_TEST(without_a_pmu_the_software_events_remain)
{
    static const enum sim_model models[] = {SIM_NO_PMU, SIM_DEAD_PMU};

    fixture_start(models[_i]);
    ck_assert_ptr_null(machine_core_pmu(fixture.machine, 0));

    const struct selected_event *events = fixture_select(NAMES("basic"))->events;

    assert_holds(events[0].reason, "virtual PMU");
    assert_holds(events[1].reason, "virtual PMU");
    ck_assert(!events[2].reason && !events[3].reason);
    assert_unsupported("cpu/event=0x3c,umask=1/", "virtual PMU");
    ck_assert_uint_eq(fixture.selection->events->parts->code.config, 0x13c);
}
END_TEST

/* The last one counts about 400 instructions a second. */
static const double losses[] = {1, 0.99, 1 - 2e-7};

START_TEST(a_pmu_that_misses_known_work_counts_nothing)
{
    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE, .pmu_loss = losses[_i]});
    sim_set_call_cost(fixture.sim, 100 * NS_PER_MS);
    fixture_attach();
    assert_unsupported("instructions", "does not count");
}
END_TEST

START_TEST(a_pmu_that_refuses_cycles_is_judged_by_their_raw_code)
{
    struct sim_machine machine = {.model = SIM_SKYLAKE, .hides_generic_events = true};

    fixture_prepare(machine);
    fixture_attach();
    ck_assert_uint_eq(fixture_part("rc4").counters, 0xf);

    machine.pmu_loss = 1;
    fixture_prepare(machine);
    fixture_attach();
    assert_unsupported("rc4", "does not count");
    assert_unsupported("L1-dcache-loads", "does not count");
}
END_TEST

START_TEST(events_that_need_different_counters_of_an_unknown_cpu_share_a_group)
{
    fixture_start(SIM_POWER9);
    ck_assert_uint_eq(fixture_explain(NULL, NAMES("cache-references", "cache-misses", "branches",
                                                  "dTLB-load-misses"))
                          ->group_count,
                      1);
    ck_assert_uint_eq(
        fixture_explain(NULL, NAMES("branches", "branch-misses", "iTLB-load-misses"))->group_count,
        3);
    ck_assert_uint_eq(fixture_part("L1-icache-loads").counters, 0xf);
}
END_TEST

START_TEST(a_daemon_that_may_not_count_says_what_it_needs)
{
    fixture_prepare((struct sim_machine){.paranoid = 3, .privilege = SIM_PERFMON});
    fixture_attach();
    ck_assert_int_eq(machine_pmu(fixture.machine, 1)->condition, PMU_DENIED);
    assert_refused("page-fautls", ERROR_UNKNOWN_EVENT, "page-faults");
    assert_refused("page-faults", ERROR_PERMISSION_DENIED, "CAP_SYS_ADMIN");
    assert_holds(fixture_explain(NULL, NAMES("cycles"))->selection->events->reason,
                 "CAP_SYS_ADMIN");
    ck_assert_ptr_null(fixture_explain("arm64", NAMES("cycles"))->selection->events->reason);
}
END_TEST

START_TEST(each_type_of_core_has_its_own_part)
{
    static const enum sim_model models[] = {SIM_INTEL_HYBRID, SIM_BIG_LITTLE};

    fixture_start(models[_i]);

    const struct selected_event *cycles = fixture_event("cycles");
    const struct event_code *codes[] = {&cycles->parts[0].code, &cycles->parts[1].code};

    ck_assert(!cycles->reason && cycles->part_count == 2 && core(0) != core(3));
    ck_assert(cycles->parts[0].pmu != cycles->parts[1].pmu);
    /* Equal codes would both count a task on the same type of core. */
    ck_assert(codes[0]->type != codes[1]->type || codes[0]->config != codes[1]->config);
    ck_assert(cycles->parts[0].counters == cycles->parts[0].pmu->reference.counters);
    ck_assert_uint_eq(fixture_explain(NULL, NAMES("ipc"))->group_count, 2);
}
END_TEST

START_TEST(an_event_of_one_type_of_core_is_not_passed_off_as_the_whole)
{
    fixture_prepare((struct sim_machine){.model = SIM_BIG_LITTLE, .cpus = "0-3"});
    sim_set_file(fixture.sim, DEVICES "armv8_cortex_a53/events/inst_spec", NULL);
    sim_set_file(fixture.sim, DEVICES "armv8_cortex_a72/events/inst_spec", "event=0x1b");
    fixture_attach();
    assert_unsupported("arch:inst_spec", "armv8_cortex_a72/arch:inst_spec/");
    ck_assert_ptr_eq(fixture_part("armv8_cortex_a72/arch:inst_spec/").pmu, core(3));
}
END_TEST

START_TEST(a_type_of_core_that_comes_online_late_gets_its_counters)
{
    fixture_prepare(
        (struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-3", .offline = "2-3"});
    fixture_attach();

    const struct selected_event *early = fixture_event("cycles");

    ck_assert(!early->reason && early->part_count == 2);
    set_online(3, true);
    ck_assert_uint_eq(core(3)->counters, 0x3f | INTEL_FIXED);
    for (size_t i = 0; i < early->part_count; i++)
        ck_assert_uint_eq(early->parts[i].counters & early->parts[i].pmu->counters,
                          early->parts[i].pmu->reference.counters);
    set_online(3, false);
    ck_assert_str_eq(core(3)->name, "cpu_atom");
}
END_TEST

START_TEST(places_and_uncore_cpus_follow_hotplug)
{
    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE,
                                         .cpus = "0-3,64-67",
                                         .offline = "67",
                                         .isolated = "1",
                                         .nohz_full = "2",
                                         .packages = 2,
                                         .nodes = 2,
                                         .threads_per_core = 2});
    fixture_attach();

    const struct pmu *power = fixture_part("power/energy-pkg/").pmu;

    ck_assert(cpuset_has(&power->cpus, 64) && cpuset_count(&power->cpus) == 2);
    ck_assert_uint_eq(machine_isolated(fixture.machine)->words[0], 0x6);
    set_online(64, false);
    set_online(67, true);
    ck_assert(!cpuset_has(&power->cpus, 64) && cpuset_count(&power->cpus) == 2);
    ck_assert(machine_place(fixture.machine, 64).package == 1 &&
              machine_place(fixture.machine, 64).node == 1);
    ck_assert_int_eq(machine_place(fixture.machine, 67).core,
                     machine_place(fixture.machine, 66).core);
    ck_assert_int_ne(machine_place(fixture.machine, 67).core,
                     machine_place(fixture.machine, 65).core);
    ck_assert_ptr_eq(core(67), core(0));
}
END_TEST

START_TEST(cores_of_different_clusters_stay_apart_though_their_ids_repeat)
{
    fixture_prepare((struct sim_machine){.model = SIM_BIG_LITTLE, .cpus = "0-1"});
    sim_set_file(fixture.sim, "/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0");
    sim_set_file(fixture.sim, "/sys/devices/system/cpu/cpu1/topology/thread_siblings_list", "1");
    sim_set_file(fixture.sim, "/sys/devices/system/cpu/cpu1/topology/core_id", "0");
    fixture_attach();
    ck_assert_int_ne(machine_place(fixture.machine, 0).core,
                     machine_place(fixture.machine, 1).core);
}
END_TEST

START_TEST(an_unknown_cpu_has_its_constraints_learnt)
{
    fixture_prepare((struct sim_machine){.model = SIM_SKYLAKE_NO_SMT});
    sim_set_file(fixture.sim, "/proc/cpuinfo",
                 "vendor_id : GenuineIntel\ncpu family : 6\nmodel : 250");
    fixture_attach();
    ck_assert_str_eq(core(0)->model, "generic");
    ck_assert_uint_eq(fixture_part("r01d1").counters, 0x0f);
    ck_assert_uint_eq(fixture_part("r3f24").counters, 0xff);
    ck_assert_uint_eq(fixture_part("ref-cycles").counters, FIXED_COUNTER(2));
    ck_assert_uint_eq(fixture_part("r3c:u").counters, 0xff | FIXED_COUNTER(1));
    ck_assert_uint_eq(fixture_part("LLC-loads").counters, 0x03);
    assert_same_event(NAMES("instructions", "rc0", "r5300c0", "cpu/instructions/"));
}
END_TEST

START_TEST(trials_take_no_counter_and_are_remembered)
{
    fixture_start(machines[_i].sim);

    unsigned competitor = sim_add_competitor(
        fixture.sim, (struct sim_competitor){.cpu = 0, .events = counter_count(core(0)->general)});

    sim_set_call_cost(fixture.sim, 5 * NS_PER_MS);
    fixture_select(NAMES("basic", "cache", "branch", "tlb"));
    ck_assert_double_eq(sim_competitor_coverage(fixture.sim, competitor), 1);

    uint64_t opens = sim_counts(fixture.sim).opens;

    fixture_select(NAMES("basic", "cache", "branch", "tlb"));
    ck_assert_uint_eq(sim_counts(fixture.sim).opens, opens);
}
END_TEST

void add_machine_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_model_is_detected_with_its_counters, 0, ARRAY_LENGTH(machines));
    /* All but Xtensa, which has the next test. */
    tcase_add_loop_test(tests, a_busy_pmu_has_its_full_size, 0, ARRAY_LENGTH(machines) - 1);
    tcase_add_test(tests, a_pmu_that_checks_no_groups_grows_when_a_competitor_leaves);
    tcase_add_test(tests, the_free_counters_are_of_the_right_class);
    tcase_add_loop_test(tests, without_a_pmu_the_software_events_remain, 0, 2);
    tcase_add_loop_test(tests, a_pmu_that_misses_known_work_counts_nothing, 0,
                        ARRAY_LENGTH(losses));
    tcase_add_test(tests, a_pmu_that_refuses_cycles_is_judged_by_their_raw_code);
    tcase_add_test(tests, events_that_need_different_counters_of_an_unknown_cpu_share_a_group);
    tcase_add_test(tests, a_daemon_that_may_not_count_says_what_it_needs);
    tcase_add_loop_test(tests, each_type_of_core_has_its_own_part, 0, 2);
    tcase_add_test(tests, an_event_of_one_type_of_core_is_not_passed_off_as_the_whole);
    tcase_add_test(tests, a_type_of_core_that_comes_online_late_gets_its_counters);
    tcase_add_test(tests, places_and_uncore_cpus_follow_hotplug);
    tcase_add_test(tests, cores_of_different_clusters_stay_apart_though_their_ids_repeat);
    tcase_add_test(tests, an_unknown_cpu_has_its_constraints_learnt);
    tcase_add_loop_test(tests, trials_take_no_counter_and_are_remembered, 0,
                        ARRAY_LENGTH(machines));
}
