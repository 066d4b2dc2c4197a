/* Intel's core PMUs: Skylake, and Alder Lake's two types of core. */
#include "tests/sim/kernel/driver.h"

/* Event, umask, edge, invert and cmask: the bits that decide which counters will do. */
#define SELECTING_BITS UINT64_C(0xff84ffff)
#define ANY_THREAD (UINT64_C(1) << 21)
#define INSTRUCTIONS 0xc0
#define CORE_CYCLES 0x3c
#define REFERENCE_CYCLES 0x300
#define TOPDOWN_SLOTS 0x400
#define FIRST_FOUR GENERAL_COUNTERS(4)

static uint32_t constrain_skylake(uint64_t raw)
{
    uint8_t event = raw & 0xff;

    if ((raw & 0xffff) == 0x1c0)
        return 1 << 1;
    if ((event >= 0xd0 && event <= 0xd2) || event == 0xcd || event == 0xc6)
        return FIRST_FOUR;
    return ALL_GENERAL;
}

static uint32_t constrain_golden_cove(uint64_t raw)
{
    uint8_t event = raw & 0xff;

    if (raw == TOPDOWN_SLOTS)
        return FIXED_COUNTER(3);
    if (event == 0x2e || event == 0x3c)
        return ALL_GENERAL;
    return event < 0x90 || (event >= 0xd0 && event <= 0xdf) ? FIRST_FOUR : ALL_GENERAL;
}

static uint32_t allowed_counters(const struct driver *driver, uint64_t raw)
{
    if (raw == INSTRUCTIONS || raw == CORE_CYCLES)
        return ALL_GENERAL | FIXED_COUNTER(raw == CORE_CYCLES);
    if (raw == REFERENCE_CYCLES)
        return FIXED_COUNTER(2);
    if (driver == &sim_gracemont)
        return ALL_GENERAL;
    return driver == &sim_golden_cove ? constrain_golden_cove(raw) : constrain_skylake(raw);
}

static bool is_offcore_response(const struct driver *driver, uint64_t raw)
{
    raw &= 0xffff;
    if (driver == &sim_golden_cove)
        return raw == 0x12a || raw == 0x12b;
    return raw == 0x1b7 || raw == (driver == &sim_gracemont ? 0x2b7 : 0x1bb);
}

static int decode_intel(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & (SELECTING_BITS | ANY_THREAD);

    *out = meaning_of_core_event(raw, raw == CORE_CYCLES, raw == INSTRUCTIONS);
    out->counters = allowed_counters(driver, raw & SELECTING_BITS) &
                    (GENERAL_COUNTERS(driver->general_counters) | ~ALL_GENERAL);
    if (raw == REFERENCE_CYCLES)
        out->nature = NATURE_CYCLES;
    else if ((raw & 0xff) == 0 && raw != TOPDOWN_SLOTS)
        out->nature = NATURE_NOTHING;
    if (is_offcore_response(driver, raw)) {
        out->offcore = code.config1;
        out->key = code.config1 << 8 | 0xb7;
    }
    return 0;
}

static const struct driver_file intel_files[] = {
    {"format/event", "config:0-7"},
    {"format/umask", "config:8-15"},
    {"format/edge", "config:18"},
    {"format/pc", "config:19"},
    {"format/inv", "config:23"},
    {"format/cmask", "config:24-31"},
    {"format/offcore_rsp", "config1:0-63"},
    {"format/ldlat", "config1:0-15"},
    {"events/cpu-cycles", "event=0x3c"},
    {"events/instructions", "event=0xc0"},
    {"events/cache-references", "event=0x2e,umask=0x4f"},
    {"events/cache-misses", "event=0x2e,umask=0x41"},
    {"events/branch-instructions", "event=0xc4"},
    {"events/branch-misses", "event=0xc5"},
    {"events/bus-cycles", "event=0x3c,umask=0x01"},
    {"events/ref-cycles", "event=0x00,umask=0x03"},
    {0},
};

static const struct driver_file skylake_files[] = {
    {"caps/pmu_name", "skylake"},
    {"format/any", "config:21"},
    {"format/frontend", "config1:0-23"},
    {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
    {"events/mem-stores", "event=0xd0,umask=0x82"},
    {"events/topdown-slots-issued", "event=0xe,umask=0x1"},
    {"events/topdown-total-slots", "event=0x3c,umask=0x0,any=1"},
    {"events/topdown-total-slots.scale", "2"},
    {0},
};

static const struct driver_file alder_lake_files[] = {{"caps/pmu_name", "alderlake_hybrid"}, {0}};

static const struct mapping intel_map[] = {
    MAP_HARDWARE(CPU_CYCLES, CORE_CYCLES),
    MAP_HARDWARE(INSTRUCTIONS, INSTRUCTIONS),
    MAP_HARDWARE(CACHE_REFERENCES, 0x4f2e),
    MAP_HARDWARE(CACHE_MISSES, 0x412e),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0xc4),
    MAP_HARDWARE(BRANCH_MISSES, 0xc5),
    MAP_HARDWARE(BUS_CYCLES, 0x13c),
    MAP_HARDWARE(REF_CPU_CYCLES, REFERENCE_CYCLES),
    MAP_CACHE(L1D, READ, ACCESS, 0x81d0),
    MAP_CACHE(L1D, WRITE, ACCESS, 0x82d0),
    MAP_CACHE(DTLB, READ, ACCESS, 0x81d0),
    MAP_CACHE(DTLB, WRITE, ACCESS, 0x82d0),
    MAP_CACHE(BPU, READ, ACCESS, 0xc4),
    MAP_CACHE(BPU, READ, MISS, 0xc5),
    {0},
};

static const struct mapping skylake_map[] = {
    MAP_CACHE(L1D, READ, MISS, 0x151),
    MAP_CACHE(L1I, READ, MISS, 0x283),
    MAP_CACHE(DTLB, READ, MISS, 0xe08),
    MAP_CACHE(DTLB, WRITE, MISS, 0xe49),
    MAP_CACHE(ITLB, READ, ACCESS, 0x2085),
    MAP_CACHE(ITLB, READ, MISS, 0xe85),
    MAP_OFFCORE(LL, READ, ACCESS, 0x1b7, 0x3f80010001),
    MAP_OFFCORE(LL, READ, MISS, 0x1b7, 0x3fbc000001),
    MAP_OFFCORE(LL, WRITE, ACCESS, 0x1b7, 0x3f80010002),
    MAP_OFFCORE(LL, WRITE, MISS, 0x1b7, 0x3fbc000002),
    MAP_OFFCORE(NODE, READ, ACCESS, 0x1b7, 0x1f84000001),
    MAP_OFFCORE(NODE, READ, MISS, 0x1b7, 0x1fb8000001),
    MAP_OFFCORE(NODE, WRITE, ACCESS, 0x1b7, 0x1f84000002),
    MAP_OFFCORE(NODE, WRITE, MISS, 0x1b7, 0x1fb8000002),
    {0},
};

static const struct mapping golden_cove_map[] = {
    MAP_CACHE(L1D, READ, MISS, 0xe124),
    MAP_CACHE(L1I, READ, MISS, 0xe424),
    MAP_CACHE(DTLB, READ, MISS, 0xe12),
    MAP_CACHE(DTLB, WRITE, MISS, 0xe13),
    MAP_CACHE(ITLB, READ, MISS, 0xe11),
    MAP_CACHE(BPU, READ, ACCESS, 0x4c4),
    MAP_CACHE(BPU, READ, MISS, 0x4c5),
    MAP_OFFCORE(LL, READ, ACCESS, 0x12a, 0x10001),
    MAP_OFFCORE(LL, READ, MISS, 0x12a, 0x3fbfc00001),
    MAP_OFFCORE(LL, WRITE, ACCESS, 0x12a, 0x3f3ffc0002),
    MAP_OFFCORE(LL, WRITE, MISS, 0x12a, 0x3f3fc00002),
    MAP_OFFCORE(NODE, READ, ACCESS, 0x12a, 0x10c000001),
    MAP_OFFCORE(NODE, READ, MISS, 0x12a, 0x3fb3000001),
    {0},
};

static const struct mapping gracemont_map[] = {
    MAP_CACHE(L1I, READ, ACCESS, 0x380),
    MAP_CACHE(L1I, READ, MISS, 0x280),
    MAP_CACHE(DTLB, READ, MISS, 0xe08),
    MAP_CACHE(DTLB, WRITE, MISS, 0xe49),
    MAP_CACHE(ITLB, READ, MISS, 0x481),
    MAP_OFFCORE(LL, READ, ACCESS, 0x1b7, 0x10001),
    MAP_OFFCORE(LL, READ, MISS, 0x1b7, 0x3f84000001),
    MAP_OFFCORE(LL, WRITE, ACCESS, 0x1b7, 0x10002),
    MAP_OFFCORE(LL, WRITE, MISS, 0x1b7, 0x3f84000002),
    {0},
};

#define INTEL_DRIVER(pmu, number, model, map, counters, is_hybrid)                                 \
    {                                                                                              \
        .name = (pmu), .type = (number), .kind = KIND_CORE, .family = FAMILY_X86,                  \
        .decode = decode_intel, .mappings = {map, intel_map}, .files = {intel_files, model},       \
        .hybrid = (is_hybrid), .general_counters = (counters),                                     \
    }

const struct driver sim_skylake =
    INTEL_DRIVER("cpu", PERF_TYPE_RAW, skylake_files, skylake_map, 4, false);
const struct driver sim_skylake_no_smt =
    INTEL_DRIVER("cpu", PERF_TYPE_RAW, skylake_files, skylake_map, 8, false);
const struct driver sim_golden_cove =
    INTEL_DRIVER("cpu_core", PERF_TYPE_RAW, alder_lake_files, golden_cove_map, 8, true);
const struct driver sim_gracemont =
    INTEL_DRIVER("cpu_atom", 8, alder_lake_files, gracemont_map, 6, true);
