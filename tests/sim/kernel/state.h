/*
 * The inside of a simulation. Moving the clock does no work: each CPU has its own time, and catches
 * up when something looks at it or changes it.
 */
#pragma once

#include <sys/queue.h>

#include "base/cpuset.h"
#include "base/random.h"
#include "tests/sim/kernel/arena.h"
#include "tests/sim/kernel/event.h"
#include "tests/sim/kernel/load.h"

struct cgroup {
    const char *name;
    uint64_t id;
    uid_t owner;
    /* 0 for none. */
    int watch;
    bool removed, unreadable;
    struct cgroup *parent;
    LIST_HEAD(, cgroup) children;
    LIST_ENTRY(cgroup) link;
    LIST_ENTRY(cgroup) watch_link;
    /* How long it and its descendants have run on each CPU, by the CPU's index. */
    uint64_t *run_ns;
};

enum task_state { TASK_ALIVE, TASK_ZOMBIE, TASK_GONE };

struct task {
    pid_t id;
    enum task_state state;
    uint64_t start_time;
    /* Its process's first thread, which holds the next three. */
    struct task *process;
    struct task *parent;
    uid_t owner;
    bool nested_namespace;
    bool restless;
    /* Its latest load, which ties it to that load's CPU. */
    struct load *load;
    uint64_t run_ns;
    struct context contexts[KIND_COUNT];
    /* The next older task. */
    struct task *next;
};

struct cpu {
    struct kernel *sim;
    int id;
    size_t index;
    unsigned core, node, package;
    /* Which of the model's types of core it is. */
    unsigned type;
    /* The load that stands for being offline, while it is. */
    struct load *offline;
    /* Its package's uncore events live here. */
    bool reads_uncore;
    struct event *watchdog;
    /* How far it has been simulated, and what it is doing then. */
    uint64_t time;
    uint64_t idle_ns;
    struct span span;
    struct task *task;
    struct cgroup *cgroup;
    /* Every load that it ever had, the newest first. */
    struct load *loads;
    struct context contexts[KIND_COUNT];
    struct assignment assignment;
};

/* One of the two is set while the handle is open. */
struct handle {
    struct event *event;
    struct cgroup *cgroup;
};

struct kernel {
    struct arena arena;
    /* With its defaults filled in, and without its strings. */
    struct sim_machine machine;
    const struct model *model;
    struct random random;

    struct cpu *cpus;
    size_t cpu_count;
    struct file *files;
    struct cgroup *root_cgroup;
    uint64_t last_cgroup_id;
    LIST_HEAD(, cgroup) watched;
    int last_watch;
    /* Those that the daemon has not taken yet. The count goes on past what the array holds. */
    struct cgroup_change *cgroup_changes;
    size_t cgroup_change_count;
    struct task *tasks;
    pid_t last_pid;
    struct competitor *competitors;
    unsigned last_number;
    const double *noise;

    uint64_t start, now, alarm;
    uint64_t wall_offset;
    uint64_t call_cost;
    /* Real monotonic time less `now`, if the clock follows real time. */
    bool real_time;
    uint64_t real_offset;
    int notice_descriptor;
    unsigned notices;

    struct handle *handles;
    size_t handle_capacity, handle_count;
    /* No handle below this is free. */
    size_t lowest_free;
    struct event_list spare_events;

    /* NULL until it is first started. */
    struct attribution *attribution;
    bool loading_paused;

    struct sim_counts counts;
    /* The calls with these numbers fail. */
    uint64_t failing_from, failing_until;
    int failure;
};

#define FOR_EACH_CPU(each, sim)                                                                    \
    for (struct cpu * (each) = (sim)->cpus; (each) < (sim)->cpus + (sim)->cpu_count; (each)++)

/* machine.c */
/* NULL if the machine has no such CPU. */
struct cpu *sim_find_cpu(struct kernel *sim, int id);
/* Whether a CPU is the one with this id, or is online and the id is SIM_ALL_CPUS. */
bool sim_cpu_is_chosen(const struct cpu *cpu, int id);
/* Aborts unless the id is SIM_ALL_CPUS or an online CPU's. */
void sim_require_cpu(struct kernel *sim, int id);
struct cpuset sim_parse_cpus(const char *list);

/* clock.c */
/* Counts a call that can fail. Returns the negative errno that a test has asked for, or 0. */
int sim_begin_call(struct kernel *sim);
/* Lets the time of one perf call pass. */
void sim_spend_call(struct kernel *sim);

/* handles.c */
/* -EMFILE if no descriptor is left, else 0. */
int sim_check_descriptors(const struct kernel *sim);
kernel_handle sim_add_handle(struct kernel *sim, struct handle handle);
/* Zeroed if it is not open. */
struct handle sim_find_handle(const struct kernel *sim, kernel_handle handle);

/* attribution.c */
/* Call before a CPU's task or cgroup changes, and before an event is closed. */
void sim_attribute_switch(struct cpu *cpu, struct task *task, struct cgroup *cgroup);
void sim_attribute_closing(struct event *event);

/* cpu.c */
void sim_catch_up(struct cpu *cpu);
/* Call after changing the loads of a CPU that has caught up. */
void sim_dispatch(struct cpu *cpu);

/* decode.c */
/* Picks the PMU as perf_event_open() does. `cpu` is NULL for a task's event. */
int sim_decode(const struct kernel *sim, const struct cpu *cpu, struct event_code code,
               struct meaning *out);

/* rates.c */
/* Completes the meaning that a driver gave to a code. */
void sim_set_rates(const struct kernel *sim, struct event_code code, struct meaning *event);
double sim_ordinary_ipc(const struct kernel *sim, const struct driver *core);

/* truth.c */
/* What an uncore event counts in the package of this CPU. */
double sim_package_amount(const struct cpu *cpu, const struct meaning *event, uint64_t from,
                          uint64_t to);

/* sensors.c */
void sim_publish_sensors(struct kernel *sim);

/* sysfs.c */
void sim_publish_machine(struct kernel *sim, const struct sim_machine *machine);
/* Writes /proc/stat, which changes with time. */
void sim_format_cpu_times(struct kernel *sim, struct buffer *out);
/* After a CPU came or went. */
void sim_publish_hotplug(struct kernel *sim, const struct cpu *cpu);

/* hotplug.c */
/* The CPU that holds a package's uncore events, or NULL. */
struct cpu *sim_uncore_reader(struct kernel *sim, unsigned package);
void sim_start_cpu(struct cpu *cpu);

/* competitor.c */
void sim_start_watchdog(struct cpu *cpu);

/* task.c */
/* The latest task with this id, or NULL. It may be gone. */
struct task *sim_find_task(const struct kernel *sim, pid_t id);
struct task *sim_require_task(const struct kernel *sim, pid_t id);

/* cgroup.c */
void sim_create_root_cgroup(struct kernel *sim);
struct cgroup *sim_require_cgroup(const struct kernel *sim, const char *path);
bool sim_cgroup_is_within(const struct cgroup *cgroup, const struct cgroup *ancestor);
/* Whether its path is this one or lies below it. It may have been removed. */
bool sim_cgroup_has_prefix(const struct cgroup *cgroup, const char *path);
