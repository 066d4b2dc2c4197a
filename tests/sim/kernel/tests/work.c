/* Each kind of work has its breakdown, and today's CPUs count it by their drivers' rules. */
#include "tests/sim/kernel/tests/support.h"

#define SLOTS RAW(0x400)
#define TOPDOWN_RETIRING RAW(0x8000)
#define AMD_FLOPS RAW(0x1f03)
#define CACHE(cache, result)                                                                       \
    ((struct event_code){PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_##cache |               \
                                                       PERF_COUNT_HW_CACHE_RESULT_##result << 16})

static const enum sim_model counting_models[] = {
    SIM_ARM64, SIM_CORTEX_A15,      SIM_SKYLAKE, SIM_MIPS74K,
    SIM_AMD,   SIM_SAPPHIRE_RAPIDS, SIM_ZEN4,    SIM_NEOVERSE_V2,
};

static void work_a_second(struct kernel *sim, enum sim_work work, enum sim_shape shape)
{
    sim_set_load(sim, SIM_ALL_CPUS, &(struct sim_load){.shape = shape, .work = work});
    sim_advance(sim, NS_PER_S);
}

static double ratio(struct kernel *sim, struct event_code part, struct event_code whole)
{
    return sim_truth(sim, part, EVERYWHERE) / sim_truth(sim, whole, EVERYWHERE);
}

static void assert_between(double value, double least, double most)
{
    ck_assert_double_gt(value, least);
    ck_assert_double_lt(value, most);
}

START_TEST(misses_are_a_plausible_part_of_accesses)
{
    for (enum sim_work work = 0; work < SIM_WORK_COUNT; work++) {
        SIM(sim, .model = counting_models[_i], .seed = work);

        work_a_second(sim, work, SIM_STEADY);
        assert_between(ratio(sim, HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES)), 0.15, 6);
        assert_between(ratio(sim, HARDWARE(BRANCH_INSTRUCTIONS), HARDWARE(INSTRUCTIONS)), 0.1, 0.3);
        assert_between(ratio(sim, HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS)), 0, 0.3);
        assert_between(ratio(sim, CACHE(L1D, MISS), CACHE(L1D, ACCESS)), 0.005, 0.4);
        if (counting_models[_i] != SIM_MIPS74K)
            assert_between(ratio(sim, HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES)), 0, 0.8);
    }
}
END_TEST

START_TEST(slots_add_up_through_noise_and_bursts)
{
    static const uint64_t uses[] = {0x1000001a0, 0x100001ea0, 0x1000060a0, 0x7aa};
    SIM(sim, .model = SIM_ZEN4, .cpus = "0-1", .threads_per_core = 2);
    double sum = 0;

    work_a_second(sim, (enum sim_work)_i, SIM_BURSTS);
    for (size_t i = 0; i < ARRAY_LENGTH(uses); i++)
        sum += ratio(sim, RAW(uses[i]), HARDWARE(CPU_CYCLES));
    ck_assert_double_eq_tol(sum, 6, 1e-4);
}
END_TEST

START_TEST(work_that_misses_the_cache_waits_for_memory_and_loads_its_controllers)
{
    SIM(sim, .model = SIM_SAPPHIRE_RAPIDS, .cpus = "0-3", .packages = 2);
    const struct event_code reads = {12, .config = 0xcf05};
    kernel_handle busy = open_alone(sim, reads, 0);
    kernel_handle quiet = open_alone(sim, reads, 2);

    sim_set_load(sim, 1, &(struct sim_load){.work = SIM_MEMORY_BOUND});
    sim_advance(sim, NS_PER_S);

    struct sim_breakdown breakdown = sim_true_breakdown(sim, (struct sim_scope){.cpus = "1"});

    ck_assert_double_eq_tol(breakdown.shares[SIM_MEMORY_STALLS], 0.72, 0.002);
    ck_assert_double_eq_tol(1000 * ratio(sim, RAW(0x20d1), HARDWARE(INSTRUCTIONS)), 40, 0.5);
    assert_true_count(sim, busy, reads, (struct sim_scope){.cpus = "0-1"});
    ck_assert_double_eq_tol((read_count(sim, busy) - read_count(sim, quiet)) / breakdown.llc_misses,
                            0.75, 0.01);
}
END_TEST

START_TEST(topdown_events_need_slots_as_their_leader_and_take_no_counter)
{
    SIM(sim, .model = SIM_SAPPHIRE_RAPIDS);
    kernel_handle dummy = open_alone(sim, SOFTWARE(DUMMY), 0);
    kernel_handle slots = open_alone(sim, SLOTS, 0);

    ck_assert_int_eq(open_alone(sim, TOPDOWN_RETIRING, 0), -EINVAL);
    ck_assert_int_ge(open_member(sim, SLOTS, 0, dummy), 0);
    ck_assert_int_eq(open_member(sim, TOPDOWN_RETIRING, 0, dummy), -EINVAL);
    ck_assert_int_eq(open_member(sim, RAW(0x1008000), 0, slots), -EINVAL);
    for (uint64_t i = 0; i < 8; i++) {
        ck_assert_int_ge(open_member(sim, RAW(0x8000 + 0x100 * i), 0, slots), 0);
        ck_assert_int_ge(open_member(sim, RAW(0xc5), 0, slots), 0);
    }
    ck_assert_int_eq(open_member(sim, TOPDOWN_RETIRING, 0, slots), -EINVAL);
    ck_assert_int_eq(open_member(sim, RAW(0xc5), 0, slots), -EINVAL);
    ck_assert_int_ge(open_member(sim, HARDWARE(CPU_CYCLES), 0, slots), 0);
}
END_TEST

START_TEST(a_topdown_event_counts_its_leaders_modes_and_dies_with_it)
{
    SIM(sim, .model = SIM_SAPPHIRE_RAPIDS);
    struct event_code user_slots = {PERF_TYPE_RAW, 0x400, .exclude_kernel = true};
    kernel_handle slots = open_alone(sim, user_slots, 0);
    kernel_handle retiring = open_member(sim, TOPDOWN_RETIRING, 0, slots);
    struct kernel_group_values values;

    work_a_second(sim, SIM_ORDINARY, SIM_STEADY);
    values = read_values(sim, slots);
    ck_assert_double_eq_tol((double)values.values[1] / (double)values.values[0], 64 / 255.0, 5e-4);
    kernel_close(sim, slots);
    kernel_event_enable(sim, retiring);
    ck_assert_int_eq(kernel_event_read(sim, retiring, &values), -ENODATA);
}
END_TEST

START_TEST(amds_flop_event_takes_two_counters)
{
    SIM(sim, .model = SIM_ZEN4);
    kernel_handle leader = open_alone(sim, RAW(0xc3), 0);

    ck_assert_int_ge(open_member(sim, AMD_FLOPS, 0, leader), 0);
    ck_assert_int_ge(open_member(sim, AMD_FLOPS, 0, leader), 0);
    ck_assert_int_eq(open_member(sim, AMD_FLOPS, 0, leader), -EINVAL);
    ck_assert_int_ge(open_member(sim, RAW(0xc2), 0, leader), 0);
    ck_assert_int_eq(open_member(sim, RAW(0xc1), 0, leader), -EINVAL);
}
END_TEST

void add_work_tests(TCase *tests)
{
    tcase_add_loop_test(tests, misses_are_a_plausible_part_of_accesses, 0,
                        ARRAY_LENGTH(counting_models));
    tcase_add_loop_test(tests, slots_add_up_through_noise_and_bursts, 0, SIM_WORK_COUNT);
    tcase_add_test(tests, work_that_misses_the_cache_waits_for_memory_and_loads_its_controllers);
    tcase_add_test(tests, topdown_events_need_slots_as_their_leader_and_take_no_counter);
    tcase_add_test(tests, a_topdown_event_counts_its_leaders_modes_and_dies_with_it);
    tcase_add_test(tests, amds_flop_event_takes_two_counters);
}
