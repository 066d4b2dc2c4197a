/* AMD's Zen cores, and Hygon's: six general counters, all alike, and no fixed one. */
#include "daemon/arch/backend.h"
#include "daemon/arch/cpuinfo.h"

enum { FIRST_ZEN_FAMILY = 0x17, RETIRED_FLOPS = 0x003, BRANCHES_MISPREDICTED = 0xc3 };

#define EVENT_BITS UINT64_C(0xf000000ff)
/* The event, the unit mask, edge, invert and the counter mask. */
#define SELECTING_BITS UINT64_C(0xfff84ffff)
/* User, kernel, interrupt and enable, which the driver sets for itself. */
#define DRIVER_BITS UINT64_C(0x530000)

/* Generations that have no model yet keep to the same rules. */
static const struct model *detect_zen(const char *cpuinfo, const char *pmu_name)
{
    const char *vendor = cpuinfo_value(cpuinfo, "vendor_id");

    (void)pmu_name;
    if (!starts_with(vendor, "AuthenticAMD") && !starts_with(vendor, "HygonGenuine"))
        return NULL;
    return cpuinfo_number(cpuinfo, "cpu family") >= FIRST_ZEN_FAMILY ? model_find("generic") : NULL;
}

/*
 * FLOPs can grow by more in a cycle than one counter can add, so they take an even counter and the
 * next. Linux moves other events out of their way, so any two free counters will do.
 */
static const char *constrain_zen(const struct core_type *core, uint64_t config,
                                 struct encoding *encoding)
{
    if (encoding->identity.type == core->pmu_type)
        encoding->identity.config &= ~DRIVER_BITS;
    encoding->paired = (config & EVENT_BITS) == RETIRED_FLOPS;
    return NULL;
}

const struct backend backend_zen = {
    .family = "zen",
    .detect = detect_zen,
    .constrain = constrain_zen,
    .knows_constraints = true,
    .filler = BRANCHES_MISPREDICTED,
    .config_bits = SELECTING_BITS | DRIVER_BITS,
};
