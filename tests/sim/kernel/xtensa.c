/* Xtensa. Its driver puts no formats or events in sysfs. */
#include <errno.h>

#include "tests/sim/kernel/driver.h"

#define ALL_LEVELS 0xf0
#define CODE(select, mask) (UINT64_C(mask) << 16 | (select) << 8 | ALL_LEVELS)
/* The mask, five bits of selector, and the interrupt levels at which to count. */
#define SELECTING_BITS UINT64_C(0xffff1ff8)
#define SELECT_CYCLES 0
#define SELECT_OVERFLOW 1
#define SELECT_INSTRUCTIONS 2

static int decode_xtensa(const struct driver *driver, struct event_code code, struct meaning *out)
{
    uint64_t raw = code.config & SELECTING_BITS;
    uint64_t select = raw >> 8 & 0x1f;

    if (select == SELECT_OVERFLOW)
        return -EINVAL;
    /* These selectors have no event on their other mask bits. */
    if (select == SELECT_CYCLES)
        raw &= 0x0001ffff;
    if (select == SELECT_INSTRUCTIONS)
        raw &= 0x8dffffff;
    *out = meaning_of_core_event(raw, raw == CODE(SELECT_CYCLES, 0x1),
                                 raw == CODE(SELECT_INSTRUCTIONS, 0x8dff));
    out->counters = GENERAL_COUNTERS(driver->general_counters);
    if (raw >> 16 == 0)
        out->nature = NATURE_NOTHING;
    return 0;
}

static const struct mapping xtensa_map[] = {
    MAP_HARDWARE(CPU_CYCLES, CODE(0, 0x1)),
    MAP_HARDWARE(INSTRUCTIONS, CODE(2, 0xffff)),
    MAP_HARDWARE(CACHE_REFERENCES, CODE(10, 0x1)),
    MAP_HARDWARE(CACHE_MISSES, CODE(12, 0x1)),
    MAP_HARDWARE(BRANCH_INSTRUCTIONS, CODE(2, 0x490)),
    MAP_HARDWARE(STALLED_CYCLES_FRONTEND, CODE(4, 0x1ff)),
    MAP_HARDWARE(STALLED_CYCLES_BACKEND, CODE(3, 0x1ff)),
    MAP_CACHE(L1D, READ, ACCESS, CODE(10, 0x1)),
    MAP_CACHE(L1D, READ, MISS, CODE(10, 0x2)),
    MAP_CACHE(L1D, WRITE, ACCESS, CODE(11, 0x1)),
    MAP_CACHE(L1D, WRITE, MISS, CODE(11, 0x2)),
    MAP_CACHE(L1I, READ, ACCESS, CODE(8, 0x1)),
    MAP_CACHE(L1I, READ, MISS, CODE(8, 0x2)),
    MAP_CACHE(DTLB, READ, ACCESS, CODE(9, 0x1)),
    MAP_CACHE(DTLB, READ, MISS, CODE(9, 0x8)),
    MAP_CACHE(ITLB, READ, ACCESS, CODE(7, 0x1)),
    MAP_CACHE(ITLB, READ, MISS, CODE(7, 0x8)),
    {0},
};

static const struct event_rate xtensa_rates[] = {
    {CODE(8, 0xf), {{FETCHES | L1I_MISSES, 1}}},
    {CODE(10, 0xf), {{LOADS | L1D_MISSES, 1}}},
    {CODE(11, 0xf), {{STORES, 1}, {L1D_MISSES, 0.4}}},
    {CODE(12, 0xf), {{LOADS | STORES, 1}, {L1D_MISSES, 1.4}}},
    {CODE(12, 0x1), {{L1D_MISSES, 1.4}}},
    {0},
};

const struct driver sim_xtensa = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .kind = KIND_CORE,
    .family = FAMILY_XTENSA,
    .decode = decode_xtensa,
    .mappings = {xtensa_map},
    .rates = {xtensa_rates},
    .general_counters = 8,
};
