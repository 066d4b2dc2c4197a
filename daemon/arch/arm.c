/* Arm's PMUv3 (arm64) and its 32-bit forerunners: a cycle counter, and general ones all alike. */
#include "daemon/arch/backend.h"
#include "daemon/arch/cpuinfo.h"

enum {
    SOFTWARE_INCREMENT = 0x00,
    INSTRUCTIONS_RETIRED = 0x08,
    FUNCTION_RETURNS = 0x0e,
    BRANCHES_MISPREDICTED = 0x10,
    CYCLES = 0x11,
    /* The architecture defines this many common events from 0, and as many from 0x4000. */
    COMMON_EVENTS = 0x40,
    EXTENDED_COMMON_EVENTS = 0x4000,
    /* Not an event, but how Linux's ARMv7 driver is asked for the cycle counter. */
    ARMV7_CYCLE_COUNTER = 0xff,
    CORTEX_A9_PART = 0xc09,
    /* In config1: join two counters, or let user space read one. */
    PMUV3_LONG_OR_DIRECT = 0x3,
};

/* The codes 0x13 to 0x1d, which came with the second version of ARMv7's PMU. */
#define PMUV2_EVENTS UINT64_C(0x3ff80000)
/* The codes 0x06, 0x07 and 0x0c to 0x0f: loads, stores and branches, counted as they complete. */
#define COMPLETION_EVENTS UINT64_C(0xf0c0)
/* The codes 0x16 to 0x1d: the second-level cache, the bus, and three others. */
#define LAST_EIGHT_EVENTS UINT64_C(0x3fc00000)
#define MEMORY_ERRORS (UINT64_C(1) << 0x1a)
/* The codes 0x1b and 0x1c: speculated instructions, and writes to the table base register. */
#define SPECULATION_AND_TTBR_EVENTS UINT64_C(0x18000000)
/* The codes 0x1e to 0x3f, which ARMv7 reserves. */
#define RESERVED_EVENTS (UINT64_MAX << 0x1e)

static const struct counter_class cycle_counter[] = {
    {CYCLE_COUNTER, PERF_COUNT_HW_CPU_CYCLES},
    {0},
};

static const char not_implemented[] =
    "this CPU does not implement the event, which would always read 0; `pmuctl list` shows "
    "those that it has";

/* Where the code is only a guess at what a generic event becomes, the kernel is the judge. */
static bool is_common_event(const struct core_type *core, uint64_t config,
                            const struct encoding *encoding)
{
    return encoding->identity.type == core->pmu_type &&
           (config & ~(uint64_t)EXTENDED_COMMON_EVENTS) < COMMON_EVENTS;
}

static const struct model *detect_arm64(const char *cpuinfo, const char *pmu_name)
{
    bool found = pmu_name ? starts_with(pmu_name, "armv8_") || starts_with(pmu_name, "armv9_")
                          : cpuinfo_number(cpuinfo, "CPU architecture") >= 8;

    return found ? model_find("arm64") : NULL;
}

/* The driver takes any code, but sysfs lists only the common events that the CPU really has. */
static void note_listed(struct core_type *core, uint64_t config)
{
    if ((config & ~(uint64_t)EXTENDED_COMMON_EVENTS) < COMMON_EVENTS)
        core->listed[config / EXTENDED_COMMON_EVENTS] |= UINT64_C(1) << config % COMMON_EVENTS;
}

static const char *constrain_arm64(const struct core_type *core, uint64_t config,
                                   struct encoding *encoding)
{
    if (config == CYCLES && !encoding->code.config1)
        encoding->counters |= CYCLE_COUNTER;
    if (config == SOFTWARE_INCREMENT)
        return "it counts only writes to the PMSWINC register, which Linux never makes";
    if (encoding->code.config1 & PMUV3_LONG_OR_DIRECT)
        return "the terms long and rdpmc are of no use here, since counts are 64-bit and the "
               "daemon reads them; leave them out";
    /* Every PMUv3 has cycles, so an empty list only means that sysfs does not tell. */
    if (!core->listed[0] || !is_common_event(core, config, encoding))
        return NULL;
    if (core->listed[config / EXTENDED_COMMON_EVENTS] >> config % COMMON_EVENTS & 1)
        return NULL;
    return not_implemented;
}

const struct backend backend_arm64 = {
    .family = "arm64",
    .detect = detect_arm64,
    .note_listed = note_listed,
    .constrain = constrain_arm64,
    .knows_constraints = true,
    .maps_as_old_kernels = true,
    .filler = BRANCHES_MISPREDICTED,
    .config_bits = 0xffff,
    .fixed = cycle_counter,
};

static const struct model *detect_armv7(const char *cpuinfo, const char *pmu_name)
{
    bool found = pmu_name ? starts_with(pmu_name, "armv7_cortex_")
                          : cpuinfo_number(cpuinfo, "CPU architecture") == 7;

    return found ? model_find("armv7") : NULL;
}

/* Cycles have one code for the cycle counter and another for the general ones. */
static void constrain_cycles(uint64_t config, struct encoding *encoding)
{
    bool fixed = config == ARMV7_CYCLE_COUNTER;

    encoding->identity.config = CYCLES;
    encoding->counters = fixed ? CYCLE_COUNTER : GENERAL_COUNTERS;
    encoding->alternate_counters = fixed ? GENERAL_COUNTERS : CYCLE_COUNTER;
    encoding->alternate_code = encoding->code;
    encoding->alternate_code.config = fixed ? CYCLES : ARMV7_CYCLE_COUNTER;
}

/* Here sysfs lists every event, whether or not the CPU has it. */
static uint64_t armv7_lacking(const struct core_type *core)
{
    static const struct {
        const char *name;
        uint64_t lacking;
    } cores[] = {
        {"armv7_cortex_a5", LAST_EIGHT_EVENTS},
        {"armv7_cortex_a7", MEMORY_ERRORS | SPECULATION_AND_TTBR_EVENTS},
        {"armv7_cortex_a8", PMUV2_EVENTS},
        /* The A17 is a later revision of this core. */
        {"armv7_cortex_a12", COMPLETION_EVENTS | MEMORY_ERRORS},
        {"armv7_cortex_a15", COMPLETION_EVENTS},
        {"armv7_cortex_a17", COMPLETION_EVENTS | MEMORY_ERRORS},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(cores); i++)
        if (strcmp(core->pmu_name, cores[i].name) == 0)
            return cores[i].lacking;
    return 0;
}

static const char *constrain_armv7(const struct core_type *core, uint64_t config,
                                   struct encoding *encoding)
{
    bool is_a9 = core->model == model_find("cortex-a9");

    if (is_a9 && config == INSTRUCTIONS_RETIRED)
        return "the Cortex-A9 does not implement this event; `instructions` counts those that "
               "leave its renaming stage (r68)";
    if (is_a9 && config == FUNCTION_RETURNS)
        return "the Cortex-A9 does not implement this event; the nearest is r6e, predictable "
               "returns";
    if (config == CYCLES || config == ARMV7_CYCLE_COUNTER)
        constrain_cycles(config, encoding);

    uint64_t lacking = RESERVED_EVENTS | (is_a9 ? PMUV2_EVENTS : armv7_lacking(core));

    if (config < COMMON_EVENTS && is_common_event(core, config, encoding) && lacking >> config & 1)
        return not_implemented;
    return NULL;
}

const struct backend backend_armv7 = {
    .family = "armv7",
    .detect = detect_armv7,
    .constrain = constrain_armv7,
    .knows_constraints = true,
    .filler = BRANCHES_MISPREDICTED,
    .config_bits = 0xff,
    .fixed = cycle_counter,
    .lacks_guest_mode = true,
};

static const struct model *detect_cortex_a9(const char *cpuinfo, const char *pmu_name)
{
    bool found = pmu_name ? strcmp(pmu_name, "armv7_cortex_a9") == 0
                          : cpuinfo_number(cpuinfo, "CPU part") == CORTEX_A9_PART;

    return found ? model_find("cortex-a9") : NULL;
}

const struct backend backend_cortex_a9 = {
    .family = "cortex-a9",
    .detect = detect_cortex_a9,
    .constrain = constrain_armv7,
    .knows_constraints = true,
    .filler = BRANCHES_MISPREDICTED,
    .config_bits = 0xff,
    .mode_refusal = "the Cortex-A9 cannot count user and kernel mode apart; leave out :u or :k",
    .fixed = cycle_counter,
    .lacks_guest_mode = true,
};
