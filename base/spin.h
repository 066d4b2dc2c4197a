/* Work whose count of instructions is known, to check counters against. */
#pragma once

#include <stdint.h>

/* Whether the loop is written in this architecture's assembly. Elsewhere it runs more than asked.
 */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__arm__) ||        \
    defined(__powerpc64__)
#define SPIN_IS_EXACT 1
#else
#define SPIN_IS_EXACT 0
#endif

/* Runs this many instructions, rounded down to a multiple of 100, and returns how many that was. */
uint64_t spin(uint64_t instructions);
