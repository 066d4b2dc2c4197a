#include "events/perf_names.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

/* Linux 5.13 added it, and older headers lack it. */
#define SW_CGROUP_SWITCHES 11

struct plain_event {
    uint32_t type;
    uint32_t config;
    /* perf's name, libpfm4's, and another of perf's. */
    const char *spellings[3];
    const char *description;
    enum mode_filter filter;
    const char *unit;
};

#define HW(id, name, other)                                                                        \
    PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id,                                                        \
    {                                                                                              \
        name, "PERF_COUNT_HW_" #id, other                                                          \
    }
#define SW(id, name, other)                                                                        \
    PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id,                                                        \
    {                                                                                              \
        name, "PERF_COUNT_SW_" #id, other                                                          \
    }

static const struct plain_event plain_events[] = {
    {HW(CPU_CYCLES, "cycles", "cpu-cycles"), .description = "Clock cycles in which the core runs"},
    {HW(INSTRUCTIONS, "instructions", NULL), .description = "Instructions completed"},
    {HW(CACHE_REFERENCES, "cache-references", NULL),
     .description = "Accesses to a cache: the last level on Intel, the first on Arm"},
    {HW(CACHE_MISSES, "cache-misses", NULL),
     .description = "Misses in the cache that cache-references counts"},
    {HW(BRANCH_INSTRUCTIONS, "branches", "branch-instructions"),
     .description = "Branch instructions"},
    {HW(BRANCH_MISSES, "branch-misses", NULL), .description = "Mispredicted branches"},
    {HW(BUS_CYCLES, "bus-cycles", NULL), .description = "Cycles of the bus clock"},
    {HW(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend"),
     .description = "Cycles spent waiting for instructions to arrive"},
    {HW(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend"),
     .description = "Cycles spent waiting for data or execution units"},
    {HW(REF_CPU_CYCLES, "ref-cycles", NULL),
     .description = "Running cycles at a fixed rate, whatever the core's frequency"},
    {SW(CPU_CLOCK, "cpu-clock", NULL), "Time by each CPU's own clock", MODE_FILTER_IGNORED, "ns"},
    {SW(TASK_CLOCK, "task-clock", NULL), "Time for which the target ran", MODE_FILTER_IGNORED,
     "ns"},
    {SW(PAGE_FAULTS, "page-faults", "faults"), .description = "Page faults of every kind"},
    {SW(CONTEXT_SWITCHES, "context-switches", "cs"), "Switches from one task to another",
     .filter = MODE_FILTER_KERNEL_ONLY},
    {SW(CPU_MIGRATIONS, "cpu-migrations", "migrations"), "Moves of a task to another CPU",
     .filter = MODE_FILTER_KERNEL_ONLY},
    {SW(PAGE_FAULTS_MIN, "minor-faults", NULL), .description = "Page faults served from memory"},
    {SW(PAGE_FAULTS_MAJ, "major-faults", NULL), .description = "Page faults that waited for I/O"},
    {SW(ALIGNMENT_FAULTS, "alignment-faults", NULL),
     .description = "Unaligned accesses that the kernel had to fix"},
    {SW(EMULATION_FAULTS, "emulation-faults", NULL),
     .description = "Instructions that the kernel had to emulate"},
    {PERF_TYPE_SOFTWARE,
     SW_CGROUP_SWITCHES,
     {"cgroup-switches", "PERF_COUNT_SW_CGROUP_SWITCHES"},
     "Switches to a task of another cgroup",
     .filter = MODE_FILTER_KERNEL_ONLY},
};

enum { LOADS = 1 << 0, STORES = 1 << 1, PREFETCHES = 1 << 2, OPERATIONS = 3, RESULTS = 2 };

/* In the order of the kernel's numbers, as are the operations and results. */
static const struct {
    const char *spellings[5];
    const char *description;
    unsigned operations;
} caches[] = {
    {{"L1-dcache", "l1-d", "l1d", "L1-data"},
     "the level 1 data cache",
     LOADS | STORES | PREFETCHES},
    {{"L1-icache", "l1-i", "l1i", "L1-instruction"},
     "the level 1 instruction cache",
     LOADS | PREFETCHES},
    /* perf also reads "L2" as the last level, which on most CPUs is another cache. */
    {{"LLC"}, "the last-level cache", LOADS | STORES | PREFETCHES},
    {{"dTLB", "d-tlb", "Data-TLB"}, "the data TLB", LOADS | STORES | PREFETCHES},
    {{"iTLB", "i-tlb", "Instruction-TLB"}, "the instruction TLB", LOADS},
    {{"branch", "bpu", "btb", "bpc"}, "the branch predictor", LOADS},
    {{"node"}, "the local node's memory", LOADS | STORES | PREFETCHES},
};

static const char *const operations[OPERATIONS][5] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static const char *const operation_titles[OPERATIONS] = {"Loads", "Stores", "Prefetches"};
static const char *const results[RESULTS][5] = {
    {"refs", "Reference", "ops", "access"},
    {"misses", "miss"},
};

static bool describe_plain(const struct plain_event *event, struct perf_event *out)
{
    *out = (struct perf_event){.alias = event->spellings[2],
                               .type = event->type,
                               .config = event->config,
                               .unit = event->unit,
                               .filter = event->filter};
    snprintf(out->name, sizeof(out->name), "%s", event->spellings[0]);
    snprintf(out->description, sizeof(out->description), "%s", event->description);
    return true;
}

static bool describe_cache(uint64_t cache, uint64_t operation, uint64_t miss,
                           struct perf_event *out)
{
    if (cache >= ARRAY_LENGTH(caches) || operation >= OPERATIONS || miss >= RESULTS ||
        !(caches[cache].operations >> operation & 1))
        return false;
    *out = (struct perf_event){.type = PERF_TYPE_HW_CACHE,
                               .config = cache | operation << 8 | miss << 16};
    snprintf(out->name, sizeof(out->name), "%s-%s%s", caches[cache].spellings[0],
             operations[operation][!miss], miss ? "-misses" : "");
    snprintf(out->description, sizeof(out->description), "%s that %s %s",
             operation_titles[operation], miss ? "miss" : "access", caches[cache].description);
    return true;
}

/* Steps over one of the spellings and the dash after it. */
static bool take_word(const char **text, const char *const *spellings)
{
    for (; *spellings; spellings++) {
        size_t length = strlen(*spellings);

        if (strncasecmp(*text, *spellings, length) != 0)
            continue;

        const char *rest = *text + length;

        if (!*rest || (rest[0] == '-' && rest[1])) {
            *text = *rest ? rest + 1 : rest;
            return true;
        }
    }
    return false;
}

/* Leaving out the operation means loads, and leaving out the result means accesses. */
static size_t take_optional(const char **text, const char *const (*words)[5], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (take_word(text, words[i]))
            return i;
    return 0;
}

static bool find_cache(const char *name, struct perf_event *out)
{
    for (size_t cache = 0; cache < ARRAY_LENGTH(caches); cache++) {
        const char *rest = name;

        if (!take_word(&rest, caches[cache].spellings) || !*rest)
            continue;

        size_t operation = take_optional(&rest, operations, OPERATIONS);
        size_t result = take_optional(&rest, results, RESULTS);

        return !*rest && describe_cache(cache, operation, result, out);
    }
    return false;
}

bool perf_event_find(const char *name, struct perf_event *out)
{
    if (strncasecmp(name, "perf::", strlen("perf::")) == 0)
        name += strlen("perf::");
    for (size_t i = 0; i < ARRAY_LENGTH(plain_events); i++)
        for (size_t j = 0; j < ARRAY_LENGTH(plain_events[i].spellings); j++)
            if (plain_events[i].spellings[j] && strcasecmp(plain_events[i].spellings[j], name) == 0)
                return describe_plain(&plain_events[i], out);
    return find_cache(name, out);
}

bool perf_event_from_code(uint32_t type, uint64_t config, struct perf_event *out)
{
    if (type == PERF_TYPE_HW_CACHE)
        return describe_cache(config & 0xff, config >> 8 & 0xff, config >> 16, out);
    for (size_t i = 0; i < ARRAY_LENGTH(plain_events); i++)
        if (plain_events[i].type == type && plain_events[i].config == config)
            return describe_plain(&plain_events[i], out);
    return false;
}

bool perf_event_next(size_t *cursor, struct perf_event *out)
{
    if (*cursor < ARRAY_LENGTH(plain_events))
        return describe_plain(&plain_events[(*cursor)++], out);
    for (;;) {
        size_t index = (*cursor)++ - ARRAY_LENGTH(plain_events);
        size_t cache = index / RESULTS / OPERATIONS;

        if (cache >= ARRAY_LENGTH(caches))
            return false;
        if (describe_cache(cache, index / RESULTS % OPERATIONS, index % RESULTS, out))
            return true;
    }
}

const char *perf_event_refusal(const char *name)
{
    static const char *const refusals[][2] = {
        {"duration_time", "perf measures it without the kernel; every reading has elapsed_s"},
        {"user_time", "perf measures it without a counter; task-clock has both modes together"},
        {"system_time", "perf measures it without a counter; task-clock has both modes together"},
        {"dummy", "it is a placeholder that never counts anything"},
        {"bpf-output", "it carries samples from BPF programs, and counts nothing"},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++)
        if (strcasecmp(refusals[i][0], name) == 0)
            return refusals[i][1];
    return NULL;
}

#define ENERGY                                                                                     \
    "joules", 0x1p-32,                                                                             \
        "it takes an x86 CPU that meters this domain, the rapl module, and no virtual machine"
#define LINES                                                                                      \
    "bytes", 64,                                                                                   \
        "it takes an Intel client CPU and the intel_uncore module; the metric "                    \
        "memory-bandwidth has each CPU's own events"
#define COUNT NULL, 1, "it takes an x86 CPU that has this register, which a hypervisor may hide"
#define SLEEP "Ticks of the time stamp counter in that sleep state"
#define STATE NULL, 1, "it takes an Intel CPU that has this state, and the intel_cstate module"

const struct known_event known_events[] = {
    {"power", "energy-cores", "Energy used by the cores", 1, ENERGY},
    {"power", "energy-pkg", "Energy used by the whole package", 2, ENERGY},
    {"power", "energy-ram", "Energy used by the memory", 3, ENERGY},
    {"power", "energy-gpu", "Energy used by the integrated graphics", 4, ENERGY},
    {"power", "energy-psys", "Energy used by the whole platform", 5, ENERGY},
    {"msr", "tsc", "Ticks of the time stamp counter", 0, COUNT},
    {"msr", "aperf", "Running cycles at the actual frequency", 1, COUNT},
    {"msr", "mperf", "Running cycles at the nominal frequency", 2, COUNT},
    {"msr", "smi", "System management interrupts", 4, COUNT},
    {"uncore_imc", "data_reads", "Data read from memory", 1, LINES},
    {"uncore_imc", "data_writes", "Data written to memory", 2, LINES},
    {"uncore_imc", "gt_requests", "Memory traffic of the integrated graphics", 3, LINES},
    {"uncore_imc", "ia_requests", "Memory traffic of the cores", 4, LINES},
    {"uncore_imc", "io_requests", "Memory traffic of devices", 5, LINES},
    {"uncore_imc_free_running", "data_read", "Data read from memory", 0x20ff, LINES},
    {"uncore_imc_free_running", "data_write", "Data written to memory", 0x30ff, LINES},
    {"cstate_core", "c1-residency", SLEEP, 0, STATE},
    {"cstate_core", "c3-residency", SLEEP, 1, STATE},
    {"cstate_core", "c6-residency", SLEEP, 2, STATE},
    {"cstate_core", "c7-residency", SLEEP, 3, STATE},
    {"cstate_pkg", "c2-residency", SLEEP, 0, STATE},
    {"cstate_pkg", "c3-residency", SLEEP, 1, STATE},
    {"cstate_pkg", "c6-residency", SLEEP, 2, STATE},
    {"cstate_pkg", "c7-residency", SLEEP, 3, STATE},
    {"cstate_pkg", "c8-residency", SLEEP, 4, STATE},
    {"cstate_pkg", "c9-residency", SLEEP, 5, STATE},
    {"cstate_pkg", "c10-residency", SLEEP, 6, STATE},
    {0},
};

const struct known_event *known_event_find(const char *pmu, const char *name)
{
    for (const struct known_event *event = known_events; event->name; event++)
        if (strcasecmp(event->pmu, pmu) == 0 && strcasecmp(event->name, name) == 0)
            return event;
    return NULL;
}

bool is_known_pmu(const char *name)
{
    static const char *const families[] = {
        "uncore_*", "cstate_*", "cpu_core",    "cpu_atom", "msr",      "power",
        "i915",     "amd_*",    "armv[789]_*", "arm_ccn*", "arm_cmn*", "arm_dsu*",
        "smmuv3_*", "hisi_*",   "imx*_ddr*",   "l2c_*",
    };

    for (size_t i = 0; i < ARRAY_LENGTH(families); i++)
        if (fnmatch(families[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}
