/*
 * The simulator: daemon/kernel/kernel.h on an imaginary machine with virtual time. A simulation is
 * a `struct kernel`, made by sim_new() and freed by kernel_free(); this header is the test's hand
 * on it. The same seed gives the same run. Misuse prints a message and aborts.
 */
#pragma once

#include "daemon/kernel/kernel.h"

/* Machines */

enum sim_model {
    /* Cortex-A53: cycles + 6. */
    SIM_ARM64,
    /* The same, but it has and lists every common event. */
    SIM_ARM64_FULL,
    /* Cycles + 2. */
    SIM_CORTEX_A5,
    /* Cycles + 4. */
    SIM_CORTEX_A7,
    SIM_CORTEX_A8,
    /* Cycles + 6. */
    SIM_CORTEX_A9,
    SIM_CORTEX_A15,
    SIM_CORTEX_A17,
    /* 3 fixed + 4, with the PMUs uncore_imc, power and msr. */
    SIM_SKYLAKE,
    /* 3 fixed + 8. */
    SIM_SKYLAKE_NO_SMT,
    /* 3 fixed + 4, with uncore_imc_0 and uncore_imc_1, which have no data_* events. */
    SIM_SKYLAKE_SERVER,
    SIM_MIPS74K,
    /* 8 counters. */
    SIM_XTENSA,
    /* 6 counters, none fixed. */
    SIM_AMD,
    /* An x86 virtual machine: software events and msr. */
    SIM_NO_PMU,
    /* Like SIM_AMD, but every hardware event reads 0. */
    SIM_DEAD_PMU,
    /* The first half of the CPUs is cpu_core (4 fixed + 8), the rest cpu_atom (3 fixed + 6). */
    SIM_INTEL_HYBRID,
    /* The first half of the CPUs is Cortex-A53, the rest Cortex-A72. Both have cycles + 6. */
    SIM_BIG_LITTLE,
    /* 4 fixed + 8 and the topdown-* events, with msr, power, and uncore_imc_0 and _1. */
    SIM_SAPPHIRE_RAPIDS,
    /* Its core under a hypervisor that offers 3 fixed + 8 counters, and no other PMU. */
    SIM_SAPPHIRE_RAPIDS_VM,
    /* 6 counters, with msr, power, amd_l3, and amd_umc_0 and _1. */
    SIM_ZEN4,
    /* Cycles + 6. */
    SIM_NEOVERSE_V2,
    /* 4 counters, and one each for cycles and instructions. Its driver checks no group. */
    SIM_RISCV,
    /* 4 counters. Most events need one of them in particular. */
    SIM_POWER9,
    SIM_MODEL_COUNT,
};

/* Such as "arm64", "cortex-a7" or "skylake-server". */
const char *sim_model_name(enum sim_model model);

/* The capability of the simulated daemon. */
enum sim_privilege { SIM_SYS_ADMIN, SIM_PERFMON, SIM_UNPRIVILEGED };

/* Zeroed, it is one idle Cortex-A53 on which everything is allowed. */
struct sim_machine {
    enum sim_model model;
    uint64_t seed;
    /* CPU lists. `cpus` is "0" by default, and the others are empty. */
    const char *cpus;
    const char *offline;
    const char *isolated;
    const char *nohz_full;
    /* Each is 1 by default. CPUs fill cores, nodes and packages evenly, in the order of ids. */
    unsigned packages;
    unsigned nodes;
    unsigned threads_per_core;
    /* How often groups rotate: whole milliseconds, 4 by default. Ticks fall on its multiples. */
    uint64_t tick_ns;
    /* perf_event_paranoid, with Debian's meaning of 3. */
    int paranoid;
    enum sim_privilege privilege;
    /* 1,048,576 by default. */
    size_t descriptor_limit;
    /* As under some hypervisors: the core's counters miss this fraction of all events. */
    double pmu_loss;
    /* On cgroup watches. 0 for none. */
    size_t watch_limit;
    /* The bytes of each CPU's buffer of charges, of which 5 KiB are its head. As on Linux if 0. */
    size_t attribution_buffer;
    /* Pins a cycles event on every CPU. */
    bool nmi_watchdog;
    bool cgroup_v1_only;
    /* The root that the daemon sees is not the machine's. Nothing outside it is simulated. */
    bool cgroup_namespace;
    /* Its driver refuses cycles and the other generic hardware events, but not their raw codes. */
    bool hides_generic_events;
    /* The kernel can run the BPF program. A process's command is then "job-PID". */
    bool attribution;
    /*
     * As in QEMU. Otherwise an idle CPU halts, and only its interrupts count: cycles and
     * instructions, in kernel mode, at a thousandth of their busy rate.
     */
    bool cycles_run_while_idle;
    /* A process of the real machine, such as a client, is there too, and sleeps. */
    bool knows_real_processes;
};

struct kernel *sim_new(const struct sim_machine *machine);

/* A CPU's events die with it, uncore events move to a neighbour, and its loads end. */
void sim_set_cpu_online(struct kernel *sim, int cpu, bool online);
/* Kills the events of every CPU but the first, with no notice. Loads go on. */
void sim_hibernate(struct kernel *sim);
/* As writing to perf_event_mux_interval_ms does. */
void sim_set_tick(struct kernel *sim, uint64_t tick_ns);
/* Posts notices with no cause, such as KERNEL_NOTICE_HELPER_DIED. */
void sim_post_notices(struct kernel *sim, unsigned notices);
bool sim_has_notices(const struct kernel *sim);
/*
 * Sets what a package's sensors say, in degrees Celsius. Its first core is 3 degrees cooler, and
 * each further one another. Package N starts at 50 + 5 N. Only Intel's bare machines, SIM_ZEN4 and
 * SIM_ARM64 have sensors.
 */
void sim_set_temperature(struct kernel *sim, unsigned package, int degrees);
/* Adds or replaces a file under /sys or /proc. NULL removes it, or a whole folder. */
void sim_set_file(struct kernel *sim, const char *path, const char *text);

/* Time */

/* Moves the clock, and posts the alarm if it is due. Under a daemon, use harness_advance(). */
void sim_advance(struct kernel *sim, uint64_t ns);
/* When the alarm is due, or KERNEL_NEVER if it is not armed. */
uint64_t sim_alarm(const struct kernel *sim);
/*
 * Makes each open, read, enable, disable and close take virtual time. At the default of 0, an
 * event that is read right after it was opened has neither counts nor times, but for one
 * nanosecond if it is a CPU's hardware event that was opened enabled.
 */
void sim_set_call_cost(struct kernel *sim, uint64_t ns);
uint64_t sim_call_cost(const struct kernel *sim);
/*
 * From now on the clock keeps pace with the real one, calls really spend their cost, and seeds
 * differ from run to run. Call it before anything waits for notices.
 */
void sim_follow_real_time(struct kernel *sim);

/* Loads */

enum sim_shape {
    /* Always busy. */
    SIM_STEADY,
    /* Busy for `duty` of each `period_ns`, the first time `phase_ns` after it starts. */
    SIM_PERIODIC,
    /* Always busy. About every `period_ns` (3 s), each event but cycles takes a new rate. */
    SIM_PHASES,
    /*
     * Busy once in each `period_ns` (50 ms), at a random place, for about `duty` (0.1) of it. Each
     * event but cycles follows its own profile through a burst, from 0.5 to 1.5 times its rate.
     */
    SIM_BURSTS,
    /* Busy for `period_ns`, then at a thousandth of every rate for good. */
    SIM_STEP,
    /* Replays a recording from `first_row` on, one row for each tick, and starts over at its end.
     */
    SIM_RECORDED,
};

/*
 * What a real program did. A row has its cycles, its instructions, and at least one more count.
 * Every other event of a core replays one of those further columns, chosen by its code.
 */
struct sim_recording {
    size_t rows, columns;
    double *counts;
};

/* What a load's code is like: how it uses the pipeline, and how often it misses each cache. */
enum sim_work {
    SIM_ORDINARY,
    SIM_COMPUTE_BOUND,
    /* 40 misses of the last-level cache in a thousand instructions, against the ordinary 1.5. */
    SIM_MEMORY_BOUND,
    SIM_FRONTEND_BOUND,
    SIM_MISPREDICTING,
    SIM_WORK_COUNT,
};

/* "ordinary", "compute", "memory", "frontend" or "branchy". */
const char *sim_work_name(enum sim_work work);

/*
 * While a load is busy, cycles run at 2 a nanosecond. Ordinary work retires 1 to 2 instructions in
 * that time, by the seed, and more on a core with over four slots. The events that the simulator
 * knows follow from the work, and any other code has a seeded rate of 0.002 to 0.5. Page faults and
 * other software events run at thousands a second.
 *
 * In phases and bursts, each event of ordinary work changes by itself. Other work keeps its ratios
 * to instructions. The slots of any work are divided anew, and still add up.
 */
struct sim_load {
    enum sim_shape shape;
    /* Whose work it is; both are optional. A thread has one load at a time, on one CPU. */
    pid_t thread;
    const char *cgroup;
    uint64_t period_ns;
    double duty;
    uint64_t phase_ns;
    /* Multiplies every rate; 1 by default. At 1e8, cycles pass 2^63 in 47 s. */
    double scale;
    /*
     * The standard deviation of each millisecond's rate, for each event but cycles and the clocks.
     * 0.03 by default, at most 0.25; negative for none.
     */
    double noise;
    enum sim_work work;
    /* It must outlive the simulation. */
    const struct sim_recording *recording;
    size_t first_row;
};

#define SIM_ALL_CPUS (-1)

/*
 * Starts a load, and returns a number for sim_stop_load(). Of a CPU's loads, the newest one that
 * is busy runs: put a periodic load over a steady one to share a CPU between them.
 */
unsigned sim_add_load(struct kernel *sim, int cpu, const struct sim_load *load);
/*
 * Starts loads that share a CPU for `duration_ns`, in random slices of about 3 ms, half of which
 * are idle. A load's own time only passes in its slices.
 */
void sim_share_cpu(struct kernel *sim, int cpu, const struct sim_load *loads, size_t count,
                   uint64_t duration_ns);
void sim_stop_load(struct kernel *sim, unsigned load);
/* Stops the CPU's loads and starts this one. NULL leaves the CPU idle. */
void sim_set_load(struct kernel *sim, int cpu, const struct sim_load *load);

/* The truth */

/* Zeroed, it is the whole machine from its start until now. */
struct sim_scope {
    /* A CPU list. */
    const char *cpus;
    /* With its descendants, and with earlier cgroups of the same path. */
    const char *cgroup;
    /* The latest process with this id, with all its threads and descendants, dead or alive. */
    pid_t process;
    /* kernel_now() times. The cost of a question grows with its span. */
    uint64_t from;
    uint64_t to;
};

/*
 * How often an event happened, whether or not anything counted it. A counter that ran throughout
 * agrees exactly (below 2^53). A generic event covers both types of core unless it names a PMU.
 * An uncore event counts once for each package in the scope. cpu-clock gives the time it ran.
 */
double sim_truth(struct kernel *sim, struct event_code code, struct sim_scope scope);

/* What becomes of a pipeline's slots. Each pair is one share of top-down's first level. */
enum sim_slot {
    SIM_LIGHT,
    SIM_HEAVY,
    SIM_MISPREDICTS,
    SIM_MACHINE_CLEARS,
    SIM_FETCH_LATENCY,
    SIM_FETCH_BANDWIDTH,
    SIM_MEMORY_STALLS,
    SIM_CORE_STALLS,
    SIM_SLOT_COUNT,
};

/* What the loads did, whichever events a CPU has to count it with. */
struct sim_breakdown {
    /* They add up to 1. Slots that went to a core's other thread are left out. */
    double shares[SIM_SLOT_COUNT];
    double flops;
    double llc_misses;
};

struct sim_breakdown sim_true_breakdown(struct kernel *sim, struct sim_scope scope);

/* Tasks. The real process that runs the simulation is one from the start, with its real id. */

struct sim_process {
    /* 0 for the next free id. Give a dead task's id to reuse it. */
    pid_t id;
    /* The thread that forks it and whose events it inherits, or 0. */
    pid_t parent;
    uid_t owner;
    bool nested_namespace;
    /* It forks between any two calls. Linux then swaps its events with the child's. */
    bool restless;
};

pid_t sim_spawn_process(struct kernel *sim, struct sim_process process);
/* Starts a thread in the process of `creator`, whose events it inherits. */
pid_t sim_spawn_thread(struct kernel *sim, pid_t creator);
void sim_exec(struct kernel *sim, pid_t thread);
/* Executes a setuid program: root owns the process from now on, and its counting ends. */
void sim_exec_setuid(struct kernel *sim, pid_t thread);
/* Ends a thread and its load. A process's own id ends all its threads, and leaves a zombie. */
void sim_exit(struct kernel *sim, pid_t thread);
void sim_reap(struct kernel *sim, pid_t process);

/* Cgroups, by paths relative to the root */

/* Also creates missing parents, with the same owner. */
void sim_create_cgroup(struct kernel *sim, const char *path, uid_t owner);
/* A cgroup that is not `readable` is like another user's folder of mode 0700. */
void sim_set_cgroup_rights(struct kernel *sim, const char *path, uid_t owner, bool readable);
/* Also removes its descendants, and ends their loads. */
void sim_remove_cgroup(struct kernel *sim, const char *path);

/* Attribution */

/* The BPF program does not see the next switch on this CPU, or on SIM_ALL_CPUS. */
void sim_miss_switch(struct kernel *sim, int cpu);
/* Loading takes no time, unless it is paused. It fails if the call that ends it is made to. */
void sim_pause_loading(struct kernel *sim, bool paused);

/* Other programs' events */

struct sim_competitor {
    /* Or SIM_ALL_CPUS. */
    int cpu;
    /* The size of its group, whose events each take a general counter unless `code` is given. */
    unsigned events;
    const struct event_code *code;
    bool pinned;
};

/* Returns a number for sim_remove_competitor(). */
unsigned sim_add_competitor(struct kernel *sim, struct sim_competitor competitor);
void sim_remove_competitor(struct kernel *sim, unsigned competitor);
/* The share of the time since it was added in which it had its counters, over all its CPUs. */
double sim_competitor_coverage(struct kernel *sim, unsigned competitor);

/* What the daemon did */

struct sim_counts {
    /* Of perf events, failed calls too. An ioctl is an enable or a disable. */
    uint64_t opens;
    uint64_t reads;
    uint64_t ioctls;
    uint64_t closes;
    /* Of the BPF program. */
    uint64_t loads;
    uint64_t collections;
    /* Alarms that fired. */
    uint64_t alarms;
    /* Calls of kernel.h that can fail, of every kind. */
    uint64_t calls;
    /* What is held now. kernel_handle_count() has events and cgroups together. */
    size_t events;
    size_t watches;
};

struct sim_counts sim_counts(const struct kernel *sim);

/* Makes `count` calls fail with a positive errno, from the `nth` from now on; 1 is the next. */
void sim_fail_calls(struct kernel *sim, uint64_t nth, uint64_t count, int error);

struct sim_event {
    /* As it was opened. */
    struct kernel_event_request request;
    kernel_handle handle;
    /* It needs one of a core's counters. */
    bool hardware;
    /* It and its leader are enabled. */
    bool enabled;
    /* It is counting at this instant. */
    bool running;
};

/* Describes up to `capacity` of the open events, by handle, and returns how many there are. */
size_t sim_list_events(struct kernel *sim, struct sim_event *events, size_t capacity);
