/*
 * Vendors' event names from libpfm4. The library starts at the first name that needs it, since its
 * tables cost memory once touched. A build without it knows no such names.
 */
#pragma once

#include "daemon/machine/pmu.h"

enum pfm_outcome {
    PFM_NAME_UNKNOWN,
    /* It has a modifier that the code would drop, such as :mh. */
    PFM_NAME_BAD_MODIFIER,
    PFM_NAME_ENCODED,
};

/* Encodes a name for one PMU of the machine. */
enum pfm_outcome pfm_encode(const struct pmu *pmu, const char *name, struct event_code *out);

/* Returns false to end the visit. */
typedef bool pfm_visitor(void *context, const char *name, const char *description);

/* Visits the events of a core PMU that begin with `initial`, or all if that is NUL. */
bool pfm_visit(const struct pmu *pmu, char initial, pfm_visitor *visit, void *context);
