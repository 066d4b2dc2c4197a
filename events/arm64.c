/* The common events of Arm's PMUv3. A core implements a subset, which sysfs lists. */
#include "events/model.h"

static const struct model_event events[] = {
    {"fixed:cycle_counter", 0x11, "Clock cycles of the core, on the cycle counter"},
    {"arch:sw_incr", 0x00, "Writes by software to the PMSWINC register"},
    {"arch:l1i_cache_refill", 0x01, "Instruction fetches that refill the level 1 cache"},
    {"arch:l1i_tlb_refill", 0x02, "Instruction fetches that refill the level 1 TLB"},
    {"arch:l1d_cache", 0x04, "Accesses to the level 1 data cache"},
    {"arch:l1d_cache_refill", 0x03, "Data accesses that refill the level 1 cache"},
    {"arch:l1d_tlb_refill", 0x05, "Data accesses that refill the level 1 TLB"},
    {"arch:ld_retired", 0x06, "Load instructions completed"},
    {"arch:st_retired", 0x07, "Store instructions completed"},
    {"arch:inst_retired", 0x08, "Instructions completed"},
    {"arch:exc_taken", 0x09, "Exceptions and interrupts taken"},
    {"arch:exc_return", 0x0a, "Returns from exceptions"},
    {"arch:cid_write_retired", 0x0b, "Writes to CONTEXTIDR, as on a switch of process"},
    {"arch:pc_write_retired", 0x0c, "Completed instructions that change the program counter"},
    {"arch:br_immed_retired", 0x0d, "Completed branches to a fixed address"},
    {"arch:br_return_retired", 0x0e, "Completed returns from functions"},
    {"arch:unaligned_ldst_retired", 0x0f, "Completed loads and stores at unaligned addresses"},
    {"arch:br_mis_pred", 0x10, "Branches predicted wrongly or not at all, speculative ones too"},
    {"arch:cpu_cycles", 0x11, "Clock cycles of the core"},
    {"arch:br_pred", 0x12, "Branches that the predictor could handle, speculative ones too"},
    {"arch:mem_access", 0x13, "Reads and writes of data in memory"},
    {"arch:l1i_cache", 0x14, "Accesses to the level 1 instruction cache"},
    {"arch:l1d_cache_wb", 0x15, "Lines written back from the level 1 data cache"},
    {"arch:l2d_cache", 0x16, "Accesses to the level 2 cache"},
    {"arch:l2d_cache_refill", 0x17, "Accesses that refill the level 2 cache"},
    {"arch:l2d_cache_wb", 0x18, "Lines written back from the level 2 cache"},
    {"arch:bus_access", 0x19, "Transfers on the core's bus"},
    {"arch:memory_error", 0x1a, "Parity or ECC errors in the core's own memories"},
    {"arch:inst_spec", 0x1b, "Instructions executed, whether or not they complete"},
    {"arch:ttbr_write_retired", 0x1c,
     "Writes to a translation table base, as on a switch of address space"},
    {"arch:bus_cycles", 0x1d, "Cycles of the bus clock"},
    {"arch:l1d_cache_allocate", 0x1f, "Lines allocated in the level 1 data cache without a refill"},
    {"arch:l2d_cache_allocate", 0x20, "Lines allocated in the level 2 cache without a refill"},
    {0},
};

static const struct definition definitions[] = {
    {"fixed:cycle_counter", "The cycle counter", EVENTS("fixed:cycle_counter")},
    {"arch:l1_icache", "Refills on the instruction side of level 1",
     EVENTS("arch:l1i_cache_refill", "arch:l1i_tlb_refill")},
    {"arch:l1_data", "The level 1 data cache and TLB",
     EVENTS("arch:l1d_cache", "arch:l1d_cache_refill", "arch:l1d_tlb_refill",
            "arch:l1d_cache_allocate")},
    {"arch:l2_data", "The level 2 cache",
     EVENTS("arch:l2d_cache", "arch:l2d_cache_refill", "arch:l2d_cache_wb",
            "arch:l2d_cache_allocate")},
    {"arch:exceptions", "Exceptions taken and returned from",
     EVENTS("arch:exc_taken", "arch:exc_return")},
    {"arch:instructions", "Instructions, loads and stores",
     EVENTS("arch:ld_retired", "arch:st_retired", "arch:inst_retired", "arch:inst_spec")},
    {"arch:branches", "Branches and their prediction",
     EVENTS("arch:pc_write_retired", "arch:br_immed_retired", "arch:br_return_retired",
            "arch:br_mis_pred", "arch:br_pred")},
    {"arch:misc_memory", "Memory accesses, unaligned ones and errors",
     EVENTS("arch:unaligned_ldst_retired", "arch:mem_access", "arch:memory_error",
            "arch:ttbr_write_retired")},
    {"cache", NULL,
     EVENTS("cache-references", "cache-misses", "arch:l2d_cache", "arch:l2d_cache_refill")},
    {"memory", NULL,
     EVENTS("arch:ld_retired", "arch:st_retired", "arch:mem_access", "arch:bus_access")},
    {0},
};

static const struct generic_mapping generics[] = {
    {"cycles", 0x11},
    {"instructions", 0x08},
    {"cache-references", 0x04},
    {"cache-misses", 0x03},
    {"branches", 0x0c, .varies = true},
    {"branch-misses", 0x10},
    {"bus-cycles", 0x1d},
    {"stalled-cycles-frontend", 0x23},
    {"stalled-cycles-backend", 0x24},
    {"L1-dcache-loads", 0x04},
    {"L1-dcache-load-misses", 0x03},
    {"L1-icache-loads", 0x14},
    {"L1-icache-load-misses", 0x01},
    {"LLC-loads", 0x36, .varies = true},
    {"LLC-load-misses", 0x37, .varies = true},
    {"dTLB-loads", 0x25, .varies = true},
    {"dTLB-load-misses", 0x05},
    {"iTLB-loads", 0x26},
    {"iTLB-load-misses", 0x02},
    {"branch-loads", 0x12},
    {"branch-load-misses", 0x10},
    {0},
};

static const struct model_format formats[] = {
    {"event", "config:0-15"},
    {0},
};

#define PMUV3                                                                                      \
    .family = "arm64", .libpfm_tables = NAME_LIST("arm_"), .general_counters = 6,                  \
    .events = events, .definitions = definitions, .generics = generics, .formats = formats

const struct model model_arm64 = {.name = "arm64", PMUV3};

/* Arm's own cores for servers */

static const struct model_event server_events[] = {
    {"ll_cache_miss_rd", 0x37, "Reads that miss the cache which firmware names as the last level"},
    {0},
};

#define NOT_THE_CORES "an Arm core does not count it, and each chip's own PMU for it differs"

static const struct definition server_definitions[] = {
    {"no-slots", .refusal = "this core counts stalled cycles but not pipeline slots; count "
                            "frontend-stall-ratio and backend-stall-ratio instead"},
    {"fp-operations",
     .refusal = "this core counts floating-point instructions, but not the operations in them"},
    {"llc-missing-loads", .expression = "{ll_cache_miss_rd}"},
    {"memory-read-bandwidth", .refusal = NOT_THE_CORES},
    {"memory-write-bandwidth", .refusal = NOT_THE_CORES},
    {"package-power", .refusal = "Linux has no perf event for the energy of an Arm chip"},
    {0},
};

static const struct model_part server_part = {server_events, server_definitions};

static const struct model_event slots_events[] = {
    {"op_retired", 0x3a, "Operations completed"},
    {"op_spec", 0x3b, "Operations executed, whether or not they complete"},
    {"stall_slot_backend", 0x3d, "Slots that the backend could not take"},
    {"stall_slot_frontend", 0x3e, "Slots that the frontend left empty"},
    {"stall_slot", 0x3f, "Slots that carried no operation"},
    {"fp_scale_ops_spec", 0x80c0, "Floating-point operations of SVE, for each 128 bits of vector"},
    {"fp_fixed_ops_spec", 0x80c1, "Floating-point operations outside SVE, speculative ones too"},
    {0},
};

/* Refilling the pipeline after a wrong guess takes 4 cycles, which the core counts as stalls. */
static const struct definition slots_terms[] = {
    {"all-slots", .expression = "#slots * {cycles}"},
    {"used-slots", .expression = "{all-slots} - ({stall_slot} - {false-stalls})"},
    {"refill-slots", .expression = "4 * #slots * {br_mis_pred}"},
    {"retiring-slots", .expression = "{used-slots} * d_ratio({op_retired}, {op_spec})"},
    {"bad-speculation-slots", .expression = "{used-slots} - {retiring-slots} + {refill-slots}"},
    {"frontend-slots",
     .expression =
         "{stall_slot_frontend} - {false-stalls} - {refill-in-frontend} * {refill-slots}"},
    {"backend-slots",
     .expression = "{stall_slot_backend} - (1 - {refill-in-frontend}) * {refill-slots}"},
    {"no-slots", .refusal = "this core counts only the first level of top-down"},
    {"fp-operations", .expression = "{fp_fixed_ops_spec} + {sve-bits} / 128 * {fp_scale_ops_spec}"},
    /* A core may differ in these. */
    {"refill-in-frontend", .expression = "0.25"},
    {"false-stalls", .expression = "0"},
    {"sve-bits", .expression = "128"},
    {0},
};

static const struct model_part slots_part = {slots_events, slots_terms};

static const struct model_part neoverse_v1_part = {
    .definitions = (const struct definition[]){
        {"refill-in-frontend", .expression = "1"}, {"sve-bits", .expression = "256"}, {0}}};

/* By an erratum, it counts one stalled slot too many in every cycle. */
static const struct model_part early_neoverse_n2_part = {
    .definitions = (const struct definition[]){{"false-stalls", .expression = "{cycles}"}, {0}}};

const struct model model_cortex_a76 = {
    .name = "cortex-a76",
    .cpuids = NAME_LIST("*41?fd0b?"),
    .typical_cpuid = "0x00000000414fd0b1",
    PMUV3,
    .parts = PARTS(&server_part),
};

const struct model model_neoverse_n1 = {
    .name = "neoverse-n1",
    .cpuids = NAME_LIST("*41?fd0c?"),
    .typical_cpuid = "0x00000000413fd0c1",
    PMUV3,
    .parts = PARTS(&server_part),
};

const struct model model_neoverse_v1 = {
    .name = "neoverse-v1",
    .cpuids = NAME_LIST("*41?fd40?"),
    .typical_cpuid = "0x00000000411fd401",
    PMUV3,
    .slots = 8,
    .parts = PARTS(&neoverse_v1_part, &slots_part, &server_part),
};

/* The implementer 0x6d is Microsoft, whose Cobalt 100 is an N2. */
const struct model model_neoverse_n2_r0p2 = {
    .name = "neoverse-n2-r0p2",
    .cpuids = NAME_LIST("*410fd49[0-2]", "*6d0fd49[0-2]"),
    .typical_cpuid = "0x00000000410fd492",
    PMUV3,
    .slots = 5,
    .parts = PARTS(&early_neoverse_n2_part, &slots_part, &server_part),
};

const struct model model_neoverse_n2 = {
    .name = "neoverse-n2",
    .cpuids = NAME_LIST("*41?fd49?", "*6d?fd49?"),
    .typical_cpuid = "0x00000000410fd493",
    PMUV3,
    .slots = 5,
    .parts = PARTS(&slots_part, &server_part),
};

const struct model model_neoverse_v2 = {
    .name = "neoverse-v2",
    .cpuids = NAME_LIST("*41?fd4f?"),
    .typical_cpuid = "0x00000000410fd4f1",
    PMUV3,
    .slots = 8,
    .parts = PARTS(&slots_part, &server_part),
};
