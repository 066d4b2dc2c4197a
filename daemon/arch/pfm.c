#include "daemon/arch/pfm.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

#include "daemon/arch/backend.h"
#include "daemon/arch/encode.h"
#include "events/name.h"

/* The library's state is the process's, and so is this flag. */
static bool start(void)
{
    static bool started;

    if (started)
        return true;
    /*
     * It takes its settings from the environment, so we leave nothing there to chance. Inactive
     * tables answer for models. Its "perf" tables, which we do not need, would search tracefs.
     */
    unsetenv("LIBPFM_FORCE_PMU");
    unsetenv("LIBPFM_VERBOSE");
    unsetenv("LIBPFM_DEBUG");
    started = setenv("LIBPFM_ENCODE_INACTIVE", "1", 1) == 0 &&
              setenv("LIBPFM_DISABLED_PMUS", "perf,perf_raw", 1) == 0 &&
              pfm_initialize() == PFM_SUCCESS;
    return started;
}

static bool table_fits(const pfm_pmu_info_t *table, const struct pmu *pmu)
{
    if (pmu->kind != PMU_CORE)
        return table->is_present && table->type == PFM_PMU_TYPE_UNCORE && pmu_is_real(pmu);

    const struct model *model = model_find(pmu->model);

    if (model->libpfm_name && strcmp(table->name, model->libpfm_name) == 0)
        return true;
    if (!table->is_present || table->type != PFM_PMU_TYPE_CORE || !pmu_is_real(pmu))
        return false;
    return !model->libpfm_family || starts_with(table->name, model->libpfm_family);
}

/* The next of libpfm4's tables, from `*id` on, that describes the PMU. */
static bool next_table(const struct pmu *pmu, int *id, pfm_pmu_info_t *table)
{
    while (*id < PFM_PMU_MAX) {
        *table = (pfm_pmu_info_t){.size = sizeof(*table)};
        if (pfm_get_pmu_info((pfm_pmu_t)(*id)++, table) == PFM_SUCCESS && table_fits(table, pmu))
            return true;
    }
    return false;
}

static bool encode_in_table(const char *table, const char *name, struct event_code *out)
{
    const char *separator = strstr(name, "::");
    char qualified[2 * EVENT_NAME_MAX];
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};

    snprintf(qualified, sizeof(qualified), "%s::%s", table, separator ? separator + 2 : name);
    if ((separator && strcasecmp(qualified, name) != 0) ||
        pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument) !=
            PFM_SUCCESS)
        return false;
    *out = (struct event_code){attr.type,    attr.config,       attr.config1,
                               attr.config2, attr.exclude_user, attr.exclude_kernel};
    /* Modifiers such as :h and :mg ask for what an event's code has no place for. */
    return !(attr.exclude_user && attr.exclude_kernel) && !attr.exclude_host;
}

bool pfm_encode(const struct pmu *pmu, const char *name, struct event_code *out)
{
    pfm_pmu_info_t table;

    /* The library stops reading at a comma, and would take "A,B" for "A". */
    if (pmu->kind == PMU_SOFTWARE || strchr(name, ',') || !start())
        return false;
    for (int id = 0; next_table(pmu, &id, &table);) {
        if (!encode_in_table(table.name, name, out))
            continue;
        /* With several types of core, only the type tells which one a table is about. */
        if (out->type == pmu_type(pmu) || (out->type == PERF_TYPE_RAW && pmu_is_only_core(pmu)))
            return true;
    }
    return false;
}

static bool visit_event(int index, pfm_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    char name[EVENT_NAME_MAX + 1];
    bool has_masks = false;

    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return true;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};

        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
        if (!visit(context, name, mask.desc))
            return false;
    }
    return has_masks || visit(context, event.name, event.desc);
}

bool pfm_visit(const struct pmu *pmu, pfm_visitor *visit, void *context)
{
    pfm_pmu_info_t table;
    pfm_pmu_info_t fullest = {.first_event = -1};

    /* Beside a CPU's own table there may be a small one of the architecture's events. */
    for (int id = 0; start() && next_table(pmu, &id, &table);)
        if (table.nevents > fullest.nevents)
            fullest = table;
    for (int index = fullest.first_event; index >= 0; index = pfm_get_event_next(index))
        if (!visit_event(index, visit, context))
            return false;
    return true;
}
