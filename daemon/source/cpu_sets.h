/* A counter set on each of a session's CPUs, for the whole CPU or for one cgroup. */
#pragma once

#include "daemon/source/source.h"

/* Descriptors: those that the sets would add, and those that they need by themselves. */
struct cpu_sets_cost {
    size_t cpus;
    size_t added, alone;
};

struct cpu_sets {
    struct source *source;
    /* NULL for whole CPUs. It stays the caller's. */
    struct cgroup_ref *cgroup;
    /* For whole CPUs: NULL unless their counts are attributed; how far cpu_sets_start() is. */
    struct attribution_listener *listener;
    enum { CPU_SETS_COSTING, CPU_SETS_ATTACHING, CPU_SETS_ALIGNING } phase;
    struct cpu_sets_cost cost;
    /* Parallel to the session's CPU list. */
    struct counter_set **sets;
    size_t count;
    /* The last one is still starting, and the daemon held this many handles before it. */
    bool starting;
    size_t handles_before;
    /* It has had a set on every CPU. */
    bool established;
    /* Where the sweeps that align, refresh and drain have got to. */
    size_t aligned, next_read, next_drained;
};

/* Adds the next CPU to the cost, which starts zeroed. Returns false if it has them all. */
bool cpu_sets_add_cost(const struct cpu_sets *sets, struct cpu_sets_cost *cost);
/*
 * A step towards having a set on every CPU. Once the session counts, established sets never fail:
 * trouble on a new CPU is a gap.
 */
enum progress cpu_sets_attach(struct cpu_sets *sets, struct error *error);
/* A step of taking all baselines again in one quick sweep, so that they are of one moment. */
enum progress cpu_sets_align(struct cpu_sets *sets);
/* Closes the last set, and moves its counts to its CPU's row and to `row`. */
void cpu_sets_retire_one(struct cpu_sets *sets, struct row *row);
void cpu_sets_free(struct cpu_sets *sets);

/* For whole CPUs, these are a source's steps. */
enum progress cpu_sets_start(struct cpu_sets *sets, struct error *error);
bool cpu_sets_reconcile(struct cpu_sets *sets);
/* Collects one CPU whose charges are filling their buffer. Returns false if there was none. */
bool cpu_sets_drain(struct cpu_sets *sets);
void cpu_sets_mark_present(const struct cpu_sets *sets, struct snapshot *snapshot);

/* As in struct source_ops. The counts go to the CPUs' rows, and to `row` unless that is NULL. */
bool cpu_sets_refresh(struct cpu_sets *sets, uint64_t not_before);
size_t cpu_sets_note_read_times(const struct cpu_sets *sets, struct read_times *times);
void cpu_sets_add_to(const struct cpu_sets *sets, const struct row *row, struct snapshot *snapshot);
