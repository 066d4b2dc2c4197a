/* Starts and stops loads. A load that has ended stays on its CPU's list, for the truth. */
#include "tests/sim/kernel/state.h"

#define NOISE_DEFAULT 0.03
#define NOISE_MAX 0.25
#define SHORTEST_TURN_NS (500 * NS_PER_US)
#define TURN_SPREAD_NS (5 * NS_PER_MS)

static struct sim_load with_defaults(struct sim_load load)
{
    if (load.scale == 0)
        load.scale = 1;
    if (load.noise <= 0)
        load.noise = load.noise < 0 ? 0 : NOISE_DEFAULT;
    if (load.shape == SIM_PHASES && !load.period_ns)
        load.period_ns = 3 * NS_PER_S;
    if (load.shape == SIM_BURSTS && !load.period_ns)
        load.period_ns = 50 * NS_PER_MS;
    if (load.shape == SIM_BURSTS && load.duty == 0)
        load.duty = 0.1;
    if (load.noise > NOISE_MAX || load.scale < 0 || load.duty < 0 || load.duty > 1)
        sim_abort("a load's noise, scale or duty is out of range");
    if (load.shape == SIM_PERIODIC && (!load.period_ns || load.duty == 0))
        sim_abort("a periodic load needs a period and a duty");
    if (load.shape == SIM_RECORDED && (!load.recording->rows || load.recording->columns < 3))
        sim_abort("a recording needs a row of three columns");
    return load;
}

struct load *sim_begin_load(struct cpu *cpu, struct load load)
{
    struct kernel *sim = cpu->sim;

    sim_catch_up(cpu);
    load.seed = random_mix(random_mix(sim->machine.seed + load.number) + (uint64_t)cpu->id);
    load.start = sim->now;
    load.end = KERNEL_NEVER;
    load.tick_ns = sim->machine.tick_ns;
    load.cpu = cpu;
    load.next = cpu->loads;
    cpu->loads = arena_allocate(&sim->arena, sizeof(load));
    *cpu->loads = load;
    if (load.task)
        load.task->load = cpu->loads;
    sim_dispatch(cpu);
    return cpu->loads;
}

void sim_end_load(struct load *load)
{
    if (!load || load->end != KERNEL_NEVER)
        return;
    sim_catch_up(load->cpu);
    load->end = load->cpu->time;
    sim_dispatch(load->cpu);
}

void sim_end_cpu_loads(struct cpu *cpu)
{
    for (struct load *load = cpu->loads; load; load = load->next)
        sim_end_load(load);
}

unsigned sim_add_load(struct kernel *sim, int cpu, const struct sim_load *load)
{
    struct load fresh = {
        .pattern = with_defaults(*load),
        .number = ++sim->last_number,
        .task = load->thread ? sim_require_task(sim, load->thread) : NULL,
        .cgroup = load->cgroup ? sim_require_cgroup(sim, load->cgroup) : NULL,
    };

    sim_require_cpu(sim, cpu);
    if (!sim->noise)
        sim_prepare_noise(sim);
    FOR_EACH_CPU (each, sim) {
        if (!sim_cpu_is_chosen(each, cpu))
            continue;
        if (fresh.task && fresh.task->load && fresh.task->load->end == KERNEL_NEVER)
            sim_abort("thread %d already has a load", (int)load->thread);
        sim_begin_load(each, fresh);
    }
    return fresh.number;
}

/* Returns how many turns the `index`th of `count` loads gets. `turns` may be NULL. */
static size_t deal_turns(uint64_t seed, size_t index, size_t count, uint64_t duration_ns,
                         struct turn *turns)
{
    struct random random = {seed};
    uint64_t own_time = 0;
    size_t dealt = 0;

    for (uint64_t time = 0; time < duration_ns;) {
        uint64_t length = SHORTEST_TURN_NS + random_below(&random, TURN_SPREAD_NS);

        if (random_below(&random, 2 * count) == index) {
            if (turns)
                turns[dealt] = (struct turn){time, time + length, own_time};
            own_time += length;
            dealt++;
        }
        time += length;
    }
    return dealt;
}

void sim_share_cpu(struct kernel *sim, int cpu, const struct sim_load *loads, size_t count,
                   uint64_t duration_ns)
{
    uint64_t seed = random_mix(random_mix(sim->machine.seed) + sim->last_number);
    struct cpu *shared = sim_find_cpu(sim, cpu);

    if (!shared)
        sim_abort("there is no CPU %d to share", cpu);
    for (size_t i = 0; i < count; i++) {
        sim_add_load(sim, cpu, &loads[i]);

        struct load *load = shared->loads;

        load->turn_count = deal_turns(seed, i, count, duration_ns, NULL);
        load->turns = arena_allocate(&sim->arena, (load->turn_count + 1) * sizeof(*load->turns));
        deal_turns(seed, i, count, duration_ns, load->turns);
    }
    sim_dispatch(shared);
}

void sim_stop_load(struct kernel *sim, unsigned load)
{
    FOR_EACH_CPU (cpu, sim) {
        for (struct load *each = cpu->loads; each; each = each->next) {
            if (each->number == load && !each->is_offline)
                sim_end_load(each);
        }
    }
}

void sim_set_load(struct kernel *sim, int cpu, const struct sim_load *load)
{
    sim_require_cpu(sim, cpu);
    FOR_EACH_CPU (each, sim) {
        if (sim_cpu_is_chosen(each, cpu))
            sim_end_cpu_loads(each);
    }
    if (load)
        sim_add_load(sim, cpu, load);
}
