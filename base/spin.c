#include "base/spin.h"

/* Mostly padding, which has no way to be slow, and which QEMU counts but need not emulate. */
#define LOOP_LENGTH 100
#define PADDING "1: .rept 98\n nop\n .endr\n"

static void loop(unsigned long rounds)
{
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile(PADDING "dec %0\n jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__) || defined(__arm__)
    __asm__ volatile(PADDING "subs %0, %0, #1\n bne 1b" : "+r"(rounds) : : "cc");
#elif defined(__powerpc64__)
    __asm__ volatile(PADDING "addic. %0, %0, -1\n bne 1b" : "+r"(rounds) : : "cc", "xer");
#else
    while (rounds--)
        for (volatile unsigned step = 0; step < LOOP_LENGTH / 2; step++)
            continue;
#endif
}

uint64_t spin(uint64_t instructions)
{
    uint64_t rounds = instructions / LOOP_LENGTH;

    for (; rounds > UINT32_MAX; rounds -= UINT32_MAX)
        loop(UINT32_MAX);
    if (rounds > 0)
        loop((unsigned long)rounds);
    return instructions - instructions % LOOP_LENGTH;
}
