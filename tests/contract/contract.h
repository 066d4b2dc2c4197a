/*
 * One suite over kernel.h, built against both Linux and the simulator: the facts about perf events
 * that the daemon relies on.
 */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>

#include "tests/contract/world.h"

/* The running test's kernel layer. */
extern struct kernel *kernel;

/* Adds a test, or skips it visibly. */
void add_test(TCase *tests, const TTest *test, unsigned needs);
void add_attribution_tests(TCase *tests);
void add_basic_tests(TCase *tests);
void add_target_tests(TCase *tests);
void add_counter_tests(TCase *tests);
void add_rotation_tests(TCase *tests);

#define SOFTWARE(name) ((struct event_code){PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name})
#define CYCLES ((struct event_code){PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES})
/* It takes one of an Arm PMU's general counters. */
#define FILLER ((struct event_code){PERF_TYPE_RAW, .config = 0x40})

/* Requests for enabled, flexible leaders. */
struct kernel_event_request on_cpu(struct event_code code);
struct kernel_event_request on_thread(struct event_code code, pid_t thread);
struct kernel_event_request on_cgroup(struct event_code code, const char *path);
struct kernel_event_request pinned(struct kernel_event_request request);
struct kernel_event_request disabled(struct kernel_event_request request);

struct group {
    struct kernel_event_request request;
    size_t size;
    kernel_handle events[16];
};

/* Opens `size` copies of an event, as one group. */
struct group open_group(struct kernel_event_request request, size_t size);
/* Adds an enabled member. Returns 0 or a negative errno. */
int try_to_join(struct group *group, struct event_code code);
void join(struct group *group, struct event_code code);
void close_group(struct group *group);
void enable(const struct group *group);
void disable(const struct group *group);
struct kernel_group_values read_event(kernel_handle event);
struct kernel_group_values read_group(const struct group *group);
uint64_t running_ns(const struct group *group);
/* Whether it had its counters for all the time it was enabled, which is not none. */
bool always_ran(const struct group *group);

void pass_time(uint64_t ns);
/* Returns the notices that come within this time, as soon as there are any. */
unsigned await_notices(uint64_t ns);
/* How many general counters a CPU has, by trial. */
size_t general_counters(void);
/* The interval of the kernel's rotation, from sysfs. */
uint64_t tick_ns(void);
