/* Reads the text of /proc/cpuinfo. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* What follows the first "key : ", to the end of the text, or "". */
const char *cpuinfo_value(const char *cpuinfo, const char *key);
/* Decimal or hexadecimal. 0 if the key is absent. */
unsigned long cpuinfo_number(const char *cpuinfo, const char *key);

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
