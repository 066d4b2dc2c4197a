#include "client/pmuctl/selftest/judge.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"

/* How far an exact count may be from the work: interrupts and the worker's own code add a little.
 */
#define USER_TOLERANCE 0.02
#define KERNEL_TOLERANCE 0.10
/* No core retires this many instructions in a cycle. */
#define IMPOSSIBLE_IPC 32
/* One bound in 20 may miss, but hardly by this many times its size. */
#define GROSS_MISS 3

PRINTF_LIKE(3, 4)
static struct check conclude(const char *id, enum check_outcome outcome, const char *format, ...)
{
    struct check check = {.id = id, .outcome = outcome};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(check.summary, sizeof(check.summary), format, arguments);
    va_end(arguments);
    return check;
}

static enum check_outcome passed_if(bool holds)
{
    return holds ? CHECK_PASSED : CHECK_FAILED;
}

static double tolerance(const struct measurements *measured)
{
    return measured->user_only ? USER_TOLERANCE : KERNEL_TOLERANCE;
}

/* The first reason why one of these cannot be judged, or NULL. */
static const char *first_missing(const struct measurement *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*list[i].missing)
            return list[i].missing;
    return NULL;
}

/* The process's exact count for each instruction of the loop. */
static double exact_ratio(const struct measurements *measured)
{
    double value = 0;
    double work = 0;

    for (size_t i = 0; i < REPEATS; i++) {
        value += measured->repeats[i].value;
        work += measured->repeats[i].work;
    }
    return value / work;
}

/* How far a count is from what the process's exact counts predict, as a fraction. */
static double deviation(const struct measurements *measured, const struct measurement *count)
{
    return count->value / (count->work * exact_ratio(measured)) - 1;
}

static struct check check_hardware(const struct measurements *measured)
{
    const struct measurement *cycles = &measured->cycles;
    const struct measurement *instructions = &measured->repeats[0];

    if (!*cycles->missing)
        return conclude("hardware", passed_if(cycles->value > cycles->work / IMPOSSIBLE_IPC),
                        "Hardware events: %.0f cycles for a loop of about %.0f instructions",
                        cycles->value, cycles->work);
    if (!*instructions->missing)
        return conclude("hardware", passed_if(instructions->value > 0),
                        "Hardware events: %.0f instructions, but no cycles: %s",
                        instructions->value, cycles->missing);
    return conclude("hardware", CHECK_FAILED, "No hardware event counts: %s", cycles->missing);
}

static struct check check_match(const struct measurements *measured)
{
    const struct measurement *first = &measured->repeats[0];
    double error = first->value / first->work - 1;

    if (!measured->work_is_known)
        return conclude("match", CHECK_SKIPPED,
                        "A known loop: there is none for this architecture");
    return conclude("match", passed_if(fabs(error) <= tolerance(measured)),
                    "A known loop: %.0f instructions counted of %.0f (%+.2f%%)", first->value,
                    first->work, 100 * error);
}

static struct check check_repeat(const struct measurements *measured)
{
    double least = INFINITY;
    double most = 0;

    for (size_t i = 0; i < REPEATS; i++) {
        least = fmin(least, measured->repeats[i].value);
        most = fmax(most, measured->repeats[i].value);
    }

    double spread = most / least - 1;

    return conclude("repeat", passed_if(spread <= tolerance(measured)),
                    "The same work %d times: the counts are %.2f%% apart", REPEATS, 100 * spread);
}

/* Other programs can only add to a count, so one that is too low is wrong on any machine. */
static struct check check_agreement(const char *id, const char *what,
                                    const struct measurements *measured,
                                    const struct measurement *count)
{
    if (*count->missing)
        return conclude(id, CHECK_SKIPPED, "%s: %s", what, count->missing);

    double error = deviation(measured, count);

    if (error > tolerance(measured) && error <= tolerance(measured) + count->foreign)
        return conclude(id, CHECK_SKIPPED,
                        "%s: %+.2f%%, which may be other programs' work; try on a quiet machine",
                        what, 100 * error);
    return conclude(id, passed_if(fabs(error) <= tolerance(measured)), "%s: %+.2f%%", what,
                    100 * error);
}

/* How far outside the possible truths an estimate is, in multiples of its bound. */
static double miss(const struct measurements *measured, const struct measurement *estimate)
{
    /* What the exact counts have beyond the loop is the kernel's, and grows with multiplexing. */
    double slack =
        measured->work_is_known ? 0.001 + 2 * fabs(exact_ratio(measured) - 1) : tolerance(measured);
    double error = deviation(measured, estimate);
    double outside = fmax(-error, error - estimate->foreign) - slack;

    if (outside <= 0)
        return 0;
    return outside * estimate->work * exact_ratio(measured) / estimate->bound;
}

static struct check check_bounds(const struct measurements *measured, enum measured_target target)
{
    static const char *const ids[] = {"process_bounds", "cpu_bounds", "cgroup_bounds"};
    static const char *const names[] = {"a process", "a CPU", "a cgroup"};
    const struct measurement *windows = measured->estimates[target];
    const char *missing = first_missing(windows, WINDOWS);
    unsigned held = 0;
    double worst_miss = 0;
    double worst_error = 0;

    if (missing)
        return conclude(ids[target], CHECK_SKIPPED, "Estimates for %s: %s", names[target], missing);
    for (size_t i = 0; i < WINDOWS; i++) {
        if (miss(measured, &windows[i]) <= 1)
            held++;
        worst_miss = fmax(worst_miss, miss(measured, &windows[i]));
        worst_error = fmax(worst_error, fabs(deviation(measured, &windows[i])));
    }
    return conclude(ids[target], passed_if(2 * held > WINDOWS && worst_miss <= GROSS_MISS),
                    "Estimates for %s: %u of %d within their bounds, and at most %.2f%% from the "
                    "exact count",
                    names[target], held, WINDOWS, 100 * worst_error);
}

bool judge(const struct measurements *measured, struct check checks[CHECK_COUNT])
{
    const char *missing = first_missing(measured->repeats, REPEATS);
    struct check *next = checks;
    bool passed = true;

    *next++ = check_hardware(measured);
    *next++ = check_match(measured);
    *next++ = check_repeat(measured);
    *next++ = check_agreement("scale", "Four times the work, against four times the count",
                              measured, &measured->long_run);
    *next++ =
        check_agreement("cpu", "The CPU's count against the process's", measured, &measured->cpu);
    *next++ = check_agreement("cgroup", "The cgroup's count against the process's", measured,
                              &measured->cgroup);
    for (enum measured_target target = 0; target < MEASURED_TARGET_COUNT; target++)
        *next++ = check_bounds(measured, target);
    assert(next == checks + CHECK_COUNT);

    /* All but the first check rest on the process's exact counts. */
    for (size_t i = 1; missing && i < CHECK_COUNT; i++)
        checks[i] = conclude(checks[i].id, CHECK_SKIPPED,
                             "It needs an exact count of a process's instructions: %s", missing);
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (checks[i].outcome == CHECK_FAILED)
            passed = false;
    return passed;
}
