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

    (void)driver;
    if (code.config == 0 || code.config >= ARRAY_LENGTH(watts))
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

#define UNCORE_DRIVER(pmu, number, decoder, table)                                                 \
    {                                                                                              \
        .name = (pmu), .type = (number), .kind = KIND_UNCORE, .decode = (decoder),                 \
        .files = {table}, .refuses_exclusion = true,                                               \
    }

static const struct driver_file power_files[] = {
    {"format/event", "config:0-7"},
    ENERGY("energy-cores", "event=0x01"),
    ENERGY("energy-pkg", "event=0x02"),
    ENERGY("energy-ram", "event=0x03"),
    {0},
};

const struct driver sim_power = UNCORE_DRIVER("power", 11, decode_power, power_files);

static int decode_imc(const struct driver *driver, struct event_code code, struct meaning *out)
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

const struct driver sim_client_imc = UNCORE_DRIVER("uncore_imc", 12, decode_imc, client_imc_files);
const struct driver sim_server_imc[2] = {
    UNCORE_DRIVER("uncore_imc_0", 12, decode_imc, server_imc_files),
    UNCORE_DRIVER("uncore_imc_1", 13, decode_imc, server_imc_files),
};
