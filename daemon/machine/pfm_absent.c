/* For a build without libpfm4. */
#include "daemon/machine/pfm.h"

enum pfm_outcome pfm_encode(const struct pmu *pmu, const char *name, struct event_code *out)
{
    (void)pmu, (void)name, (void)out;
    return PFM_NAME_UNKNOWN;
}

bool pfm_visit(const struct pmu *pmu, char initial, pfm_visitor *visit, void *context)
{
    (void)pmu, (void)initial, (void)visit, (void)context;
    return true;
}
