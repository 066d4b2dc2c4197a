/* Intel's cores: those from Skylake to Granite Rapids by their driver's rules, and others by test
 * open. */
#include "daemon/arch/backend.h"
#include "daemon/arch/cpuinfo.h"

enum {
    EVENT_BITS = 0xff,
    INSTRUCTIONS = 0x00c0,
    CYCLES = 0x003c,
    REFERENCE_CYCLES = 0x0300,
    /* From Ice Lake on. Like reference cycles, these are no real events, but name fixed counters.
     */
    PRECISE_INSTRUCTIONS = 0x0100,
    SLOTS = 0x0400,
    /* The topdown-* events follow, 0x100 apart: four of the first level, and four of the second. */
    FIRST_TOPDOWN_EVENT = 0x8000,
    TOPDOWN_EVENTS = 8,
    BRANCHES_MISPREDICTED = 0x00c5,
    LOADS_RETIRED = 0x81d0,
    ANY_THREAD = 1 << 21,
    /* User, kernel, pin control, interrupt and enable, which the driver sets for itself. */
    DRIVER_BITS = 1 << 16 | 1 << 17 | 1 << 19 | 1 << 20 | 1 << 22,
    FIRST_FOUR = 0xf,
};

#define SLOTS_COUNTER FIXED_COUNTER(3)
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

/* The number of a topdown-* event, or TOPDOWN_EVENTS for any other code. */
static unsigned topdown_number(uint64_t config)
{
    uint64_t number = ((config & UINT16_MAX) - FIRST_TOPDOWN_EVENT) >> 8;

    return config & EVENT_BITS || number >= TOPDOWN_EVENTS ? TOPDOWN_EVENTS : (unsigned)number;
}

/* The first word has a bit for each topdown-* event, and the second says that sysfs lists any
 * event. */
static void note_listed(struct core_type *core, uint64_t config)
{
    if (topdown_number(config) < TOPDOWN_EVENTS)
        core->listed[0] |= 1U << topdown_number(config);
    core->listed[1] = 1;
}

static void constrain_filters(const struct core_type *core, struct encoding *encoding)
{
    if (encoding->identity.type == core->pmu_type)
        encoding->identity.config &= ~(uint64_t)DRIVER_BITS;
    encoding->counters = within_filter_registers(&encoding->code);
}

static bool needs_slots_counter(uint64_t config)
{
    return (config & UINT16_MAX) == SLOTS || topdown_number(config) < TOPDOWN_EVENTS;
}

/* `usual` is how many topdown-* events such a core has, for when sysfs does not tell. */
static const char *constrain_slots(const struct core_type *core, unsigned usual,
                                   struct encoding *encoding)
{
    uint64_t config = encoding->identity.config;
    uint64_t present = core->listed[1] ? core->listed[0] : (1U << usual) - 1;

    encoding->counters = SLOTS_COUNTER;
    encoding->leader_config = SLOTS;
    if (config > UINT16_MAX || encoding->code.config1 || encoding->code.config2)
        return "slots and the topdown-* events take no further terms; leave them out";
    if (config != SLOTS && !(present >> topdown_number(config) & 1))
        return "this CPU lacks it, or a hypervisor hides it; the category `topdown` does without";
    return NULL;
}

/* The events from `first` to `last` may only use `counters`. Lists end with no counters. */
struct limit {
    uint16_t first, last;
    /* The bits that are compared: the event's, or also its unit mask's. */
    uint16_t bits;
    counter_mask counters;
};

#define EVENTS_FROM(first, last, counters)                                                         \
    {                                                                                              \
        first, last, EVENT_BITS, counters                                                          \
    }
#define EVENT(code, counters) EVENTS_FROM(code, code, counters)
#define WITH_MASK(code, counters)                                                                  \
    {                                                                                              \
        code, code, UINT16_MAX, counters                                                           \
    }

/* The first limit that fits applies. */
static void apply_limits(const struct limit *limits, uint64_t config, struct encoding *encoding)
{
    uint64_t plain = config & ~(uint64_t)(DRIVER_BITS | ANY_THREAD);

    while (limits->counters &&
           ((config & limits->bits) < limits->first || (config & limits->bits) > limits->last))
        limits++;
    if (limits->counters)
        encoding->counters &= limits->counters;
    if (plain == INSTRUCTIONS)
        encoding->counters |= FIXED_COUNTER(0);
    if (plain == CYCLES)
        encoding->counters |= FIXED_COUNTER(1);
    if (plain == REFERENCE_CYCLES)
        encoding->counters = FIXED_COUNTER(2);
    /* Only counter 2 takes back the counts of an aborted transaction. */
    if (config & CHECKPOINTED)
        encoding->counters &= 1 << 2;
}

static const char *constrain_skylake(const struct core_type *core, uint64_t config,
                                     struct encoding *encoding)
{
    static const struct limit limits[] = {
        WITH_MASK(0x01c0, 1 << 1),
        EVENT(0xc6, FIRST_FOUR),
        EVENT(0xcd, FIRST_FOUR),
        EVENTS_FROM(0xd0, 0xd2, FIRST_FOUR),
        {0},
    };

    constrain_filters(core, encoding);
    apply_limits(limits, config, encoding);
    return NULL;
}

static const char *constrain_gracemont(const struct core_type *core, uint64_t config,
                                       struct encoding *encoding)
{
    constrain_filters(core, encoding);
    apply_limits(&(struct limit){0}, config, encoding);
    return NULL;
}

static const char *constrain_with_slots(const struct core_type *core, const struct limit *limits,
                                        unsigned topdown_events, uint64_t config,
                                        struct encoding *encoding)
{
    constrain_filters(core, encoding);
    if (needs_slots_counter(config))
        return constrain_slots(core, topdown_events, encoding);
    apply_limits(limits, config, encoding);
    if (encoding->identity.config == PRECISE_INSTRUCTIONS && !code_is_generic(&encoding->code))
        encoding->counters = FIXED_COUNTER(0);
    return NULL;
}

static const char *constrain_icelake(const struct core_type *core, uint64_t config,
                                     struct encoding *encoding)
{
    static const struct limit limits[] = {
        EVENTS_FROM(0x03, 0x0a, FIRST_FOUR),
        EVENTS_FROM(0x1f, 0x28, FIRST_FOUR),
        EVENT(0x32, FIRST_FOUR),
        EVENTS_FROM(0x48, 0x56, FIRST_FOUR),
        EVENTS_FROM(0x60, 0x8b, FIRST_FOUR),
        WITH_MASK(0x04a3, GENERAL_COUNTERS),
        WITH_MASK(0x10a3, GENERAL_COUNTERS),
        WITH_MASK(0x14a3, GENERAL_COUNTERS),
        EVENT(0xa3, FIRST_FOUR),
        EVENTS_FROM(0xa8, 0xb0, FIRST_FOUR),
        EVENTS_FROM(0xb7, 0xbd, FIRST_FOUR),
        EVENTS_FROM(0xd0, 0xe6, FIRST_FOUR),
        EVENTS_FROM(0xef, 0xf4, FIRST_FOUR),
        {0},
    };

    return constrain_with_slots(core, limits, TOPDOWN_EVENTS / 2, config, encoding);
}

static const char *constrain_golden_cove(const struct core_type *core, uint64_t config,
                                         struct encoding *encoding)
{
    static const struct limit limits[] = {
        EVENT(0x2e, GENERAL_COUNTERS),       EVENT(0x3c, GENERAL_COUNTERS),
        EVENTS_FROM(0x01, 0x8f, FIRST_FOUR), WITH_MASK(0x01a3, FIRST_FOUR),
        WITH_MASK(0x02a3, FIRST_FOUR),       WITH_MASK(0x08a3, FIRST_FOUR),
        WITH_MASK(0x04a4, 1 << 0),           WITH_MASK(0x08a4, 1 << 0),
        WITH_MASK(0x02cd, 1 << 0),           EVENT(0xce, 1 << 0),
        EVENTS_FROM(0xd0, 0xdf, FIRST_FOUR), {0},
    };

    return constrain_with_slots(core, limits, TOPDOWN_EVENTS, config, encoding);
}

static const struct counter_class fixed_with_slots[] = {
    {FIXED_COUNTER(0), PERF_COUNT_HW_INSTRUCTIONS},
    {FIXED_COUNTER(1), PERF_COUNT_HW_CPU_CYCLES},
    {FIXED_COUNTER(2), PERF_COUNT_HW_REF_CPU_CYCLES},
    {SLOTS_COUNTER, SLOTS},
    {0},
};

static const struct counter_class first_four[] = {{.counters = FIRST_FOUR, .config = LOADS_RETIRED},
                                                  {0}};

#define KNOWN_CORE(name, constrain_core)                                                           \
    .family = (name), .constrain = (constrain_core), .knows_constraints = true,                    \
    .filler = BRANCHES_MISPREDICTED, .config_bits = UINT32_MAX | IN_TRANSACTION | CHECKPOINTED

const struct backend backend_skylake = {
    KNOWN_CORE("skylake", constrain_skylake),
    .fixed = usual_fixed_counters,
    .limited = first_four,
};

const struct backend backend_icelake = {
    KNOWN_CORE("icelake", constrain_icelake),
    .note_listed = note_listed,
    .fixed = fixed_with_slots,
    .limited = first_four,
};

const struct backend backend_golden_cove = {
    KNOWN_CORE("golden-cove", constrain_golden_cove),
    .note_listed = note_listed,
    .fixed = fixed_with_slots,
    .limited = first_four,
};

const struct backend backend_gracemont = {
    KNOWN_CORE("gracemont", constrain_gracemont),
    .fixed = usual_fixed_counters,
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
    (void)config;
    constrain_filters(core, encoding);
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

/* Cores that have no model yet have topdown-* events if sysfs lists them. */
static const char *constrain_intel(const struct core_type *core, uint64_t config,
                                   struct encoding *encoding)
{
    constrain_filters(core, encoding);
    if (core->listed[0] && needs_slots_counter(config))
        return constrain_slots(core, 0, encoding);
    return NULL;
}

const struct backend backend_intel = {
    .family = "intel",
    .detect = detect_intel,
    .note_listed = note_listed,
    .constrain = constrain_intel,
    .fixed = fixed_with_slots,
};
