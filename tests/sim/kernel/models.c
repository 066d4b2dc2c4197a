/* The machines that can be simulated: their PMUs, and what /proc/cpuinfo says of them. */
#include "tests/sim/kernel/arena.h"
#include "tests/sim/kernel/driver.h"

#define ARM_ID(architecture, part, revision)                                                       \
    "CPU implementer\t: 0x41\nCPU architecture: " architecture "\nCPU variant\t: 0x0\n"            \
    "CPU part\t: " part "\nCPU revision\t: " revision "\n"
#define ARM64_FEATURES                                                                             \
    "BogoMIPS\t: 125.00\nFeatures\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid\n"
#define ARM64_INFO(part) ARM64_FEATURES ARM_ID("8", part, "4")
#define ARMV7_INFO(part)                                                                           \
    "model name\t: ARMv7 Processor rev 4 (v7l)\nBogoMIPS\t: 125.00\n"                              \
    "Features\t: half thumb fastmult vfp edsp neon vfpv3 tls\n" ARM_ID("7", part, "4")
#define X86_INFO(vendor, family, model, name, flags)                                               \
    "vendor_id\t: " vendor "\ncpu family\t: " family "\nmodel\t\t: " model "\nmodel name\t: " name \
    "\nstepping\t: 3\ncpu MHz\t\t: 2000.000\nbogomips\t: 3200.00\n"                                \
    "flags\t\t: fpu tsc msr pae sse sse2 ht lm constant_tsc " flags "\n"
#define INTEL_INFO(model, name)                                                                    \
    X86_INFO("GenuineIntel", "6", model, name, "arch_perfmon aperfmperf")
#define ZEN_INFO(flags)                                                                            \
    X86_INFO("AuthenticAMD", "23", "1", "AMD EPYC 7551 32-Core Processor", flags)

#define CORTEX_A53_MIDR 0x410fd034
#define CORTEX_A72_MIDR 0x410fd084
#define NEOVERSE_V2_MIDR 0x410fd4f1

static const struct model models[SIM_MODEL_COUNT] = {
    [SIM_ARM64] = {"arm64",
                   {&sim_cortex_a53},
                   .cpuinfo = {ARM64_INFO("0xd03")},
                   .midr = {CORTEX_A53_MIDR},
                   .sensors = SENSORS_THERMAL_ZONE},
    [SIM_ARM64_FULL] = {"arm64-full",
                        {&sim_cortex_a53_full},
                        .cpuinfo = {ARM64_INFO("0xd03")},
                        .midr = {CORTEX_A53_MIDR}},
    [SIM_CORTEX_A5] = {"cortex-a5", {&sim_cortex_a5}, .cpuinfo = {ARMV7_INFO("0xc05")}},
    [SIM_CORTEX_A7] = {"cortex-a7", {&sim_cortex_a7}, .cpuinfo = {ARMV7_INFO("0xc07")}},
    [SIM_CORTEX_A8] = {"cortex-a8", {&sim_cortex_a8}, .cpuinfo = {ARMV7_INFO("0xc08")}},
    [SIM_CORTEX_A9] = {"cortex-a9", {&sim_cortex_a9}, .cpuinfo = {ARMV7_INFO("0xc09")}},
    [SIM_CORTEX_A15] = {"cortex-a15", {&sim_cortex_a15}, .cpuinfo = {ARMV7_INFO("0xc0f")}},
    [SIM_CORTEX_A17] = {"cortex-a17", {&sim_cortex_a17}, .cpuinfo = {ARMV7_INFO("0xc0e")}},
    [SIM_SKYLAKE] = {"skylake",
                     {&sim_skylake},
                     {&sim_msr, &sim_power, &sim_client_imc},
                     .cpuinfo = {INTEL_INFO("94", "Intel(R) Core(TM) i7-6700 CPU @ 3.40GHz")},
                     .sensors = SENSORS_CORETEMP},
    [SIM_SKYLAKE_NO_SMT] = {"skylake-no-smt",
                            {&sim_skylake_no_smt},
                            {&sim_msr, &sim_power, &sim_client_imc},
                            .cpuinfo = {INTEL_INFO("94",
                                                   "Intel(R) Core(TM) i5-6500 CPU @ 3.20GHz")},
                            .sensors = SENSORS_CORETEMP},
    [SIM_SKYLAKE_SERVER] = {"skylake-server",
                            {&sim_skylake_server},
                            {&sim_msr, &sim_power, &sim_server_imc[0], &sim_server_imc[1]},
                            .cpuinfo = {INTEL_INFO("85",
                                                   "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz")},
                            .sensors = SENSORS_CORETEMP},
    [SIM_MIPS74K] =
        {"mips74k",
         {&sim_mips74k},
         .cpuinfo_head =
             "system type\t\t: Qualcomm Atheros QCA9558 ver 1 rev 0\nmachine\t\t\t: Generic\n",
         .cpuinfo = {"cpu model\t\t: MIPS 74Kc V5.0\nBogoMIPS\t\t: 358.80\n"
                     "isa\t\t\t: mips1 mips2 mips32r1 mips32r2\n"}},
    [SIM_XTENSA] = {"xtensa",
                    {&sim_xtensa},
                    .cpuinfo_head = "vendor_id\t: Tensilica\nmodel\t\t: Xtensa LX6.0.2\n"
                                    "core ID\t\t: de212\nbyte order\t: little\n"},
    [SIM_AMD] = {"amd", {&sim_zen}, {&sim_msr}, .cpuinfo = {ZEN_INFO("perfctr_core")}},
    [SIM_NO_PMU] = {"no-pmu",
                    {NULL},
                    {&sim_msr},
                    .cpuinfo = {X86_INFO("GenuineIntel", "6", "85", "Intel(R) Xeon(R) Processor",
                                         "hypervisor")}},
    [SIM_DEAD_PMU] = {"dead-pmu",
                      {&sim_zen_dead},
                      {&sim_msr},
                      .cpuinfo = {ZEN_INFO("perfctr_core hypervisor")}},
    [SIM_INTEL_HYBRID] = {"intel-hybrid",
                          {&sim_golden_cove, &sim_gracemont},
                          {&sim_msr, &sim_power},
                          .cpuinfo = {INTEL_INFO("151", "12th Gen Intel(R) Core(TM) i7-12700"),
                                      INTEL_INFO("151", "12th Gen Intel(R) Core(TM) i7-12700")},
                          .sensors = SENSORS_CORETEMP},
    [SIM_BIG_LITTLE] = {"big-little",
                        {&sim_cortex_a53, &sim_cortex_a72},
                        .cpuinfo = {ARM64_INFO("0xd03"), ARM64_INFO("0xd08")},
                        .midr = {CORTEX_A53_MIDR, CORTEX_A72_MIDR}},
    [SIM_SAPPHIRE_RAPIDS] = {"sapphirerapids",
                             {&sim_sapphire_rapids},
                             {&sim_msr, &sim_power, &sim_sapphire_rapids_imc[0],
                              &sim_sapphire_rapids_imc[1]},
                             .cpuinfo = {INTEL_INFO("143", "Intel(R) Xeon(R) Platinum 8480+")},
                             .sensors = SENSORS_CORETEMP},
    [SIM_SAPPHIRE_RAPIDS_VM] = {"sapphirerapids-vm",
                                {&sim_sapphire_rapids_vm},
                                .cpuinfo = {X86_INFO("GenuineIntel", "6", "143",
                                                     "Intel(R) Xeon(R) Platinum 8488C",
                                                     "arch_perfmon hypervisor")}},
    [SIM_ZEN4] = {"zen4",
                  {&sim_zen4},
                  {&sim_msr, &sim_amd_power, &sim_amd_umc[0], &sim_amd_umc[1], &sim_amd_l3},
                  .cpuinfo = {X86_INFO("AuthenticAMD", "25", "17",
                                       "AMD EPYC 9654 96-Core Processor",
                                       "perfctr_core perfmon_v2 aperfmperf")},
                  .sensors = SENSORS_K10TEMP},
    [SIM_NEOVERSE_V2] = {"neoverse-v2",
                         {&sim_neoverse_v2},
                         .cpuinfo = {ARM64_FEATURES ARM_ID("8", "0xd4f", "1")},
                         .midr = {NEOVERSE_V2_MIDR}},
    [SIM_POWER9] = {"power9",
                    {&sim_power9},
                    .cpuinfo = {"cpu\t\t: POWER9 (architected), altivec supported\n"
                                "revision\t: 2.0 (pvr 004e 1200)\n"}},
    [SIM_RISCV] = {"riscv",
                   {&sim_riscv},
                   .cpuinfo = {"isa\t\t: rv64imafdc_sscofpmf\nmmu\t\t: sv48\n"}},
};

const struct model *sim_find_model(enum sim_model model)
{
    if (model >= SIM_MODEL_COUNT)
        sim_abort("there is no model %u", (unsigned)model);
    return &models[model];
}

const char *sim_model_name(enum sim_model model)
{
    return sim_find_model(model)->name;
}
