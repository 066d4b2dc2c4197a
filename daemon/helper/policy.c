#include "daemon/helper/policy.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "base/files.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/*
 * Probes read a pointer from config1 and patch code. The others trace or sample by themselves, into
 * a buffer that anyone who holds the descriptor may map.
 */
static const char *const refused_prefixes[] = {
    "kprobe",  "uprobe",   "intel_pt", "intel_bts",    "ibs_", "cs_etm",
    "arm_spe", "hisi_ptt", "cpum_sf",  "cpum_cf_diag", "pai_", "vpa_dtl",
};

enum pmu_access { PMU_ALLOWED = 1, PMU_REFUSED };

static int match_type(void *context, const struct dirent *entry)
{
    const uint32_t *wanted = context;
    char path[sizeof(PMU_FOLDER "//type") + sizeof(entry->d_name)];
    CLEANUP(buffer_free) struct buffer type = {0};

    snprintf(path, sizeof(path), PMU_FOLDER "/%s/type", entry->d_name);
    if (file_read(AT_FDCWD, path, &type) < 0 || strtoul(buffer_text(&type), NULL, 10) != *wanted)
        return 0;
    for (size_t i = 0; i < ARRAY_LENGTH(refused_prefixes); i++)
        if (strncmp(entry->d_name, refused_prefixes[i], strlen(refused_prefixes[i])) == 0)
            return PMU_REFUSED;
    return PMU_ALLOWED;
}

int pmu_policy_check(struct pmu_policy *policy, uint32_t type)
{
    bool cached = type < ARRAY_LENGTH(policy->allowed);

    if (type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT)
        return -EOPNOTSUPP;
    if (type < PERF_TYPE_MAX || (cached && policy->allowed[type]))
        return 0;

    /* A module can add a PMU at any time, so an unknown type is looked up, never assumed. */
    int access = folder_list(PMU_FOLDER, match_type, &type);

    if (access != PMU_ALLOWED)
        return access == PMU_REFUSED ? -EOPNOTSUPP : -ENOENT;
    if (cached)
        policy->allowed[type] = true;
    return 0;
}
