/* How often an event happens: as its driver says, as the generic event that it is, or by chance. */
#include <math.h>

#include "tests/sim/kernel/state.h"

#define USER_SHARE 0.75
/* What a memory controller moves while no load misses the cache: 64 MB a second. */
#define BACKGROUND_LINES_PER_NS 0.001

/* clang-format off */
static const struct event_rate hardware_rates[PERF_COUNT_HW_MAX] = {
    [PERF_COUNT_HW_CACHE_REFERENCES] = {.terms = {{L2_MISSES, 1.5}}},
    [PERF_COUNT_HW_CACHE_MISSES] = {.terms = {{LLC_MISSES, 1.5}}},
    [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = {.terms = {{BRANCHES, 1}}},
    [PERF_COUNT_HW_BRANCH_MISSES] = {.terms = {{BRANCH_MISSES, 1}}},
    [PERF_COUNT_HW_BUS_CYCLES] = {.terms = {{ALL_SLOTS, 0.25}}},
    [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = {.terms = {{FETCH_LATENCY, 1}}},
    [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = {.terms = {{MEMORY_STALLS, 1}, {CORE_STALLS, 0.5}}},
};

/* Of reads and of writes, the accesses and the misses. */
static const struct event_rate cache_rates[PERF_COUNT_HW_CACHE_MAX][2][2] = {
#define READS_AND_WRITES(accesses, misses, part)                                                   \
    {{{.terms = {{accesses, 1}}}, {.terms = {{misses, 1}}}},                                       \
     {{.terms = {{accesses, part}}}, {.terms = {{misses, part}}}}}
    [PERF_COUNT_HW_CACHE_L1D] = READS_AND_WRITES(LOADS, L1D_MISSES, 0.4),
    [PERF_COUNT_HW_CACHE_L1I] = READS_AND_WRITES(FETCHES, L1I_MISSES, 0.01),
    [PERF_COUNT_HW_CACHE_LL] = READS_AND_WRITES(L2_MISSES, LLC_MISSES, 0.3),
    [PERF_COUNT_HW_CACHE_DTLB] = READS_AND_WRITES(LOADS, DTLB_MISSES, 0.4),
    [PERF_COUNT_HW_CACHE_ITLB] = READS_AND_WRITES(FETCHES, ITLB_MISSES, 0.01),
    [PERF_COUNT_HW_CACHE_BPU] = READS_AND_WRITES(BRANCHES, BRANCH_MISSES, 0.01),
    [PERF_COUNT_HW_CACHE_NODE] = {{{.terms = {{LLC_MISSES, 0.9}}}, {.terms = {{LLC_MISSES, 0.1}}}},
                                  {{.terms = {{LLC_MISSES, 0.27}}}, {.terms = {{LLC_MISSES, 0.03}}}}},
};
/* clang-format on */

/* The first generic event of this type that counts the same, or NULL. */
static const struct mapping *find_generic_twin(const struct meaning *event, uint32_t type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(event->driver->mappings); i++) {
        for (const struct mapping *row = event->driver->mappings[i]; row && row->present; row++) {
            bool same = event->filter_kind == FILTER_OFFCORE ? row->config1 == event->filter
                                                             : row->raw == event->key;

            if (same && row->type == type)
                return row;
        }
    }
    return NULL;
}

static const struct event_rate *find_rate(const struct meaning *event, uint64_t key)
{
    for (size_t i = 0; i < ARRAY_LENGTH(event->driver->rates); i++) {
        const struct event_rate *row = event->driver->rates[i];

        for (; row && row->terms[0].quantities; row++)
            if (row->key == key)
                return row;
    }

    /* `cache-misses` means another cache on each CPU, so an event that names its cache is first. */
    const struct mapping *twin = find_generic_twin(event, PERF_TYPE_HW_CACHE);

    if (twin)
        return &cache_rates[twin->config & 0xff][(twin->config >> 8 & 0xff) != 0]
                           [twin->config >> 16];
    twin = find_generic_twin(event, PERF_TYPE_HARDWARE);
    if (twin && hardware_rates[twin->config].terms[0].quantities)
        return &hardware_rates[twin->config];
    return NULL;
}

double sim_ordinary_ipc(const struct kernel *sim, const struct driver *core)
{
    double of_four_slots = (1 + sim_hash_fraction(sim->machine.seed, KEY_INSTRUCTIONS)) / 2;

    return core->slots ? of_four_slots * core->slots / 4 : of_four_slots;
}

/* Events a nanosecond, which `event->rate` multiplies if there is one. */
static double base_rate(const struct kernel *sim, const struct meaning *event)
{
    if (event->nature == NATURE_CYCLES)
        return event->key == KEY_CYCLES ? CYCLES_PER_NS : 1.6;
    if (event->nature == NATURE_INSTRUCTIONS)
        return CYCLES_PER_NS * sim_ordinary_ipc(sim, event->driver);
    if (event->nature == NATURE_TRAFFIC)
        return BACKGROUND_LINES_PER_NS;
    if (event->rate)
        return CYCLES_PER_NS;
    return 0.002 * pow(250, sim_hash_fraction(sim->machine.seed, event->key));
}

void sim_set_rates(const struct kernel *sim, struct event_code code, struct meaning *event)
{
    bool is_core = event->driver->kind == KIND_CORE;

    if (is_core && event->nature == NATURE_WORK)
        event->rate = find_rate(event, event->key);
    if (event->driver->kind == KIND_UNCORE)
        event->rate = find_rate(event, code.config);
    if (event->rate && !is_core)
        event->nature = NATURE_TRAFFIC;
    else if (event->rate && sim_rate_counts_slots(event->rate))
        event->nature = NATURE_SLOTS;

    if (event->user_rate == 0 && event->kernel_rate == 0) {
        double rate = base_rate(sim, event);

        event->user_rate = is_core ? rate * USER_SHARE : 0;
        event->kernel_rate = rate - event->user_rate;
    }
    if (event->both_threads) {
        event->user_rate *= sim->machine.threads_per_core;
        event->kernel_rate *= sim->machine.threads_per_core;
    }
    if (is_core) {
        event->user_rate *= 1 - sim->machine.pmu_loss;
        event->kernel_rate *= 1 - sim->machine.pmu_loss;
    }
    event->idle_rate = event->user_rate + event->kernel_rate;
    if (event->nature == NATURE_CLOCK || event->driver->family == FAMILY_XTENSA)
        return;
    /* No guest ever runs. */
    if (code.exclude_user || code.exclude_host)
        event->user_rate = 0;
    if (code.exclude_kernel || code.exclude_host)
        event->kernel_rate = event->idle_rate = 0;
}
