/* The PMUv3 driver of arm64 and the ARMv7 driver. */
#include "tests/sim/kernel/driver.h"

#define COMMON_EVENTS 64
#define CPU_CYCLES 0x11
#define INST_RETIRED 0x08
#define ARMV7_CYCLE_COUNTER 0xff
#define CORTEX_A9_RENAMED 0x68
#define EVENTS_BELOW(code) ((UINT64_C(1) << (code)) - 1)
/* Nothing in a simulation writes the software increment register, or chains counters. */
#define NEVER_HAPPEN (UINT64_C(1) << 0x00 | UINT64_C(1) << 0x1e)

const char *sim_arm_event_name(unsigned code)
{
    /* clang-format off */
    static const char *const names[COMMON_EVENTS] = {
        "sw_incr", "l1i_cache_refill", "l1i_tlb_refill", "l1d_cache_refill",
        "l1d_cache", "l1d_tlb_refill", "ld_retired", "st_retired",
        "inst_retired", "exc_taken", "exc_return", "cid_write_retired",
        "pc_write_retired", "br_immed_retired", "br_return_retired", "unaligned_ldst_retired",
        "br_mis_pred", "cpu_cycles", "br_pred", "mem_access",
        "l1i_cache", "l1d_cache_wb", "l2d_cache", "l2d_cache_refill",
        "l2d_cache_wb", "bus_access", "memory_error", "inst_spec",
        "ttbr_write_retired", "bus_cycles", NULL, "l1d_cache_allocate",
        "l2d_cache_allocate", "br_retired", "br_mis_pred_retired", "stall_frontend",
        "stall_backend", "l1d_tlb", "l1i_tlb", "l2i_cache",
        "l2i_cache_refill", "l3d_cache_allocate", "l3d_cache_refill", "l3d_cache",
        "l3d_cache_wb", "l2d_tlb_refill", "l2i_tlb_refill", "l2d_tlb",
        "l2i_tlb", "remote_access", "ll_cache", "ll_cache_miss",
        "dtlb_walk", "itlb_walk", "ll_cache_rd", "ll_cache_miss_rd",
        "remote_access_rd", "l1d_cache_lmiss_rd", "op_retired", "op_spec",
        "stall", "stall_slot_backend", "stall_slot_frontend", "stall_slot",
    };
    /* clang-format on */

    return code < COMMON_EVENTS ? names[code] : NULL;
}

/* A common event that the CPU lacks still opens and takes a counter. */
static void decode_common(const struct driver *driver, uint64_t raw, struct meaning *out)
{
    *out = meaning_of_core_event(raw, raw == CPU_CYCLES, raw == INST_RETIRED);
    out->counters = GENERAL_COUNTERS(driver->general_counters);
    if (raw < COMMON_EVENTS && !((driver->implemented & ~NEVER_HAPPEN) >> raw & 1))
        out->nature = NATURE_NOTHING;
}

static int decode_arm64(const struct driver *driver, struct event_code code, struct meaning *out)
{
    decode_common(driver, code.config & 0xffff, out);
    if (out->nature == NATURE_CYCLES)
        out->counters |= FIXED_COUNTER(0);
    return 0;
}

static int decode_armv7(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & 0xff;

    decode_common(driver, raw == ARMV7_CYCLE_COUNTER ? CPU_CYCLES : raw, out);
    if (raw == ARMV7_CYCLE_COUNTER)
        out->counters = FIXED_COUNTER(0);
    if (raw == CORTEX_A9_RENAMED && driver == &sim_cortex_a9) {
        out->nature = NATURE_INSTRUCTIONS;
        out->key = KEY_INSTRUCTIONS;
    }
    return 0;
}

static const struct driver_file arm64_files[] = {
    {"format/event", "config:0-15"},
    {"format/long", "config1:0"},
    {"format/rdpmc", "config1:1"},
    {0},
};

/* The driver uses a row of this table only if the CPU has the event. */
static const struct mapping pmuv3_map[] = {
    MAP_HARDWARE(CPU_CYCLES, 0x11),
    MAP_HARDWARE(INSTRUCTIONS, 0x08),
    MAP_HARDWARE(CACHE_REFERENCES, 0x04),
    MAP_HARDWARE(CACHE_MISSES, 0x03),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x0c),
    MAP_HARDWARE(BRANCH_MISSES, 0x10),
    MAP_HARDWARE(BUS_CYCLES, 0x1d),
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0x23),
    MAP_HARDWARE(STALLED_CYCLES_BACKEND, 0x24),
    MAP_CACHE(L1D, READ, ACCESS, 0x04),
    MAP_CACHE(L1D, READ, MISS, 0x03),
    MAP_CACHE(L1I, READ, ACCESS, 0x14),
    MAP_CACHE(L1I, READ, MISS, 0x01),
    MAP_CACHE(DTLB, READ, ACCESS, 0x25),
    MAP_CACHE(DTLB, READ, MISS, 0x05),
    MAP_CACHE(ITLB, READ, ACCESS, 0x26),
    MAP_CACHE(ITLB, READ, MISS, 0x02),
    MAP_CACHE(LL, READ, ACCESS, 0x36),
    MAP_CACHE(LL, READ, MISS, 0x37),
    MAP_CACHE(BPU, READ, ACCESS, 0x12),
    MAP_CACHE(BPU, READ, MISS, 0x10),
    {0},
};

static const struct mapping cortex_a53_map[] = {
    MAP_CACHE(L1D, PREFETCH, MISS, 0xc2),
    MAP_CACHE(NODE, READ, ACCESS, 0x60),
    MAP_CACHE(NODE, WRITE, ACCESS, 0x61),
    {0},
};

static const struct mapping cortex_a72_map[] = {
    MAP_CACHE(L1D, WRITE, ACCESS, 0x41),  MAP_CACHE(L1D, WRITE, MISS, 0x43),
    MAP_CACHE(DTLB, WRITE, MISS, 0x4d),   MAP_CACHE(NODE, READ, ACCESS, 0x60),
    MAP_CACHE(NODE, WRITE, ACCESS, 0x61), {0},
};

/* The common events that are no generic event on every core. */
/* clang-format off */
static const struct event_rate common_rates[] = {
    {0x04, {{LOADS | STORES, 1}}},
    {0x06, {{LOADS, 1}}},
    {0x07, {{STORES, 1}}},
    {0x09, {{RARE_EVENTS, 0.1}}},
    {0x0a, {{RARE_EVENTS, 0.1}}},
    {0x0b, {{RARE_EVENTS, 0.02}}},
    {0x0c, {{BRANCHES, 1}}},
    {0x0d, {{BRANCHES, 0.85}}},
    {0x0e, {{BRANCHES, 0.08}}},
    {0x0f, {{RARE_EVENTS, 20}}},
    {0x12, {{BRANCHES, 1.1}}},
    {0x13, {{LOADS | STORES, 1.05}}},
    {0x14, {{FETCHES, 1}}},
    {0x15, {{L1D_MISSES, 0.4}}},
    {0x16, {{L1D_MISSES | L1I_MISSES, 1.4}}},
    {0x17, {{L2_MISSES, 1}}},
    {0x18, {{L2_MISSES, 0.4}}},
    {0x19, {{L2_MISSES, 5.6}}},
    {0x1a, {{RARE_EVENTS, 0.001}}},
    {0x1b, {{LOADS, 4.6}}},
    {0x1c, {{RARE_EVENTS, 0.02}}},
    {0x1f, {{L1D_MISSES, 0.1}}},
    {0x20, {{L2_MISSES, 0.1}}},
    {0x21, {{BRANCHES, 1}}},
    {0x22, {{BRANCH_MISSES, 0.9}}},
    {0x25, {{LOADS | STORES, 1}}},
    {0x2a, {{LLC_MISSES, 1}}},
    {0x2b, {{L2_MISSES, 1}}},
    {0x2d, {{DTLB_MISSES | ITLB_MISSES, 0.3}}},
    {0x2f, {{DTLB_MISSES | ITLB_MISSES, 1}}},
    {0x31, {{LLC_MISSES, 0.1}}},
    {0x32, {{L2_MISSES, 1.3}}},
    {0x33, {{LLC_MISSES, 1.3}}},
    {0x34, {{DTLB_MISSES, 0.3}}},
    {0x35, {{ITLB_MISSES, 0.3}}},
    {0x39, {{L1D_MISSES, 0.8}}},
    {0},
};

/* Of the cycles that a wrong guess wastes, one is counted as the frontend's and three as the backend's. */
static const struct event_rate neoverse_v2_rates[] = {
    {0x10, {{MISPREDICTS, 1 / MISPREDICT_CYCLES}}},
    {0x3a, {{RETIRING, 8}}},
    {0x3b, {{RETIRING | BAD_SPECULATION, 8}, {MISPREDICTS, -8 * 4 / MISPREDICT_CYCLES}}},
    {0x3c, {{FETCH_LATENCY | MEMORY_STALLS, 1}, {CORE_STALLS, 0.5}}},
    {0x3d, {{BACKEND, 8}, {MISPREDICTS, 8 * 3 / MISPREDICT_CYCLES}}},
    {0x3e, {{FRONTEND, 8}, {MISPREDICTS, 8 / MISPREDICT_CYCLES}}},
    {0x3f, {{FRONTEND | BACKEND, 8}, {MISPREDICTS, 8 * 4 / MISPREDICT_CYCLES}}},
    {0x80c0, {{FLOPS, 0.6}}},
    {0x80c1, {{FLOPS, 0.4}}},
    {0},
};
/* clang-format on */

#define ARM64_DRIVER(pmu, number, map, events)                                                     \
    {                                                                                              \
        .name = (pmu), .type = (number), .kind = KIND_CORE, .family = FAMILY_ARM,                  \
        .decode = decode_arm64, .mappings = {pmuv3_map, map}, .files = {arm64_files},              \
        .rates = {common_rates}, .general_counters = 6, .implemented = (events),                   \
        .listed = (events) & ~NEVER_HAPPEN,                                                        \
    }

const struct driver sim_cortex_a53 =
    ARM64_DRIVER("armv8_cortex_a53", 8, cortex_a53_map, 0x67ffbfff);
const struct driver sim_cortex_a53_full =
    ARM64_DRIVER("armv8_cortex_a53", 8, cortex_a53_map, UINT64_MAX);
const struct driver sim_cortex_a72 =
    ARM64_DRIVER("armv8_cortex_a72", 9, cortex_a72_map, 0x7fff0f3f);

/* Neoverse cores count no instruction by its kind as it retires, but for branches. */
#define NEOVERSE_V2_EVENTS UINT64_C(0xfef2ae7f7fff0f3f)

static const struct mapping neoverse_map[] = {MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x21), {0}};
static const struct driver_file neoverse_v2_files[] = {{"caps/slots", "0x00000008"}, {0}};

/* Servers describe their PMU through ACPI, which gives it no name of its own. */
const struct driver sim_neoverse_v2 = {
    .name = "armv8_pmuv3_0",
    .type = 8,
    .kind = KIND_CORE,
    .family = FAMILY_ARM,
    .decode = decode_arm64,
    .mappings = {pmuv3_map, neoverse_map},
    .files = {arm64_files, neoverse_v2_files},
    .rates = {neoverse_v2_rates, common_rates},
    .slots = 8,
    .general_counters = 6,
    .implemented = NEOVERSE_V2_EVENTS,
    .listed = NEOVERSE_V2_EVENTS & ~NEVER_HAPPEN,
};

static const struct driver_file armv7_files[] = {{"format/event", "config:0-7"}, {0}};

/* What the cores have in common, after their own rows. */
static const struct mapping armv7_map[] = {
    MAP_HARDWARE(CPU_CYCLES, ARMV7_CYCLE_COUNTER),
    MAP_HARDWARE(INSTRUCTIONS, 0x08),
    MAP_HARDWARE(CACHE_REFERENCES, 0x04),
    MAP_HARDWARE(CACHE_MISSES, 0x03),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x0c),
    MAP_HARDWARE(BRANCH_MISSES, 0x10),
    MAP_BOTH(L1D, ACCESS, 0x04),
    MAP_BOTH(L1D, MISS, 0x03),
    MAP_CACHE(L1I, READ, MISS, 0x01),
    MAP_BOTH(DTLB, MISS, 0x05),
    MAP_BOTH(ITLB, MISS, 0x02),
    MAP_BOTH(BPU, ACCESS, 0x12),
    MAP_BOTH(BPU, MISS, 0x10),
    {0},
};

static const struct mapping cortex_a5_map[] = {MAP_CACHE(L1I, READ, ACCESS, 0x14), {0}};

static const struct mapping cortex_a7_map[] = {
    MAP_HARDWARE(BUS_CYCLES, 0x1d),
    MAP_CACHE(L1I, READ, ACCESS, 0x14),
    MAP_BOTH(LL, ACCESS, 0x16),
    MAP_BOTH(LL, MISS, 0x17),
    {0},
};

static const struct mapping cortex_a8_map[] = {
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0x56),
    MAP_CACHE(L1I, READ, ACCESS, 0x50),
    MAP_BOTH(LL, ACCESS, 0x43),
    MAP_BOTH(LL, MISS, 0x44),
    {0},
};

static const struct mapping cortex_a9_map[] = {
    MAP_HARDWARE(INSTRUCTIONS, CORTEX_A9_RENAMED),
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0x60),
    MAP_HARDWARE(STALLED_CYCLES_BACKEND, 0x66),
    {0},
};

static const struct mapping cortex_a15_map[] = {
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0x76), MAP_HARDWARE(BUS_CYCLES, 0x1d),
    MAP_CACHE(L1D, READ, ACCESS, 0x40),      MAP_CACHE(L1D, WRITE, ACCESS, 0x41),
    MAP_CACHE(L1D, READ, MISS, 0x42),        MAP_CACHE(L1D, WRITE, MISS, 0x43),
    MAP_CACHE(L1I, READ, ACCESS, 0x14),      MAP_CACHE(LL, READ, ACCESS, 0x50),
    MAP_CACHE(LL, WRITE, ACCESS, 0x51),      MAP_CACHE(LL, READ, MISS, 0x52),
    MAP_CACHE(LL, WRITE, MISS, 0x53),        MAP_CACHE(DTLB, READ, MISS, 0x4c),
    MAP_CACHE(DTLB, WRITE, MISS, 0x4d),      {0},
};

/* Sysfs lists the events of the PMU's version, whether or not the core has them. */
#define ARMV7_DRIVER(pmu, map, counters, version, lacking)                                         \
    {                                                                                              \
        .name = (pmu), .type = 8, .kind = KIND_CORE, .family = FAMILY_ARM, .decode = decode_armv7, \
        .mappings = {map, armv7_map}, .files = {armv7_files}, .refuses_exclusion = (version) == 1, \
        .rates = {common_rates}, .general_counters = (counters),                                   \
        .implemented = EVENTS_BELOW((version) == 1 ? 0x13 : 0x1e) & ~UINT64_C(lacking),            \
        .listed = EVENTS_BELOW((version) == 1 ? 0x13 : 0x1e),                                      \
    }

const struct driver sim_cortex_a5 = ARMV7_DRIVER("armv7_cortex_a5", cortex_a5_map, 2, 1, 0);
/* It lacks 0x1a to 0x1c. */
const struct driver sim_cortex_a7 =
    ARMV7_DRIVER("armv7_cortex_a7", cortex_a7_map, 4, 2, 0x1c000000);
const struct driver sim_cortex_a8 = ARMV7_DRIVER("armv7_cortex_a8", cortex_a8_map, 4, 1, 0);
/* It lacks 0x08 and 0x0e. */
const struct driver sim_cortex_a9 = ARMV7_DRIVER("armv7_cortex_a9", cortex_a9_map, 6, 1, 0x4100);
const struct driver sim_cortex_a15 = ARMV7_DRIVER("armv7_cortex_a15", cortex_a15_map, 6, 2, 0);
/* Its driver's cache events differ a little from the A15's, which no test depends on. */
const struct driver sim_cortex_a17 =
    ARMV7_DRIVER("armv7_cortex_a17", cortex_a15_map, 6, 2, 0x400f0c0);
