/* Any other CPU. It assumes nothing: test opens find its counters and each event's constraints. */
#include "daemon/arch/backend.h"

const struct counter_class usual_fixed_counters[] = {
    {FIXED_COUNTER(0), PERF_COUNT_HW_INSTRUCTIONS},
    {FIXED_COUNTER(1), PERF_COUNT_HW_CPU_CYCLES},
    {FIXED_COUNTER(2), PERF_COUNT_HW_REF_CPU_CYCLES},
    {0},
};

const struct backend backend_generic = {.family = "generic", .fixed = usual_fixed_counters};
