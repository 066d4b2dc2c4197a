/* The PMUs that use none of a core's counters: software, msr, energy and memory controllers. */
#include <errno.h>

#include "tests/sim/kernel/driver.h"

static int decode_software(const struct driver *driver, struct event_code code, struct meaning *out)
{
    /* Events a nanosecond in user and in kernel mode. */
    static const struct meaning events[PERF_COUNT_SW_CGROUP_SWITCHES + 1] = {
        [PERF_COUNT_SW_CPU_CLOCK] = {.nature = NATURE_CLOCK, .kernel_rate = 1},
        [PERF_COUNT_SW_TASK_CLOCK] = {.nature = NATURE_CLOCK, .kernel_rate = 1},
        [PERF_COUNT_SW_PAGE_FAULTS] = {.nature = NATURE_WORK,
                                       .user_rate = 4e-5,
                                       .kernel_rate = 1e-5},
        [PERF_COUNT_SW_PAGE_FAULTS_MIN] = {.nature = NATURE_WORK,
                                           .user_rate = 3.9e-5,
                                           .kernel_rate = 1e-5},
        [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = {.nature = NATURE_WORK, .user_rate = 1e-6},
        [PERF_COUNT_SW_CONTEXT_SWITCHES] = {.nature = NATURE_WORK, .kernel_rate = 1e-5},
        [PERF_COUNT_SW_CPU_MIGRATIONS] = {.nature = NATURE_WORK, .kernel_rate = 1e-6},
        [PERF_COUNT_SW_CGROUP_SWITCHES] = {.nature = NATURE_WORK, .kernel_rate = 2e-6},
    };

    (void)driver;
    if (code.config >= ARRAY_LENGTH(events))
        return -ENOENT;
    *out = events[code.config];
    out->key = UINT64_C(1) << 63 | code.config;
    return 0;
}

const struct driver sim_software = {
    .name = "software",
    .type = PERF_TYPE_SOFTWARE,
    .decode = decode_software,
};

static int decode_msr(const struct driver *driver, struct event_code code, struct meaning *out)
{
    enum { TSC, APERF, MPERF };

    if (code.config > MPERF)
        return -EINVAL;
    *out = (struct meaning){.nature = code.config == TSC ? NATURE_CLOCK : NATURE_CYCLES,
                            .key = (uint64_t)driver->type << 56 | code.config,
                            .kernel_rate = code.config == APERF ? 2 : 1.6};
    return 0;
}

static const struct driver_file msr_files[] = {
    {"format/event", "config:0-63"},
    {"events/tsc", "event=0x00"},
    {"events/aperf", "event=0x01"},
    {"events/mperf", "event=0x02"},
    {0},
};

const struct driver sim_msr = {
    .name = "msr",
    .type = 10,
    .decode = decode_msr,
    .files = {msr_files},
    .refuses_exclusion = true,
};

static int decode_power(const struct driver *driver, struct event_code code, struct meaning *out)
{
    /* The cores, the package and the memory. */
    static const double watts[] = {0, 12, 20, 3};

    if (code.config == 0 || code.config >= ARRAY_LENGTH(watts))
        return -EINVAL;
    if (driver == &sim_amd_power && code.config != 2)
        return -EINVAL;
    *out =
        (struct meaning){.nature = NATURE_CLOCK, .kernel_rate = watts[code.config] * 0x1p32 / 1e9};
    return 0;
}

#define EVENT_WITH_UNIT(name, code, scale, unit)                                                   \
    {"events/" name, code}, {"events/" name ".scale", scale},                                      \
    {                                                                                              \
        "events/" name ".unit", unit                                                               \
    }
#define ENERGY(name, code) EVENT_WITH_UNIT(name, code, "2.3283064365386962890625e-10", "Joules")
#define CACHE_LINES(name, code) EVENT_WITH_UNIT(name, code, "6.103515625e-5", "MiB")

#define UNCORE_DRIVER(pmu, number, decoder, table, traffic)                                        \
    {                                                                                              \
        .name = (pmu), .type = (number), .kind = KIND_UNCORE, .decode = (decoder),                 \
        .files = {table}, .rates = {traffic}, .refuses_exclusion = true,                           \
    }

static const struct driver_file power_files[] = {
    {"format/event", "config:0-7"},
    ENERGY("energy-cores", "event=0x01"),
    ENERGY("energy-pkg", "event=0x02"),
    ENERGY("energy-ram", "event=0x03"),
    {0},
};

const struct driver sim_power = UNCORE_DRIVER("power", 11, decode_power, power_files, NULL);

static const struct driver_file amd_power_files[] = {
    {"format/event", "config:0-7"},
    ENERGY("energy-pkg", "event=0x02"),
    {0},
};

const struct driver sim_amd_power = UNCORE_DRIVER("power", 11, decode_power, amd_power_files, NULL);

static int decode_uncore(const struct driver *driver, struct event_code code, struct meaning *out)
{
    if (driver == &sim_client_imc && (code.config < 1 || code.config > 5))
        return -EINVAL;
    *out = (struct meaning){.nature = NATURE_CLOCK,
                            .key = (uint64_t)driver->type << 56 | (code.config & 0xffff)};
    return 0;
}

static const struct driver_file client_imc_files[] = {
    {"format/event", "config:0-7"},
    CACHE_LINES("data_reads", "event=0x01"),
    CACHE_LINES("data_writes", "event=0x02"),
    CACHE_LINES("gt_requests", "event=0x03"),
    CACHE_LINES("ia_requests", "event=0x04"),
    CACHE_LINES("io_requests", "event=0x05"),
    {0},
};

static const struct driver_file server_imc_files[] = {
    {"format/event", "config:0-7"},
    {"format/umask", "config:8-15"},
    {"events/clockticks", "event=0x00,umask=0x00"},
    CACHE_LINES("cas_count_read", "event=0x04,umask=0x03"),
    CACHE_LINES("cas_count_write", "event=0x04,umask=0x0c"),
    {0},
};

static const struct driver_file sapphire_rapids_imc_files[] = {
    {"format/event", "config:0-7"},
    {"format/umask", "config:8-15,32-55"},
    {"format/edge", "config:18"},
    {"format/inv", "config:23"},
    {"format/thresh", "config:24-31"},
    {"events/clockticks", "event=0x01,umask=0x00"},
    CACHE_LINES("cas_count_read", "event=0x05,umask=0xcf"),
    CACHE_LINES("cas_count_write", "event=0x05,umask=0xf0"),
    {0},
};

static const struct driver_file amd_umc_files[] = {
    {"format/event", "config:0-7"},
    {"format/rdwrmask", "config:8-9"},
    {0},
};

static const struct driver_file amd_l3_files[] = {
    {"format/event", "config:0-7"},        {"format/umask", "config:8-15"},
    {"format/coreid", "config:42-44"},     {"format/enallslices", "config:46"},
    {"format/enallcores", "config:47"},    {"format/sliceid", "config:48-50"},
    {"format/threadmask", "config:56-57"}, {0},
};

/* For each load that misses the last-level cache, memory reads 1.5 lines and writes 0.5. */
#define TRAFFIC(reads, writes, controllers)                                                        \
    {reads, {{LLC_MISSES, 1.5 / (controllers)}}},                                                  \
    {                                                                                              \
        writes,                                                                                    \
        {                                                                                          \
            {                                                                                      \
                LLC_MISSES, 0.5 / (controllers)                                                    \
            }                                                                                      \
        }                                                                                          \
    }

static const struct event_rate client_imc_rates[] = {TRAFFIC(0x1, 0x2, 1), {0}};
static const struct event_rate server_imc_rates[] = {TRAFFIC(0x304, 0xc04, 2), {0}};
static const struct event_rate sapphire_rapids_imc_rates[] = {TRAFFIC(0xcf05, 0xf005, 2), {0}};
static const struct event_rate amd_umc_rates[] = {
    TRAFFIC(0x10a, 0x20a, 2), {0xa, {{LLC_MISSES, 1}}}, {0}};
static const struct event_rate amd_l3_rates[] = {
    {0xff04, {{L2_MISSES, 1.5}}}, {0x104, {{LLC_MISSES, 1.5}}}, {0}};

#define TWO_CONTROLLERS(pmu, files, traffic)                                                       \
    {                                                                                              \
        UNCORE_DRIVER(pmu "_0", 12, decode_uncore, files, traffic),                                \
            UNCORE_DRIVER(pmu "_1", 13, decode_uncore, files, traffic)                             \
    }

const struct driver sim_client_imc =
    UNCORE_DRIVER("uncore_imc", 12, decode_uncore, client_imc_files, client_imc_rates);
const struct driver sim_server_imc[2] =
    TWO_CONTROLLERS("uncore_imc", server_imc_files, server_imc_rates);
const struct driver sim_sapphire_rapids_imc[2] =
    TWO_CONTROLLERS("uncore_imc", sapphire_rapids_imc_files, sapphire_rapids_imc_rates);
const struct driver sim_amd_umc[2] = TWO_CONTROLLERS("amd_umc", amd_umc_files, amd_umc_rates);
const struct driver sim_amd_l3 =
    UNCORE_DRIVER("amd_l3", 14, decode_uncore, amd_l3_files, amd_l3_rates);
