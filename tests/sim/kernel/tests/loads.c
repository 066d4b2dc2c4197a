/* Loads have the shapes that they promise, and counters agree with the truth. */
#include <math.h>

#include "base/random.h"
#include "tests/sim/kernel/tests/support.h"

static double rows[] = {8e6, 4e6, 1000, 4e6, 1e6, 3000, 0, 0, 0};
static const struct sim_recording recording = {3, 3, rows};

static const struct sim_load shapes[] = {
    {.shape = SIM_STEADY},
    {SIM_PERIODIC, .period_ns = 16666667, .duty = 0.3, .phase_ns = 1234567},
    {.shape = SIM_PHASES},
    {.shape = SIM_BURSTS},
    {SIM_STEP, .period_ns = NS_PER_S},
};

static double truth_in(struct kernel *sim, struct event_code code, uint64_t from, uint64_t length)
{
    return sim_truth(sim, code, (struct sim_scope){.from = from, .to = from + length});
}

/* Starts a load, lets 15 s pass, and returns when it started. */
static uint64_t run_load(struct kernel *sim, const struct sim_load *load)
{
    sim_set_load(sim, 0, load);
    sim_advance(sim, 15 * NS_PER_S);
    return kernel_now(sim) - 15 * NS_PER_S;
}

START_TEST(a_counter_equals_the_truth_however_it_is_read)
{
    SIM(sim, .seed = 1);
    struct random random = {1};
    kernel_handle event = open_alone(sim, HARDWARE(CACHE_MISSES), 0);
    double last = 0;

    sim_set_load(sim, 0, &shapes[_i]);
    for (int i = 0; i < 200; i++) {
        sim_advance(sim, random_below(&random, i % 2 ? 50 * NS_PER_MS : 100));
        ck_assert_double_ge(read_count(sim, event), last);
        last = read_count(sim, event);
    }
    assert_true_count(sim, event, HARDWARE(CACHE_MISSES), EVERYWHERE);
}
END_TEST

START_TEST(rotating_copies_of_an_event_add_up_to_the_truth)
{
    SIM(sim, .model = SIM_CORTEX_A7);
    kernel_handle copies[3];
    double sum = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(copies); i++)
        copies[i] = open_alone(sim, HARDWARE(CPU_CYCLES), 0);
    run_load(sim, &shapes[_i]);
    for (size_t i = 0; i < ARRAY_LENGTH(copies); i++) {
        ck_assert_uint_eq(read_values(sim, copies[i]).running_ns, 5 * NS_PER_S);
        sum += read_count(sim, copies[i]);
    }
    ck_assert_double_eq(sum, sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE));
}
END_TEST

START_TEST(the_seed_alone_decides_the_counts)
{
    double counts[3];

    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
        SIM(sim, .seed = i / 2);

        run_load(sim, &shapes[_i]);
        counts[i] = sim_truth(sim, RAW(0x40), EVERYWHERE);
    }
    ck_assert(counts[0] == counts[1] && counts[1] != counts[2]);
}
END_TEST

START_TEST(each_millisecond_has_noise_of_its_own)
{
    SIM(sim, .seed = 2);
    uint64_t start = run_load(sim, &shapes[SIM_STEADY]);
    double mean = sim_truth(sim, HARDWARE(INSTRUCTIONS), EVERYWHERE) / 15000;
    double squares = 0;
    double products = 0;
    double previous = 0;

    start += NS_PER_MS - start % NS_PER_MS;
    for (uint64_t i = 0; i < 4000; i++) {
        double deviation =
            truth_in(sim, HARDWARE(INSTRUCTIONS), start + i * NS_PER_MS, NS_PER_MS) / mean - 1;

        squares += deviation * deviation;
        products += deviation * previous;
        previous = deviation;
    }
    ck_assert_double_eq_tol(sqrt(squares / 4000), 0.03, 0.002);
    ck_assert_double_eq_tol(products / squares, 0, 0.06);
}
END_TEST

START_TEST(an_idle_cpu_halts_unless_it_is_like_qemu)
{
    SIM(sim, .cycles_run_while_idle = _i);

    run_load(sim, &(struct sim_load){SIM_PERIODIC, .period_ns = 20 * NS_PER_MS, .duty = 0.25});
    ck_assert_double_eq_tol(sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE) / 30e9,
                            _i ? 1 : 0.25075, 1e-6);
}
END_TEST

START_TEST(phases_change_every_rate_but_that_of_cycles)
{
    SIM(sim, .seed = 3);
    uint64_t start = run_load(sim, &shapes[SIM_PHASES]);
    double least = INFINITY;
    double most = 0;

    for (uint64_t time = start; time < kernel_now(sim); time += NS_PER_S) {
        least = fmin(least, truth_in(sim, RAW(0x40), time, NS_PER_S));
        most = fmax(most, truth_in(sim, RAW(0x40), time, NS_PER_S));
        ck_assert_double_eq(truth_in(sim, HARDWARE(CPU_CYCLES), time, NS_PER_S), 2e9);
    }
    ck_assert_double_gt(most / least, 1.3);
}
END_TEST

START_TEST(bursts_fill_a_tenth_and_events_drift_apart_within_them)
{
    SIM(sim, .seed = 4);
    uint64_t start = run_load(sim, &(struct sim_load){.shape = SIM_BURSTS, .noise = -1});
    double least = INFINITY;
    double most = 0;

    ck_assert_double_eq_tol(sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE) / 30e9, 0.1, 0.01);
    for (uint64_t time = start; time < start + 50 * NS_PER_MS; time += NS_PER_MS / 2) {
        if (truth_in(sim, HARDWARE(CPU_CYCLES), time, NS_PER_MS / 2) < 1e6)
            continue;

        double ratio = truth_in(sim, RAW(0x40), time, NS_PER_MS / 2) /
                       truth_in(sim, RAW(0x41), time, NS_PER_MS / 2);

        least = fmin(least, ratio);
        most = fmax(most, ratio);
    }
    ck_assert_double_gt(most / least, 1.2);
}
END_TEST

START_TEST(a_step_falls_to_a_thousandth)
{
    SIM(sim, .seed = 5);
    uint64_t start = run_load(sim, &shapes[SIM_STEP]);
    double busy = truth_in(sim, HARDWARE(INSTRUCTIONS), start, NS_PER_S);

    ck_assert_double_eq_tol(
        busy / truth_in(sim, HARDWARE(INSTRUCTIONS), start + NS_PER_S, NS_PER_S), 1000, 10);
}
END_TEST

START_TEST(a_huge_rate_passes_63_bits_and_then_wraps)
{
    SIM(sim, .seed = 0);
    kernel_handle event = open_alone(sim, HARDWARE(CPU_CYCLES), 0);

    sim_set_load(sim, 0, &(struct sim_load){.scale = 1e8});
    sim_advance(sim, 50 * NS_PER_S);
    ck_assert_double_eq_tol(read_count(sim, event), 1e19, 1e6);
    sim_advance(sim, 50 * NS_PER_S);
    ck_assert_double_eq_tol(read_count(sim, event), 2e19 - 0x1p64, 1e6);
    ck_assert_double_eq_tol(sim_truth(sim, HARDWARE(CPU_CYCLES), EVERYWHERE), 2e19, 1e6);
}
END_TEST

START_TEST(the_two_modes_add_up)
{
    SIM(sim, .seed = 6);
    struct event_code user = HARDWARE(INSTRUCTIONS);
    struct event_code kernel = user;

    user.exclude_kernel = kernel.exclude_user = true;

    kernel_handle in_user = open_alone(sim, user, 0);
    kernel_handle in_kernel = open_alone(sim, kernel, 0);

    run_load(sim, &shapes[SIM_BURSTS]);
    assert_true_count(sim, in_user, user, EVERYWHERE);
    ck_assert_double_eq(read_count(sim, in_user) + read_count(sim, in_kernel),
                        sim_truth(sim, HARDWARE(INSTRUCTIONS), EVERYWHERE));
}
END_TEST

START_TEST(a_cgroup_and_a_family_get_their_own_share_of_a_cpu)
{
    SIM(sim, .cpus = "0-1");
    pid_t parent = sim_spawn_process(sim, (struct sim_process){0});
    kernel_handle family = open_on_thread(sim, RAW(0x40), parent);
    pid_t child = sim_spawn_process(sim, (struct sim_process){.parent = parent});
    struct kernel_event_request request = {.code = RAW(0x40), .leader = KERNEL_NO_HANDLE};

    sim_create_cgroup(sim, "a/b", 0);
    sim_create_cgroup(sim, "ab", 0);
    request.cgroup = kernel_cgroup_open(sim, "a", &(struct kernel_cgroup){0});

    kernel_handle cgroup = kernel_event_open(sim, &request);

    sim_add_load(sim, 0, &(struct sim_load){.cgroup = "ab"});
    sim_add_load(sim, 0,
                 &(struct sim_load){SIM_PERIODIC, .period_ns = 10 * NS_PER_MS, .duty = 0.2,
                                    .thread = child, .cgroup = "a/b"});
    sim_add_load(sim, 1, &(struct sim_load){.thread = sim_spawn_thread(sim, parent)});
    sim_advance(sim, NS_PER_S);
    sim_exit(sim, child);
    sim_advance(sim, NS_PER_S);
    assert_true_count(sim, cgroup, RAW(0x40), (struct sim_scope){.cgroup = "a"});
    assert_true_count(sim, family, RAW(0x40), (struct sim_scope){.process = parent});
    ck_assert_uint_eq(read_values(sim, cgroup).enabled_ns, 200 * NS_PER_MS);
    ck_assert_uint_eq(read_values(sim, family).enabled_ns, 2200 * NS_PER_MS);
}
END_TEST

START_TEST(a_setuid_program_ends_the_counting)
{
    SIM(sim, .seed = 0);
    pid_t process = sim_spawn_process(sim, (struct sim_process){.owner = 1000});
    kernel_handle event = open_on_thread(sim, SOFTWARE(TASK_CLOCK), process);
    struct kernel_task task;

    sim_add_load(sim, 0, &(struct sim_load){.thread = process});
    sim_advance(sim, NS_PER_S);
    sim_exec_setuid(sim, process);
    sim_advance(sim, NS_PER_S);
    ck_assert_double_eq(read_count(sim, event), 1e9);
    ck_assert_int_eq(kernel_task_describe(sim, process, &task), 0);
    ck_assert_uint_eq(task.owner, 0);
}
END_TEST

START_TEST(a_reused_pid_is_another_task)
{
    SIM(sim, .seed = 0);
    pid_t process = sim_spawn_process(sim, (struct sim_process){0});
    kernel_handle event = open_on_thread(sim, SOFTWARE(TASK_CLOCK), process);
    struct kernel_task first;
    struct kernel_task second;

    ck_assert_int_eq(kernel_task_describe(sim, process, &first), 0);
    sim_exit(sim, process);
    sim_reap(sim, process);
    ck_assert_int_eq(sim_spawn_process(sim, (struct sim_process){.id = process}), process);
    run_load(sim, &(struct sim_load){.thread = process});
    ck_assert_int_eq(kernel_task_describe(sim, process, &second), 0);
    ck_assert_uint_gt(second.start_time, first.start_time);
    ck_assert_double_eq(read_count(sim, event), 0);
}
END_TEST

START_TEST(a_recording_is_replayed_a_row_for_each_tick)
{
    SIM(sim, .seed = 1);
    const uint64_t tick_ns = 4 * NS_PER_MS;
    uint64_t start = run_load(sim, &(struct sim_load){SIM_RECORDED, .recording = &recording});
    uint64_t fourth = start - start % tick_ns + 3 * tick_ns;

    for (size_t row = 0; row < 3; row++) {
        uint64_t from = fourth + row * tick_ns;

        ck_assert_double_eq_tol(truth_in(sim, HARDWARE(CPU_CYCLES), from, tick_ns), rows[3 * row],
                                2);
        ck_assert_double_eq_tol(truth_in(sim, HARDWARE(CACHE_MISSES), from, tick_ns),
                                rows[3 * row + 2], 2);
    }
}
END_TEST

START_TEST(loads_that_share_a_cpu_leave_it_half_idle_and_run_in_their_own_time)
{
    SIM(sim, .seed = 1);
    const struct sim_load loads[] = {{SIM_STEP, .cgroup = "a", .period_ns = NS_PER_S},
                                     {.cgroup = "b"}};

    sim_create_cgroup(sim, "a", 0);
    sim_create_cgroup(sim, "b", 0);
    sim_share_cpu(sim, 0, loads, 2, 20 * NS_PER_S);
    sim_advance(sim, 20 * NS_PER_S);
    ck_assert_double_eq_tol(sim_truth(sim, HARDWARE(CPU_CYCLES), (struct sim_scope){.cgroup = "a"}),
                            2e9, 2e7);
    ck_assert_double_eq_tol(sim_truth(sim, HARDWARE(CPU_CYCLES), (struct sim_scope){.cgroup = "b"}),
                            1e10, 1e9);
}
END_TEST

void add_load_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_counter_equals_the_truth_however_it_is_read, 0,
                        ARRAY_LENGTH(shapes));
    tcase_add_loop_test(tests, rotating_copies_of_an_event_add_up_to_the_truth, 0,
                        ARRAY_LENGTH(shapes));
    tcase_add_loop_test(tests, the_seed_alone_decides_the_counts, 0, ARRAY_LENGTH(shapes));
    tcase_add_test(tests, each_millisecond_has_noise_of_its_own);
    tcase_add_loop_test(tests, an_idle_cpu_halts_unless_it_is_like_qemu, 0, 2);
    tcase_add_test(tests, phases_change_every_rate_but_that_of_cycles);
    tcase_add_test(tests, bursts_fill_a_tenth_and_events_drift_apart_within_them);
    tcase_add_test(tests, a_step_falls_to_a_thousandth);
    tcase_add_test(tests, a_recording_is_replayed_a_row_for_each_tick);
    tcase_add_test(tests, loads_that_share_a_cpu_leave_it_half_idle_and_run_in_their_own_time);
    tcase_add_test(tests, a_huge_rate_passes_63_bits_and_then_wraps);
    tcase_add_test(tests, the_two_modes_add_up);
    tcase_add_test(tests, a_cgroup_and_a_family_get_their_own_share_of_a_cpu);
    tcase_add_test(tests, a_setuid_program_ends_the_counting);
    tcase_add_test(tests, a_reused_pid_is_another_task);
}
