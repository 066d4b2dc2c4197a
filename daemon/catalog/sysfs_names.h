/* Names that lead into a PMU's folder in sysfs: "msr/tsc/", "cpu/event=0x3c,umask=1/", "tsc". */
#pragma once

#include "daemon/catalog/provider.h"

/* "pmu/term=value,.../" */
enum lookup resolve_pmu_event(struct event_builder *builder, const char *name, struct error *error);
