/* The MIPS 74K. Its driver puts no formats or events in sysfs. */
#include "tests/sim/kernel/driver.h"

#define ODD 0x80
#define EVEN_COUNTERS 0x5
#define ODD_COUNTERS 0xa

static int decode_mips(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & 0xff;
    uint64_t number = raw % ODD;

    *out = meaning_of_core_event(raw, number == 0, number == 1);
    if (number <= 1)
        out->counters = GENERAL_COUNTERS(driver->general_counters);
    else
        out->counters = raw & ODD ? ODD_COUNTERS : EVEN_COUNTERS;
    return 0;
}

static const struct mapping mips_map[] = {
    MAP_HARDWARE(CPU_CYCLES, 0x00),
    MAP_HARDWARE(INSTRUCTIONS, 0x01),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x27),
    MAP_HARDWARE(BRANCH_MISSES, ODD | 0x27),
    MAP_BOTH(L1D, ACCESS, ODD | 0x17),
    MAP_BOTH(L1D, MISS, ODD | 0x18),
    MAP_BOTH(L1I, ACCESS, 0x06),
    MAP_BOTH(L1I, MISS, ODD | 0x06),
    MAP_CACHE(L1I, PREFETCH, ACCESS, 0x34),
    MAP_BOTH(LL, ACCESS, ODD | 0x1c),
    MAP_BOTH(LL, MISS, 0x1d),
    MAP_BOTH(ITLB, ACCESS, 0x04),
    MAP_BOTH(ITLB, MISS, ODD | 0x04),
    MAP_BOTH(BPU, ACCESS, 0x27),
    MAP_BOTH(BPU, MISS, ODD | 0x27),
    {0},
};

static const struct event_rate mips_rates[] = {
    {0x19, {{LOADS | STORES, 1}}},
    {ODD | 0x19, {{DTLB_MISSES, 1}}},
    {0x29, {{LOADS, 1}}},
    {ODD | 0x29, {{STORES, 1}}},
    {ODD | 0x17, {{LOADS | STORES, 1}}},
    {0x07, {{FETCH_LATENCY, 0.6}}},
    {ODD | 0x1d, {{MEMORY_STALLS, 0.6}}},
    {0},
};

const struct driver sim_mips74k = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .kind = KIND_CORE,
    .family = FAMILY_MIPS,
    .decode = decode_mips,
    .mappings = {mips_map},
    .rates = {mips_rates},
    .general_counters = 4,
};
