/*
 * The inside of daemon/counter. A station is one CPU: its rigs, and the division of its counters.
 * Changes put it in the counters' queue, and it then settles in short steps.
 */
#pragma once

#include "base/random.h"
#include "daemon/counter/rig.h"

struct station {
    struct counters *counters;
    int cpu;
    bool online;
    /* From when it is known to have been offline; KERNEL_NEVER while that cannot be known. */
    uint64_t left_at;
    TAILQ_HEAD(, rig) rigs;
    /* The rigs that wait to be applied. Those that give counters up come first. */
    TAILQ_HEAD(, rig) marked;
    bool needs_division;
    bool all_fit;
    bool tasks_fit;
    /* Rotas whose turns the daemon gives. */
    size_t turning;

    /* What other programs' pinned events were last found to hold. */
    counter_mask held;
    bool suspected;
    uint64_t next_probe, probe_pause_ns;
    struct timer timer;

    /* Its place in the queue, or 0. */
    uint64_t ticket;
    TAILQ_ENTRY(station) link;
};

struct task;

struct counters {
    struct loop *loop;
    struct kernel *kernel;
    struct machine *machine;
    struct random random;
    bool lent;
    /* By CPU id. NULL for a CPU that nothing has counted on. */
    struct station **stations;
    int station_count;
    LIST_HEAD(, scope) scopes;
    LIST_HEAD(, task) tasks;
    /* Stations where the tasks' events do not all fit. */
    size_t tight_stations;
    /* Probes so far. Each takes the counters from tasks for a moment. */
    uint64_t probes;

    TAILQ_HEAD(, station) queue;
    uint64_t last_ticket;
    TAILQ_HEAD(, counters_waiter) waiters;
    struct job job;
};

/* counters.c */

/* NULL when out of memory. */
struct station *counters_station(struct counters *counters, int cpu);
void counters_enqueue(struct station *station);
/* Calls a function on every station. */
void counters_visit(struct counters *counters, void (*visit)(struct station *station));

/* station.c */

void station_mark(struct rig *rig, bool shrinks);
void station_redivide(struct station *station);
/* Does one short piece of what is waiting. Returns true if nothing was. */
bool station_step(struct station *station);

/* shares.c */

/* Gives each core rig its terms, and marks those whose terms change. */
void shares_divide(struct station *station);
/* Whether what is pinned here fits, and leaves a counter for all that is not. */
bool shares_admit_pinned(struct station *station, struct error *error);

/* rivals.c */

/* Another program seems to hold counters here. */
void station_suspect(struct station *station);
/* Whether a probe would disturb no count. */
bool rivals_probe_is_free(const struct station *station);
void rivals_probe(struct station *station);
