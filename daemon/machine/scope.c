#include "daemon/machine/scope.h"

#include <stdio.h>

#include "daemon/arch/cpuinfo.h"

/* By the start of the name. A cpumask with one CPU cannot tell these from the whole machine. */
static const struct {
    const char *prefix;
    enum pmu_scope scope;
} known[] = {
    {"cstate_core", SCOPE_CORE},   {"power_core", SCOPE_CORE},   {"amd_l3", SCOPE_L3},
    {"arm_dsu", SCOPE_L3},         {"amd_df", SCOPE_PACKAGE},    {"amd_umc", SCOPE_PACKAGE},
    {"cstate_pkg", SCOPE_PACKAGE}, {"hisi_sccl", SCOPE_PACKAGE}, {"nvidia_", SCOPE_PACKAGE},
    {"power", SCOPE_PACKAGE},      {"uncore_", SCOPE_PACKAGE},
};

/* Which part of its package a CPU's unit is. */
static int part_of(enum pmu_scope scope, struct cpu_place place)
{
    switch (scope) {
    case SCOPE_DIE:
        return place.die;
    case SCOPE_L3:
        return place.l3;
    case SCOPE_CORE:
        return place.core;
    default:
        return 0;
    }
}

bool scope_shares_unit(enum pmu_scope scope, const struct topology *topology, int first, int second)
{
    struct cpu_place a = topology_place(topology, first);
    struct cpu_place b = topology_place(topology, second);

    if (scope == SCOPE_MACHINE)
        return true;
    return a.package == b.package && part_of(scope, a) == part_of(scope, b);
}

int scope_first_in_unit(enum pmu_scope scope, const struct topology *topology,
                        const struct cpuset *cpus, int cpu)
{
    CPUSET_FOREACH (other, cpus)
        if (scope_shares_unit(scope, topology, other, cpu))
            return other;
    return -1;
}

static bool has_one_cpu_a_unit(enum pmu_scope scope, const struct cpuset *cpumask,
                               const struct topology *topology)
{
    CPUSET_FOREACH (cpu, cpumask)
        if (scope_first_in_unit(scope, topology, cpumask, cpu) != cpu)
            return false;
    return true;
}

enum pmu_scope scope_infer(const char *pmu_name, const struct cpuset *cpumask,
                           const struct topology *topology)
{
    enum pmu_scope scope = SCOPE_MACHINE;

    for (size_t i = 0; i < ARRAY_LENGTH(known) && scope == SCOPE_MACHINE; i++)
        if (starts_with(pmu_name, known[i].prefix))
            scope = known[i].scope;
    while (scope != SCOPE_CORE && !has_one_cpu_a_unit(scope, cpumask, topology))
        scope++;
    return scope;
}

const char *scope_name(enum pmu_scope scope)
{
    static const char *const names[] = {
        [SCOPE_MACHINE] = "machine", [SCOPE_PACKAGE] = "package", [SCOPE_DIE] = "die",
        [SCOPE_L3] = "l3",           [SCOPE_CORE] = "core",
    };

    return names[scope];
}

struct unit_name scope_unit_name(enum pmu_scope scope, const struct topology *topology, int cpu)
{
    struct cpu_place place = topology_place(topology, cpu);
    struct unit_name name;

    if (scope == SCOPE_CORE || scope == SCOPE_DIE)
        snprintf(name.text, sizeof(name.text), "%d:%d", place.package, part_of(scope, place));
    else
        snprintf(name.text, sizeof(name.text), "%d",
                 scope == SCOPE_PACKAGE ? place.package : part_of(scope, place));
    return name;
}
