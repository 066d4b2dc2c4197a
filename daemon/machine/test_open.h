/* Opens events for a moment, to learn what no file tells. None is ever pinned: see
 * counter/contention.c. */
#pragma once

#include "daemon/machine/pmu.h"

enum test_open_style {
    /* One enabled group. It takes the counters, so it is only for a PMU that we do not use yet. */
    TEST_OPEN_RUNNING,
    /* One group whose leader stays disabled. It disturbs nothing. */
    TEST_OPEN_DISABLED,
    /* Enabled events, each on its own, which get the counters that nobody else is using. */
    TEST_OPEN_SINGLY,
};

struct test_open {
    const struct pmu *pmu;
    struct kernel *kernel;
    int cpu;
    enum test_open_style style;
    kernel_handle handles[KERNEL_GROUP_MAX];
    size_t count;
};

struct test_open test_open_begin(const struct pmu *pmu, int cpu, enum test_open_style style);
void test_open_end(struct test_open *test);
/* Returns 0 or a negative errno. An event on its own that finds no counter gives -ENOSPC. */
int test_open_add(struct test_open *test, struct event_code code);
/* Enables a disabled group. Returns 0, or -ENOSPC if it does not run, or another negative errno. */
int test_open_run(struct test_open *test);
/* Adds up to `limit` of one event. Returns how many fitted, or a negative errno for a fault. */
int test_open_fill(struct test_open *test, struct event_code code, unsigned limit);
/* How many of `code` fit in a group that is never enabled, after `first_count` of `first`. */
int test_open_count_disabled(const struct pmu *pmu, int cpu, struct event_code first,
                             unsigned first_count, struct event_code code, unsigned limit);

extern const struct event_code test_open_dummy;

/* The driver does not take this event, or not in this group. */
bool status_is_refusal(int status);
bool status_is_denial(int status);
/* Sets the error for any other status, and is false. */
bool test_open_fail(const struct pmu *pmu, int status, struct error *error);
