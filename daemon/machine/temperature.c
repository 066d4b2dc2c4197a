#include "daemon/machine/temperature.h"

#include <limits.h>
#include <stdio.h>

#include "daemon/arch/cpuinfo.h"

#define HWMON "/sys/class/hwmon"
#define THERMAL "/sys/class/thermal"
#define NO_READING LONG_MIN
/* The nodes of AMD's CPUs are the PCI devices from this one on. Zen 1 has several in a package. */
#define FIRST_NODE_DEVICE "PCI_SLOT_NAME=0000:00:"
#define FIRST_NODE 0x18
#define NODES_MAX 8

struct search {
    struct kernel *kernel;
    enum file_event sensor;
    /* Drivers number the packages from 0, whatever their ids are. */
    unsigned package, packages;
    struct buffer text;
    /* The hwmon device in hand. */
    const char *device;
    long highest;
    /* What each of AMD's nodes said. */
    long nodes[NODES_MAX];
    unsigned node_count;
};

static void note(struct search *search, long reading)
{
    if (reading > search->highest)
        search->highest = reading;
}

static bool read_device_file(struct search *search, const char *file, struct error *error)
{
    return sysfs_read(search->kernel, &search->text, error, HWMON "/%s/%s", search->device, file) !=
           LOOKUP_FAILED;
}

static bool text_is(const struct search *search, const char *text)
{
    return strcmp(buffer_text(&search->text), text) == 0;
}

/* Unlike the other numbers of sysfs, a temperature may be negative. */
static void parse_reading(const struct search *search, long *out)
{
    char *end;
    long reading = strtol(buffer_text(&search->text), &end, 10);

    if (search->text.length && !*end)
        *out = reading;
}

static bool read_input(struct search *search, long input, long *out, struct error *error)
{
    if (sysfs_read(search->kernel, &search->text, error, HWMON "/%s/temp%ld_input", search->device,
                   input) == LOOKUP_FAILED)
        return false;
    parse_reading(search, out);
    return true;
}

static bool visit_core(void *context, const char *file, struct error *error)
{
    struct search *search = context;
    long reading = NO_READING;
    char *end;

    if (!starts_with(file, "temp"))
        return true;

    long input = strtol(file + strlen("temp"), &end, 10);

    /* The first input is the package's, and every other is a core's. */
    if (input == 1 || strcmp(end, "_input") != 0)
        return true;
    if (!read_input(search, input, &reading, error))
        return false;
    note(search, reading);
    return true;
}

/* Intel's driver has a device for each package. */
static bool read_coretemp(struct search *search, struct error *error)
{
    char label[sizeof("Package id 4294967295")];

    snprintf(label, sizeof(label), "Package id %u", search->package);
    if (!read_device_file(search, "temp1_label", error))
        return false;
    if (!text_is(search, label))
        return true;
    if (search->sensor == FILE_EVENT_PACKAGE_TEMPERATURE)
        return read_input(search, 1, &search->highest, error);
    return sysfs_list(search->kernel, visit_core, search, error, HWMON "/%s", search->device) !=
           LOOKUP_FAILED;
}

/* The first input steers the fans. Where that carries an offset, a second has the true value. */
static bool read_k10temp(struct search *search, struct error *error)
{
    if (!read_device_file(search, "device/uevent", error))
        return false;

    const char *slot = strstr(buffer_text(&search->text), FIRST_NODE_DEVICE);
    unsigned long node = NODES_MAX;

    if (slot)
        node = strtoul(slot + strlen(FIRST_NODE_DEVICE), NULL, 16) - FIRST_NODE;
    if (node >= NODES_MAX)
        return true;
    search->node_count++;
    return read_input(search, 1, &search->nodes[node], error) &&
           read_input(search, 2, &search->nodes[node], error);
}

static bool visit_device(void *context, const char *device, struct error *error)
{
    struct search *search = context;

    search->device = device;
    if (!read_device_file(search, "name", error))
        return false;
    if (text_is(search, "coretemp"))
        return read_coretemp(search, error);
    if (text_is(search, "k10temp") && search->sensor == FILE_EVENT_PACKAGE_TEMPERATURE)
        return read_k10temp(search, error);
    return true;
}

static bool visit_zone(void *context, const char *zone, struct error *error)
{
    static const char *const types[] = {"x86_pkg_temp", "cpu-thermal", "cpu_thermal", "soc-thermal",
                                        "soc_thermal"};
    struct search *search = context;
    long reading = NO_READING;

    if (!starts_with(zone, "thermal_zone"))
        return true;
    if (sysfs_read(search->kernel, &search->text, error, THERMAL "/%s/type", zone) == LOOKUP_FAILED)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        if (!text_is(search, types[i]))
            continue;
        if (sysfs_read(search->kernel, &search->text, error, THERMAL "/%s/temp", zone) ==
            LOOKUP_FAILED)
            return false;
        parse_reading(search, &reading);
    }
    note(search, reading);
    return true;
}

static void number_packages(struct search *search, const struct topology *topology, int package)
{
    struct cpuset left = topology->seen;

    for (int first; (first = cpuset_next(&left, 0)) >= 0; search->packages++) {
        int id = topology->places[first].package;

        search->package += id < package;
        CPUSET_FOREACH (cpu, &topology->seen)
            if (topology->places[cpu].package == id)
                cpuset_remove(&left, cpu);
    }
}

static bool find(struct search *search, struct error *error)
{
    for (unsigned node = 0; node < NODES_MAX; node++)
        search->nodes[node] = NO_READING;
    if (sysfs_list(search->kernel, visit_device, search, error, HWMON) == LOOKUP_FAILED)
        return false;
    for (unsigned node = 0; node < search->node_count && node < NODES_MAX; node++)
        if (node * search->packages / search->node_count == search->package)
            note(search, search->nodes[node]);
    /* A zone does not say which package it is of. */
    if (search->highest != NO_READING || search->sensor != FILE_EVENT_PACKAGE_TEMPERATURE ||
        search->packages > 1)
        return true;
    return sysfs_list(search->kernel, visit_zone, search, error, THERMAL) != LOOKUP_FAILED;
}

enum lookup temperature_read(const struct machine *machine, enum file_event sensor, int package,
                             long *out, struct error *error)
{
    const struct pmu_host *host = machine_pmu(machine, 0)->host;
    struct search search = {.kernel = host->kernel, .sensor = sensor, .highest = NO_READING};

    number_packages(&search, &host->topology, package);

    bool searched = find(&search, error);

    buffer_free(&search.text);
    if (!searched)
        return LOOKUP_FAILED;
    *out = search.highest;
    return search.highest == NO_READING ? LOOKUP_MISSING : LOOKUP_FOUND;
}
