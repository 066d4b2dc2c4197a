/* The simulated PMUs: what each driver of Linux 6.1 makes of an event, and which counter it gets.
 */
#pragma once

#include <linux/perf_event.h>

#include "tests/sim/kernel/work.h"

enum nature {
    /* It opens, and reads 0. */
    NATURE_NOTHING,
    /* It advances with time, whatever runs: the clocks, the time stamp counter, uncore events. */
    NATURE_CLOCK,
    /* It advances evenly while the CPU is busy. */
    NATURE_CYCLES,
    /* Like work, but an idle CPU has a little of it too. */
    NATURE_INSTRUCTIONS,
    /* It follows the load's noise, phases and bursts. */
    NATURE_WORK,
    /* It counts some of the pipeline's slots, which an idle CPU has a few of too. */
    NATURE_SLOTS,
    /* It advances with time, and with the work of every CPU of its package. */
    NATURE_TRAFFIC,
};

/* Intel keeps some events' filters in registers of their own: two for offcore, one for the others.
 */
enum filter_kind { FILTER_NONE, FILTER_OFFCORE, FILTER_LOAD_LATENCY, FILTER_FRONTEND };

/* Intel's topdown-* events read a register beside the counter of slots, which must lead them. */
enum topdown_role { TOPDOWN_NONE, TOPDOWN_SLOTS, TOPDOWN_METRIC };

/* What an event's code means to its PMU. */
struct meaning {
    const struct driver *driver;
    enum nature nature;
    /* The counters that it may use; 0 unless the PMU is a core's. */
    uint32_t counters;
    /* Equal for the codes that count the same thing. It seeds the rate and the noise. */
    uint64_t key;
    /* Events a nanosecond in each mode, while busy; 0 for a mode that is excluded. */
    double user_rate;
    double kernel_rate;
    /* The rate of both modes together, unless the kernel is excluded: idling is kernel work. */
    double idle_rate;
    /* Events in a cycle, which then multiply those rates. NULL if the simulator does not know. */
    const struct event_rate *rate;
    /* Intel's AnyThread: it also counts for the core's other thread, which is taken to be alike. */
    bool both_threads;
    enum filter_kind filter_kind;
    uint64_t filter;
    enum topdown_role topdown;
    /* AMD's large increments: it also takes the counter after its own. */
    bool paired;
};

#define GENERAL_COUNTERS(count) ((UINT32_C(1) << (count)) - 1)
#define FIXED_COUNTER(index) (UINT32_C(1) << (16 + (index)))
/* Not counters, but Linux schedules each topdown-* event as if it had one of its own. */
#define METRIC_COUNTER(index) (UINT32_C(1) << (24 + (index)))
#define ALL_GENERAL GENERAL_COUNTERS(16)

/* Linux schedules each of these kinds of PMU apart from the others. */
enum driver_kind { KIND_SOFTWARE, KIND_CORE, KIND_UNCORE, KIND_COUNT };

enum driver_family {
    FAMILY_OTHER,
    FAMILY_ARM,
    FAMILY_X86,
    FAMILY_MIPS,
    FAMILY_POWER,
    FAMILY_XTENSA,
    FAMILY_RISCV
};

/* A generic event's raw code. A table of them ends with a zeroed row. */
struct mapping {
    bool present;
    uint32_t type;
    uint64_t config;
    uint64_t raw;
    uint64_t config1;
};

#define MAP_HARDWARE(name, code)                                                                   \
    {                                                                                              \
        true, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, code, 0                                    \
    }
#define MAP_OFFCORE(cache, operation, result, code, response)                                      \
    {                                                                                              \
        true, PERF_TYPE_HW_CACHE,                                                                  \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16,                                         \
            code, response                                                                         \
    }
#define MAP_CACHE(cache, operation, result, code) MAP_OFFCORE(cache, operation, result, code, 0)
/* For hardware that cannot tell reads from writes. */
#define MAP_BOTH(cache, result, code)                                                              \
    MAP_CACHE(cache, READ, result, code), MAP_CACHE(cache, WRITE, result, code)

/* A file in a PMU's sysfs folder. A table of them ends with a zeroed row. */
struct driver_file {
    const char *path;
    const char *text;
};

struct driver {
    const char *name;
    uint32_t type;
    enum driver_kind kind;
    enum driver_family family;
    /* Fills in the nature, the key and the counters of a raw code, or returns a negative errno. */
    int (*decode)(const struct driver *driver, struct event_code code, struct meaning *out);
    /* Searched in order. */
    const struct mapping *mappings[2];
    const struct driver_file *files[3];
    const struct event_rate *rates[2];
    /* How many operations a core can issue in a cycle, or 0 for the usual 4. */
    unsigned slots;
    bool refuses_exclusion;
    /* One of an Intel hybrid's pair, which a generic event may name in its upper 32 bits. */
    bool hybrid;
    unsigned general_counters;
    /* Arm: bit N says that the common event N counts, or that sysfs lists it. */
    uint64_t implemented;
    uint64_t listed;
};

/* Keys that every PMU shares, so that both types of core agree on them. */
#define KEY_CYCLES UINT64_MAX
#define KEY_INSTRUCTIONS (UINT64_MAX - 1)

static inline struct meaning meaning_of_core_event(uint64_t raw, bool cycles, bool instructions)
{
    if (cycles)
        return (struct meaning){.nature = NATURE_CYCLES, .key = KEY_CYCLES};
    if (instructions)
        return (struct meaning){.nature = NATURE_INSTRUCTIONS, .key = KEY_INSTRUCTIONS};
    return (struct meaning){.nature = NATURE_WORK, .key = raw};
}

extern const struct driver sim_cortex_a53, sim_cortex_a53_full, sim_cortex_a72;
extern const struct driver sim_cortex_a5, sim_cortex_a7, sim_cortex_a8, sim_cortex_a9;
extern const struct driver sim_cortex_a15, sim_cortex_a17;
extern const struct driver sim_skylake, sim_skylake_no_smt, sim_skylake_server;
extern const struct driver sim_golden_cove, sim_gracemont;
extern const struct driver sim_sapphire_rapids, sim_sapphire_rapids_vm, sim_neoverse_v2;
extern const struct driver sim_zen4, sim_zen, sim_zen_dead, sim_mips74k, sim_power9, sim_xtensa,
    sim_riscv;
extern const struct driver sim_software, sim_msr, sim_power, sim_client_imc, sim_server_imc[2];
extern const struct driver sim_sapphire_rapids_imc[2], sim_amd_power, sim_amd_l3, sim_amd_umc[2];

/* The name of one of Arm's common events, or NULL. */
const char *sim_arm_event_name(unsigned code);

enum sensor_driver { SENSORS_NONE, SENSORS_CORETEMP, SENSORS_K10TEMP, SENSORS_THERMAL_ZONE };

struct model {
    const char *name;
    /* The second is only for a machine with two types of core. */
    const struct driver *cores[2];
    const struct driver *others[5];
    /* What /proc/cpuinfo says once, and for each CPU of either type. */
    const char *cpuinfo_head;
    const char *cpuinfo[2];
    /* arm64's main ID register. */
    uint32_t midr[2];
    enum sensor_driver sensors;
};

const struct model *sim_find_model(enum sim_model model);

/* The events that hold a core's counters. Zeroed, there are none. */
struct assignment {
    size_t count;
    uint32_t taken;
    const struct meaning *events[20];
    uint32_t counters[20];
};

/* Gives an event a counter by its driver's rule, or changes nothing and returns false. */
bool sim_assign(struct assignment *assignment, const struct meaning *event);
void sim_unassign(struct assignment *assignment, const struct meaning *event);
