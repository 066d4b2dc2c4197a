/* The world of the simulator. $CONTRACT_MODEL names the machine. */
#include <stdio.h>

#include "tests/contract/world.h"
#include "tests/sim/kernel/sim.h"

#define PROCESSES_MAX 10

/* Check gives each test a process of its own, and so a fresh copy of this. */
static struct {
    pid_t id;
    struct cgroup_path cgroup;
} processes[PROCESSES_MAX];
static size_t process_count;

void world_prepare(TCase *tests)
{
    (void)tests;
}

const char *world_lacks(unsigned needs)
{
    (void)needs;
    return NULL;
}

struct kernel *world_start(void)
{
    const char *name = getenv("CONTRACT_MODEL");
    struct sim_machine machine = {
        .cpus = "0-1", .cycles_run_while_idle = true, .attribution = true};

    while (name && strcmp(name, sim_model_name(machine.model)) != 0)
        machine.model++;

    struct kernel *sim = sim_new(&machine);

    process_count = 0;
    sim_set_call_cost(sim, 20 * NS_PER_US);
    sim_create_cgroup(sim, world_cgroup("").text, 0);
    return sim;
}

struct kernel *world_start_with_delegation(void)
{
    struct kernel *sim = world_start();

    sim_create_cgroup(sim, world_cgroup(DELEGATED_CGROUP).text, 1000);
    return sim;
}

void world_stop(struct kernel *kernel)
{
    kernel_free(kernel);
}

void world_sleep_until(struct kernel *kernel, uint64_t time)
{
    if (time > kernel_now(kernel))
        sim_advance(kernel, time - kernel_now(kernel));
}

static pid_t add_process(struct kernel *sim, pid_t parent, const char *cgroup)
{
    ck_assert_uint_lt(process_count, PROCESSES_MAX);
    snprintf(processes[process_count].cgroup.text, sizeof(struct cgroup_path), "%s", cgroup);
    return processes[process_count++].id =
               sim_spawn_process(sim, (struct sim_process){.parent = parent});
}

static struct cgroup_path *cgroup_of(pid_t process)
{
    size_t index = 0;

    while (index + 1 < process_count && processes[index].id != process)
        index++;
    return &processes[index].cgroup;
}

pid_t world_spawn(struct kernel *kernel, const char *cgroup)
{
    return add_process(kernel, 0, cgroup ? cgroup : "");
}

pid_t world_fork(struct kernel *kernel, pid_t parent)
{
    return add_process(kernel, parent, cgroup_of(parent)->text);
}

void world_work(struct kernel *kernel, pid_t process, uint64_t ns)
{
    struct cgroup_path cgroup = *cgroup_of(process);
    unsigned load = sim_add_load(kernel, HOME_CPU,
                                 &(struct sim_load){.thread = process, .cgroup = cgroup.text});

    sim_advance(kernel, ns);
    sim_stop_load(kernel, load);
}

void world_fault(struct kernel *kernel, pid_t process)
{
    world_work(kernel, process, 50 * NS_PER_MS);
}

void world_move(struct kernel *kernel, pid_t process, const char *cgroup)
{
    (void)kernel;
    snprintf(cgroup_of(process)->text, sizeof(struct cgroup_path), "%s", cgroup);
}

void world_exec(struct kernel *kernel, pid_t process)
{
    sim_exec(kernel, process);
    world_work(kernel, process, NS_PER_MS);
    sim_exit(kernel, process);
}

void world_kill(struct kernel *kernel, pid_t process)
{
    struct kernel_task task;

    ck_assert_int_eq(kernel_task_describe(kernel, process, &task), 0);
    if (!task.zombie)
        sim_exit(kernel, process);
    sim_reap(kernel, process);
}

struct cgroup_path world_cgroup(const char *name)
{
    struct cgroup_path path;

    snprintf(path.text, sizeof(path.text), "contract%s%s", *name ? "/" : "", name);
    return path;
}

void world_create_cgroup(struct kernel *kernel, const char *path)
{
    sim_create_cgroup(kernel, path, 0);
}

void world_remove_cgroup(struct kernel *kernel, const char *path)
{
    sim_remove_cgroup(kernel, path);
}

void world_set_cpu_online(struct kernel *kernel, int cpu, bool online)
{
    sim_set_cpu_online(kernel, cpu, online);
}
