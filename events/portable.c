/*
 * The categories and metrics of every CPU, and the model of a CPU that has no table.
 *
 * A metric that needs a CPU's own events is written once, in terms: quantities such as the slots
 * that retire, which each family of cores defines with its events. Only built-in formulas can name
 * a term. On a hybrid CPU it is the sum over the types of core, so a share weighs each by its
 * slots.
 */
#include "events/model.h"

#define FRACTION "fraction"
#define PER_THOUSAND "per 1000 instructions"
#define SHARE_OF(term) .expression = "{" term "} / {all-slots}", .unit = FRACTION
#define NO_MEMORY_EVENTS "pmud knows no events of this CPU's memory controllers"

const struct definition portable_definitions[] = {
    {"basic", "Cycles, instructions, context switches and page faults",
     EVENTS("cycles", "instructions", "context-switches", "page-faults")},
    {"os", "The kernel's own events, which need no hardware counter",
     EVENTS("task-clock", "context-switches", "cpu-migrations", "page-faults", "minor-faults",
            "major-faults")},
    {"cache", "Accesses to the caches, and misses",
     EVENTS("cache-references", "cache-misses", "L1-dcache-loads", "L1-dcache-load-misses")},
    {"branch", "Branches, and how many were mispredicted", EVENTS("branches", "branch-misses")},
    {"tlb", "Misses in the caches of address translations",
     EVENTS("dTLB-load-misses", "iTLB-load-misses")},
    {"stalls", "Cycles in which the pipeline waits",
     EVENTS("stalled-cycles-frontend", "stalled-cycles-backend")},
    {"memory", "Loads, stores and the traffic that leaves the caches",
     EVENTS("L1-dcache-loads", "L1-dcache-stores", "LLC-load-misses", "LLC-store-misses")},
    {"power", "Energy used by the package, its cores and its memory",
     EVENTS("power/energy-pkg/", "power/energy-cores/", "power/energy-ram/")},
    {"ipc", "Instructions per cycle", .expression = "{instructions} / {cycles}"},
    {"cache-miss-ratio", "The share of cache accesses that miss",
     .expression = "{cache-misses} / {cache-references}", .unit = FRACTION},
    {"branch-miss-ratio", "The share of branches that are mispredicted",
     .expression = "{branch-misses} / {branches}", .unit = FRACTION},
    {"cache-mpki", "Cache misses per thousand instructions",
     .expression = "1000 * {cache-misses} / {instructions}", .unit = PER_THOUSAND},
    {"branch-mpki", "Mispredicted branches per thousand instructions",
     .expression = "1000 * {branch-misses} / {instructions}", .unit = PER_THOUSAND},
    {"llc-mpki", "Loads that miss the last-level cache per thousand instructions",
     .expression = "1000 * {llc-missing-loads} / {instructions}", .unit = PER_THOUSAND},

    {"topdown", "What becomes of the pipeline's slots: four shares that add up to 1",
     EVENTS("topdown-retiring", "topdown-bad-speculation", "topdown-frontend", "topdown-backend")},
    {"topdown-l2", "Those four shares, and the two parts of each",
     EVENTS("topdown", "topdown-light", "topdown-heavy", "topdown-mispredicts",
            "topdown-machine-clears", "topdown-fetch-latency", "topdown-fetch-bandwidth",
            "topdown-memory", "topdown-core")},
    {"topdown-retiring", "The share of slots that do useful work", SHARE_OF("retiring-slots")},
    {"topdown-light", "Of all slots, those that retire simple instructions",
     SHARE_OF("light-slots")},
    {"topdown-heavy", "Of all slots, those that retire instructions of many operations",
     SHARE_OF("heavy-slots")},
    {"topdown-bad-speculation", "The share of slots whose work is thrown away",
     SHARE_OF("bad-speculation-slots")},
    {"topdown-mispredicts", "Of all slots, those lost to mispredicted branches",
     SHARE_OF("mispredict-slots")},
    {"topdown-machine-clears", "Of all slots, those lost to other flushes of the pipeline",
     SHARE_OF("machine-clear-slots")},
    {"topdown-frontend", "The share of slots that stay empty for want of instructions",
     SHARE_OF("frontend-slots")},
    {"topdown-fetch-latency", "Of all slots, those that wait for code to be fetched",
     SHARE_OF("fetch-latency-slots")},
    {"topdown-fetch-bandwidth", "Of all slots, those that wait for code to be decoded",
     SHARE_OF("fetch-bandwidth-slots")},
    {"topdown-backend", "The share of slots that wait for data or for an execution unit",
     SHARE_OF("backend-slots")},
    {"topdown-memory", "Of all slots, those that wait for caches or memory",
     SHARE_OF("memory-slots")},
    {"topdown-core", "Of all slots, those that wait for an execution unit or an earlier result",
     SHARE_OF("core-slots")},
    {"topdown-smt", "The share of a core's slots that go to its other thread", .unit = FRACTION,
     .refusal = "only AMD's cores from Zen 4 on count the slots that go to the other thread"},
    {"frontend-stall-ratio", "The share of cycles in which no instruction is ready",
     .expression = "{stalled-cycles-frontend} / {cycles}", .unit = FRACTION},
    {"backend-stall-ratio", "The share of cycles in which the backend takes no instruction",
     .expression = "{stalled-cycles-backend} / {cycles}", .unit = FRACTION},

    {"flops", "Floating-point operations a second; a multiply-add counts as two",
     .expression = "{fp-operations} / {duration_time}", .unit = "1/s"},
    /* aperf and mperf take no counter, but only administrators may count them. */
    {"frequency", "The mean clock rate of the cores while they are not idle",
     .expression = "1e9 * {msr/tsc/} / {task-clock} * {msr/aperf/} / {msr/mperf/} "
                   "if #cpu_wide & has_event({msr/aperf/}) else "
                   "1e9 * {cycles} / ({cpu-busy-time} if #cpu_wide else {task-clock})",
     .unit = "Hz"},
    {"memory-read-bandwidth", "Bytes a second that the memory controllers read", .unit = "bytes/s",
     .refusal = NO_MEMORY_EVENTS},
    {"memory-write-bandwidth", "Bytes a second that the memory controllers write",
     .unit = "bytes/s", .refusal = NO_MEMORY_EVENTS},
    {"memory-bandwidth", "Bytes a second that the memory controllers read and write",
     .expression = "{memory-read-bandwidth} + {memory-write-bandwidth}", .unit = "bytes/s"},
    {"package-power", "The power that the packages draw",
     .expression = "{power/energy-pkg/} / {duration_time}", .unit = "W"},
    {0},
};

#define REST_OF(whole, part) .expression = "max(0, {" whole "} - {" part "})"

const struct definition portable_terms[] = {
    /* The reason for any slots that a CPU does not define. */
    {"no-slots", .refusal = "pmud has no top-down formulas for this CPU; `pmuctl list metrics` "
                            "shows those that perf's tables have for it"},
    {"all-slots", .expression = "{no-slots}"},
    {"retiring-slots", .expression = "{no-slots}"},
    {"frontend-slots", .expression = "{no-slots}"},
    {"backend-slots", .expression = "{no-slots}"},
    {"bad-speculation-slots",
     .expression = "max(0, {all-slots} - {retiring-slots} - {frontend-slots} - {backend-slots})"},
    {"heavy-slots", .expression = "{no-slots}"},
    {"light-slots", REST_OF("retiring-slots", "heavy-slots")},
    {"mispredict-slots", .expression = "{no-slots}"},
    {"machine-clear-slots", REST_OF("bad-speculation-slots", "mispredict-slots")},
    {"fetch-latency-slots", .expression = "{no-slots}"},
    {"fetch-bandwidth-slots", REST_OF("frontend-slots", "fetch-latency-slots")},
    {"memory-slots", .expression = "{no-slots}"},
    {"core-slots", REST_OF("backend-slots", "memory-slots")},
    {"fp-operations",
     .refusal = "pmud knows no event of this CPU that counts floating-point operations"},
    {"llc-missing-loads", .expression = "{LLC-load-misses}"},
    {0},
};

const struct model model_generic = {
    .name = "generic",
    .general_counters = 4,
    /* What Intel and AMD have in common. A real PMU's terms come from sysfs. */
    .formats = (const struct model_format[]){{"event", "config:0-7,32-35"},
                                             {"umask", "config:8-15"},
                                             {"edge", "config:18"},
                                             {"inv", "config:23"},
                                             {"cmask", "config:24-31"},
                                             {0}},
};
