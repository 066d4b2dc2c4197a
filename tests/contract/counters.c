/* Who gets the counters when they are scarce. */
#include "tests/contract/contract.h"

#define A_WHILE (50 * NS_PER_MS)

static bool has_lost(const struct group *group)
{
    struct kernel_group_values values;

    return kernel_event_read(kernel, group->events[0], &values) == -ENODATA;
}

START_TEST(a_full_group_refuses_a_member_but_takes_cycles)
{
    struct group group = open_group(on_cpu(FILLER), general_counters());

    ck_assert(group.size == 4 || group.size == 6);
    ck_assert_int_eq(try_to_join(&group, FILLER), -EINVAL);
    join(&group, CYCLES);
    pass_time(A_WHILE);
    ck_assert(always_ran(&group));
    ck_assert_uint_gt(read_group(&group).values[group.size - 1], 0);
}
END_TEST

START_TEST(a_disabled_leader_admits_one_member_too_many_and_never_runs)
{
    struct group group = open_group(disabled(on_cpu(FILLER)), general_counters() + 1);

    ck_assert_int_eq(try_to_join(&group, FILLER), -EINVAL);
    enable(&group);
    pass_time(A_WHILE);
    ck_assert_uint_ge(read_group(&group).enabled_ns, A_WHILE);
    ck_assert_uint_eq(running_ns(&group), 0);
}
END_TEST

START_TEST(members_join_and_leave_a_dummy_leader_without_loss)
{
    size_t counters = general_counters();
    struct group group = open_group(on_cpu(SOFTWARE(DUMMY)), 1);

    join(&group, CYCLES);
    pass_time(A_WHILE);

    struct kernel_group_values before = read_group(&group);

    while (try_to_join(&group, FILLER) == 0)
        continue;
    ck_assert_uint_eq(group.size, 2 + counters);
    ck_assert_uint_gt(read_event(group.events[2]).enabled_ns, A_WHILE);
    kernel_close(kernel, group.events[2]);
    pass_time(A_WHILE);

    struct kernel_group_values after = read_group(&group);
    double rate = (double)before.values[1] / (double)before.running_ns;

    ck_assert_uint_eq(after.count, 1 + counters);
    ck_assert(always_ran(&group));
    ck_assert_double_eq_tol((double)after.values[1] / (double)after.running_ns, rate, rate / 20);
}
END_TEST

START_TEST(the_first_hardware_member_puts_a_dummy_leader_back_as_it_was_opened)
{
    struct group group = open_group(disabled(on_cpu(SOFTWARE(DUMMY))), 1);

    enable(&group);
    join(&group, CYCLES);
    pass_time(A_WHILE);
    ck_assert_uint_eq(read_group(&group).values[1], 0);
    enable(&group);
    join(&group, FILLER);
    pass_time(A_WHILE);
    ck_assert_uint_ge(running_ns(&group), A_WHILE);
}
END_TEST

START_TEST(one_pinned_event_starves_a_full_group_and_its_software_member)
{
    size_t counters = general_counters();

    open_group(pinned(on_cpu(FILLER)), 1);

    struct group group = open_group(disabled(on_cpu(FILLER)), counters);

    join(&group, SOFTWARE(CPU_CLOCK));
    enable(&group);
    pass_time(A_WHILE);
    ck_assert_uint_eq(running_ns(&group), 0);
    ck_assert_uint_eq(read_group(&group).values[counters], 0);
}
END_TEST

START_TEST(a_pinned_group_that_loses_is_unreadable_until_enabled_again)
{
    struct group holder = open_group(pinned(on_cpu(FILLER)), general_counters());
    struct group loser = open_group(pinned(on_cpu(FILLER)), 1);

    ck_assert(has_lost(&loser));
    enable(&loser);
    ck_assert(has_lost(&loser));
    close_group(&holder);
    pass_time(A_WHILE);
    ck_assert(has_lost(&loser));
    enable(&loser);
    pass_time(A_WHILE);
    ck_assert_uint_ge(running_ns(&loser), A_WHILE);
}
END_TEST

START_TEST(a_pinned_group_that_loses_takes_the_later_ones_with_it)
{
    size_t counters = general_counters();
    struct group first = open_group(pinned(on_cpu(FILLER)), 1);
    struct group large = open_group(pinned(disabled(on_cpu(FILLER))), counters);
    struct group small = open_group(pinned(on_cpu(FILLER)), 1);

    ck_assert(!has_lost(&small));
    enable(&large);
    ck_assert(!has_lost(&first) && has_lost(&large) && has_lost(&small));
}
END_TEST

START_TEST(a_full_cpu_group_starves_a_thread_and_a_free_counter_serves_it_exactly)
{
    pid_t process = world_spawn(kernel, NULL);
    struct group cpu = open_group(on_cpu(FILLER), general_counters());
    struct group starved = open_group(on_thread(FILLER, process), 1);

    world_work(kernel, process, A_WHILE);
    ck_assert_uint_gt(read_group(&starved).enabled_ns, A_WHILE / 2);
    ck_assert_uint_eq(running_ns(&starved), 0);
    close_group(&starved);
    kernel_close(kernel, cpu.events[--cpu.size]);

    struct group served = open_group(on_thread(FILLER, process), 1);

    world_work(kernel, process, A_WHILE);
    ck_assert(always_ran(&served) && always_ran(&cpu));
}
END_TEST

START_TEST(a_threads_pinned_group_starves_the_cpus_while_it_runs)
{
    pid_t process = world_spawn(kernel, NULL);
    struct group cpu = open_group(on_cpu(FILLER), general_counters());
    struct group thread = open_group(pinned(on_thread(FILLER, process)), 1);

    world_work(kernel, process, A_WHILE);
    pass_time(A_WHILE);

    struct kernel_group_values values = read_group(&cpu);

    ck_assert(always_ran(&thread));
    ck_assert_uint_ge(values.enabled_ns - values.running_ns, A_WHILE * 9 / 10);
    ck_assert_uint_ge(values.running_ns, A_WHILE * 8 / 10);
}
END_TEST

START_TEST(a_threads_pinned_group_loses_to_the_cpus_when_it_runs)
{
    pid_t process = world_spawn(kernel, NULL);
    size_t counters = general_counters();
    struct group thread = open_group(pinned(on_thread(FILLER, process)), 1);
    struct group cpu = open_group(pinned(on_cpu(FILLER)), counters);

    ck_assert(!has_lost(&thread));
    world_work(kernel, process, A_WHILE);
    ck_assert(has_lost(&thread) && always_ran(&cpu));
}
END_TEST

static pid_t spawn_in_cgroup(struct cgroup_path *path)
{
    *path = world_cgroup("busy");
    world_create_cgroup(kernel, path->text);
    return world_spawn(kernel, path->text);
}

START_TEST(a_cgroup_takes_turns_from_the_cpu_only_while_it_is_busy)
{
    struct cgroup_path path;
    pid_t process = spawn_in_cgroup(&path);
    struct group cpu = open_group(on_cpu(FILLER), general_counters());
    struct group cgroup = open_group(on_cgroup(FILLER, path.text), 1);

    pass_time(A_WHILE);
    ck_assert(always_ran(&cpu));
    world_work(kernel, process, 4 * A_WHILE);

    struct kernel_group_values values = read_group(&cgroup);

    ck_assert_double_eq_tol((double)values.running_ns / (double)values.enabled_ns, 0.5, 0.1);
    values = read_group(&cpu);
    ck_assert_uint_gt(values.enabled_ns - values.running_ns, A_WHILE);
}
END_TEST

START_TEST(a_pinned_cgroup_group_is_exact_beside_rotating_cpu_groups)
{
    struct cgroup_path path;
    pid_t process = spawn_in_cgroup(&path);
    size_t share = general_counters() - 1;
    struct group first = open_group(on_cpu(FILLER), share);
    struct group second = open_group(on_cpu(FILLER), share);
    struct group cgroup = open_group(pinned(on_cgroup(FILLER, path.text)), 1);
    uint64_t before = running_ns(&first) + running_ns(&second);

    world_work(kernel, process, 4 * A_WHILE);
    ck_assert(always_ran(&cgroup));
    ck_assert_uint_gt(running_ns(&first) + running_ns(&second) - before, 4 * A_WHILE * 9 / 10);
    ck_assert(running_ns(&first) > A_WHILE && running_ns(&second) > A_WHILE);
}
END_TEST

void add_counter_tests(TCase *tests)
{
    add_test(tests, a_full_group_refuses_a_member_but_takes_cycles, NEED_PMU);
    add_test(tests, a_disabled_leader_admits_one_member_too_many_and_never_runs, NEED_PMU);
    add_test(tests, members_join_and_leave_a_dummy_leader_without_loss, NEED_PMU);
    add_test(tests, the_first_hardware_member_puts_a_dummy_leader_back_as_it_was_opened, NEED_PMU);
    add_test(tests, one_pinned_event_starves_a_full_group_and_its_software_member, NEED_PMU);
    add_test(tests, a_pinned_group_that_loses_is_unreadable_until_enabled_again, NEED_PMU);
    add_test(tests, a_pinned_group_that_loses_takes_the_later_ones_with_it, NEED_PMU);
    add_test(tests, a_full_cpu_group_starves_a_thread_and_a_free_counter_serves_it_exactly,
             NEED_PMU);
    add_test(tests, a_threads_pinned_group_starves_the_cpus_while_it_runs, NEED_PMU);
    add_test(tests, a_threads_pinned_group_loses_to_the_cpus_when_it_runs, NEED_PMU);
    add_test(tests, a_cgroup_takes_turns_from_the_cpu_only_while_it_is_busy,
             NEED_PMU | NEED_CGROUPS);
    add_test(tests, a_pinned_cgroup_group_is_exact_beside_rotating_cpu_groups,
             NEED_PMU | NEED_CGROUPS);
}
