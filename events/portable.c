/* The categories and metrics of every CPU, and the model of a CPU that has no table. */
#include "events/model.h"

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
     .expression = "{cache-misses} / {cache-references}"},
    {"branch-miss-ratio", "The share of branches that are mispredicted",
     .expression = "{branch-misses} / {branches}"},
    {"cache-mpki", "Cache misses per thousand instructions",
     .expression = "1000 * {cache-misses} / {instructions}"},
    {"branch-mpki", "Mispredicted branches per thousand instructions",
     .expression = "1000 * {branch-misses} / {instructions}"},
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
