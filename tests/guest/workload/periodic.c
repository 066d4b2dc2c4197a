#include "tests/guest/workload/periodic.h"

#include <errno.h>
#include <time.h>

#include "base/macros.h"

#define CALIBRATION_INSTRUCTIONS 50000
#define CALIBRATION_ROUNDS 5

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static void sleep_until(uint64_t time_ns)
{
    struct timespec end = {(time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S)};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

/* The fastest round is the one that no interrupt disturbed. */
double measure_instructions_per_ns(void)
{
    uint64_t fastest_ns = UINT64_MAX;

    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        uint64_t start_ns = now_ns();

        spin(CALIBRATION_INSTRUCTIONS);

        uint64_t took_ns = now_ns() - start_ns;

        if (took_ns < fastest_ns)
            fastest_ns = took_ns;
    }
    return CALIBRATION_INSTRUCTIONS / (double)fastest_ns;
}

uint64_t spin_in_bursts(uint64_t period_ns, uint64_t instructions, uint64_t duration_ns)
{
    uint64_t total = 0;
    uint64_t start_ns = now_ns();

    for (uint64_t end_ns = period_ns; end_ns <= duration_ns; end_ns += period_ns) {
        total += spin(instructions);
        sleep_until(start_ns + end_ns);
    }
    return total;
}

uint64_t spin_periodically(uint64_t period_ns, double duty, uint64_t duration_ns)
{
    uint64_t burst = (uint64_t)(measure_instructions_per_ns() * duty * (double)period_ns);

    return (uint64_t)CALIBRATION_ROUNDS * CALIBRATION_INSTRUCTIONS +
           spin_in_bursts(period_ns, burst, duration_ns);
}
