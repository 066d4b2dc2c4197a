/* The files of the counting suite, and assertions that they share. */
#pragma once

#include <linux/perf_event.h>
#include <math.h>

#include "tests/sim/counting/support.h"
#include "tests/support/suite.h"

void add_accuracy_tests(TCase *tests);
void add_bound_tests(TCase *tests);
void add_filling_tests(TCase *tests);
void add_scaling_tests(TCase *tests);
void add_sharing_tests(TCase *tests);
void add_mips_tests(TCase *tests);
void add_competitor_tests(TCase *tests);
void add_process_tests(TCase *tests);
void add_process_group_tests(TCase *tests);
void add_cause_tests(TCase *tests);
void add_harm_tests(TCase *tests);
void add_splitting_tests(TCase *tests);
void add_scope_tests(TCase *tests);
void add_cgroup_tests(TCase *tests);
void add_machine_tests(TCase *tests);
void add_reload_tests(TCase *tests);
void add_slots_tests(TCase *tests);
void add_topdown_tests(TCase *tests);
void add_level_tests(TCase *tests);
void add_promise_tests(TCase *tests);

#define FIXTURE CLEANUP(fixture_free) struct fixture
#define STEADY (&(struct sim_load){.shape = SIM_STEADY})
#define CYCLES hardware_code(PERF_COUNT_HW_CPU_CYCLES)
#define INSTRUCTIONS hardware_code(PERF_COUNT_HW_INSTRUCTIONS)
#define PAGE_FAULTS software_code(PERF_COUNT_SW_PAGE_FAULTS)
#define EVERYWHERE ((struct sim_scope){0})

/* An exact count is taken a few kernel calls away from the moments that the truth is asked for. */
#define EXACTLY 0.001

#define ASSERT_NEAR(value, truth, tolerance)                                                       \
    assert_near(#value, value, truth, tolerance, __FILE__, __LINE__)
void assert_near(const char *what, double value, double truth, double tolerance, const char *file,
                 int line);

/* Reads the session since it opened, and checks one counter's status and value. */
#define ASSERT_COUNT(fixture, session, name, status, truth, tolerance)                             \
    assert_count(fixture, session, name, status, truth, tolerance, __FILE__, __LINE__)
void assert_count(const struct fixture *fixture, const struct test_session *session,
                  const char *name, const char *status, double truth, double tolerance,
                  const char *file, int line);

/* Reads a window, lets time pass, and checks the next window of one counter on the whole machine.
 */
#define ASSERT_NEXT_WINDOW(fixture, session, name, code, status, tolerance)                        \
    assert_next_window(fixture, session, name, code, status, tolerance, __FILE__, __LINE__)
void assert_next_window(const struct fixture *fixture, const struct test_session *session,
                        const char *name, struct event_code code, const char *status,
                        double tolerance, const char *file, int line);

/* Checks that opening fails for that reason, with those words in the message. */
PRINTF_LIKE(4, 5)
void assert_refused(const struct fixture *fixture, const char *reason, const char *words,
                    const char *params, ...);
/* `causes` is JSON text, and `words` are in the reason. Both are NULL where there is no gap. */
void assert_causes(const json_t *reading, const char *name, const char *causes, const char *words);
/* The open events that need a core's counter. */
size_t hardware_events(const struct fixture *fixture);
