#include "daemon/machine/pfm.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

#include "base/library.h"
#include "base/log.h"
#include "daemon/arch/cpuinfo.h"
#include "events/name.h"

/* More registers than any event is programmed with. */
#define CODES_MAX 16

#define LIBPFM_FUNCTIONS(X)                                                                        \
    X(pfm_get_event_attr_info)                                                                     \
    X(pfm_get_event_info)                                                                          \
    X(pfm_get_event_next)                                                                          \
    X(pfm_get_os_event_encoding)                                                                   \
    X(pfm_get_pmu_info)                                                                            \
    X(pfm_initialize)

static struct {
    LIBPFM_FUNCTIONS(LIBRARY_POINTER)
} libpfm;

#ifdef LIBPFM_STATIC
#define ASSIGN(name) libpfm.name = name;

static bool open_library(void)
{
    LIBPFM_FUNCTIONS(ASSIGN)
    return true;
}
#else
#define LOOK_UP(name) {#name, (void **)&libpfm.name},

/* Its tables are full of pointers, so merely loading it would add half to the daemon's memory. */
static bool open_library(void)
{
    static const struct library_function functions[] = {LIBPFM_FUNCTIONS(LOOK_UP)};
    static bool reported;
    struct error error;

    if (library_open("libpfm.so.4", functions, ARRAY_LENGTH(functions), &error))
        return true;
    if (!reported)
        log_line("some vendors' event names are unknown: %s; install libpfm4", error.message);
    reported = true;
    return false;
}
#endif

/* The library's state is the process's, and so is this flag. */
static bool start(void)
{
    static bool started;

    if (started)
        return true;
    if (!open_library())
        return false;
    /*
     * It takes its settings from the environment, so we leave nothing there to chance. Inactive
     * tables answer for models. Its "perf" tables, which we do not need, would search tracefs.
     */
    unsetenv("LIBPFM_FORCE_PMU");
    unsetenv("LIBPFM_VERBOSE");
    unsetenv("LIBPFM_DEBUG");
    started = setenv("LIBPFM_ENCODE_INACTIVE", "1", 1) == 0 &&
              setenv("LIBPFM_DISABLED_PMUS", "perf,perf_raw", 1) == 0 &&
              libpfm.pfm_initialize() == PFM_SUCCESS;
    return started;
}

/* Whether libpfm4 detected the hardware that a table is about, and it is of the PMU's kind. */
static bool is_detected(const pfm_pmu_info_t *table, const struct pmu *pmu)
{
    if (!table->is_present || !pmu_is_real(pmu) ||
        table->type != (pmu->kind == PMU_CORE ? PFM_PMU_TYPE_CORE : PFM_PMU_TYPE_UNCORE))
        return false;

    const char *const *prefix = pmu->model ? pmu->core.model->libpfm_tables : NULL;

    while (prefix && *prefix && !starts_with(table->name, *prefix))
        prefix++;
    return !prefix || *prefix;
}

/* A walk over libpfm4's tables for one PMU. */
struct tables {
    const struct pmu *pmu;
    int next;
    bool found_any;
    pfm_pmu_info_t current;
};

/* Gives the detected tables or, in a second round if there are none, the model's own. */
static bool next_table(struct tables *tables)
{
    const char *own = tables->pmu->model ? tables->pmu->core.model->libpfm_name : NULL;
    pfm_pmu_info_t *table = &tables->current;

    while (tables->next < (own && !tables->found_any ? 2 : 1) * PFM_PMU_MAX) {
        int id = tables->next++;

        *table = (pfm_pmu_info_t){.size = sizeof(*table)};
        if (libpfm.pfm_get_pmu_info((pfm_pmu_t)(id % PFM_PMU_MAX), table) == PFM_SUCCESS &&
            (id < PFM_PMU_MAX ? is_detected(table, tables->pmu) : own && !strcmp(table->name, own)))
            return tables->found_any = true;
    }
    return false;
}

/* Modifiers such as :mh and :h are perf's and not the hardware's. A code has no place for them. */
static bool has_only_hardware_modifiers(const char *name)
{
    uint64_t codes[CODES_MAX];
    pfm_pmu_encode_arg_t argument = {.codes = codes, .count = CODES_MAX, .size = sizeof(argument)};

    return libpfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument) ==
           PFM_SUCCESS;
}

static enum pfm_outcome encode_in_table(const char *table, const char *name, struct event_code *out)
{
    const char *separator = strstr(name, "::");
    char qualified[2 * EVENT_NAME_MAX];
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};

    snprintf(qualified, sizeof(qualified), "%s::%s", table, separator ? separator + 2 : name);
    if ((separator && strcasecmp(qualified, name) != 0) ||
        libpfm.pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                         &argument) != PFM_SUCCESS)
        return PFM_NAME_UNKNOWN;
    *out = (struct event_code){attr.type,
                               attr.config,
                               attr.config1,
                               attr.config2,
                               .exclude_user = attr.exclude_user,
                               .exclude_kernel = attr.exclude_kernel};
    /* Arm's :hv is the hardware's, but leaving out either other mode leaves out that one too. */
    bool wants_hypervisor = strcasestr(name, ":hv");

    if (wants_hypervisor || (attr.exclude_user && attr.exclude_kernel) ||
        !has_only_hardware_modifiers(qualified))
        return PFM_NAME_BAD_MODIFIER;
    return PFM_NAME_ENCODED;
}

enum pfm_outcome pfm_encode(const struct pmu *pmu, const char *name, struct event_code *out)
{
    struct tables tables = {.pmu = pmu};

    /* The library stops reading at a comma, and would take "A,B" for "A". */
    if (pmu->kind == PMU_SOFTWARE || strchr(name, ',') || !start())
        return PFM_NAME_UNKNOWN;
    while (next_table(&tables)) {
        enum pfm_outcome outcome = encode_in_table(tables.current.name, name, out);

        if (outcome == PFM_NAME_UNKNOWN)
            continue;
        /* With several types of core, only the type tells which one a table is about. */
        if (out->type == pmu->type || (out->type == PERF_TYPE_RAW && pmu_is_only_core(pmu)))
            return outcome;
    }
    return PFM_NAME_UNKNOWN;
}

static bool visit_event(int index, char initial, pfm_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    char name[EVENT_NAME_MAX + 1];
    bool has_masks = false;

    if (libpfm.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS ||
        (initial && strncasecmp(event.name, &initial, 1) != 0))
        return true;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};

        if (libpfm.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
        if (!visit(context, name, mask.desc))
            return false;
    }
    return has_masks || visit(context, event.name, event.desc);
}

bool pfm_visit(const struct pmu *pmu, char initial, pfm_visitor *visit, void *context)
{
    struct tables tables = {.pmu = pmu};
    pfm_pmu_info_t fullest = {.first_event = -1};

    /* Beside a CPU's own table there may be a small one of the architecture's events. */
    while (start() && next_table(&tables))
        if (tables.current.nevents > fullest.nevents)
            fullest = tables.current;
    for (int index = fullest.first_event; index >= 0; index = libpfm.pfm_get_event_next(index))
        if (!visit_event(index, initial, visit, context))
            return false;
    return true;
}
