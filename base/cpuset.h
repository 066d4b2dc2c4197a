/* Sets of CPU ids, and the kernel's list syntax for them: "0-3,8". A zeroed set is empty. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The largest NR_CPUS that Linux can be built with. */
#define CPUSET_SIZE 8192

struct cpuset {
    uint64_t words[CPUSET_SIZE / 64];
};

static inline bool cpuset_has(const struct cpuset *set, int cpu)
{
    return cpu >= 0 && cpu < CPUSET_SIZE && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void cpuset_add(struct cpuset *set, int cpu)
{
    set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static inline void cpuset_remove(struct cpuset *set, int cpu)
{
    set->words[cpu / 64] &= ~(UINT64_C(1) << (cpu % 64));
}

/* The lowest member that is at least `cpu`, or -1. */
int cpuset_next(const struct cpuset *set, int cpu);
size_t cpuset_count(const struct cpuset *set);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);
void cpuset_subtract(struct cpuset *set, const struct cpuset *other);

/* White space may surround items, and a blank text is the empty set. Fails with ERROR_INVALID. */
bool cpuset_parse(struct cpuset *set, const char *text, struct error *error);
void cpuset_format(const struct cpuset *set, struct buffer *out);

#define CPUSET_FOREACH(cpu, set)                                                                   \
    for (int(cpu) = cpuset_next(set, 0); (cpu) >= 0; (cpu) = cpuset_next(set, (cpu) + 1))
