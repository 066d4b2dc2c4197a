/* Events on threads and on cgroups. */
#include "tests/contract/contract.h"

#define A_WHILE (10 * NS_PER_MS)

/* Makes a process work, and returns how much a group's leader counted meanwhile. */
static uint64_t count_work(const struct group *group, pid_t process)
{
    uint64_t before = read_group(group).values[0];

    world_work(kernel, process, A_WHILE);
    return read_group(group).values[0] - before;
}

START_TEST(a_threads_times_advance_only_while_it_runs)
{
    pid_t process = world_spawn(kernel, NULL);
    struct group group = open_group(on_thread(SOFTWARE(TASK_CLOCK), process), 1);

    pass_time(A_WHILE);
    ck_assert_uint_eq(read_group(&group).enabled_ns, 0);
    ck_assert_uint_gt(count_work(&group, process), A_WHILE / 2);
    ck_assert(always_ran(&group));
}
END_TEST

START_TEST(later_children_inherit_a_group_and_earlier_ones_do_not)
{
    pid_t parent = world_spawn(kernel, NULL);
    pid_t earlier = world_fork(kernel, parent);
    struct group group = open_group(on_thread(SOFTWARE(TASK_CLOCK), parent), 2);
    pid_t later = world_fork(kernel, parent);

    ck_assert_uint_eq(count_work(&group, earlier), 0);
    ck_assert_uint_gt(count_work(&group, later), A_WHILE / 2);
    ck_assert_uint_gt(read_group(&group).values[1], A_WHILE / 2);
    disable(&group);
    ck_assert_uint_eq(count_work(&group, later), 0);
    enable(&group);
    ck_assert_uint_gt(count_work(&group, later), A_WHILE / 2);
}
END_TEST

START_TEST(counts_stay_readable_after_the_family_has_ended)
{
    pid_t parent = world_spawn(kernel, NULL);
    struct kernel_event_request request = on_thread(SOFTWARE(TASK_CLOCK), parent);
    struct group group = open_group(request, 2);
    pid_t child = world_fork(kernel, parent);
    uint64_t counted = count_work(&group, parent) + count_work(&group, child);

    world_kill(kernel, child);
    world_kill(kernel, parent);

    struct kernel_group_values values = read_group(&group);

    ck_assert_uint_eq(values.count, 2);
    ck_assert_uint_ge(values.values[0], counted);
    ck_assert_uint_gt(values.values[1], A_WHILE);
    ck_assert_int_eq(kernel_event_open(kernel, &request), -ESRCH);
}
END_TEST

START_TEST(a_group_that_grew_after_it_was_inherited_is_useless)
{
    pid_t parent = world_spawn(kernel, NULL);
    struct group group = open_group(on_thread(SOFTWARE(TASK_CLOCK), parent), 1);
    struct kernel_group_values values;

    world_fork(kernel, parent);

    /* Which of the two it is depends on whether the two threads have swapped their contexts. */
    int status = try_to_join(&group, SOFTWARE(TASK_CLOCK));

    if (status != -EINVAL)
        ck_assert_int_eq(kernel_event_read(kernel, group.events[0], &values), -ECHILD);
}
END_TEST

START_TEST(enable_on_exec_waits_for_the_exec)
{
    pid_t process = world_spawn(kernel, NULL);
    struct kernel_event_request request = disabled(on_thread(SOFTWARE(TASK_CLOCK), process));

    request.enable_on_exec = true;

    struct group group = open_group(request, 2);

    ck_assert_uint_eq(count_work(&group, process), 0);
    world_exec(kernel, process);
    ck_assert(always_ran(&group));
    ck_assert_uint_gt(read_group(&group).values[1], 0);
    ck_assert_int_eq(kernel_event_open(kernel, &request), -ESRCH);
}
END_TEST

START_TEST(user_mode_has_no_context_switches_and_does_not_bind_the_clock)
{
    pid_t process = world_spawn(kernel, NULL);
    struct event_code clock = SOFTWARE(TASK_CLOCK);
    struct event_code switches = SOFTWARE(CONTEXT_SWITCHES);
    struct group all_switches = open_group(on_thread(switches, process), 1);

    clock.exclude_user = switches.exclude_kernel = true;

    struct group user_switches = open_group(on_thread(switches, process), 1);
    struct group kernel_clock = open_group(on_thread(clock, process), 1);

    ck_assert_uint_gt(count_work(&kernel_clock, process), A_WHILE * 9 / 10);
    ck_assert_uint_gt(read_group(&all_switches).values[0], 0);
    ck_assert_uint_eq(read_group(&user_switches).values[0], 0);
}
END_TEST

static int add_id(void *context, pid_t thread)
{
    *(pid_t *)context += thread;
    return 0;
}

START_TEST(a_family_is_listed_and_a_zombie_is_described)
{
    pid_t stranger = world_spawn(kernel, NULL);
    pid_t parent = world_spawn(kernel, NULL);
    pid_t child = world_fork(kernel, parent);
    pid_t grandchild = world_fork(kernel, child);
    pid_t sum = 0;
    struct kernel_task task;

    ck_assert_int_eq(kernel_task_list_tree(kernel, parent, add_id, &sum), 0);
    ck_assert_int_eq(sum, parent + child + grandchild);
    ck_assert_int_eq(kernel_task_describe(kernel, child, &task), 0);
    ck_assert(task.process == child && !task.zombie && !task.nested_namespace);
    world_exec(kernel, stranger);
    ck_assert_int_eq(kernel_task_describe(kernel, stranger, &task), 0);
    ck_assert(task.zombie);
    world_kill(kernel, stranger);
    ck_assert_int_eq(kernel_task_describe(kernel, stranger, &task), -ESRCH);
    ck_assert_int_eq(kernel_task_list_tree(kernel, stranger, add_id, &sum), -ESRCH);
}
END_TEST

static struct cgroup_path create_cgroup(const char *name)
{
    struct cgroup_path path = world_cgroup(name);

    world_create_cgroup(kernel, path.text);
    return path;
}

START_TEST(a_cgroups_times_advance_only_while_it_or_a_descendant_runs)
{
    struct cgroup_path outer_path = create_cgroup("outer");
    struct cgroup_path inner_path = create_cgroup("outer/inner");
    pid_t in_outer = world_spawn(kernel, outer_path.text);
    pid_t in_inner = world_spawn(kernel, inner_path.text);
    struct group outer = open_group(on_cgroup(SOFTWARE(CPU_CLOCK), outer_path.text), 1);
    struct group inner = open_group(on_cgroup(SOFTWARE(CPU_CLOCK), inner_path.text), 1);

    world_work(kernel, world_spawn(kernel, NULL), A_WHILE);
    ck_assert_uint_eq(read_group(&outer).enabled_ns, 0);
    ck_assert_uint_gt(count_work(&outer, in_outer), A_WHILE / 2);
    ck_assert_uint_eq(read_group(&inner).enabled_ns, 0);
    ck_assert_uint_gt(count_work(&outer, in_inner), A_WHILE / 2);
    ck_assert_uint_gt(read_group(&inner).values[0], A_WHILE / 2);
    ck_assert(always_ran(&outer) && always_ran(&inner));
}
END_TEST

START_TEST(a_removed_cgroup_stays_readable_and_its_namesake_is_another)
{
    struct cgroup_path path = create_cgroup("brief");
    pid_t process = world_spawn(kernel, path.text);
    struct group group = open_group(on_cgroup(SOFTWARE(CPU_CLOCK), path.text), 1);
    uint64_t counted = count_work(&group, process);
    struct kernel_cgroup first;
    struct kernel_cgroup second;

    ck_assert_int_eq(kernel_cgroup_describe(kernel, path.text, &first), 0);
    world_kill(kernel, process);
    world_remove_cgroup(kernel, path.text);
    ck_assert_uint_ge(read_group(&group).values[0], counted);
    ck_assert_int_eq(kernel_cgroup_describe(kernel, path.text, &second), -ENOENT);
    ck_assert_int_eq(kernel_event_open(kernel, &group.request), -ENOENT);
    create_cgroup("brief");
    ck_assert_int_eq(kernel_cgroup_describe(kernel, path.text, &second), 0);
    ck_assert_uint_ne(first.id, second.id);
    ck_assert_uint_eq(count_work(&group, world_spawn(kernel, path.text)), 0);
}
END_TEST

START_TEST(a_watch_hears_of_children_only)
{
    struct cgroup_path top = create_cgroup("top");
    int watch = kernel_cgroup_watch(kernel, top.text);

    ck_assert_int_ge(watch, 0);
    ck_assert_int_eq(kernel_cgroup_watch(kernel, top.text), watch);
    create_cgroup("top/child");
    ck_assert_uint_eq(await_notices(0), KERNEL_NOTICE_CGROUPS);
    world_remove_cgroup(kernel, create_cgroup("top/child/grandchild").text);
    ck_assert_uint_eq(await_notices(0), 0);
    world_remove_cgroup(kernel, world_cgroup("top/child").text);
    ck_assert_uint_eq(await_notices(0), KERNEL_NOTICE_CGROUPS);
    kernel_cgroup_unwatch(kernel, watch);
    create_cgroup("top/child");
    ck_assert_uint_eq(await_notices(0), 0);
}
END_TEST

static void note_change(void *text, int watch, const char *name, enum kernel_cgroup_change change)
{
    buffer_printf(text, "%d%c%s ", watch, change == KERNEL_CGROUP_CREATED ? '+' : '-', name);
}

START_TEST(changes_name_their_cgroups_in_order)
{
    int watch = kernel_cgroup_watch(kernel, create_cgroup("top").text);
    CLEANUP(buffer_free) struct buffer heard = {0};
    CLEANUP(buffer_free) struct buffer expected = {0};

    world_remove_cgroup(kernel, create_cgroup("top/a").text);
    create_cgroup("top/b");
    ck_assert_uint_eq(await_notices(0), KERNEL_NOTICE_CGROUPS);
    ck_assert_int_eq(kernel_cgroup_take_changes(kernel, note_change, &heard), 0);
    ck_assert_int_eq(kernel_cgroup_take_changes(kernel, note_change, &heard), 0);
    buffer_printf(&expected, "%d+a %d-a %d+b ", watch, watch, watch);
    ck_assert_str_eq(buffer_text(&heard), buffer_text(&expected));
}
END_TEST

START_TEST(a_cgroups_usage_shows_that_a_descendant_has_run)
{
    struct cgroup_path outer = create_cgroup("outer");
    struct cgroup_path inner = create_cgroup("outer/inner");
    struct kernel_cgroup_usage usage;

    ck_assert_int_eq(kernel_cgroup_usage(kernel, outer.text, &usage), 0);
    ck_assert(usage.cpu_ns == 0 && !usage.populated);
    world_work(kernel, world_spawn(kernel, inner.text), A_WHILE);
    ck_assert_int_eq(kernel_cgroup_usage(kernel, outer.text, &usage), 0);
    ck_assert_uint_gt(usage.cpu_ns, A_WHILE / 2);
    ck_assert_int_eq(kernel_cgroup_usage(kernel, world_cgroup("absent").text, &usage), -ENOENT);
}
END_TEST

void add_target_tests(TCase *tests)
{
    add_test(tests, a_threads_times_advance_only_while_it_runs, NEED_COUNTING);
    add_test(tests, later_children_inherit_a_group_and_earlier_ones_do_not, NEED_COUNTING);
    add_test(tests, counts_stay_readable_after_the_family_has_ended, NEED_COUNTING);
    add_test(tests, a_group_that_grew_after_it_was_inherited_is_useless, NEED_COUNTING);
    add_test(tests, enable_on_exec_waits_for_the_exec, NEED_COUNTING);
    add_test(tests, user_mode_has_no_context_switches_and_does_not_bind_the_clock, NEED_COUNTING);
    add_test(tests, a_family_is_listed_and_a_zombie_is_described, 0);
    add_test(tests, a_cgroups_times_advance_only_while_it_or_a_descendant_runs, NEED_CGROUPS);
    add_test(tests, a_removed_cgroup_stays_readable_and_its_namesake_is_another, NEED_CGROUPS);
    add_test(tests, a_watch_hears_of_children_only, NEED_CGROUPS);
    add_test(tests, changes_name_their_cgroups_in_order, NEED_CGROUPS);
    add_test(tests, a_cgroups_usage_shows_that_a_descendant_has_run, NEED_CGROUPS);
}
