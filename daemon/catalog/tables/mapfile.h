/* Finds a CPU's folder among perf's tables, through each architecture's mapfile.csv. */
#pragma once

#include "base/buffer.h"

/* Whether perf's id for a CPU, such as "GenuineIntel-6-8F-8" or a MIDR, fits a mapfile's pattern.
 */
bool cpuid_matches(const char *pattern, const char *cpuid);
/* Whether an extended regular expression fits all of the text. A malformed one fits nothing. */
bool regex_matches_whole(const char *pattern, const char *text);

struct table_place {
    /* Such as "arm64". */
    const char *architecture;
    /* Such as "arm/neoverse-n1", or empty: an Arm chip may have tables for its other PMUs alone. */
    char folder[128];
};

/* `root` is a folder like perf's pmu-events/arch. */
bool mapfiles_exist(const char *root);
/* False if it has nothing for that CPU. */
bool mapfile_find(const char *root, const char *cpuid, struct table_place *out);
