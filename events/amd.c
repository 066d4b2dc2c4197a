/* AMD's Zen cores. */
#include "events/model.h"

static const struct model_format formats[] = {
    {"event", "config:0-7,32-35"}, {"umask", "config:8-15"},  {"edge", "config:18"},
    {"inv", "config:23"},          {"cmask", "config:24-31"}, {0},
};

/* Kernels differ in the stalled and reference cycles that they offer for each generation. */
static const struct generic_mapping generics[] = {
    {"cycles", 0x76},
    {"instructions", 0xc0},
    {"cache-references", 0xff60},
    {"cache-misses", 0x964},
    {"branches", 0xc2},
    {"branch-misses", 0xc3},
    {"stalled-cycles-frontend", 0xa9, .varies = true},
    {"L1-dcache-loads", 0x40},
    {"L1-dcache-load-misses", 0xc860},
    {"L1-dcache-prefetches", 0xff5a},
    {"L1-icache-loads", 0x80},
    {"L1-icache-load-misses", 0x81},
    {"dTLB-loads", 0xff45},
    {"dTLB-load-misses", 0xf045},
    {"iTLB-loads", 0x84},
    {"iTLB-load-misses", 0xff85},
    {"branch-loads", 0xc2},
    {"branch-load-misses", 0xc3},
    {0},
};

#define FLOPS(code)                                                                                \
    {                                                                                              \
        "fp_ret_sse_avx_ops.all", code, "Floating-point operations retired, on a pair of counters" \
    }
#define FAR_FILLS(code)                                                                            \
    {                                                                                              \
        "demand_fills_beyond_l3", code, "Loads and stores served from outside the core's own L3"   \
    }

static const struct definition zen_terms[] = {
    {"fp-operations", .expression = "{fp_ret_sse_avx_ops.all}"},
    {"llc-missing-loads", .expression = "{demand_fills_beyond_l3}"},
    {0},
};

static const struct model_part zen_part = {NULL, zen_terms};
static const struct model_part other_pmus_part = {.pmus = NAME_LIST("power", "msr", "amd_l3")};

/* Before Zen 4 */

static const struct model_part no_slots_part = {
    .definitions = (const struct definition[]){
        {"no-slots", .refusal = "AMD's cores count pipeline slots only from Zen 4 on"}, {0}}};

#define CHANNEL(number, code)                                                                      \
    {                                                                                              \
        "dram_channel_data_controller_" #number, 0,                                                \
            "Lines of 64 bytes moved on one memory channel", .source = "amd_df/config=" #code "/"  \
    }

static const struct model_event fabric_events[] = {
    CHANNEL(0, 0x3807),      CHANNEL(1, 0x3847),      CHANNEL(2, 0x3887),
    CHANNEL(3, 0x38c7),      CHANNEL(4, 0x100003807), CHANNEL(5, 0x100003847),
    CHANNEL(6, 0x100003887), CHANNEL(7, 0x1000038c7), {0},
};

#define NO_DIRECTION                                                                               \
    "before Zen 4, AMD's CPUs count reads and writes together; count memory-bandwidth instead"

static const struct definition fabric_metrics[] = {
    {"memory-bandwidth",
     .expression = "64 * ({dram_channel_data_controller_0} + {dram_channel_data_controller_1} + "
                   "{dram_channel_data_controller_2} + {dram_channel_data_controller_3} + "
                   "{dram_channel_data_controller_4} + {dram_channel_data_controller_5} + "
                   "{dram_channel_data_controller_6} + {dram_channel_data_controller_7}) / "
                   "{duration_time}"},
    {"memory-read-bandwidth", .refusal = NO_DIRECTION},
    {"memory-write-bandwidth", .refusal = NO_DIRECTION},
    {0},
};

static const struct model_part fabric_part = {fabric_events, fabric_metrics, NAME_LIST("amd_df")};

/* From Zen 4 on */

static const struct model_event slots_events[] = {
    {"de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0,
     "Slots that the frontend left empty"},
    {"de_no_dispatch_per_slot.backend_stalls", 0x100001ea0,
     "Slots that the backend could not take"},
    {"de_no_dispatch_per_slot.smt_contention", 0x1000060a0,
     "Slots that went to the core's other thread"},
    {"de_src_op_disp.all", 0x7aa, "Operations dispatched, whether or not they retire"},
    {"ex_ret_ops", 0xc1, "Operations retired"},
    {"ex_ret_ucode_ops", 0x1000000c2, "Operations retired that came from microcode"},
    {"ex_no_retire.not_complete", 0x2d6, "Cycles in which the oldest operation is not finished"},
    {"ex_no_retire.load_not_complete", 0xa2d6,
     "Cycles in which the oldest operation waits for a load"},
    {"umc_cas_cmd.rd", 0, "Lines of 64 bytes read from memory", .source = "amd_umc/config=0x10a/"},
    {"umc_cas_cmd.wr", 0, "Lines of 64 bytes written to memory", .source = "amd_umc/config=0x20a/"},
    {0},
};

static const struct definition slots_definitions[] = {
    /*
     * A thread's slots are those of its cycles, less the other thread's. The sum of their uses is
     * the same, and needs two counters fewer.
     */
    {"all-slots", .expression = "{de_src_op_disp.all} + {frontend-slots} + {backend-slots}"},
    {"retiring-slots", .expression = "{ex_ret_ops}"},
    {"bad-speculation-slots", .expression = "max(0, {de_src_op_disp.all} - {ex_ret_ops})"},
    {"frontend-slots", .expression = "{de_no_dispatch_per_slot.no_ops_from_frontend}"},
    {"backend-slots", .expression = "{de_no_dispatch_per_slot.backend_stalls}"},
    {"fetch-latency-slots", .expression = "#slots * {cycles_without_ops}"},
    {"mispredict-slots",
     .expression =
         "{bad-speculation-slots} * d_ratio({branch-misses}, {branch-misses} + {resyncs})"},
    {"memory-slots", .expression = "{backend-slots} * d_ratio({ex_no_retire.load_not_complete}, "
                                   "{ex_no_retire.not_complete})"},
    {"heavy-slots", .expression = "{ex_ret_ucode_ops}"},
    {"topdown-smt", .expression = "{de_no_dispatch_per_slot.smt_contention} / (#slots * {cycles})"},
    {"memory-read-bandwidth", .expression = "64 * {umc_cas_cmd.rd} / {duration_time}"},
    {"memory-write-bandwidth", .expression = "64 * {umc_cas_cmd.wr} / {duration_time}"},
    {0},
};

static const struct model_part slots_part = {slots_events, slots_definitions,
                                             NAME_LIST("amd_umc_0")};

#define STARVED(code)                                                                              \
    {                                                                                              \
        "cycles_without_ops", code, "Cycles in which the frontend delivered nothing"               \
    }
#define RESYNCS(code)                                                                              \
    {                                                                                              \
        "resyncs", code, "Flushes of the pipeline that no branch caused"                           \
    }

/* The models. A CPU is the first that it fits, so Zen 2 and 4 are the rest of their families. */

#define ZEN(...)                                                                                   \
    .family = "zen", .general_counters = 6, .generics = generics, .formats = formats,              \
    .parts = PARTS(&other_pmus_part, __VA_ARGS__)

const struct model model_zen1 = {
    .name = "zen1",
    .cpuids = NAME_LIST("AuthenticAMD-23-?-*", "AuthenticAMD-23-[12]?-*"),
    .typical_cpuid = "AuthenticAMD-23-1-2",
    .libpfm_name = "amd64_fam17h_zen1",
    ZEN(&no_slots_part),
};

const struct model model_zen2 = {
    .name = "zen2",
    .cpuids = NAME_LIST("AuthenticAMD-23-*"),
    .typical_cpuid = "AuthenticAMD-23-31-0",
    .libpfm_name = "amd64_fam17h_zen2",
    .events = (const struct model_event[]){FLOPS(0xff03), FAR_FILLS(0x5843), {0}},
    ZEN(&zen_part, &no_slots_part, &fabric_part),
};

const struct model model_zen3 = {
    .name = "zen3",
    .cpuids = NAME_LIST("AuthenticAMD-25-?-*", "AuthenticAMD-25-[245]?-*"),
    .typical_cpuid = "AuthenticAMD-25-1-1",
    .libpfm_name = "amd64_fam19h_zen3",
    .events = (const struct model_event[]){FLOPS(0xff03), FAR_FILLS(0x5c43), {0}},
    ZEN(&zen_part, &no_slots_part, &fabric_part),
};

const struct model model_zen4 = {
    .name = "zen4",
    .cpuids = NAME_LIST("AuthenticAMD-25-*"),
    .typical_cpuid = "AuthenticAMD-25-11-1",
    .libpfm_name = "amd64_fam19h_zen4",
    .slots = 6,
    .events =
        (const struct model_event[]){
            FLOPS(0x1f03), FAR_FILLS(0x5c43), STARVED(0x1060001a0), RESYNCS(0x96), {0}},
    ZEN(&zen_part, &slots_part),
};

const struct model model_zen5 = {
    .name = "zen5",
    .cpuids = NAME_LIST("AuthenticAMD-26-?-*", "AuthenticAMD-26-[12467]?-*"),
    .typical_cpuid = "AuthenticAMD-26-2-1",
    .slots = 8,
    .events =
        (const struct model_event[]){
            FLOPS(0xf03), FAR_FILLS(0x5c43), STARVED(0x1080001a0), RESYNCS(0x19f), {0}},
    ZEN(&zen_part, &slots_part),
};
