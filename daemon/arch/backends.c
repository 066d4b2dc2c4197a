/* Chooses the backend for a CPU. */
#include "daemon/arch/backend.h"
#include "daemon/arch/cpuinfo.h"

/* In the order in which they are asked to detect a CPU. */
static const struct backend *const backends[] = {
    &backend_arm64,   &backend_cortex_a9,   &backend_armv7,     &backend_skylake,
    &backend_icelake, &backend_golden_cove, &backend_gracemont, &backend_intel_leaky_threads,
    &backend_intel,   &backend_zen,         &backend_mips74k,   &backend_xtensa,
};

const struct backend *backend_of_model(const struct model *model)
{
    for (size_t i = 0; model->family && i < ARRAY_LENGTH(backends); i++)
        if (strcmp(backends[i]->family, model->family) == 0)
            return backends[i];
    return &backend_generic;
}

const struct backend *backend_detect(const char *cpuinfo, const char *cpuid, const char *pmu_name,
                                     const struct model **model)
{
    *model = model_find_cpuid(cpuid, pmu_name);
    if (*model)
        return backend_of_model(*model);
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
