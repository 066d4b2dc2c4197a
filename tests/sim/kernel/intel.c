/* Intel's core PMUs: Skylake, Sapphire Rapids, and Alder Lake's two types of core. */
#include <errno.h>

#include "tests/sim/kernel/driver.h"

/* Event, umask, edge, invert and cmask: the bits that decide which counters will do. */
#define SELECTING_BITS UINT64_C(0xff84ffff)
#define ANY_THREAD (UINT64_C(1) << 21)
#define INSTRUCTIONS 0xc0
#define CORE_CYCLES 0x3c
#define PRECISE_INSTRUCTIONS 0x100
#define REFERENCE_CYCLES 0x300
#define REFERENCE_CYCLES_ANYWHERE 0x13c
#define SLOTS 0x400
#define FIRST_METRIC 0x8000
#define LAST_METRIC 0x8700
#define OFFCORE_BITS UINT64_C(0x3fffffffff)
#define FIRST_FOUR GENERAL_COUNTERS(4)

static bool has_topdown_events(const struct driver *driver)
{
    return driver == &sim_golden_cove || driver == &sim_sapphire_rapids;
}

static bool is_golden_cove(const struct driver *driver)
{
    return has_topdown_events(driver) || driver == &sim_sapphire_rapids_vm;
}

static enum topdown_role topdown_role(uint64_t raw)
{
    raw &= 0xffff;
    if (raw == SLOTS)
        return TOPDOWN_SLOTS;
    if ((raw & 0xff) == 0 && raw >= FIRST_METRIC && raw <= LAST_METRIC)
        return TOPDOWN_METRIC;
    return TOPDOWN_NONE;
}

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

    uint16_t masked = raw & 0xffff;

    if (raw == PRECISE_INSTRUCTIONS)
        return FIXED_COUNTER(0);
    if (event == 0x2e || event == 0x3c)
        return ALL_GENERAL;
    if (masked == 0x4a4 || masked == 0x8a4 || masked == 0x2cd || event == 0xce)
        return GENERAL_COUNTERS(1);
    if (masked == 0x1a3 || masked == 0x2a3 || masked == 0x8a3)
        return FIRST_FOUR;
    return event < 0x90 || (event >= 0xd0 && event <= 0xdf) ? FIRST_FOUR : ALL_GENERAL;
}

static uint32_t allowed_counters(const struct driver *driver, uint64_t raw)
{
    if (raw == INSTRUCTIONS || raw == CORE_CYCLES)
        return ALL_GENERAL | FIXED_COUNTER(raw == CORE_CYCLES);
    if (raw == REFERENCE_CYCLES)
        return FIXED_COUNTER(2);
    if (raw == REFERENCE_CYCLES_ANYWHERE && (is_golden_cove(driver) || driver == &sim_gracemont))
        return ALL_GENERAL | FIXED_COUNTER(2);
    if (driver == &sim_gracemont)
        return ALL_GENERAL;
    return is_golden_cove(driver) ? constrain_golden_cove(raw) : constrain_skylake(raw);
}

static enum filter_kind filter_kind(const struct driver *driver, uint64_t raw)
{
    raw &= 0xffff;
    if (driver == &sim_gracemont)
        return raw == 0x1b7 || raw == 0x2b7 ? FILTER_OFFCORE : FILTER_NONE;
    if (raw == 0x1cd)
        return FILTER_LOAD_LATENCY;
    if (raw == 0x1c6)
        return FILTER_FRONTEND;
    if (!is_golden_cove(driver))
        return raw == 0x1b7 || raw == 0x1bb ? FILTER_OFFCORE : FILTER_NONE;
    if (raw == 0x40ad || raw == 0x4c2)
        return FILTER_FRONTEND;
    return raw == 0x12a || raw == 0x12b ? FILTER_OFFCORE : FILTER_NONE;
}

/* They take no filter of any kind, and have no counter at all where slots have none. */
static int decode_topdown(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & (SELECTING_BITS | ANY_THREAD);

    if (!has_topdown_events(driver) || raw >> 16 || code.config1 || code.config2)
        return -EINVAL;
    *out = (struct meaning){.nature = NATURE_WORK, .key = raw, .topdown = topdown_role(raw)};
    out->counters = raw == SLOTS ? FIXED_COUNTER(3) : METRIC_COUNTER((raw - FIRST_METRIC) >> 8);
    return 0;
}

static int decode_intel(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & SELECTING_BITS;
    bool both_threads = code.config & ANY_THREAD;

    if (is_golden_cove(driver) && topdown_role(raw) != TOPDOWN_NONE)
        return decode_topdown(driver, code, out);
    /* One thread's cycles and the whole core's are not in proportion, as other events are. */
    *out = meaning_of_core_event(raw, raw == CORE_CYCLES && !both_threads, raw == INSTRUCTIONS);
    out->both_threads = both_threads;
    out->counters =
        allowed_counters(driver, raw) & (GENERAL_COUNTERS(driver->general_counters) | ~ALL_GENERAL);
    if (out->counters & FIXED_COUNTER(2)) {
        out->nature = NATURE_CYCLES;
        out->key = REFERENCE_CYCLES;
    } else if (out->counters == FIXED_COUNTER(0)) {
        out->nature = NATURE_INSTRUCTIONS;
        out->key = KEY_INSTRUCTIONS;
    } else if ((raw & 0xff) == 0) {
        out->nature = NATURE_NOTHING;
    }
    out->filter_kind = filter_kind(driver, raw);
    out->filter = code.config1;
    if (out->filter_kind == FILTER_OFFCORE)
        out->key = code.config1 << 8 | 0xb7;
    return out->filter_kind == FILTER_OFFCORE && code.config1 & ~OFFCORE_BITS ? -EINVAL : 0;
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

static const struct driver_file sapphire_rapids_files[] = {
    {"caps/pmu_name", "sapphire_rapids"},
    {"format/frontend", "config1:0-23"},
    {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
    {"events/mem-loads-aux", "event=0x03,umask=0x82"},
    {"events/mem-stores", "event=0xcd,umask=0x2"},
    {0},
};

static const struct driver_file topdown_files[] = {
    {"events/slots", "event=0x00,umask=0x4"},
    {"events/topdown-retiring", "event=0x00,umask=0x80"},
    {"events/topdown-bad-spec", "event=0x00,umask=0x81"},
    {"events/topdown-fe-bound", "event=0x00,umask=0x82"},
    {"events/topdown-be-bound", "event=0x00,umask=0x83"},
    {"events/topdown-heavy-ops", "event=0x00,umask=0x84"},
    {"events/topdown-br-mispredict", "event=0x00,umask=0x85"},
    {"events/topdown-fetch-lat", "event=0x00,umask=0x86"},
    {"events/topdown-mem-bound", "event=0x00,umask=0x87"},
    {0},
};

/* clang-format off */
static const struct event_rate intel_rates[] = {
    {0x4c4, {{BRANCHES, 1}}},
    {0x1c4, {{BRANCHES, 0.7}}},
    {0x1c5, {{BRANCH_MISSES, 0.85}}},
    {0x4c5, {{BRANCH_MISSES, 1}}},
    {0x20c5, {{BRANCH_MISSES, 0.5}}},
    /* Retired loads, by the cache that they hit or missed. */
    {0x1d1, {{LOADS, 1}, {L1D_MISSES, -1}}},
    {0x2d1, {{L1D_MISSES | L1I_MISSES, 1}, {L2_MISSES, -1}}},
    {0x4d1, {{L2_MISSES, 1}, {LLC_MISSES, -1}}},
    {0x8d1, {{L1D_MISSES, 1}}},
    {0x10d1, {{L2_MISSES, 1}}},
    {0x20d1, {{LLC_MISSES, 1}}},
    {0x40d1, {{L1D_MISSES, 0.5}}},
    {0x11d0, {{DTLB_MISSES, 1}}},
    {0x12d0, {{DTLB_MISSES, 0.4}}},
    {0x21d0, {{RARE_EVENTS, 2}}},
    {0x41d0, {{RARE_EVENTS, 3}}},
    {0x42d0, {{RARE_EVENTS, 1}}},
    {0x1cb, {{RARE_EVENTS, 0.01}}},
    /* Requests to level 2 and its misses: all, on demand, for data, for ownership, for code. */
    {0xff24, {{L1D_MISSES | L1I_MISSES, 2}}},
    {0x3f24, {{L2_MISSES, 1.5}}},
    {0xe724, {{L1D_MISSES | L1I_MISSES, 1.3}}},
    {0x2724, {{L2_MISSES, 1.2}}},
    {0xe124, {{L1D_MISSES, 1}}},
    {0x2124, {{L2_MISSES, 0.8}}},
    {0xc124, {{L1D_MISSES, 0.3}}},
    {0xe224, {{L1D_MISSES, 0.4}}},
    {0x2224, {{L2_MISSES, 0.3}}},
    {0xc224, {{L1D_MISSES, 0.1}}},
    {0xe424, {{L1I_MISSES, 1}}},
    {0x2424, {{L1I_MISSES, 0.1}}},
    {0xc424, {{L1I_MISSES, 0.9}}},
    /* Stalled cycles: all, and with a load that missed level 1, 2 or 3, or any load, in flight. */
    {0x40004a3, {{MEMORY_STALLS | FETCH_LATENCY, 1}, {CORE_STALLS, 0.3}}},
    {0xc000ca3, {{MEMORY_STALLS, 0.85}}},
    {0x50005a3, {{MEMORY_STALLS, 0.7}}},
    {0x60006a3, {{MEMORY_STALLS, 0.5}}},
    {0x140014a3, {{MEMORY_STALLS, 0.95}}},
    {0x1a2, {{BACKEND, 0.8}}},
    {0x480, {{FETCH_LATENCY, 0.5}}},
    /* Floating-point instructions of 1, 2, 4, 8 and 16 operations, together and by precision. */
    {0x3c7, {{FLOPS, 0.1}}},
    {0x1c7, {{FLOPS, 0.06}}},
    {0x2c7, {{FLOPS, 0.04}}},
    {0x4c7, {{FLOPS, 0.1 / 2}}},
    {0x18c7, {{FLOPS, 0.4 / 4}}},
    {0x8c7, {{FLOPS, 0.1 / 4}}},
    {0x10c7, {{FLOPS, 0.3 / 4}}},
    {0},
};

#define WITHOUT_AVX512 {0x20c7, {{FLOPS, 0.4 / 8}}}
#define WITH_AVX512                                                                                \
    {0x60c7, {{FLOPS, 0.3 / 8}}}, {0x20c7, {{FLOPS, 0.2 / 8}}}, {0x40c7, {{FLOPS, 0.1 / 8}}},      \
    {0x80c7, {{FLOPS, 0.1 / 16}}}

/* A wrong guess wastes slots on issuing operations, and then on recovering. */
#define SKYLAKE_RATES                                                                              \
    {0x3c, {{OWN_SLOTS, 1}}},                                                                      \
    {0x13c, {{ALL_SLOTS, 0.0125}}},                                                                \
    {0x23c, {{OWN_SLOTS, 0.0125}, {SIBLING_SLOTS, -0.0125}}},                                      \
    {0x19c, {{FRONTEND, 4}}},                                                                      \
    {0x400019c, {{FETCH_LATENCY, 1}}},                                                             \
    {0x2c2, {{RETIRING, 4}}},                                                                      \
    {0x10e, {{RETIRING, 4}, {BAD_SPECULATION, 4 * 0.7}}},                                          \
    {0x10d, {{BAD_SPECULATION, 0.3}}},                                                             \
    {0x2085, {{L1I_MISSES, 0.5}}}

static const struct event_rate skylake_rates[] = {SKYLAKE_RATES, WITHOUT_AVX512, {0}};
static const struct event_rate skylake_server_rates[] = {SKYLAKE_RATES, WITH_AVX512, {0}};

/* The operations that the frontend drops after a wrong guess are counted among its own stalls. */
#define DROPPED 0.1
#define GOLDEN_COVE_RATES                                                                          \
    {SLOTS, {{OWN_SLOTS, 6}}},                                                                     \
    {0x8000, {{RETIRING, 6}}, 6},                                                                  \
    {0x8100, {{BAD_SPECULATION, 6}, {MACHINE_CLEARS, -6 * DROPPED}}, 6},                           \
    {0x8200, {{FRONTEND, 6}, {MACHINE_CLEARS, 6 * DROPPED}}, 6},                                   \
    {0x8300, {{BACKEND, 6}}, 6},                                                                   \
    {0x8400, {{HEAVY, 6}}, 6},                                                                     \
    {0x8500, {{MISPREDICTS, 6}}, 6},                                                               \
    {0x8600, {{FETCH_LATENCY, 6}, {MACHINE_CLEARS, 6 * DROPPED}}, 6},                              \
    {0x8700, {{MEMORY_STALLS, 6}}, 6},                                                             \
    {0x10ad, {{MACHINE_CLEARS, 6 * DROPPED}}},                                                     \
    {0x1a4, {{OWN_SLOTS, 6}}},                                                                     \
    {0x2a4, {{BACKEND, 6}}},                                                                       \
    {0x4a4, {{BAD_SPECULATION, 6}}},                                                               \
    {0x8a4, {{MISPREDICTS, 6}}},                                                                   \
    {0x10a4, {{MEMORY_STALLS, 6}}},                                                                \
    {0x19c, {{FRONTEND, 6}, {MACHINE_CLEARS, 6 * DROPPED}}},                                       \
    {0x600019c, {{FETCH_LATENCY, 1}, {MACHINE_CLEARS, DROPPED}}},                                  \
    {0x1c2, {{HEAVY, 6}}},                                                                         \
    {0x2c2, {{RETIRING, 6}}},                                                                      \
    {0x1ae, {{RETIRING, 6}, {BAD_SPECULATION, 6 * 0.7}}}

static const struct event_rate golden_cove_rates[] = {GOLDEN_COVE_RATES, WITHOUT_AVX512, {0}};
static const struct event_rate sapphire_rapids_rates[] = {GOLDEN_COVE_RATES, WITH_AVX512, {0}};

static const struct event_rate gracemont_rates[] = {
    {0x71, {{FRONTEND, 5}}},
    {0x7271, {{FETCH_LATENCY, 5}}},
    {0x8d71, {{FETCH_BANDWIDTH, 5}}},
    {0x73, {{BAD_SPECULATION, 5}}},
    {0x373, {{MACHINE_CLEARS, 5}}},
    {0x473, {{MISPREDICTS, 5}}},
    {0x74, {{BACKEND, 5}}},
    {0xc2, {{RETIRING, 5}}},
    {0x80d1, {{LLC_MISSES, 1}}},
    {0},
};
/* clang-format on */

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

#define INTEL_DRIVER(pmu, map, own_rates, counters, width, ...)                                    \
    .name = (pmu), .kind = KIND_CORE, .family = FAMILY_X86, .decode = decode_intel,                \
    .mappings = {map, intel_map}, .rates = {own_rates, intel_rates},                               \
    .general_counters = (counters), .slots = (width), .files = {intel_files, __VA_ARGS__}

const struct driver sim_skylake = {
    INTEL_DRIVER("cpu", skylake_map, skylake_rates, 4, 4, skylake_files), .type = PERF_TYPE_RAW};
const struct driver sim_skylake_no_smt = {
    INTEL_DRIVER("cpu", skylake_map, skylake_rates, 8, 4, skylake_files), .type = PERF_TYPE_RAW};
const struct driver sim_skylake_server = {
    INTEL_DRIVER("cpu", skylake_map, skylake_server_rates, 4, 4, skylake_files),
    .type = PERF_TYPE_RAW};
const struct driver sim_sapphire_rapids = {INTEL_DRIVER("cpu", golden_cove_map,
                                                        sapphire_rapids_rates, 8, 6,
                                                        sapphire_rapids_files, topdown_files),
                                           .type = PERF_TYPE_RAW};
const struct driver sim_sapphire_rapids_vm = {
    INTEL_DRIVER("cpu", golden_cove_map, sapphire_rapids_rates, 8, 6, sapphire_rapids_files),
    .type = PERF_TYPE_RAW};
const struct driver sim_golden_cove = {INTEL_DRIVER("cpu_core", golden_cove_map, golden_cove_rates,
                                                    8, 6, alder_lake_files, topdown_files),
                                       .type = PERF_TYPE_RAW, .hybrid = true};
const struct driver sim_gracemont = {
    INTEL_DRIVER("cpu_atom", gracemont_map, gracemont_rates, 6, 5, alder_lake_files), .type = 8,
    .hybrid = true};
