/* Tests of the simulator itself: of what the contract suite cannot hold against Linux. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>

#include "tests/sim/kernel/sim.h"
#include "tests/support/suite.h"

#define HARDWARE(name) ((struct event_code){PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name})
#define SOFTWARE(name) ((struct event_code){PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name})
#define RAW(number) ((struct event_code){PERF_TYPE_RAW, .config = (number)})
#define EVERYWHERE ((struct sim_scope){0})

void add_load_tests(TCase *tests);
void add_machine_tests(TCase *tests);
void add_work_tests(TCase *tests);

void free_sim(struct kernel **sim);
#define SIM(name, ...)                                                                             \
    CLEANUP(free_sim) struct kernel *(name) = sim_new(&(struct sim_machine){__VA_ARGS__})

/* These open an enabled event, or return a negative errno. */
kernel_handle open_member(struct kernel *sim, struct event_code code, int cpu,
                          kernel_handle leader);
kernel_handle open_alone(struct kernel *sim, struct event_code code, int cpu);
kernel_handle open_on_thread(struct kernel *sim, struct event_code code, pid_t thread);

struct kernel_group_values read_values(struct kernel *sim, kernel_handle event);
double read_count(struct kernel *sim, kernel_handle event);
/* Asserts that an event has counted something, and exactly the truth. */
void assert_true_count(struct kernel *sim, kernel_handle event, struct event_code code,
                       struct sim_scope scope);
