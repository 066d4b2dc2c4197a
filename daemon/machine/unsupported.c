#include "daemon/machine/unsupported.h"

#include <errno.h>

#include "daemon/machine/test_open.h"
#include "events/perf_names.h"

static const char denied_reason[] =
    "the daemon may not count: start it as root, or with CAP_PERFMON (CAP_SYS_ADMIN where "
    "kernel.perf_event_paranoid is above 2); `pmuctl doctor` tells which applies";
static const char no_modes_reason[] =
    "the kernel cannot count it for user and kernel mode apart; leave out :u or :k";
const char unmapped_reason[] =
    "Linux has no such event for this CPU; `pmuctl list` shows those that it has";

const char *pmu_trouble(const struct pmu *pmu)
{
    if (pmu->condition == PMU_ABSENT)
        return "this machine has no hardware counters (no PMU); in a virtual machine, turn on the "
               "hypervisor's virtual PMU";
    if (pmu->condition == PMU_DEAD)
        return "this machine's PMU does not count, as under a hypervisor that only pretends to "
               "have one; turn on its virtual PMU";
    if (pmu->condition == PMU_DENIED)
        return denied_reason;
    if (pmu->condition != PMU_READY && pmu_next_cpu(pmu, -1) >= 0)
        return "the PMU exists, but another program or the firmware has all of it for now; ask "
               "again when that has ended";
    return NULL;
}

static const char *explain_status(const struct pmu *pmu, const struct event_probe *result)
{
    if (result->status == 0)
        return NULL;
    if (status_is_denial(result->status))
        return denied_reason;
    if (pmu->kind == PMU_SOFTWARE)
        return "this kernel is too old to have the event";
    if (code_is_generic(&result->code))
        return unmapped_reason;
    return "the kernel's driver refuses this code; check it against `pmuctl list`";
}

/* Drivers refuse :u and :k with any of several errors, so only a second test open can tell. */
bool unsupported_reason(const struct pmu *pmu, struct event_code code, enum event_probe_depth depth,
                        struct event_probe *result, const char **reason, struct error *error)
{
    struct event_probe plain;

    if (!event_probe(pmu, &code, depth, result, error))
        return false;
    *reason = explain_status(pmu, result);
    if (!*reason || !(code.exclude_user || code.exclude_kernel))
        return true;
    code.exclude_user = code.exclude_kernel = false;
    if (!event_probe(pmu, &code, EVENT_PROBE_ACCEPTANCE, &plain, error))
        return false;
    if (plain.status == 0)
        *reason = no_modes_reason;
    return true;
}

const char *unsupported_mode_reason(const struct pmu *pmu, const struct event_code *code)
{
    struct perf_event event = {.filter = MODE_FILTER_IGNORED};

    if (!code->exclude_user && !code->exclude_kernel)
        return NULL;
    if (pmu->kind == PMU_SOFTWARE)
        perf_event_from_code(code->type, code->config, &event);
    if (event.filter == MODE_FILTER_IGNORED)
        return no_modes_reason;
    if (event.filter == MODE_FILTER_KERNEL_ONLY && code->exclude_kernel)
        return "it only happens in the kernel, so with :u it would always be 0; leave out :u";
    return NULL;
}

bool check_permission(const struct pmu *software, struct error *error)
{
    struct event_probe result;

    if (!event_probe(software, &test_open_dummy, EVENT_PROBE_ACCEPTANCE, &result, error))
        return false;
    if (result.status == -ENOSYS)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "the daemon cannot call perf_event_open: the kernel lacks CONFIG_PERF_EVENTS, "
                    "or a system call filter hides it");
    if (status_is_denial(result.status))
        return FAIL(error, ERROR_PERMISSION_DENIED, "%s", denied_reason);
    return true;
}
