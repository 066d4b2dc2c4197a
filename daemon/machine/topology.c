#include "daemon/machine/topology.h"

#include <ctype.h>

#include "daemon/arch/cpuinfo.h"
#include "daemon/machine/sysfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

static bool read_isolated(struct topology *topology, struct kernel *kernel, struct error *error)
{
    struct cpuset domains = {0};
    struct cpuset tickless = {0};

    if (sysfs_read_cpus(kernel, &domains, error, CPU_FOLDER "/isolated") == LOOKUP_FAILED ||
        sysfs_read_cpus(kernel, &tickless, error, CPU_FOLDER "/nohz_full") == LOOKUP_FAILED)
        return false;
    CPUSET_FOREACH (cpu, &tickless)
        cpuset_add(&domains, cpu);
    topology->isolated = domains;
    return true;
}

static bool grow_places(struct topology *topology, const struct cpuset *cpus, struct error *error)
{
    size_t count = 0;

    CPUSET_FOREACH (cpu, cpus)
        count = (size_t)cpu + 1;
    if (count <= topology->place_count)
        return true;

    struct cpu_place *places = reallocarray(topology->places, count, sizeof(*places));

    if (!places)
        return FAIL_MEMORY(error);
    memset(places + topology->place_count, 0, (count - topology->place_count) * sizeof(*places));
    topology->places = places;
    topology->place_count = count;
    return true;
}

static bool core_is_taken(const struct topology *topology, const struct cpuset *others,
                          struct cpu_place place)
{
    CPUSET_FOREACH (cpu, others)
        if (topology->places[cpu].package == place.package &&
            topology->places[cpu].core == place.core)
            return true;
    return false;
}

/*
 * A core's id may repeat in each cluster or die of a package, which would merge different cores.
 * So a CPU takes its siblings' number, or else one that no other core of the package has.
 */
static bool number_core(struct topology *topology, struct kernel *kernel, int cpu,
                        struct cpu_place *place, struct error *error)
{
    struct cpuset siblings;
    struct cpuset others = topology->seen;
    enum lookup found = sysfs_read_cpus(kernel, &siblings, error,
                                        CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);

    if (found != LOOKUP_FOUND)
        return found != LOOKUP_FAILED;
    cpuset_intersect(&siblings, &topology->seen);
    if (cpuset_count(&siblings)) {
        place->core = topology->places[cpuset_next(&siblings, 0)].core;
        return true;
    }
    /* A sibling that has gone offline is no longer listed, so only online CPUs are in the way. */
    cpuset_intersect(&others, &topology->online);
    while (core_is_taken(topology, &others, *place))
        place->core++;
    return true;
}

/* Where the cache has no id, it takes the number of the first CPU that was seen to have it. */
static bool number_l3(struct topology *topology, struct kernel *kernel, int cpu,
                      struct error *error)
{
    struct cpuset sharers = {0};
    long id = -1;

    if (sysfs_read_number(kernel, &id, error, CPU_FOLDER "/cpu%d/cache/index3/id", cpu) ==
            LOOKUP_FAILED ||
        sysfs_read_cpus(kernel, &sharers, error, CPU_FOLDER "/cpu%d/cache/index3/shared_cpu_list",
                        cpu) == LOOKUP_FAILED)
        return false;
    if (id < 0)
        id = cpuset_count(&sharers) ? cpu : topology->places[cpu].package;
    cpuset_intersect(&sharers, &topology->seen);
    if (cpuset_count(&sharers))
        id = topology->places[cpuset_next(&sharers, 0)].l3;
    topology->places[cpu].l3 = (int)id;
    return true;
}

static bool place_cpu(struct topology *topology, struct kernel *kernel, int cpu,
                      struct error *error)
{
    long package = 0;
    long core = cpu;
    long die = 0;

    if (sysfs_read_number(kernel, &package, error, CPU_FOLDER "/cpu%d/topology/physical_package_id",
                          cpu) == LOOKUP_FAILED ||
        sysfs_read_number(kernel, &die, error, CPU_FOLDER "/cpu%d/topology/die_id", cpu) ==
            LOOKUP_FAILED ||
        sysfs_read_number(kernel, &core, error, CPU_FOLDER "/cpu%d/topology/core_id", cpu) ==
            LOOKUP_FAILED)
        return false;
    topology->places[cpu].package = (int)package;
    topology->places[cpu].core = (int)core;
    topology->places[cpu].die = (int)die;
    if (!number_core(topology, kernel, cpu, &topology->places[cpu], error) ||
        !number_l3(topology, kernel, cpu, error))
        return false;
    cpuset_add(&topology->seen, cpu);
    return true;
}

struct update {
    struct topology *topology;
    struct kernel *kernel;
};

static bool place_node(void *context, const char *name, struct error *error)
{
    struct update *update = context;
    struct topology *topology = update->topology;
    struct cpuset cpus = {0};

    if (!starts_with(name, "node") || !isdigit((unsigned char)name[strlen("node")]))
        return true;
    if (sysfs_read_cpus(update->kernel, &cpus, error, NODE_FOLDER "/%s/cpulist", name) ==
        LOOKUP_FAILED)
        return false;
    cpuset_intersect(&cpus, &topology->online);
    CPUSET_FOREACH (cpu, &cpus)
        topology->places[cpu].node = (int)strtol(name + strlen("node"), NULL, 10);
    return true;
}

static bool read_online(struct kernel *kernel, struct cpuset *online, struct error *error)
{
    enum lookup found = sysfs_read_cpus(kernel, online, error, CPU_FOLDER "/online");

    if (found == LOOKUP_MISSING)
        return FAIL(error, ERROR_FAULT, "cannot read " CPU_FOLDER "/online; mount sysfs on /sys");
    return found == LOOKUP_FOUND;
}

static bool find_offline(struct topology *topology, struct kernel *kernel, struct error *error)
{
    struct cpuset offline = topology->seen;

    if (sysfs_read_cpus(kernel, &offline, error, CPU_FOLDER "/present") == LOOKUP_FAILED)
        return false;
    cpuset_subtract(&offline, &topology->online);
    topology->has_offline = cpuset_count(&offline) > 0;
    return true;
}

struct cpuset topology_online_now(const struct topology *topology, struct kernel *kernel)
{
    struct cpuset online = topology->online;
    struct error ignored;

    if (topology->has_offline)
        read_online(kernel, &online, &ignored);
    return online;
}

bool topology_update(struct topology *topology, struct kernel *kernel, struct error *error)
{
    struct cpuset fresh;

    if (!read_online(kernel, &fresh, error) || !grow_places(topology, &fresh, error))
        return false;
    topology->online = fresh;
    cpuset_subtract(&fresh, &topology->seen);
    CPUSET_FOREACH (cpu, &fresh)
        if (!place_cpu(topology, kernel, cpu, error))
            return false;
    return find_offline(topology, kernel, error) && read_isolated(topology, kernel, error) &&
           sysfs_list(kernel, place_node, &(struct update){topology, kernel}, error, NODE_FOLDER) !=
               LOOKUP_FAILED;
}

struct cpu_place topology_place(const struct topology *topology, int cpu)
{
    if (!cpuset_has(&topology->seen, cpu))
        return (struct cpu_place){.core = cpu};
    return topology->places[cpu];
}

void topology_clear(struct topology *topology)
{
    free(topology->places);
    *topology = (struct topology){0};
}
