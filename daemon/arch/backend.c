#include "daemon/arch/backend.h"

#include <linux/perf_event.h>

/* In the order in which they are asked to detect a CPU. */
static const struct backend *const backends[] = {
    &backend_arm64,
    &backend_cortex_a9,
    &backend_armv7,
    &backend_skylake,
    &backend_intel_leaky_threads,
    &backend_intel,
    &backend_mips74k,
    &backend_xtensa,
};

const struct counter_class usual_fixed_counters[] = {
    {FIXED_COUNTER(0), PERF_COUNT_HW_INSTRUCTIONS},
    {FIXED_COUNTER(1), PERF_COUNT_HW_CPU_CYCLES},
    {FIXED_COUNTER(2), PERF_COUNT_HW_REF_CPU_CYCLES},
    {0},
};

/* It assumes nothing: its counters and each event's constraints are found by test open. */
const struct backend backend_generic = {.family = "generic", .fixed = usual_fixed_counters};

const struct backend *backend_of_model(const struct model *model)
{
    for (size_t i = 0; model->family && i < ARRAY_LENGTH(backends); i++)
        if (strcmp(backends[i]->family, model->family) == 0)
            return backends[i];
    return &backend_generic;
}

const struct backend *backend_detect(const char *cpuinfo, const char *pmu_name,
                                     const struct model **model)
{
    for (size_t i = 0; (*model = model_at(i)); i++)
        if ((*model)->cpuinfo_key &&
            starts_with(cpuinfo_value(cpuinfo, (*model)->cpuinfo_key), (*model)->cpuinfo_value))
            return backend_of_model(*model);
    for (size_t i = 0; i < ARRAY_LENGTH(backends); i++)
        if (backends[i]->detect && (*model = backends[i]->detect(cpuinfo, pmu_name)))
            return backends[i];
    *model = model_find("generic");
    return &backend_generic;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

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
