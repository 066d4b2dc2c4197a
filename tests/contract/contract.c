#include "tests/contract/contract.h"

#include <poll.h>
#include <stdio.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

struct kernel *kernel;

struct kernel_event_request on_cpu(struct event_code code)
{
    return (struct kernel_event_request){
        .code = code, .cpu = HOME_CPU, .cgroup = KERNEL_NO_HANDLE, .leader = KERNEL_NO_HANDLE};
}

struct kernel_event_request on_thread(struct event_code code, pid_t thread)
{
    struct kernel_event_request request = on_cpu(code);

    request.cpu = -1;
    request.thread = thread;
    return request;
}

struct kernel_event_request on_cgroup(struct event_code code, const char *path)
{
    struct kernel_event_request request = on_cpu(code);
    struct kernel_cgroup cgroup;

    request.cgroup = kernel_cgroup_open(kernel, path, &cgroup);
    ck_assert_int_ge(request.cgroup, 0);
    return request;
}

struct kernel_event_request pinned(struct kernel_event_request request)
{
    request.pinned = true;
    return request;
}

struct kernel_event_request disabled(struct kernel_event_request request)
{
    request.disabled = true;
    return request;
}

int try_to_join(struct group *group, struct event_code code)
{
    struct kernel_event_request request = group->request;

    request.code = code;
    request.leader = group->events[0];
    request.disabled = request.pinned = request.enable_on_exec = false;
    ck_assert_uint_lt(group->size, ARRAY_LENGTH(group->events));

    kernel_handle member = kernel_event_open(kernel, &request);

    if (member < 0)
        return member;
    group->events[group->size++] = member;
    return 0;
}

void join(struct group *group, struct event_code code)
{
    ck_assert_int_eq(try_to_join(group, code), 0);
}

struct group open_group(struct kernel_event_request request, size_t size)
{
    struct group group = {request, 1, {kernel_event_open(kernel, &request)}};

    ck_assert_int_ge(group.events[0], 0);
    while (group.size < size)
        join(&group, request.code);
    return group;
}

void close_group(struct group *group)
{
    while (group->size)
        kernel_close(kernel, group->events[--group->size]);
}

/* Check writes to a file at each assertion that passes, which is slow in a guest. */
static void require(int status, const char *action)
{
    if (status < 0)
        ck_abort_msg("cannot %s an event: %s", action, strerror(-status));
}

void enable(const struct group *group)
{
    require(kernel_event_enable(kernel, group->events[0]), "enable");
}

void disable(const struct group *group)
{
    require(kernel_event_disable(kernel, group->events[0]), "disable");
}

struct kernel_group_values read_event(kernel_handle event)
{
    struct kernel_group_values values;

    require(kernel_event_read(kernel, event, &values), "read");
    return values;
}

struct kernel_group_values read_group(const struct group *group)
{
    return read_event(group->events[0]);
}

uint64_t running_ns(const struct group *group)
{
    return read_group(group).running_ns;
}

bool always_ran(const struct group *group)
{
    struct kernel_group_values values = read_group(group);

    return values.running_ns > 0 && values.running_ns == values.enabled_ns;
}

void pass_time(uint64_t ns)
{
    world_sleep_until(kernel, kernel_now(kernel) + ns);
}

unsigned await_notices(uint64_t ns)
{
    struct pollfd notices = {kernel_notice_descriptor(kernel), POLLIN, 0};

    for (uint64_t end = kernel_now(kernel) + ns; poll(&notices, 1, 0) != 1; pass_time(NS_PER_MS)) {
        if (kernel_now(kernel) >= end)
            return 0;
    }
    return kernel_take_notices(kernel);
}

size_t general_counters(void)
{
    struct group trial = open_group(on_cpu(FILLER), 1);

    while (try_to_join(&trial, FILLER) == 0)
        continue;

    size_t counters = trial.size;

    close_group(&trial);
    return counters;
}

static int read_tick_ms(void *context, const char *pmu)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    char path[128];

    (void)context;
    snprintf(path, sizeof(path), PMU_FOLDER "/%s/perf_event_mux_interval_ms", pmu);
    if (strncmp(pmu, "arm", 3) != 0 || kernel_read_file(kernel, path, &text) < 0)
        return 0;
    return (int)strtol(text.data, NULL, 10);
}

uint64_t tick_ns(void)
{
    int milliseconds = kernel_list_folder(kernel, PMU_FOLDER, read_tick_ms, NULL);

    ck_assert_int_gt(milliseconds, 0);
    return (uint64_t)milliseconds * NS_PER_MS;
}

void add_test(TCase *tests, const TTest *test, unsigned needs)
{
    const char *lack = world_lacks(needs);

    if (lack)
        skip_test(test, lack);
    else
        tcase_add_test(tests, test);
}

static void start(void)
{
    kernel = world_start();
}

static void start_with_delegation(void)
{
    kernel = world_start_with_delegation();
}

static void stop(void)
{
    world_stop(kernel);
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("contract", &tests);

    world_prepare(tests);
    tcase_add_checked_fixture(tests, start, stop);
    add_basic_tests(tests);
    add_target_tests(tests);
    add_counter_tests(tests);
    add_rotation_tests(tests);

    TCase *attribution = suite_add_case(suite, "attribution");

    world_prepare(attribution);
    tcase_add_checked_fixture(attribution, start_with_delegation, stop);
    add_attribution_tests(attribution);
    return suite;
}
