/* Which CPUs are online, and where each one sits. */
#include <ctype.h>

#include "daemon/machine/state.h"
#include "daemon/machine/sysfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

static bool read_isolated(struct machine *machine, struct error *error)
{
    struct cpuset domains = {0};
    struct cpuset tickless = {0};

    if (sysfs_read_cpus(machine->kernel, &domains, error, CPU_FOLDER "/isolated") ==
            LOOKUP_FAILED ||
        sysfs_read_cpus(machine->kernel, &tickless, error, CPU_FOLDER "/nohz_full") ==
            LOOKUP_FAILED)
        return false;
    CPUSET_FOREACH (cpu, &tickless)
        cpuset_add(&domains, cpu);
    machine->isolated = domains;
    return true;
}

static bool make_room(struct machine *machine, const struct cpuset *cpus, struct error *error)
{
    size_t count = 0;

    CPUSET_FOREACH (cpu, cpus)
        count = (size_t)cpu + 1;
    if (count <= machine->place_count)
        return true;

    struct cpu_place *places = reallocarray(machine->places, count, sizeof(*places));

    if (!places)
        return FAIL_MEMORY(error);
    memset(places + machine->place_count, 0, (count - machine->place_count) * sizeof(*places));
    machine->places = places;
    machine->place_count = count;
    return true;
}

static bool core_is_taken(const struct machine *machine, const struct cpuset *strangers,
                          struct cpu_place place)
{
    CPUSET_FOREACH (cpu, strangers)
        if (machine->places[cpu].package == place.package &&
            machine->places[cpu].core == place.core)
            return true;
    return false;
}

/*
 * A core's id may repeat in each cluster or die of a package, which would merge different cores.
 * So a CPU takes its siblings' number, or else one that no other core of the package has.
 */
static bool settle_core(struct machine *machine, int cpu, struct cpu_place *place,
                        struct error *error)
{
    struct cpuset siblings;
    struct cpuset strangers = machine->seen;
    enum lookup found = sysfs_read_cpus(machine->kernel, &siblings, error,
                                        CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);

    if (found != LOOKUP_FOUND)
        return found != LOOKUP_FAILED;
    cpuset_intersect(&siblings, &machine->seen);
    if (cpuset_count(&siblings)) {
        place->core = machine->places[cpuset_next(&siblings, 0)].core;
        return true;
    }
    /* A sibling that has gone offline is no longer listed, so only online CPUs are in the way. */
    cpuset_intersect(&strangers, &machine->online);
    while (core_is_taken(machine, &strangers, *place))
        place->core++;
    return true;
}

static bool place_cpu(struct machine *machine, int cpu, struct error *error)
{
    long package = 0;
    long core = cpu;

    if (sysfs_read_number(machine->kernel, &package, error,
                          CPU_FOLDER "/cpu%d/topology/physical_package_id", cpu) == LOOKUP_FAILED ||
        sysfs_read_number(machine->kernel, &core, error, CPU_FOLDER "/cpu%d/topology/core_id",
                          cpu) == LOOKUP_FAILED)
        return false;
    machine->places[cpu].package = (int)package;
    machine->places[cpu].core = (int)core;
    if (!settle_core(machine, cpu, &machine->places[cpu], error))
        return false;
    cpuset_add(&machine->seen, cpu);
    return true;
}

static bool place_node(void *context, const char *name, struct error *error)
{
    struct machine *machine = context;
    struct cpuset cpus = {0};

    if (!starts_with(name, "node") || !isdigit((unsigned char)name[strlen("node")]))
        return true;
    if (sysfs_read_cpus(machine->kernel, &cpus, error, NODE_FOLDER "/%s/cpulist", name) ==
        LOOKUP_FAILED)
        return false;
    cpuset_intersect(&cpus, &machine->online);
    CPUSET_FOREACH (cpu, &cpus)
        machine->places[cpu].node = (int)strtol(name + strlen("node"), NULL, 10);
    return true;
}

static bool read_online(struct machine *machine, struct cpuset *online, struct error *error)
{
    enum lookup found = sysfs_read_cpus(machine->kernel, online, error, CPU_FOLDER "/online");

    if (found == LOOKUP_MISSING)
        return FAIL(error, ERROR_FAULT, "cannot read " CPU_FOLDER "/online; mount sysfs on /sys");
    return found == LOOKUP_FOUND;
}

bool topology_update(struct machine *machine, struct error *error)
{
    struct cpuset fresh;

    if (!read_online(machine, &fresh, error) || !make_room(machine, &fresh, error))
        return false;
    machine->online = fresh;
    cpuset_subtract(&fresh, &machine->seen);
    CPUSET_FOREACH (cpu, &fresh)
        if (!place_cpu(machine, cpu, error))
            return false;
    return read_isolated(machine, error) &&
           sysfs_list(machine->kernel, place_node, machine, error, NODE_FOLDER) != LOOKUP_FAILED;
}
