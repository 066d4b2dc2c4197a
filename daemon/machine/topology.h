/* Which CPUs are online, and where each one sits. Zeroed, it has none. */
#pragma once

#include "base/cpuset.h"
#include "daemon/kernel/kernel.h"

struct cpu_place {
    int package;
    int core;
    int node;
    int die;
    /* Its L3 cache, numbered across the machine. */
    int l3;
};

/* Only topology.c writes to it. */
struct topology {
    struct cpuset online;
    /* Some CPU that the machine has is not among them. */
    bool has_offline;
    /* The CPUs of `isolcpus` and `nohz_full`. */
    struct cpuset isolated;
    /* The CPUs that have been online at some time. */
    struct cpuset seen;
    /* By CPU id, for those that were seen. */
    struct cpu_place *places;
    size_t place_count;
};

bool topology_update(struct topology *topology, struct kernel *kernel, struct error *error);
/* Looks whether offline CPUs have come online, which the kernel announces a little later. */
struct cpuset topology_online_now(const struct topology *topology, struct kernel *kernel);
/* Remembered while the CPU is offline. */
struct cpu_place topology_place(const struct topology *topology, int cpu);
void topology_clear(struct topology *topology);
