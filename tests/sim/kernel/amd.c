/* AMD's Zen, and a hypervisor's imitation of it that never counts. */
#include "tests/sim/kernel/driver.h"

#define SELECTING_BITS UINT64_C(0xfff84ffff)

static int decode_zen(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & SELECTING_BITS;

    *out = meaning_of_core_event(raw, raw == 0x76, raw == 0xc0);
    out->counters = GENERAL_COUNTERS(driver->general_counters);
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
    {"events/stalled-cycles-frontend", "event=0x87,umask=0x02"},
    {"events/stalled-cycles-backend", "event=0x87,umask=0x01"},
    {0},
};

static const struct mapping zen_map[] = {
    MAP_HARDWARE(CPU_CYCLES, 0x76),
    MAP_HARDWARE(INSTRUCTIONS, 0xc0),
    MAP_HARDWARE(CACHE_REFERENCES, 0xff60),
    MAP_HARDWARE(CACHE_MISSES, 0x964),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, 0xc2),
    MAP_HARDWARE(BRANCH_MISSES, 0xc3),
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, 0x287),
    MAP_HARDWARE(STALLED_CYCLES_BACKEND, 0x187),
    MAP_CACHE(L1D, READ, ACCESS, 0x40),
    MAP_CACHE(L1D, READ, MISS, 0xc860),
    MAP_CACHE(L1D, PREFETCH, ACCESS, 0xff5a),
    MAP_CACHE(L1I, READ, ACCESS, 0x80),
    MAP_CACHE(L1I, READ, MISS, 0x81),
    MAP_CACHE(DTLB, READ, ACCESS, 0xff45),
    MAP_CACHE(DTLB, READ, MISS, 0xf045),
    MAP_CACHE(ITLB, READ, ACCESS, 0x84),
    MAP_CACHE(ITLB, READ, MISS, 0xff85),
    MAP_CACHE(BPU, READ, ACCESS, 0xc2),
    MAP_CACHE(BPU, READ, MISS, 0xc3),
    {0},
};

#define ZEN_DRIVER                                                                                 \
    {                                                                                              \
        .name = "cpu", .type = PERF_TYPE_RAW, .kind = KIND_CORE, .family = FAMILY_X86,             \
        .decode = decode_zen, .mappings = {zen_map}, .files = {zen_files}, .general_counters = 6,  \
    }

const struct driver sim_zen = ZEN_DRIVER;
const struct driver sim_zen_dead = ZEN_DRIVER;
