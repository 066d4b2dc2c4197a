/* Intel's cores from Ice Lake on, and what they share with Skylake. */
#include "events/intel.h"

/* All large cores */

const struct model_format intel_formats[] = {
    {"event", "config:0-7"},
    {"umask", "config:8-15"},
    {"edge", "config:18"},
    {"pc", "config:19"},
    {"any", "config:21"},
    {"inv", "config:23"},
    {"cmask", "config:24-31"},
    {"in_tx", "config:32"},
    {"in_tx_cp", "config:33"},
    {"offcore_rsp", "config1:0-63"},
    {"ldlat", "config1:0-15"},
    {"frontend", "config1:0-23"},
    {0},
};

/* The hardware counts a fused multiply-add twice. */
#define FLOPS_UP_TO_4 "{fp_arith_1} + 2 * {fp_arith_2} + 4 * {fp_arith_4}"

static const struct model_event core_events[] = {
    {"idq_uops_not_delivered.core", 0x19c, "Slots that the frontend left empty"},
    {"fp_arith_1", 0x3c7, "Floating-point instructions retired that work on one number"},
    {"fp_arith_2", 0x4c7, "Floating-point instructions retired that work on 2 numbers"},
    {"fp_arith_4", 0x18c7, "Floating-point instructions retired that work on 4 numbers"},
    {"fp_arith_8", 0x20c7, "Floating-point instructions retired that work on 8 numbers"},
    {0},
};

static const struct definition core_terms[] = {
    {"fp-operations", .expression = FLOPS_UP_TO_4 " + 8 * {fp_arith_8}"},
    {"llc-missing-loads", .expression = "{mem_load_retired.l3_miss}"},
    {0},
};

const struct model_part intel_core_part = {core_events, core_terms, NAME_LIST("power", "msr")};

static const struct model_event avx512_events[] = {
    {"fp_arith_8", 0x60c7, "Floating-point instructions retired that work on 8 numbers"},
    {"fp_arith_16", 0x80c7, "Floating-point instructions retired that work on 16 numbers"},
    {0},
};

static const struct definition avx512_terms[] = {
    {"fp-operations", .expression = FLOPS_UP_TO_4 " + 8 * {fp_arith_8} + 16 * {fp_arith_16}"},
    {0},
};

const struct model_part intel_avx512_part = {avx512_events, avx512_terms};

static const struct model_event stall_cycles_events[] = {
    {"machine_clears.count", 0x10401c3, "Flushes of the pipeline that no branch caused"},
    {"exe_activity.1_ports_util", 0x2a6, "Cycles in which one operation executes"},
    {"exe_activity.2_ports_util", 0x4a6, "Cycles in which two operations execute"},
    {0},
};

/* Each first-level share is divided in the proportion of its causes' events. */
static const struct definition stall_cycles_terms[] = {
    {"mispredict-slots", .expression = "{bad-speculation-slots} * d_ratio({branch-misses}, "
                                       "{branch-misses} + {machine_clears.count})"},
    {"memory-slots", .expression = "{backend-slots} * d_ratio({cycle_activity.stalls_mem_any} + "
                                   "{exe_activity.bound_on_stores}, {slow-cycles})"},
    {"slow-cycles", .expression =
                        "{cycle_activity.stalls_total} + {exe_activity.bound_on_stores} + "
                        "{exe_activity.1_ports_util} + "
                        "{exe_activity.2_ports_util} * d_ratio({retiring-slots}, {all-slots})"},
    {"heavy-slots", .refusal = "Intel's cores count the slots of heavy operations only from "
                               "Sapphire Rapids and Alder Lake on"},
    {0},
};

const struct model_part intel_stall_cycles_part = {stall_cycles_events, stall_cycles_terms};

/* Memory controllers */

#define BYTES_PER_SECOND(bytes) .expression = bytes " / {duration_time}"

static const struct definition client_memory_metrics[] = {
    {"memory-read-bandwidth", BYTES_PER_SECOND("{uncore_imc/data_reads/}")},
    {"memory-write-bandwidth", BYTES_PER_SECOND("{uncore_imc/data_writes/}")},
    {0},
};

const struct model_part intel_client_memory_part = {NULL, client_memory_metrics,
                                                    NAME_LIST("uncore_imc")};

static const struct definition free_running_memory_metrics[] = {
    {"memory-read-bandwidth", BYTES_PER_SECOND("{uncore_imc_free_running/data_read/}")},
    {"memory-write-bandwidth", BYTES_PER_SECOND("{uncore_imc_free_running/data_write/}")},
    {0},
};

static const struct model_part free_running_memory_part = {NULL, free_running_memory_metrics,
                                                           NAME_LIST("uncore_imc_free_running")};

static const struct definition server_memory_metrics[] = {
    {"memory-read-bandwidth", BYTES_PER_SECOND("64 * {unc_m_cas_count.rd}")},
    {"memory-write-bandwidth", BYTES_PER_SECOND("64 * {unc_m_cas_count.wr}")},
    {0},
};

const struct model_part intel_server_memory_part = {NULL, server_memory_metrics,
                                                    NAME_LIST("uncore_imc_0")};

#define LINES_READ(name, code)                                                                     \
    {                                                                                              \
        name, 0, "Lines of 64 bytes read from memory", .source = "uncore_imc/config=" #code "/"    \
    }
#define LINES_WRITTEN(name, code)                                                                  \
    {                                                                                              \
        name, 0, "Lines of 64 bytes written to memory", .source = "uncore_imc/config=" #code "/"   \
    }

static const struct model_part icelakex_memory_part = {(const struct model_event[]){
    LINES_READ("unc_m_cas_count.rd", 0xf04), LINES_WRITTEN("unc_m_cas_count.wr", 0x3004), {0}}};

static const struct model_part sapphirerapids_memory_part = {(const struct model_event[]){
    LINES_READ("unc_m_cas_count.rd", 0xcf05), LINES_WRITTEN("unc_m_cas_count.wr", 0xf005), {0}}};

/* Each half of a DDR5 channel has events of its own. */
static const struct model_event graniterapids_memory_events[] = {
    LINES_READ("unc_m_cas_count_sch0.rd", 0xcf05),
    LINES_READ("unc_m_cas_count_sch1.rd", 0xcf06),
    LINES_WRITTEN("unc_m_cas_count_sch0.wr", 0xf005),
    LINES_WRITTEN("unc_m_cas_count_sch1.wr", 0xf006),
    {0},
};

static const struct definition graniterapids_memory_metrics[] = {
    {"memory-read-bandwidth",
     BYTES_PER_SECOND("64 * ({unc_m_cas_count_sch0.rd} + {unc_m_cas_count_sch1.rd})")},
    {"memory-write-bandwidth",
     BYTES_PER_SECOND("64 * ({unc_m_cas_count_sch0.wr} + {unc_m_cas_count_sch1.wr})")},
    {0},
};

static const struct model_part graniterapids_memory_part = {
    graniterapids_memory_events, graniterapids_memory_metrics, NAME_LIST("uncore_imc_0")};

/*
 * Top-down from Ice Lake on
 *
 * The topdown-* events take no general counter, but a core has only one set of them, reading them
 * stops its PMU, and hypervisors hide them. So they serve whole CPUs, and everything else has the
 * events that Intel gives for the same slots on general counters.
 */

#define EITHER(with_topdown_events, without)                                                       \
    "(" with_topdown_events " if #cpu_wide & has_event({cpu/topdown-fe-bound/}) else " without ")"
#define SLOTS_OF(event) "{slots} * d_ratio({cpu/topdown-" event "/}, {rounded-slots})"

static const struct model_event topdown_events[] = {
    {"slots", 0x400, "Slots of the pipeline, on fixed counter 3"},
    {"topdown-retiring", 0x8000, "Slots that retire, to a 255th of all since the last read"},
    {"topdown-bad-spec", 0x8100, "Slots lost to wrong guesses, to a 255th of all"},
    {"topdown-fe-bound", 0x8200, "Slots that the frontend left empty, to a 255th of all"},
    {"topdown-be-bound", 0x8300, "Slots that the backend could not take, to a 255th of all"},
    {"topdown.slots_p", 0x1a4, "Slots of the pipeline, on a general counter"},
    {"topdown.backend_bound_slots", 0x2a4, "Slots that the backend could not take"},
    {"uops_retired.slots", 0x2c2, "Slots that retire"},
    {"mem_load_retired.l3_miss", 0x20d1, "Retired loads that missed L3"},
    {0},
};

static const struct definition topdown_terms[] = {
    {"all-slots", .expression = EITHER("{slots}", "{topdown.slots_p}")},
    /* The hardware rounds each of the four, so their sum is not quite `slots`. */
    {"rounded-slots", .expression = "{cpu/topdown-retiring/} + {cpu/topdown-bad-spec/} + "
                                    "{cpu/topdown-fe-bound/} + {cpu/topdown-be-bound/}"},
    {"retiring-slots", .expression = EITHER(SLOTS_OF("retiring"), "{uops_retired.slots}")},
    {"frontend-slots",
     .expression = EITHER(SLOTS_OF("fe-bound"),
                          "{idq_uops_not_delivered.core}") " - {int_misc.uop_dropping}"},
    {"backend-slots", .expression = "{blocked-slots}"},
    {"blocked-slots", .expression = EITHER(SLOTS_OF("be-bound"), "{topdown.backend_bound_slots}")},
    {"starved-slots", .expression = "#slots * {idq_uops_not_delivered.cycles_0_uops_deliv.core}"},
    {0},
};

static const struct model_part topdown_part = {topdown_events, topdown_terms};

/* Ice Lake and Tiger Lake */

static const struct model_event icelake_events[] = {
    {"int_misc.uop_dropping", 0x100d, "Operations that the frontend dropped after a wrong guess"},
    {"int_misc.clears_count", 0x104010d, "Flushes of the pipeline, whatever the cause"},
    {"idq_uops_not_delivered.cycles_0_uops_deliv.core", 0x500019c,
     "Cycles in which the frontend delivered nothing"},
    {"cycle_activity.stalls_total", 0x40004a3, "Cycles in which nothing executes"},
    {"cycle_activity.stalls_mem_any", 0x140014a3,
     "Cycles in which nothing executes and a load is in flight"},
    {"exe_activity.bound_on_stores", 0x20040a6, "Cycles in which the store buffer is full"},
    {0},
};

static const struct definition icelake_terms[] = {
    {"backend-slots", .expression = "{blocked-slots} + #slots * {int_misc.clears_count}"},
    {"fetch-latency-slots", .expression = "{starved-slots} - {int_misc.uop_dropping}"},
    {0},
};

static const struct model_part icelake_part = {icelake_events, icelake_terms};

/* Newer kernels count reference cycles with a code that also suits general counters. */
#define ARCHITECTURAL_GENERICS                                                                     \
    {"cycles", 0x3c}, {"instructions", 0xc0}, {"cache-references", 0x4f2e},                        \
        {"cache-misses", 0x412e}, {"branches", 0xc4}, {"branch-misses", 0xc5},                     \
        {"bus-cycles", 0x13c}, {"L1-dcache-loads", 0x81d0}, {"L1-dcache-stores", 0x82d0},          \
        {"dTLB-loads", 0x81d0}, {"dTLB-stores", 0x82d0},                                           \
    {                                                                                              \
        "ref-cycles", 0x300                                                                        \
    }
#define OFFCORE_GENERICS(cache, operation, code)                                                   \
    {cache "-" operation "s", code, .varies = true},                                               \
    {                                                                                              \
        cache "-" operation "-misses", code, .varies = true                                        \
    }

static const struct generic_mapping icelake_generics[] = {
    ARCHITECTURAL_GENERICS,
    {"L1-dcache-load-misses", 0x151},
    {"L1-icache-load-misses", 0x283},
    {"dTLB-load-misses", 0xe08},
    {"dTLB-store-misses", 0xe49},
    {"iTLB-load-misses", 0xe85},
    {"branch-loads", 0xc4},
    {"branch-load-misses", 0xc5},
    OFFCORE_GENERICS("LLC", "load", 0x1b7),
    OFFCORE_GENERICS("LLC", "store", 0x1b7),
    OFFCORE_GENERICS("node", "load", 0x1b7),
    OFFCORE_GENERICS("node", "store", 0x1b7),
    {0},
};

#define ICELAKE(...)                                                                               \
    .family = "icelake", .general_counters = 8, .slots = 5, .generics = icelake_generics,          \
    .formats = intel_formats,                                                                      \
    .parts = PARTS(&icelake_part, &topdown_part, &intel_stall_cycles_part, &intel_avx512_part,     \
                   &intel_core_part, __VA_ARGS__)

const struct model model_icelake = {
    .name = "icelake",
    .cpuids = NAME_LIST("GenuineIntel-6-7[DE]-*"),
    .typical_cpuid = "GenuineIntel-6-7E-5",
    .libpfm_name = "icl",
    ICELAKE(&intel_client_memory_part),
};

const struct model model_tigerlake = {
    .name = "tigerlake",
    .cpuids = NAME_LIST("GenuineIntel-6-8[CD]-*"),
    .typical_cpuid = "GenuineIntel-6-8C-1",
    .libpfm_name = "icl",
    ICELAKE(&free_running_memory_part),
};

const struct model model_icelakex = {
    .name = "icelakex",
    .cpuids = NAME_LIST("GenuineIntel-6-6[AC]-*"),
    .typical_cpuid = "GenuineIntel-6-6A-6",
    .libpfm_name = "icx",
    ICELAKE(&icelakex_memory_part, &intel_server_memory_part),
};

/* Golden Cove and its successors: Sapphire, Emerald and Granite Rapids, and Alder Lake's P-cores */

static const struct model_event golden_cove_events[] = {
    {"topdown-heavy-ops", 0x8400,
     "Slots that retire part of a long instruction, to a 255th of all"},
    {"topdown-br-mispredict", 0x8500, "Slots lost to mispredicted branches, to a 255th of all"},
    {"topdown-fetch-lat", 0x8600, "Slots in cycles without any instruction, to a 255th of all"},
    {"topdown-mem-bound", 0x8700, "Slots that wait for loads or stores, to a 255th of all"},
    {"int_misc.uop_dropping", 0x10ad, "Operations that the frontend dropped after a wrong guess"},
    {"idq_uops_not_delivered.cycles_0_uops_deliv.core", 0x600019c,
     "Cycles in which the frontend delivered nothing"},
    {"topdown.br_mispredict_slots", 0x8a4, "Slots lost to mispredicted branches"},
    {"topdown.memory_bound_slots", 0x10a4, "Slots that wait for loads or stores"},
    {"uops_retired.heavy", 0x1c2, "Slots that retire part of a long instruction"},
    {0},
};

static const struct definition golden_cove_terms[] = {
    {"fetch-latency-slots",
     .expression = EITHER(SLOTS_OF("fetch-lat"), "{starved-slots}") " - {int_misc.uop_dropping}"},
    {"mispredict-slots",
     .expression = EITHER(SLOTS_OF("br-mispredict"), "{topdown.br_mispredict_slots}")},
    {"memory-slots", .expression = EITHER(SLOTS_OF("mem-bound"), "{topdown.memory_bound_slots}")},
    {"heavy-slots", .expression = EITHER(SLOTS_OF("heavy-ops"), "{uops_retired.heavy}")},
    {0},
};

static const struct model_part golden_cove_part = {golden_cove_events, golden_cove_terms};

static const struct generic_mapping golden_cove_generics[] = {
    ARCHITECTURAL_GENERICS,
    {"L1-dcache-load-misses", 0xe124},
    {"L1-icache-load-misses", 0xe424},
    {"dTLB-load-misses", 0xe12},
    {"dTLB-store-misses", 0xe13},
    {"iTLB-load-misses", 0xe11},
    {"branch-loads", 0x4c4},
    {"branch-load-misses", 0x4c5},
    OFFCORE_GENERICS("LLC", "load", 0x12a),
    OFFCORE_GENERICS("LLC", "store", 0x12a),
    OFFCORE_GENERICS("node", "load", 0x12a),
    {0},
};

#define GOLDEN_COVE(...)                                                                           \
    .family = "golden-cove", .general_counters = 8, .slots = 6, .generics = golden_cove_generics,  \
    .formats = intel_formats, .parts = PARTS(&golden_cove_part, &topdown_part, __VA_ARGS__)

const struct model model_sapphirerapids = {
    .name = "sapphirerapids",
    .cpuids = NAME_LIST("GenuineIntel-6-8F-*"),
    .typical_cpuid = "GenuineIntel-6-8F-8",
    .libpfm_name = "spr",
    GOLDEN_COVE(&intel_avx512_part, &intel_core_part, &sapphirerapids_memory_part,
                &intel_server_memory_part),
};

const struct model model_emeraldrapids = {
    .name = "emeraldrapids",
    .cpuids = NAME_LIST("GenuineIntel-6-CF-*"),
    .typical_cpuid = "GenuineIntel-6-CF-2",
    .libpfm_name = "spr",
    GOLDEN_COVE(&intel_avx512_part, &intel_core_part, &sapphirerapids_memory_part,
                &intel_server_memory_part),
};

const struct model model_graniterapids = {
    .name = "graniterapids",
    .cpuids = NAME_LIST("GenuineIntel-6-A[DE]-*"),
    .typical_cpuid = "GenuineIntel-6-AD-1",
    GOLDEN_COVE(&intel_avx512_part, &intel_core_part, &graniterapids_memory_part),
};

static const char *const alderlake_cpuids[] = {"GenuineIntel-6-9[7A]-*", "GenuineIntel-6-B[7AF]-*",
                                               NULL};

const struct model model_alderlake_p = {
    .name = "alderlake-p",
    .cpuids = alderlake_cpuids,
    .typical_cpuid = "GenuineIntel-6-97-2",
    .core_pmu = "cpu_core",
    GOLDEN_COVE(&intel_core_part, &free_running_memory_part),
};

/* Gracemont: Alder Lake's E-cores */

static const struct model_event gracemont_events[] = {
    {"topdown_retiring.all", 0xc2, "Slots that retire"},
    {"topdown_fe_bound.all", 0x71, "Slots that the frontend left empty"},
    {"topdown_fe_bound.frontend_latency", 0x7271, "Slots that wait for instructions to arrive"},
    {"topdown_fe_bound.frontend_bandwidth", 0x8d71, "Slots that wait for the decoders"},
    {"topdown_bad_speculation.mispredict", 0x473, "Slots lost to mispredicted branches"},
    {"topdown_bad_speculation.machine_clears", 0x373, "Slots lost to other flushes"},
    {"topdown_be_bound.all", 0x74, "Slots that the backend could not take"},
    {"mem_load_uops_retired.dram_hit", 0x80d1, "Retired loads that memory served"},
    {0},
};

static const struct definition gracemont_terms[] = {
    {"all-slots", .expression = "#slots * {cycles}"},
    {"retiring-slots", .expression = "{topdown_retiring.all}"},
    {"frontend-slots", .expression = "{topdown_fe_bound.all}"},
    {"backend-slots", .expression = "{topdown_be_bound.all}"},
    {"fetch-latency-slots", .expression = "{topdown_fe_bound.frontend_latency}"},
    {"fetch-bandwidth-slots", .expression = "{topdown_fe_bound.frontend_bandwidth}"},
    {"mispredict-slots", .expression = "{topdown_bad_speculation.mispredict}"},
    {"machine-clear-slots", .expression = "{topdown_bad_speculation.machine_clears}"},
    {"memory-slots", .refusal = "Intel's E-cores do not count the slots that wait for memory"},
    {"heavy-slots", .refusal = "Intel's E-cores do not count the slots of heavy operations"},
    {"fp-operations",
     .refusal = "Intel's E-cores do not count floating-point instructions by their width"},
    {"llc-missing-loads", .expression = "{mem_load_uops_retired.dram_hit}"},
    {0},
};

static const struct model_part gracemont_part = {gracemont_events, gracemont_terms,
                                                 NAME_LIST("power", "msr")};

static const struct generic_mapping gracemont_generics[] = {
    ARCHITECTURAL_GENERICS,
    {"L1-icache-loads", 0x380},
    {"L1-icache-load-misses", 0x280},
    {"dTLB-load-misses", 0xe08},
    {"dTLB-store-misses", 0xe49},
    {"iTLB-load-misses", 0x481},
    {"branch-loads", 0xc4},
    {"branch-load-misses", 0xc5},
    OFFCORE_GENERICS("LLC", "load", 0x1b7),
    OFFCORE_GENERICS("LLC", "store", 0x1b7),
    {0},
};

const struct model model_alderlake_e = {
    .name = "alderlake-e",
    .family = "gracemont",
    .cpuids = alderlake_cpuids,
    .typical_cpuid = "GenuineIntel-6-97-2",
    .core_pmu = "cpu_atom",
    .general_counters = 6,
    .slots = 5,
    .generics = gracemont_generics,
    .formats = intel_formats,
    .parts = PARTS(&gracemont_part, &free_running_memory_part),
};
