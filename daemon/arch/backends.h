/* Chooses the backend for a CPU. */
#pragma once

#include "daemon/arch/backend.h"

const struct backend *backend_of_model(const struct model *model);
/* Never fails: an unknown CPU gets the generic backend and model. */
const struct backend *backend_detect(const char *cpuinfo, const char *pmu_name,
                                     const struct model **model);
