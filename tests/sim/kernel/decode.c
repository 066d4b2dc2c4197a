/* Finds the PMU that takes an event. */
#include <errno.h>

#include "tests/sim/kernel/state.h"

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

int sim_decode(const struct kernel *sim, const struct cpu *cpu, struct event_code code,
               struct meaning *out)
{
    const struct model *model = sim->model;
    int status = try_driver(&sim_software, code, out);

    if (code.type == PERF_TYPE_HARDWARE && sim->machine.hides_generic_events)
        return -ENOENT;
    for (unsigned type = 0; status == -ENOENT && type < ARRAY_LENGTH(model->cores); type++) {
        if (!cpu || cpu->type == type)
            status = try_driver(model->cores[type], code, out);
    }
    for (size_t i = 0; status == -ENOENT && i < ARRAY_LENGTH(model->others); i++)
        status = try_driver(model->others[i], code, out);
    if (status == 0)
        sim_set_rates(sim, code, out);
    return status;
}
