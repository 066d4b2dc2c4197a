/* The alarm, files, software events and hotplug. */
#include "tests/contract/contract.h"

#define A_WHILE (10 * NS_PER_MS)
#define PATIENCE (30 * NS_PER_S)

START_TEST(the_alarm_fires_once_and_never_early)
{
    uint64_t deadline = kernel_now(kernel) + A_WHILE;

    kernel_set_alarm(kernel, deadline);
    ck_assert_uint_eq(await_notices(PATIENCE), KERNEL_NOTICE_ALARM);
    ck_assert_uint_ge(kernel_now(kernel), deadline);
    ck_assert_uint_eq(await_notices(A_WHILE), 0);
}
END_TEST

START_TEST(an_alarm_in_the_past_fires_and_a_cleared_one_does_not)
{
    kernel_set_alarm(kernel, 0);
    ck_assert_uint_eq(await_notices(PATIENCE), KERNEL_NOTICE_ALARM);
    kernel_set_alarm(kernel, kernel_now(kernel) + 10 * A_WHILE);
    kernel_set_alarm(kernel, KERNEL_NEVER);
    ck_assert_uint_eq(await_notices(12 * A_WHILE), 0);
}
END_TEST

static int find_type(void *context, const char *name)
{
    (void)context;
    ck_assert_int_ne(name[0], '.');
    return strcmp(name, "type") == 0 ? 7 : 0;
}

START_TEST(files_are_trimmed_and_a_visitor_ends_a_listing)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    const char *folder = "/sys/bus/event_source/devices/software";

    buffer_append_text(&text, "stale");
    ck_assert_int_eq(kernel_read_file(kernel, "/sys/bus/event_source/devices/software/type", &text),
                     0);
    ck_assert_str_eq(buffer_text(&text), "1");
    ck_assert_int_eq(kernel_read_file(kernel, folder, &text), -EISDIR);
    ck_assert_int_eq(kernel_read_file(kernel, "/sys/no-such-file", &text), -ENOENT);
    ck_assert_int_eq(kernel_list_folder(kernel, folder, find_type, NULL), 7);
    ck_assert_int_eq(kernel_list_folder(kernel, "/sys/no-such-folder", find_type, NULL), -ENOENT);
}
END_TEST

/* A dummy that leads a clock and a second dummy. */
static struct group open_clock(int cpu)
{
    struct kernel_event_request request = disabled(on_cpu(SOFTWARE(DUMMY)));

    request.cpu = cpu;

    struct group group = open_group(request, 1);

    join(&group, SOFTWARE(CPU_CLOCK));
    join(&group, SOFTWARE(DUMMY));
    return group;
}

START_TEST(a_group_counts_once_enabled_and_reads_in_the_order_of_joining)
{
    struct group group = open_clock(HOME_CPU);

    pass_time(A_WHILE);
    ck_assert_uint_eq(read_group(&group).values[1], 0);
    enable(&group);
    pass_time(A_WHILE);

    struct kernel_group_values values = read_event(group.events[2]);

    ck_assert_uint_eq(values.count, 3);
    ck_assert_uint_eq(values.values[0] + values.values[2], 0);
    ck_assert_uint_gt(values.values[1], A_WHILE / 2);
    ck_assert(always_ran(&group));
    ck_assert_uint_eq(kernel_handle_count(kernel), 3);
    close_group(&group);
    ck_assert_uint_eq(kernel_handle_count(kernel), 0);
}
END_TEST

static void assert_frozen(kernel_handle event)
{
    struct kernel_group_values before = read_event(event);

    pass_time(A_WHILE);

    struct kernel_group_values after = read_event(event);

    ck_assert_uint_gt(before.running_ns, 0);
    ck_assert_uint_eq(after.enabled_ns, before.enabled_ns);
    ck_assert_uint_eq(after.running_ns, before.running_ns);
    ck_assert_mem_eq(after.values, before.values, before.count * sizeof(before.values[0]));
}

START_TEST(disabling_stops_the_enabled_time_too)
{
    struct group group = open_clock(HOME_CPU);

    enable(&group);
    pass_time(A_WHILE);
    disable(&group);
    assert_frozen(group.events[0]);
}
END_TEST

START_TEST(closing_a_leader_leaves_its_members_counting_apart)
{
    struct group group = open_clock(HOME_CPU);

    enable(&group);
    kernel_close(kernel, group.events[0]);

    struct kernel_group_values before = read_event(group.events[1]);

    pass_time(A_WHILE);
    ck_assert_uint_eq(before.count, 1);
    ck_assert_uint_gt(read_event(group.events[1]).values[0], before.values[0] + A_WHILE / 2);
}
END_TEST

START_TEST(bad_requests_are_refused_and_leave_no_handle)
{
    struct group group = open_clock(HOME_CPU);
    struct kernel_event_request request = on_cpu(SOFTWARE(DUMMY));

    request.leader = group.events[1];
    ck_assert_int_eq(kernel_event_open(kernel, &request), -EINVAL);
    request = pinned(request);
    request.leader = group.events[0];
    ck_assert_int_eq(kernel_event_open(kernel, &request), -EINVAL);
    request = on_cpu(SOFTWARE(DUMMY));
    request.cpu = 8191;
    ck_assert_int_eq(kernel_event_open(kernel, &request), -EINVAL);
    ck_assert_int_eq(try_to_join(&group, (struct event_code){PERF_TYPE_SOFTWARE, .config = 999}),
                     -ENOENT);
    ck_assert_uint_eq(kernel_handle_count(kernel), 3);
}
END_TEST

START_TEST(an_offline_cpu_is_announced_and_opens_nothing)
{
    struct kernel_event_request request = on_cpu(SOFTWARE(DUMMY));

    request.cpu = SPARE_CPU;
    world_set_cpu_online(kernel, SPARE_CPU, false);

    unsigned notices = await_notices(PATIENCE);
    kernel_handle event = kernel_event_open(kernel, &request);

    world_set_cpu_online(kernel, SPARE_CPU, true);
    ck_assert_uint_eq(notices, KERNEL_NOTICE_CPUS);
    ck_assert_int_eq(event, -ENODEV);
    ck_assert_uint_eq(await_notices(PATIENCE), KERNEL_NOTICE_CPUS);
    ck_assert_int_ge(kernel_event_open(kernel, &request), 0);
}
END_TEST

static void assert_hotplug_kills(const struct group *group)
{
    enable(group);
    pass_time(A_WHILE);

    uint64_t counted = read_group(group).values[1];

    world_set_cpu_online(kernel, SPARE_CPU, false);
    world_set_cpu_online(kernel, SPARE_CPU, true);
    ck_assert_uint_eq(read_group(group).count, 1);
    ck_assert_uint_eq(read_event(group->events[1]).count, 1);
    ck_assert_uint_gt(counted, 0);
    ck_assert_uint_ge(read_event(group->events[1]).values[0], counted);

    struct group fresh = open_group(group->request, 1);

    enable(&fresh);
    assert_frozen(group->events[0]);
    assert_frozen(group->events[1]);

    uint64_t ran = running_ns(group);

    enable(group);
    pass_time(A_WHILE);
    ck_assert_uint_eq(running_ns(group), ran);
    ck_assert(always_ran(&fresh));
}

START_TEST(hotplug_kills_software_groups_for_good_and_leaves_members_readable)
{
    struct group group = open_clock(SPARE_CPU);

    assert_hotplug_kills(&group);
}
END_TEST

START_TEST(hotplug_kills_hardware_groups_too)
{
    struct kernel_event_request request = disabled(on_cpu(FILLER));

    request.cpu = SPARE_CPU;

    struct group group = open_group(request, 1);

    join(&group, CYCLES);
    assert_hotplug_kills(&group);
}
END_TEST

void add_basic_tests(TCase *tests)
{
    add_test(tests, the_alarm_fires_once_and_never_early, 0);
    add_test(tests, an_alarm_in_the_past_fires_and_a_cleared_one_does_not, 0);
    add_test(tests, files_are_trimmed_and_a_visitor_ends_a_listing, NEED_COUNTING);
    add_test(tests, a_group_counts_once_enabled_and_reads_in_the_order_of_joining, NEED_COUNTING);
    add_test(tests, disabling_stops_the_enabled_time_too, NEED_COUNTING);
    add_test(tests, closing_a_leader_leaves_its_members_counting_apart, NEED_COUNTING);
    add_test(tests, bad_requests_are_refused_and_leave_no_handle, NEED_COUNTING);
    add_test(tests, an_offline_cpu_is_announced_and_opens_nothing, NEED_HOTPLUG);
    add_test(tests, hotplug_kills_software_groups_for_good_and_leaves_members_readable,
             NEED_HOTPLUG);
    add_test(tests, hotplug_kills_hardware_groups_too, NEED_HOTPLUG | NEED_PMU);
}
