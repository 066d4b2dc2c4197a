#include "tests/guest/workload/spin.h"

#include <errno.h>
#include <time.h>

#include "base/macros.h"

/* Mostly padding, which QEMU counts but need not emulate. */
#define LOOP_LENGTH 100
#define PADDING "1: .rept 98\n nop\n .endr\n"
#define CALIBRATION_INSTRUCTIONS 50000
#define CALIBRATION_ROUNDS 5

static void loop(uint32_t rounds)
{
#if defined(__aarch64__)
    __asm__ volatile(PADDING "subs %w0, %w0, #1\n bne 1b" : "+r"(rounds) : : "cc");
#elif defined(__arm__)
    __asm__ volatile(PADDING "subs %0, %0, #1\n bne 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile(PADDING "decl %0\n jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

uint64_t spin(uint64_t instructions)
{
    uint64_t rounds = instructions / LOOP_LENGTH;

    for (; rounds > UINT32_MAX; rounds -= UINT32_MAX)
        loop(UINT32_MAX);
    if (rounds > 0)
        loop((uint32_t)rounds);
    return instructions - instructions % LOOP_LENGTH;
}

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
static double measure_instructions_per_ns(void)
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

uint64_t spin_periodically(uint64_t period_ns, double duty, uint64_t duration_ns)
{
    uint64_t burst = (uint64_t)(measure_instructions_per_ns() * duty * (double)period_ns);
    uint64_t total = (uint64_t)CALIBRATION_ROUNDS * CALIBRATION_INSTRUCTIONS;
    uint64_t start_ns = now_ns();

    for (uint64_t end_ns = period_ns; end_ns <= duration_ns; end_ns += period_ns) {
        total += spin(burst);
        sleep_until(start_ns + end_ns);
    }
    return total;
}
