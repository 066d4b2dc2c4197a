/* The facts about the machine and the target that a metric can use, such as #smt_on. */
#pragma once

#include "daemon/catalog/resolver.h"

/* NaN if the machine does not tell. Fails with ERROR_INVALID for an unknown name. */
bool literal_value(struct resolver *resolver, const char *name, double *out, struct error *error);
