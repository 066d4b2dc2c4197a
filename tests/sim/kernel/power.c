/* POWER9, whose events mostly name the one counter that they need. */
#include <errno.h>

#include "tests/sim/kernel/driver.h"

#define CYCLES 0x1e
#define INSTRUCTIONS 0x02

static int decode_power9(const struct driver *driver, struct event_code code, struct meaning *out)
{
    unsigned counter = code.config >> 16 & 0xf;

    if (counter > driver->general_counters)
        return -EINVAL;
    *out = meaning_of_core_event(code.config, code.config == CYCLES, code.config == INSTRUCTIONS);
    out->counters = GENERAL_COUNTERS(driver->general_counters);
    if (counter > 0)
        out->counters = (UINT32_C(1) << counter) / 2;
    return 0;
}

static const struct driver_file power9_files[] = {
    {"format/event", "config:0-51"},
    {"events/cpu-cycles", "event=0x1e"},
    {"events/instructions", "event=0x02"},
    {0},
};

static const struct mapping power9_map[] = {
    MAP_HARDWARE(CPU_CYCLES, CYCLES),           MAP_HARDWARE(INSTRUCTIONS, INSTRUCTIONS),
    MAP_HARDWARE(CACHE_REFERENCES, 0x100fc),    MAP_HARDWARE(CACHE_MISSES, 0x2c04e),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x4d05e), MAP_HARDWARE(BRANCH_MISSES, 0x400f6),
    MAP_CACHE(L1I, READ, ACCESS, 0x4080),       MAP_CACHE(DTLB, READ, MISS, 0x300fc),
    MAP_CACHE(ITLB, READ, MISS, 0x400fc),       {0},
};

const struct driver sim_power9 = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .kind = KIND_CORE,
    .family = FAMILY_POWER,
    .decode = decode_power9,
    .mappings = {power9_map},
    .files = {power9_files},
    .general_counters = 4,
};
