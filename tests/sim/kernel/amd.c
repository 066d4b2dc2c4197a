/* AMD's Zen and Zen 4, and a hypervisor's imitation of Zen that never counts. */
#include "tests/sim/kernel/driver.h"

#define SELECTING_BITS UINT64_C(0xfff84ffff)
#define EVENT_BITS UINT64_C(0xf000000ff)
#define RETIRED_FLOPS 0x003
#define EVEN_COUNTERS 0x15

static int decode_zen(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & SELECTING_BITS;

    *out = meaning_of_core_event(raw, raw == 0x76, raw == 0xc0);
    out->counters = GENERAL_COUNTERS(driver->general_counters);
    /* It can advance by more than 15 in a cycle, which takes two counters to add up. */
    if ((raw & EVENT_BITS) == RETIRED_FLOPS) {
        out->paired = true;
        out->counters = EVEN_COUNTERS;
    }
    if (driver == &sim_zen_dead)
        out->nature = NATURE_NOTHING;
    return 0;
}

static const struct driver_file zen_files[] = {
    {"format/event", "config:0-7,32-35"},
    {"format/umask", "config:8-15"},
    {"format/edge", "config:18"},
    {"format/inv", "config:23"},
    {"format/cmask", "config:24-31"},
    {"events/cpu-cycles", "event=0x76"},
    {"events/instructions", "event=0xc0"},
    {"events/cache-references", "event=0x60,umask=0xff"},
    {"events/cache-misses", "event=0x64,umask=0x09"},
    {"events/branch-instructions", "event=0xc2"},
    {"events/branch-misses", "event=0xc3"},
    {0},
};

static const struct driver_file zen4_files[] = {
    {"events/stalled-cycles-frontend", "event=0xa9"},
    {"events/ref-cycles", "event=0x120,umask=0x01"},
    {0},
};

static const struct driver_file zen1_files[] = {
    {"events/stalled-cycles-frontend", "event=0x87,umask=0x02"},
    {"events/stalled-cycles-backend", "event=0x87,umask=0x01"},
    {0},
};

static const struct mapping zen_map[] = {
    MAP_HARDWARE(CPU_CYCLES, 0x76),           MAP_HARDWARE(INSTRUCTIONS, 0xc0),
    MAP_HARDWARE(CACHE_REFERENCES, 0xff60),   MAP_HARDWARE(CACHE_MISSES, 0x964),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0xc2),  MAP_HARDWARE(BRANCH_MISSES, 0xc3),
    MAP_CACHE(L1D, READ, ACCESS, 0x40),       MAP_CACHE(L1D, READ, MISS, 0xc860),
    MAP_CACHE(L1D, PREFETCH, ACCESS, 0xff5a), MAP_CACHE(L1I, READ, ACCESS, 0x80),
    MAP_CACHE(L1I, READ, MISS, 0x81),         MAP_CACHE(DTLB, READ, ACCESS, 0xff45),
    MAP_CACHE(DTLB, READ, MISS, 0xf045),      MAP_CACHE(ITLB, READ, ACCESS, 0x84),
    MAP_CACHE(ITLB, READ, MISS, 0xff85),      MAP_CACHE(BPU, READ, ACCESS, 0xc2),
    MAP_CACHE(BPU, READ, MISS, 0xc3),         {0},
};

static const struct mapping zen1_map[] = {
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0x287),
    MAP_HARDWARE(STALLED_CYCLES_BACKEND, 0x187),
    {0},
};

static const struct mapping zen4_map[] = {
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0xa9),
    MAP_HARDWARE(REF_CPU_CYCLES, 0x100000120),
    {0},
};

/* clang-format off */
static const struct event_rate zen_rates[] = {
    /* AMD's generic cache events are those of level 2, and its TLB accesses are level 1 misses. */
    {0xff60, {{L1D_MISSES | L1I_MISSES, 2}}},
    {0x964, {{L2_MISSES, 1}}},
    {0xff45, {{DTLB_MISSES, 5}}},
    {0x84, {{ITLB_MISSES, 5}}},
    {0xff5a, {{L1D_MISSES, 0.4}}},
    {0xff03, {{FLOPS, 1}}},
    {0},
};

static const struct event_rate zen4_rates[] = {
    {0x100000120, {{ALL_SLOTS, 0.8}}},
    {0x1000001a0, {{FRONTEND, 6}}},
    {0x1060001a0, {{FETCH_LATENCY, 1}}},
    {0x100001ea0, {{BACKEND, 6}}},
    {0x1000060a0, {{SIBLING_SLOTS, 6}}},
    {0x7aa, {{RETIRING | BAD_SPECULATION, 6}}},
    {0xc1, {{RETIRING, 6}}},
    {0x1000000c2, {{HEAVY, 6}}},
    {0xc3, {{MISPREDICTS, 1 / MISPREDICT_CYCLES}}},
    {0x96, {{MACHINE_CLEARS, 1 / MISPREDICT_CYCLES}}},
    {0x2d6, {{BACKEND, 0.9}}},
    {0xa2d6, {{MEMORY_STALLS, 0.9}}},
    {0x1f03, {{FLOPS, 1}}},
    {0x5c43, {{LLC_MISSES, 1}}},
    {0},
};
/* clang-format on */

#define ZEN_DRIVER(map, own_files)                                                                 \
    .name = "cpu", .type = PERF_TYPE_RAW, .kind = KIND_CORE, .family = FAMILY_X86,                 \
    .decode = decode_zen, .mappings = {map, zen_map}, .files = {zen_files, own_files},             \
    .general_counters = 6

const struct driver sim_zen = {ZEN_DRIVER(zen1_map, zen1_files), .rates = {zen_rates}};
const struct driver sim_zen_dead = {ZEN_DRIVER(zen1_map, zen1_files)};
const struct driver sim_zen4 = {ZEN_DRIVER(zen4_map, zen4_files), .rates = {zen4_rates, zen_rates},
                                .slots = 6};
