/*
 * What a load's code does in each cycle, as a few quantities. A driver describes an event as a sum
 * of them, so that all events of a load agree with each other and with its known breakdown.
 */
#pragma once

#include "tests/sim/kernel/sim.h"

/* Each is a bit. The first eight are those of enum sim_slot. */
enum quantity {
    /* The share of a cycle's slots that this thread has and uses in that way. */
    LIGHT = 1 << SIM_LIGHT,
    HEAVY = 1 << SIM_HEAVY,
    MISPREDICTS = 1 << SIM_MISPREDICTS,
    MACHINE_CLEARS = 1 << SIM_MACHINE_CLEARS,
    FETCH_LATENCY = 1 << SIM_FETCH_LATENCY,
    FETCH_BANDWIDTH = 1 << SIM_FETCH_BANDWIDTH,
    MEMORY_STALLS = 1 << SIM_MEMORY_STALLS,
    CORE_STALLS = 1 << SIM_CORE_STALLS,
    /* The share that the core's other thread has. */
    SIBLING_SLOTS = 1 << 8,

    /* Events in a cycle. */
    LOADS = 1 << 9,
    STORES = 1 << 10,
    FETCHES = 1 << 11,
    BRANCHES = 1 << 12,
    BRANCH_MISSES = 1 << 13,
    L1D_MISSES = 1 << 14,
    L1I_MISSES = 1 << 15,
    L2_MISSES = 1 << 16,
    LLC_MISSES = 1 << 17,
    DTLB_MISSES = 1 << 18,
    ITLB_MISSES = 1 << 19,
    FLOPS = 1 << 20,
    /* Interrupts, locks, split accesses and the like. */
    RARE_EVENTS = 1 << 21,

    RETIRING = LIGHT | HEAVY,
    BAD_SPECULATION = MISPREDICTS | MACHINE_CLEARS,
    FRONTEND = FETCH_LATENCY | FETCH_BANDWIDTH,
    BACKEND = MEMORY_STALLS | CORE_STALLS,
    OWN_SLOTS = RETIRING | BAD_SPECULATION | FRONTEND | BACKEND,
    /* These add up to 1 in every cycle. */
    ALL_SLOTS = OWN_SLOTS | SIBLING_SLOTS,
};

#define CYCLES_PER_NS 2
/* How many cycles' slots one mispredicted branch wastes. */
#define MISPREDICT_CYCLES 20.0

/* How often an event happens in a cycle. A table of them ends with a zeroed row. */
struct event_rate {
    /* As in struct meaning. */
    uint64_t key;
    struct {
        unsigned quantities;
        double factor;
    } terms[2];
    /* The hardware keeps it as 255ths of this thread's slots, of which a cycle has this many. */
    unsigned rounded_slots;
};

/* What a load is doing for a while. */
struct activity {
    enum sim_work work;
    /* As in struct span. */
    uint64_t regime;
    double spread;
    unsigned threads_per_core;
    /* Instructions in a cycle of ordinary work. */
    double ordinary_ipc;
};

/* How many times as many instructions it retires as ordinary work does. */
double sim_work_speed(enum sim_work work);

/* Whether an event counts slots. Those rise and fall together, so that they keep their sum. */
bool sim_rate_counts_slots(const struct event_rate *rate);
/* Events in a cycle. Only those that count slots follow the activity's regime. */
double sim_rate_per_cycle(const struct event_rate *rate, const struct activity *activity);
/* Of an event that counts slots: by what part it grows as the load's noise grows by 1. */
double sim_rate_sensitivity(const struct event_rate *rate, const struct activity *activity);
