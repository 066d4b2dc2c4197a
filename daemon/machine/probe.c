/*
 * Finds a core PMU's counters. A driver checks a group against an empty PMU, whatever else is
 * running, so growing a group until it is refused gives the true size of a busy PMU too. Only where
 * the driver checks nothing do we have to see what actually runs.
 */
#include "daemon/machine/probe.h"

#include <errno.h>

#include "daemon/machine/encode.h"
#include "daemon/machine/liveness.h"
#include "daemon/machine/test_open.h"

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

#define CACHE_READ_MISSES(cache) ((cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/*
 * No generic event is sure to fit every general counter, or only those: POWER has one counter for
 * branch misses, and RISC-V may have no branch events. The last two often have a fixed counter.
 */
static const struct {
    uint32_t type;
    uint32_t config;
} filler_candidates[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {PERF_TYPE_HW_CACHE, CACHE_READ_MISSES(PERF_COUNT_HW_CACHE_DTLB)},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
};

#define FIRST_FIXED_CANDIDATE 3

static struct event_code candidate_code(const struct pmu *pmu, size_t index)
{
    struct event_code code = {.type = filler_candidates[index].type,
                              .config = filler_candidates[index].config};

    pmu_generic_code(pmu, &code);
    return code;
}

/* Returns 1 if a candidate still fits when the others have taken all that they can, or else 0. */
static int has_fixed_counter(const struct pmu *pmu, int cpu, enum test_open_style style,
                             size_t index)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, style);

    for (size_t other = 0; other < ARRAY_LENGTH(filler_candidates); other++) {
        unsigned room = other == index ? 0 : GENERAL_COUNTERS_MAX + 1 - (unsigned)test.count;
        int added = test_open_fill(&test, candidate_code(pmu, other), room);

        if (added < 0)
            return added;
    }
    return test_open_fill(&test, candidate_code(pmu, index), 1);
}

/* Chooses the candidate with the most general counters. Returns their number. */
static int choose_filler(const struct pmu *pmu, int cpu, enum test_open_style style,
                         struct event_code *filler)
{
    int most = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(filler_candidates) && most < GENERAL_COUNTERS_MAX; i++) {
        int copies = count_fitting(pmu, cpu, style, candidate_code(pmu, i), GENERAL_COUNTERS_MAX);
        int fixed = 0;

        if (copies > most && copies < GENERAL_COUNTERS_MAX && i >= FIRST_FIXED_CANDIDATE)
            fixed = has_fixed_counter(pmu, cpu, style, i);
        if (copies < 0 || fixed < 0)
            return copies < 0 ? copies : fixed;
        if (copies - fixed > most) {
            most = copies - fixed;
            *filler = candidate_code(pmu, i);
        }
    }
    return most;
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
        struct event_code code = fixed->config < PERF_COUNT_HW_MAX
                                     ? generic_code(pmu, fixed->config)
                                     : pmu_raw_code(pmu, fixed->config);
        int added = test_open_fill(test, code, !!(fixed->counters & possible));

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
    const struct counter_class *class = style == TEST_OPEN_SINGLY ? pmu->backend->limited : NULL;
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

    int fitted = test_open_count_disabled(pmu, cpu, filler, 0, filler, general + 1);

    if (fitted == 0) {
        pmu->takes_software_leader = false;
        fitted = test_open_count_disabled(pmu, cpu, filler, 0, filler, general + 1);
    }
    pmu->checks_disabled_groups = fitted == (int)general;
    return fitted < 0 ? fitted : 0;
}

/* Finds the counters in one style of test open, and a filler unless the backend has one. */
static int count_counters(const struct pmu *pmu, int cpu, enum test_open_style style,
                          struct event_code *filler, counter_mask *counters)
{
    int general = GENERAL_COUNTERS_MAX;

    if (!pmu->backend->knows_constraints)
        general = choose_filler(pmu, cpu, style, filler);
    if (general < 0)
        return general;
    return fill_counters(pmu, cpu, style, *filler,
                         lowest_counters((unsigned)general) | ~GENERAL_COUNTERS, counters);
}

static int measure(struct pmu *pmu, int cpu)
{
    struct event_code filler = generic_code(pmu, PERF_COUNT_HW_CPU_CYCLES);
    counter_mask counters = 0;

    if (pmu->backend->knows_constraints)
        filler = pmu_raw_code(pmu, pmu->backend->filler);

    int status = count_counters(pmu, cpu, TEST_OPEN_RUNNING, &filler, &counters);

    pmu->checks_groups = (counters & GENERAL_COUNTERS) != GENERAL_COUNTERS;
    if (status == 0 && !pmu->checks_groups)
        status = count_counters(pmu, cpu, TEST_OPEN_SINGLY, &filler, &counters);
    /* It accepts events, so it has a counter even if others hold them all just now. */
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
    struct event_code cycles = generic_code(pmu, PERF_COUNT_HW_CPU_CYCLES);
    int status = pmu_is_only_core(pmu) ? 1 : count_fitting(pmu, cpu, TEST_OPEN_DISABLED, cycles, 1);

    if (status < 0)
        return status;
    if (status == 0)
        pmu->host->lacks_extended_types = true;
    status = liveness_check(pmu);
    if (status != PMU_READY)
        return status;
    status = measure(pmu, cpu);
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

bool probe_free_counters(struct pmu *pmu, int cpu, counter_mask in_use, counter_mask *free_counters,
                         struct error *error)
{
    counter_mask possible = pmu->checks_groups ? pmu->counters : UINT64_MAX;
    int status = fill_counters(pmu, cpu, TEST_OPEN_SINGLY, pmu->filler.code, possible & ~in_use,
                               free_counters);

    if (status < 0) {
        *free_counters = 0;
        return status == -EBUSY || test_open_fail(pmu, status, error);
    }
    if (*free_counters & ~pmu->counters)
        pmu_set_counters(pmu, pmu->counters | *free_counters, pmu->filler.code);
    return true;
}
