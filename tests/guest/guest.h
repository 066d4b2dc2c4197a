/*
 * What the tests in guests share. Each test has a daemon of its own and a connection to it. QEMU
 * counts only cycles and instructions, but the instructions exactly.
 */
#pragma once

#include "tests/e2e/support/e2e.h"
#include "tests/guest/workload/periodic.h"

#define INSTRUCTIONS "instructions:u"
/* About a second of a guest's time. */
#define SECOND_OF_WORK 30000000
/* Dwarfs the instructions of the daemon and the test, which a CPU-wide session counts as well. */
#define WORK (5 * SECOND_OF_WORK)

/* Each adds its cases. scripts/test picks them by their tags, one set for each kind of guest. */
void add_counting_cases(Suite *suite);
void add_model_cases(Suite *suite);
void add_multiplexing_cases(Suite *suite);
void add_lending_cases(Suite *suite);
void add_harm_cases(Suite *suite);
void add_target_cases(Suite *suite);
void add_cgroup_cases(Suite *suite);
void add_hotplug_cases(Suite *suite);
void add_selftest_cases(Suite *suite);
void add_systemd_cases(Suite *suite);

TCase *add_tagged_case(Suite *suite, const char *name, const char *tag);

struct guest {
    struct e2e_daemon daemon;
    struct e2e_client client;
    /* How many general counters the CPU has. */
    unsigned counters;
    unsigned fillers_used;
};

/* Also points pmuctl at this daemon. */
void guest_start(struct guest *guest);
void guest_stop(struct guest *guest);

/* A raw code that takes a general counter and counts nothing. */
uint64_t guest_next_filler(struct guest *guest);
/*
 * Opens a session that needs `width` general counters: user instructions, and fillers that no
 * other session has. `more` is further parameters, each after a comma, or "".
 */
struct e2e_session guest_open_instructions(struct guest *guest, unsigned width, const char *more);
/* The same, with the instructions at this place in the list rather than first. */
struct e2e_session guest_open_instructions_at(struct guest *guest, unsigned place, unsigned width,
                                              const char *more);
/* Opens CPU-wide fillers for this many full groups. */
struct e2e_session guest_open_fillers(struct guest *guest, unsigned groups);
/* The same for the target that the further parameters name. */
struct e2e_session guest_open_fillers_for(struct guest *guest, unsigned groups, const char *more);
/* Counts CPU 0's user instructions as another program would. See e2e_event_read(). */
int guest_pin_instructions(void);

/* Readings since the session opened, and since its last reading. The caller owns them. */
json_t *guest_read(struct guest *guest, const struct e2e_session *session);
json_t *guest_read_window(struct guest *guest, const struct e2e_session *session);
/* Works until a window of the session has this status for its instructions. */
void guest_await_status(struct guest *guest, const struct e2e_session *session, const char *status);
/* Does WORK in a window of its own, and asserts on that window. */
void guest_assert_window(struct guest *guest, const struct e2e_session *session, const char *status,
                         double tolerance);

/* Prints the error too. */
void assert_near(const char *what, json_int_t value, uint64_t truth, double tolerance);
void assert_status(json_t *reading, const char *event, const char *status);
void assert_unsupported(json_t *reading, const char *event);
void assert_instructions(json_t *reading, uint64_t truth, const char *status, double tolerance);

/* Waits for the `workload` program, frees the process, and returns its true instruction count. */
uint64_t finish_workload(struct e2e_process *process);
/* Runs a program that must succeed, and returns its output, to free(). */
char *output_of(const char *const *argv);
void set_cpu_online(unsigned cpu, bool online);
