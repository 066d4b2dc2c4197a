/*
 * RISC-V behind its firmware, as in QEMU. The driver checks no group: it asks the firmware for a
 * counter only when an event is to run. Cycles and instructions have one each beside the general.
 */
#include <errno.h>

#include "tests/sim/kernel/driver.h"

#define CYCLES 0x1
#define INSTRUCTIONS 0x2
/* Firmware may tie an event to some counters. Here the codes from 0x100 to 0x1ff have only two. */
#define TIED(raw) ((raw) >> 8 == 1)

static int decode_riscv(const struct driver *driver, struct event_code code, struct meaning *out)
{
    if (code.config == 0)
        return -ENOENT;
    *out = meaning_of_core_event(code.config, code.config == CYCLES, code.config == INSTRUCTIONS);
    out->counters = GENERAL_COUNTERS(TIED(code.config) ? 2 : driver->general_counters);
    if (code.config == CYCLES)
        out->counters |= FIXED_COUNTER(0);
    if (code.config == INSTRUCTIONS)
        out->counters |= FIXED_COUNTER(1);
    return 0;
}

static const struct mapping riscv_map[] = {
    MAP_HARDWARE(CPU_CYCLES, CYCLES),     MAP_HARDWARE(INSTRUCTIONS, INSTRUCTIONS),
    MAP_CACHE(DTLB, READ, MISS, 0x10019), MAP_CACHE(DTLB, WRITE, MISS, 0x1001b),
    MAP_CACHE(ITLB, READ, MISS, 0x10021), {0},
};

const struct driver sim_riscv = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .kind = KIND_CORE,
    .family = FAMILY_RISCV,
    .decode = decode_riscv,
    .mappings = {riscv_map},
    .general_counters = 4,
};
