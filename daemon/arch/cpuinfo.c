#include "daemon/arch/cpuinfo.h"

#include <stdlib.h>

const char *cpuinfo_value(const char *cpuinfo, const char *key)
{
    for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
        if (starts_with(line, key)) {
            const char *rest = line + strlen(key);

            rest += strspn(rest, " \t");
            if (*rest == ':')
                return rest + 1 + strspn(rest + 1, " \t");
        }
        line += strcspn(line, "\n");
    }
    return "";
}

unsigned long cpuinfo_number(const char *cpuinfo, const char *key)
{
    return strtoul(cpuinfo_value(cpuinfo, key), NULL, 0);
}
