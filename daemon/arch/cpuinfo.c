#include "daemon/arch/cpuinfo.h"

#include <stdio.h>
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

/* The text from that CPU's lines on, or "". */
static const char *lines_of_cpu(const char *cpuinfo, int cpu)
{
    const char *lines = cpuinfo_value(cpuinfo, "processor");

    while (*lines && strtol(lines, NULL, 10) != cpu)
        lines = cpuinfo_value(lines, "processor");
    return lines;
}

static unsigned long long hex_value(const char *cpuinfo, const char *key)
{
    return strtoull(cpuinfo_value(cpuinfo, key), NULL, 16);
}

void cpuinfo_cpuid(const char *cpuinfo, int cpu, char out[CPUID_SIZE])
{
    const char *vendor = cpuinfo_value(cpuinfo, "vendor_id");
    /* Only Arm's cores differ in their ids within a machine. */
    const char *lines = lines_of_cpu(cpuinfo, cpu);
    /* POWER has its version register in a line such as "revision : 2.2 (pvr 004e 1202)". */
    const char *pvr = strstr(cpuinfo, "(pvr ");

    *out = '\0';
    if (pvr && strlen(pvr) < strlen("(pvr 0000 0000"))
        pvr = NULL;
    if (*cpuinfo_value(cpuinfo, "cpu family"))
        snprintf(out, CPUID_SIZE, "%.*s-%lu-%lX-%lX", (int)strcspn(vendor, "\n"), vendor,
                 cpuinfo_number(cpuinfo, "cpu family"), cpuinfo_number(cpuinfo, "model"),
                 cpuinfo_number(cpuinfo, "stepping"));
    else if (*cpuinfo_value(lines, "CPU implementer"))
        snprintf(out, CPUID_SIZE, "0x00000000%02lx%lxf%03lx%lx",
                 cpuinfo_number(lines, "CPU implementer"), cpuinfo_number(lines, "CPU variant"),
                 cpuinfo_number(lines, "CPU part"), cpuinfo_number(lines, "CPU revision"));
    else if (pvr)
        snprintf(out, CPUID_SIZE, "0x%.4s%.4s", pvr + strlen("(pvr "), pvr + strlen("(pvr 0000 "));
    else if (*cpuinfo_value(cpuinfo, "mvendorid"))
        snprintf(out, CPUID_SIZE, "0x%llx-0x%llx-0x%llx", hex_value(cpuinfo, "mvendorid"),
                 hex_value(cpuinfo, "marchid"), hex_value(cpuinfo, "mimpid"));
}
