/* Reads the text of /proc/cpuinfo. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* What follows the first "key : ", to the end of the text, or "". */
const char *cpuinfo_value(const char *cpuinfo, const char *key);
/* Decimal or hexadecimal. 0 if the key is absent. */
unsigned long cpuinfo_number(const char *cpuinfo, const char *key);

#define CPUID_SIZE 64

/* The id that perf gives to a CPU, on x86 and Arm. Empty on others, and for a CPU that is absent.
 */
void cpuinfo_cpuid(const char *cpuinfo, int cpu, char out[CPUID_SIZE]);

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
