/* Finds the PMU that takes an event, and gives the event its rates. */
#include <errno.h>
#include <math.h>

#include "tests/sim/kernel/state.h"

#define USER_SHARE 0.75

static bool is_generic(struct event_code code)
{
    return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

static bool claims(const struct driver *driver, struct event_code code)
{
    uint64_t named = code.config >> 32;

    if (driver->kind != KIND_CORE)
        return code.type == driver->type;
    /* Before Linux 6.6, a generic event cannot name an Arm PMU. */
    if (is_generic(code))
        return !named || (named == driver->type && driver->family != FAMILY_ARM);
    return code.type == driver->type || (code.type == PERF_TYPE_RAW && !driver->hybrid);
}

static const struct mapping *find_mapping(const struct driver *driver, struct event_code code)
{
    for (size_t i = 0; i < ARRAY_LENGTH(driver->mappings); i++) {
        for (const struct mapping *row = driver->mappings[i]; row && row->present; row++) {
            bool lacking = driver->family == FAMILY_ARM && row->raw < 64 &&
                           !(driver->implemented >> row->raw & 1);

            if (row->type == code.type && row->config == (uint32_t)code.config && !lacking)
                return row;
        }
    }
    return NULL;
}

static int refuse_unmapped(const struct driver *driver)
{
    if (driver->family == FAMILY_MIPS)
        return -EOPNOTSUPP;
    return driver->family == FAMILY_XTENSA ? -EINVAL : -ENOENT;
}

static int try_driver(const struct driver *driver, struct event_code code, struct meaning *out)
{
    if (!driver || !claims(driver, code))
        return -ENOENT;
    if (is_generic(code)) {
        const struct mapping *mapping = find_mapping(driver, code);

        if (!mapping)
            return refuse_unmapped(driver);
        code.config = mapping->raw;
        code.config1 = mapping->config1;
    }

    int status = driver->decode(driver, code, out);

    out->driver = driver;
    if (status == 0 && driver->refuses_exclusion && (code.exclude_user || code.exclude_kernel))
        return -EINVAL;
    return status;
}

static bool names_misses(const struct mapping *row)
{
    if (row->type == PERF_TYPE_HW_CACHE)
        return row->config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS;
    return row->config == PERF_COUNT_HW_CACHE_MISSES || row->config == PERF_COUNT_HW_BRANCH_MISSES;
}

/* The first generic event that counts the same, or NULL. */
static const struct mapping *find_generic_twin(const struct meaning *event)
{
    for (size_t i = 0; i < ARRAY_LENGTH(event->driver->mappings); i++) {
        for (const struct mapping *row = event->driver->mappings[i]; row && row->present; row++) {
            if (event->offcore ? row->config1 == event->offcore : row->raw == event->key)
                return row;
        }
    }
    return NULL;
}

static double seeded_rate(const struct kernel *sim, const struct meaning *event)
{
    double fraction = sim_hash_fraction(sim->machine.seed, event->key);

    if (event->nature == NATURE_CYCLES)
        return event->key == KEY_CYCLES ? 2 : 1.6;
    if (event->nature == NATURE_INSTRUCTIONS)
        return 1 + fraction;

    const struct mapping *twin = find_generic_twin(event);

    /* Misses are rarer than accesses, so that their ratios look real. */
    if (twin)
        return (names_misses(twin) ? 0.002 : 0.1) * pow(5, fraction);
    return 0.002 * pow(250, fraction);
}

static void set_rates(const struct kernel *sim, struct event_code code, struct meaning *event)
{
    if (event->user_rate == 0 && event->kernel_rate == 0) {
        double rate = seeded_rate(sim, event);

        event->user_rate = event->nature == NATURE_CLOCK ? 0 : rate * USER_SHARE;
        event->kernel_rate = rate - event->user_rate;
    }
    event->idle_rate = event->user_rate + event->kernel_rate;
    if (event->nature == NATURE_CLOCK || event->driver->family == FAMILY_XTENSA)
        return;
    if (code.exclude_user)
        event->user_rate = 0;
    if (code.exclude_kernel)
        event->kernel_rate = event->idle_rate = 0;
}

int sim_decode(const struct kernel *sim, const struct cpu *cpu, struct event_code code,
               struct meaning *out)
{
    const struct model *model = sim->model;
    int status = try_driver(&sim_software, code, out);

    for (unsigned type = 0; status == -ENOENT && type < ARRAY_LENGTH(model->cores); type++) {
        if (!cpu || cpu->type == type)
            status = try_driver(model->cores[type], code, out);
    }
    for (size_t i = 0; status == -ENOENT && i < ARRAY_LENGTH(model->others); i++)
        status = try_driver(model->others[i], code, out);
    if (status == 0)
        set_rates(sim, code, out);
    return status;
}
