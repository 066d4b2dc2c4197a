/* The context of one request's look-ups: whose names they are, and how far to test an event. */
#pragma once

#include "daemon/catalog/definitions.h"
#include "daemon/machine/encode.h"
#include "daemon/machine/terms.h"
#include "daemon/machine/unsupported.h"

struct resolver {
    struct machine *machine;
    const struct model *model;
    const struct definitions *definitions;
    enum encode_effort effort;
    /* Sysfs has been searched for new PMUs, which once in a request is enough. */
    bool searched;
    /* After a failure, the innermost category or metric that was being expanded, or NULL. */
    const struct definition *failed_in;
};
