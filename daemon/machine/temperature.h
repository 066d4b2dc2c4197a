/* Reads a package's temperature from hwmon or, failing that, from a thermal zone. */
#pragma once

#include "daemon/machine/machine.h"
#include "daemon/machine/sysfs.h"

/* What an event is, if perf does not count it. */
enum file_event {
    FILE_EVENT_NONE,
    /* These two are levels: they have a present value, and no span. */
    FILE_EVENT_PACKAGE_TEMPERATURE,
    FILE_EVENT_CORE_TEMPERATURE,
    FILE_EVENT_BUSY_TIME,
};

/*
 * In thousandths of a degree Celsius. Devices get new numbers when their driver is reloaded, so it
 * looks for the sensor each time. LOOKUP_MISSING: no driver that pmud knows has one.
 */
enum lookup temperature_read(const struct machine *machine, enum file_event sensor, int package,
                             long *out, struct error *error);
