/*
 * Finds a core PMU's counters. A driver checks a group against an empty PMU, whatever else is
 * running, so growing a group until it is refused gives the true size of a busy PMU too. Only where
 * the driver checks nothing do we have to see what actually runs.
 */
#include "daemon/machine/probe.h"

#include <errno.h>

#include "daemon/machine/encode.h"
#include "daemon/machine/test_open.h"

#define LIVENESS_READS 4
#define LIVENESS_NS 1000

static struct event_code generic_code(const struct pmu *pmu, uint64_t config)
{
    struct event_code code = {.type = PERF_TYPE_HARDWARE, .config = config};

    pmu_generic_code(pmu, &code);
    return code;
}

static int count_fitting(const struct pmu *pmu, int cpu, enum test_open_style style,
                         struct event_code code, unsigned limit)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, style);

    return test_open_fill(&test, code, limit);
}

/* Returns 1 if there is one, 0 if the PMU takes none of the usual events, or a negative errno. */
static int choose_filler(const struct pmu *pmu, int cpu, struct event_code *filler)
{
    /* The last two often have a fixed counter, and serve only if there is nothing else. */
    static const uint64_t choices[] = {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_CACHE_MISSES,
                                       PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES};

    *filler = pmu_raw_code(pmu, pmu->backend->filler);
    if (pmu->backend->knows_constraints)
        return count_fitting(pmu, cpu, TEST_OPEN_DISABLED, *filler, 1);
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++) {
        *filler = generic_code(pmu, choices[i]);

        int accepted = count_fitting(pmu, cpu, TEST_OPEN_DISABLED, *filler, 1);

        if (accepted)
            return accepted;
    }
    return 0;
}

/* Returns 0 if cycles run and stay at 0, 1 if they count or cannot run now, or a negative errno. */
static int check_alive(const struct pmu *pmu, int cpu)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, TEST_OPEN_RUNNING);
    struct kernel_group_values values = {0};
    int status = test_open_add(&test, generic_code(pmu, PERF_COUNT_HW_CPU_CYCLES));

    for (int i = 0; status == 0 && !values.values[0] && i < LIVENESS_READS; i++)
        status = kernel_event_read(test.kernel, test.handles[0], &values);
    if (status < 0)
        return status_is_refusal(status) ? 1 : status;
    return values.values[0] || values.running_ns < LIVENESS_READS * LIVENESS_NS;
}

/* Adds `count` counters from the low end of `choice`. */
static void take_lowest(counter_mask *counters, counter_mask choice, int count)
{
    for (; count > 0 && choice; count--, choice &= choice - 1)
        *counters |= choice & -choice;
}

/* With every general counter taken, an event that still fits has a fixed one. */
static int add_fixed(const struct pmu *pmu, struct test_open *test, counter_mask possible,
                     counter_mask *counters)
{
    const struct counter_class *fixed = pmu->backend->fixed;

    for (; fixed && fixed->counters; fixed++) {
        int added =
            test_open_fill(test, generic_code(pmu, fixed->config), !!(fixed->counters & possible));

        if (added < 0)
            return added;
        take_lowest(counters, fixed->counters, added);
    }
    return 0;
}

static int fill_counters(const struct pmu *pmu, int cpu, enum test_open_style style,
                         struct event_code filler, counter_mask possible, counter_mask *counters)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, style);
    const struct counter_class *class = style == TEST_OPEN_PINNED ? pmu->backend->limited : NULL;
    counter_mask rest = possible & GENERAL_COUNTERS;
    int added;

    *counters = 0;
    for (; class && class->counters; class ++) {
        counter_mask choice = class->counters & possible;

        added = test_open_fill(&test, pmu_raw_code(pmu, class->config), counter_count(choice));
        if (added < 0)
            return added;
        take_lowest(counters, choice, added);
        rest &= ~choice;
    }
    added = test_open_fill(&test, filler, counter_count(rest));
    if (added < 0)
        return added;
    take_lowest(counters, rest, added);
    return add_fixed(pmu, &test, possible, counters);
}

static int check_groups(struct pmu *pmu, int cpu, struct event_code filler, unsigned general)
{
    pmu->takes_software_leader = true;

    int fitted = test_open_count_disabled(pmu, cpu, NULL, filler, general + 1);

    if (fitted == 0) {
        pmu->takes_software_leader = false;
        fitted = test_open_count_disabled(pmu, cpu, NULL, filler, general + 1);
    }
    pmu->checks_disabled_groups = fitted == (int)general;
    return fitted < 0 ? fitted : 0;
}

static int measure(struct pmu *pmu, int cpu, struct event_code filler)
{
    counter_mask counters;
    int status = fill_counters(pmu, cpu, TEST_OPEN_RUNNING, filler, UINT64_MAX, &counters);

    pmu->checks_groups = (counters & GENERAL_COUNTERS) != GENERAL_COUNTERS;
    if (status == 0 && !pmu->checks_groups)
        status = fill_counters(pmu, cpu, TEST_OPEN_PINNED, filler, UINT64_MAX, &counters);
    /* It accepted the filler, so it has a counter even if others hold them all just now. */
    counters |= lowest_counters(1);
    if (status == 0)
        status = check_groups(pmu, cpu, filler, counter_count(counters & GENERAL_COUNTERS));
    if (status == 0)
        pmu_set_counters(pmu, counters, filler);
    return status;
}

/* Returns the PMU's condition, or a negative errno. */
static int examine(struct pmu *pmu, int cpu)
{
    struct event_code filler;
    struct event_code cycles = generic_code(pmu, PERF_COUNT_HW_CPU_CYCLES);
    int status = pmu_is_only_core(pmu) ? 1 : count_fitting(pmu, cpu, TEST_OPEN_DISABLED, cycles, 1);

    if (status < 0)
        return status;
    if (status == 0)
        pmu->host->lacks_extended_types = true;
    status = choose_filler(pmu, cpu, &filler);
    if (status > 0)
        status = check_alive(pmu, cpu);
    if (status <= 0)
        return status < 0 ? status : PMU_DEAD;
    status = measure(pmu, cpu, filler);
    return status < 0 ? status : PMU_READY;
}

bool probe_counters(struct pmu *pmu, struct error *error)
{
    int cpu = pmu_next_cpu(pmu, -1);
    int outcome = cpu < 0 ? PMU_OFFLINE : examine(pmu, cpu);

    if (outcome == -ENODEV)
        outcome = PMU_OFFLINE;
    else if (outcome == -EBUSY)
        outcome = PMU_BUSY;
    else if (status_is_denial(outcome))
        outcome = PMU_DENIED;
    if (outcome < 0)
        return test_open_fail(pmu, outcome, error);
    pmu->condition = (enum pmu_condition)outcome;
    return true;
}

bool probe_free_counters(struct pmu *pmu, int cpu, counter_mask *free_counters, struct error *error)
{
    counter_mask possible = pmu->checks_groups ? pmu->counters : UINT64_MAX;
    int status =
        fill_counters(pmu, cpu, TEST_OPEN_PINNED, pmu->filler.code, possible, free_counters);

    if (status < 0) {
        *free_counters = 0;
        return status == -EBUSY || test_open_fail(pmu, status, error);
    }
    if (*free_counters & ~pmu->counters)
        pmu_set_counters(pmu, pmu->counters | *free_counters, pmu->filler.code);
    return true;
}
