/* The helper, as the kernel layer sees it. Each test is a process of its own, and may lose root. */
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/files.h"
#include "daemon/helper/protocol.h"
#include "daemon/kernel/state.h"
#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

static kernel_handle open_event(struct kernel *kernel, uint32_t type, kernel_handle leader)
{
    struct kernel_event_request request = {
        .code = {.type = type, .config = PERF_COUNT_SW_PAGE_FAULTS},
        .cgroup = KERNEL_NO_HANDLE,
        .leader = leader};

    return kernel_event_open(kernel, &request);
}

START_TEST(a_closed_member_leaves_its_group_at_once)
{
    struct kernel_group_values group;

    /* On one CPU the daemon often runs before the helper has finished its turn. */
    e2e_run_on_cpu((unsigned)sched_getcpu());

    struct kernel *kernel = kernel_start();
    kernel_handle leader = open_event(kernel, PERF_TYPE_SOFTWARE, KERNEL_NO_HANDLE);

    for (int i = 0; i < 200; i++) {
        kernel_handle member = open_event(kernel, PERF_TYPE_SOFTWARE, leader);

        kernel_close(kernel, member);
        ck_assert(kernel_event_read(kernel, leader, &group) == 0 && member >= 0 &&
                  group.count == 1);
    }
    kernel_free(kernel);
}
END_TEST

static bool refusing_guests;

long real_syscall(long number, ...) __asm__("__real_syscall");
long wrap_syscall(long number, ...) __asm__("__wrap_syscall");

/* Stands in for a driver that cannot count inside virtual machines. */
long wrap_syscall(long number, ...)
{
    va_list list;
    long rest[5];

    va_start(list, number);

    const struct perf_event_attr *first = va_arg(list, const void *);

    for (size_t i = 0; i < ARRAY_LENGTH(rest); i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (refusing_guests && number == SYS_perf_event_open && !first->exclude_guest) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return real_syscall(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

START_TEST(a_driver_that_must_leave_out_guests_still_counts)
{
    refusing_guests = true;

    struct kernel *kernel = kernel_start();

    ck_assert_int_ge(open_event(kernel, PERF_TYPE_SOFTWARE, KERNEL_NO_HANDLE), 0);
    kernel_free(kernel);
}
END_TEST

START_TEST(an_event_cannot_be_made_to_sample)
{
    struct kernel *kernel = kernel_start();
    kernel_handle event = open_event(kernel, PERF_TYPE_SOFTWARE, KERNEL_NO_HANDLE);
    uint64_t period = 1000;

    ck_assert_int_ge(event, 0);
    ck_assert(ioctl(event, PERF_EVENT_IOC_PERIOD, &period) < 0 && errno == EINVAL);
    kernel_free(kernel);
}
END_TEST

START_TEST(probes_tracepoints_and_breakpoints_are_refused)
{
    struct kernel *kernel = kernel_start();
    glob_t probes = {0};

    ck_assert_int_eq(open_event(kernel, PERF_TYPE_TRACEPOINT, KERNEL_NO_HANDLE), -EOPNOTSUPP);
    ck_assert_int_eq(open_event(kernel, PERF_TYPE_BREAKPOINT, KERNEL_NO_HANDLE), -EOPNOTSUPP);
    ck_assert_int_eq(open_event(kernel, UINT32_MAX, KERNEL_NO_HANDLE), -ENOENT);
    glob("/sys/bus/event_source/devices/[ku]probe/type", 0, NULL, &probes);
    for (size_t i = 0; i < probes.gl_pathc; i++) {
        CLEANUP(free_pointer) char *type = e2e_read_file(probes.gl_pathv[i]);

        ck_assert_int_eq(open_event(kernel, (uint32_t)strtoul(type, NULL, 10), KERNEL_NO_HANDLE),
                         -EOPNOTSUPP);
    }
    globfree(&probes);
    kernel_free(kernel);
}
END_TEST

START_TEST(running_out_of_descriptors_leaks_nothing)
{
    struct kernel *kernel = kernel_start();
    kernel_handle leader = open_event(kernel, PERF_TYPE_SOFTWARE, KERNEL_NO_HANDLE);
    struct kernel_group_values group;
    struct rlimit limit;

    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, limit.rlim_max}), 0);

    kernel_handle member = open_event(kernel, PERF_TYPE_SOFTWARE, leader);

    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(member, -EMFILE);
    ck_assert_uint_eq(kernel_handle_count(kernel), 1);
    ck_assert_int_ge(open_event(kernel, PERF_TYPE_SOFTWARE, leader), 0);
    ck_assert_int_eq(kernel_event_read(kernel, leader, &group), 0);
    ck_assert_uint_eq(group.count, 2);
    kernel_free(kernel);
}
END_TEST

START_TEST(a_request_that_lacks_its_descriptors_is_refused)
{
    struct kernel *kernel = kernel_start();
    struct helper_request request = {.type = PERF_TYPE_SOFTWARE, .flags = HELPER_LEADER};
    struct helper_descriptors given;
    int32_t reply;

    ck_assert_int_eq(helper_send(kernel->helper.channel, &request, sizeof(request), NULL), 0);
    ck_assert_int_eq(helper_receive(kernel->helper.channel, &reply, sizeof(reply), &given), 0);
    ck_assert_int_eq(reply, -EINVAL);
    kernel_free(kernel);
}
END_TEST

START_TEST(a_malformed_request_ends_the_helper_and_is_noticed_once)
{
    struct kernel *kernel = kernel_start();
    struct pollfd notices = {.fd = kernel_notice_descriptor(kernel), .events = POLLIN};

    ck_assert_int_eq(helper_send(kernel->helper.channel, "short", 5, NULL), 0);
    ck_assert_int_eq(poll(&notices, 1, E2E_PATIENCE_MS), 1);
    ck_assert_uint_eq(kernel_take_notices(kernel), KERNEL_NOTICE_HELPER_DIED);
    ck_assert_int_eq(poll(&notices, 1, 0), 0);
    ck_assert_int_eq(open_event(kernel, PERF_TYPE_SOFTWARE, KERNEL_NO_HANDLE), -EPIPE);
    kernel_free(kernel);
}
END_TEST

START_TEST(root_regains_no_capability_by_executing_a_program)
{
    struct kernel *kernel = kernel_start();
    struct e2e_process reader;

    ck_assert_int_eq(e2e_run(&reader, E2E_ARGV("cat", "/proc/self/status")), 0);
    e2e_assert_holds(reader.out, "CapPrm:\t0000000000000000");
    e2e_process_free(&reader);
    kernel_free(kernel);
}
END_TEST

void add_helper_tests(TCase *tests)
{
    e2e_add_counting_test(tests, a_closed_member_leaves_its_group_at_once);
    e2e_add_counting_test(tests, a_driver_that_must_leave_out_guests_still_counts);
    e2e_add_counting_test(tests, an_event_cannot_be_made_to_sample);
    tcase_add_test(tests, probes_tracepoints_and_breakpoints_are_refused);
    e2e_add_counting_test(tests, running_out_of_descriptors_leaks_nothing);
    tcase_add_test(tests, a_request_that_lacks_its_descriptors_is_refused);
    tcase_add_test(tests, a_malformed_request_ends_the_helper_and_is_noticed_once);
    e2e_add_root_test(tests, root_regains_no_capability_by_executing_a_program);
}
