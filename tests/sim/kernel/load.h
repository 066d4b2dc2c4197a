/* What the CPUs do, and how many events that makes, as functions of time. */
#pragma once

#include "tests/sim/kernel/driver.h"

struct cpu;

/* A slice of a shared CPU. `own_time` is how long its load had run before it. */
struct turn {
    uint64_t start, end, own_time;
};

struct load {
    /* With its defaults filled in. */
    struct sim_load pattern;
    /* It only marks the time in which its CPU is offline. */
    bool is_offline;
    unsigned number;
    uint64_t seed;
    uint64_t start;
    /* KERNEL_NEVER while it lasts. */
    uint64_t end;
    uint64_t tick_ns;
    /* NULL unless it shares its CPU. */
    struct turn *turns;
    size_t turn_count;
    struct cpu *cpu;
    struct task *task;
    struct cgroup *cgroup;
    struct load *next;
};

/* A stretch of time in which one load runs, or none, at unchanging rates. */
struct span {
    /* NULL while the CPU is idle. */
    const struct load *load;
    uint64_t until;
    /* Multiplies the rates of all events. */
    double level;
    /* Seeds a further factor for each event but cycles, within 1 ± `spread`. */
    uint64_t regime;
    double spread;
    /* The row of a recording, or NULL. */
    const double *row;
};

/* shape.c */
/* What a CPU with these loads does from `time` on. */
struct span sim_span_at(const struct load *loads, uint64_t time);

/* amount.c */
/* Makes the table that noise is drawn from. */
void sim_prepare_noise(struct kernel *sim);
/* The whole number of events in part of a span. Cutting that part in two loses none. */
double sim_amount(const struct kernel *sim, const struct span *span, const struct meaning *event,
                  uint64_t from, uint64_t to);

/* load.c */
/* Puts a load on top of a CPU's others. */
struct load *sim_begin_load(struct cpu *cpu, struct load load);
void sim_end_load(struct load *load);
void sim_end_cpu_loads(struct cpu *cpu);

/* In [0, 1), and the same for the same two numbers. */
double sim_hash_fraction(uint64_t first, uint64_t second);
/* What an event's rate is multiplied by in a span with this regime and spread. */
double sim_regime_factor(uint64_t regime, double spread, uint64_t key);
