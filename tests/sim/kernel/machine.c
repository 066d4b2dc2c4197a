/* Builds a machine from its description. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/sim/kernel/state.h"

#define UPTIME_NS (1000 * NS_PER_S)
#define BOOT_WALL_CLOCK_NS (1800000000 * NS_PER_S)

struct cpuset sim_parse_cpus(const char *list)
{
    struct cpuset cpus = {0};
    struct error error;

    if (list && !cpuset_parse(&cpus, list, &error))
        sim_abort("%s", error.message);
    return cpus;
}

static int compare_id(const void *id, const void *cpu)
{
    return *(const int *)id - ((const struct cpu *)cpu)->id;
}

struct cpu *sim_find_cpu(struct kernel *sim, int id)
{
    return bsearch(&id, sim->cpus, sim->cpu_count, sizeof(*sim->cpus), compare_id);
}

bool sim_cpu_is_chosen(const struct cpu *cpu, int id)
{
    return id == SIM_ALL_CPUS ? !cpu->offline : cpu->id == id;
}

void sim_require_cpu(struct kernel *sim, int id)
{
    const struct cpu *cpu = sim_find_cpu(sim, id);

    if (id != SIM_ALL_CPUS && (!cpu || cpu->offline))
        sim_abort("CPU %d is not online", id);
}

static struct sim_machine with_defaults(struct sim_machine machine)
{
    machine.cpus = machine.offline = machine.isolated = machine.nohz_full = NULL;
    machine.packages += !machine.packages;
    machine.nodes += !machine.nodes;
    machine.threads_per_core += !machine.threads_per_core;
    if (!machine.tick_ns)
        machine.tick_ns = 4 * NS_PER_MS;
    if (!machine.descriptor_limit)
        machine.descriptor_limit = 1 << 20;
    return machine;
}

static void place_cpu(struct kernel *sim, size_t index, int id)
{
    const struct sim_machine *machine = &sim->machine;
    struct cpu *cpu = &sim->cpus[index];
    size_t package = index * machine->packages / sim->cpu_count;
    size_t first_in_package =
        (package * sim->cpu_count + machine->packages - 1) / machine->packages;

    *cpu = (struct cpu){
        .sim = sim,
        .id = id,
        .index = index,
        .core = (unsigned)(index - first_in_package) / machine->threads_per_core,
        .node = (unsigned)(index * machine->nodes / sim->cpu_count),
        .package = (unsigned)package,
        .type = sim->model->cores[1] && index * 2 >= sim->cpu_count,
        .time = sim->now,
    };
    sim_init_contexts(cpu->contexts, cpu, NULL);
}

static void create_cpus(struct kernel *sim, const struct sim_machine *machine)
{
    struct cpuset ids = sim_parse_cpus(machine->cpus ? machine->cpus : "0");
    struct cpuset offline = sim_parse_cpus(machine->offline);
    size_t index = 0;

    sim->cpu_count = cpuset_count(&ids);
    if (sim->cpu_count < sim->machine.packages || sim->cpu_count < sim->machine.nodes)
        sim_abort("every package and node needs a CPU");
    sim->cpus = arena_allocate(&sim->arena, sim->cpu_count * sizeof(*sim->cpus));
    sim_create_root_cgroup(sim);
    CPUSET_FOREACH (id, &ids)
        place_cpu(sim, index++, id);
    FOR_EACH_CPU (cpu, sim) {
        sim_dispatch(cpu);
        if (cpuset_has(&offline, cpu->id))
            cpu->offline = sim_begin_load(cpu, (struct load){.is_offline = true});
        else
            sim_start_cpu(cpu);
    }
}

struct kernel *sim_new(const struct sim_machine *machine)
{
    struct arena arena = {0};
    struct kernel *sim = arena_allocate(&arena, sizeof(*sim));

    *sim = (struct kernel){
        .arena = arena,
        .machine = with_defaults(*machine),
        .model = sim_find_model(machine->model),
        .random = {machine->seed},
        .alarm = KERNEL_NEVER,
        .wall_offset = BOOT_WALL_CLOCK_NS,
        .notice_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    if (sim->notice_descriptor < 0)
        sim_abort("cannot make an eventfd");
    /* The seed also decides where between two ticks the simulation starts. */
    sim->start = sim->now = UPTIME_NS + random_below(&sim->random, NS_PER_S);
    TAILQ_INIT(&sim->spare_events);
    create_cpus(sim, machine);
    sim_publish_machine(sim, machine);
    sim_spawn_process(sim, (struct sim_process){.id = getpid(), .owner = geteuid()});
    return sim;
}

void kernel_free(struct kernel *kernel)
{
    if (!kernel)
        return;
    close(kernel->notice_descriptor);
    arena_free(&kernel->arena);
}

enum privilege kernel_privilege(struct kernel *kernel)
{
    if (kernel->machine.privilege == SIM_UNPRIVILEGED)
        return PRIVILEGE_NONE;
    return kernel->machine.privilege == SIM_PERFMON ? PRIVILEGE_PERFMON : PRIVILEGE_SYS_ADMIN;
}
