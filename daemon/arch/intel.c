/* Intel's cores: Skylake from its table, and the others by test open. */
#include "daemon/arch/backend.h"
#include "daemon/arch/cpuinfo.h"

enum {
    EVENT_BITS = 0xff,
    INSTRUCTIONS = 0x00c0,
    CYCLES = 0x003c,
    REFERENCE_CYCLES = 0x0300,
    PRECISE_INSTRUCTIONS = 0x01c0,
    BRANCHES_MISPREDICTED = 0x00c5,
    LOADS_RETIRED = 0x81d0,
    ANY_THREAD = 1 << 21,
    /* User, kernel, pin control, interrupt and enable, which the driver sets for itself. */
    DRIVER_BITS = 1 << 16 | 1 << 17 | 1 << 19 | 1 << 20 | 1 << 22,
    FIRST_FOUR = 0xf,
};

#define IN_TRANSACTION (UINT64_C(1) << 32)
#define CHECKPOINTED (UINT64_C(1) << 33)

static bool is_intel(const char *cpuinfo)
{
    return starts_with(cpuinfo_value(cpuinfo, "vendor_id"), "GenuineIntel");
}

static bool is_one_of(uint64_t number, const uint8_t *numbers, size_t count)
{
    return number <= UINT8_MAX && memchr(numbers, (int)number, count);
}

static bool is_model_among(const char *cpuinfo, const uint8_t *numbers, size_t count)
{
    return is_intel(cpuinfo) && cpuinfo_number(cpuinfo, "cpu family") == 6 &&
           is_one_of(cpuinfo_number(cpuinfo, "model"), numbers, count);
}

static const struct model *detect_skylake(const char *cpuinfo, const char *pmu_name)
{
    static const uint8_t numbers[] = {0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6};

    (void)pmu_name;
    return is_model_among(cpuinfo, numbers, sizeof(numbers)) ? model_find("skylake") : NULL;
}

/*
 * Some events keep a filter in a register beside the counters: two serve the off-core responses,
 * and one each the others. A test open with equal events cannot see that, since they share it.
 * Allowing as many counters as there are registers keeps every group within them.
 */
static counter_mask within_filter_registers(const struct event_code *code)
{
    static const uint8_t off_core[] = {0xb7, 0xbb, 0x2a, 0x2b};
    uint64_t low = code->config & EVENT_BITS;

    if (code->type == PERF_TYPE_HW_CACHE)
        return low == PERF_COUNT_HW_CACHE_LL || low == PERF_COUNT_HW_CACHE_NODE ? lowest_counters(2)
                                                                                : GENERAL_COUNTERS;
    if (!code->config1)
        return GENERAL_COUNTERS;
    return lowest_counters(is_one_of(low, off_core, sizeof(off_core)) ? 2 : 1);
}

static const char *constrain_intel(const struct core_type *core, uint64_t config,
                                   struct encoding *encoding)
{
    (void)config;
    if (encoding->identity.type == core->pmu_type)
        encoding->identity.config &= ~(uint64_t)DRIVER_BITS;
    encoding->counters = within_filter_registers(&encoding->code);
    return NULL;
}

static const char *constrain_skylake(const struct core_type *core, uint64_t config,
                                     struct encoding *encoding)
{
    static const uint8_t first_four_only[] = {0xd0, 0xd1, 0xd2, 0xcd, 0xc6};
    uint64_t plain = config & ~(uint64_t)(DRIVER_BITS | ANY_THREAD);

    constrain_intel(core, config, encoding);
    if (plain == INSTRUCTIONS || plain == CYCLES)
        encoding->counters |= FIXED_COUNTER(plain == CYCLES ? 1 : 0);
    else if (plain == REFERENCE_CYCLES)
        encoding->counters = FIXED_COUNTER(2);
    else if ((config & UINT16_MAX) == PRECISE_INSTRUCTIONS)
        encoding->counters = 1 << 1;
    else if (is_one_of(config & EVENT_BITS, first_four_only, sizeof(first_four_only)))
        encoding->counters &= FIRST_FOUR;
    /* Only counter 2 takes back the counts of an aborted transaction. */
    if (config & CHECKPOINTED)
        encoding->counters &= 1 << 2;
    return NULL;
}

const struct backend backend_skylake = {
    .family = "skylake",
    .detect = detect_skylake,
    .constrain = constrain_skylake,
    .knows_constraints = true,
    .filler = BRANCHES_MISPREDICTED,
    .config_bits = UINT32_MAX | IN_TRANSACTION | CHECKPOINTED,
    .fixed = usual_fixed_counters,
    .limited = (const struct counter_class[]){{FIRST_FOUR, LOADS_RETIRED}, {0}},
};

/* Sandy Bridge, Ivy Bridge and Haswell, with two threads on a core. */
static const struct model *detect_leaky_threads(const char *cpuinfo, const char *pmu_name)
{
    static const uint8_t numbers[] = {0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46};

    (void)pmu_name;
    if (is_model_among(cpuinfo, numbers, sizeof(numbers)) &&
        cpuinfo_number(cpuinfo, "siblings") > cpuinfo_number(cpuinfo, "cpu cores"))
        return model_find("generic");
    return NULL;
}

/* The events 0xd0 to 0xd3, which are also what accesses to the data cache and TLB become. */
static bool counts_retired_accesses(const struct event_code *code)
{
    uint64_t low = code->config & EVENT_BITS;

    if (code->type == PERF_TYPE_HW_CACHE)
        return (low == PERF_COUNT_HW_CACHE_L1D || low == PERF_COUNT_HW_CACHE_DTLB) &&
               (code->config >> 16 & EVENT_BITS) == PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    return !code_is_generic(code) && low >= 0xd0 && low <= 0xd3;
}

/*
 * Those leak into the other thread's counters. While one runs, Linux allows both threads only two
 * counters, but it admits groups of four, which then never run. No test open shows that.
 */
static const char *constrain_leaky_threads(const struct core_type *core, uint64_t config,
                                           struct encoding *encoding)
{
    constrain_intel(core, config, encoding);
    if (!counts_retired_accesses(&encoding->code))
        return NULL;
    return "with Hyper-Threading, an erratum of this CPU makes it take half of a core's counters "
           "from everyone; count it with `pmuctl reserve -- perf stat`";
}

const struct backend backend_intel_leaky_threads = {
    .family = "intel-leaky-threads",
    .detect = detect_leaky_threads,
    .constrain = constrain_leaky_threads,
    .fixed = usual_fixed_counters,
};

static const struct model *detect_intel(const char *cpuinfo, const char *pmu_name)
{
    (void)pmu_name;
    return is_intel(cpuinfo) ? model_find("generic") : NULL;
}

const struct backend backend_intel = {
    .family = "intel",
    .detect = detect_intel,
    .constrain = constrain_intel,
    .fixed = usual_fixed_counters,
};
