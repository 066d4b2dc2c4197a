/* CPUs that come and go, and what that does to their events. */
#include "tests/sim/kernel/state.h"

struct cpu *sim_uncore_reader(struct kernel *sim, unsigned package)
{
    FOR_EACH_CPU (cpu, sim) {
        if (cpu->package == package && cpu->reads_uncore)
            return cpu;
    }
    return NULL;
}

void sim_start_cpu(struct cpu *cpu)
{
    sim_end_load(cpu->offline);
    cpu->offline = NULL;
    cpu->reads_uncore = !sim_uncore_reader(cpu->sim, cpu->package);
    sim_start_watchdog(cpu);
}

static void kill_events(struct context *context)
{
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        while (!TAILQ_EMPTY(&context->groups[priority])) {
            struct event *leader = TAILQ_FIRST(&context->groups[priority]);

            sim_detach_group(leader, EVENT_OFF);
            sim_disband_group(leader);
        }
    }
}

/* Linux enables every event that it moves, even one that was disabled. */
static void move_events(struct context *from, struct context *to)
{
    sim_settle_context(to);
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        while (!TAILQ_EMPTY(&from->groups[priority])) {
            struct event *leader = TAILQ_FIRST(&from->groups[priority]);

            sim_move_group(leader, to);
            FOR_EACH_IN_GROUP (event, leader)
                sim_set_state(event, EVENT_INACTIVE);
        }
    }
    sim_reschedule(to, PRIORITY_PINNED);
}

static void hand_over_uncore(struct cpu *cpu)
{
    cpu->reads_uncore = false;
    FOR_EACH_CPU (heir, cpu->sim) {
        if (heir != cpu && heir->package == cpu->package && !heir->offline) {
            heir->reads_uncore = true;
            move_events(&cpu->contexts[KIND_UNCORE], &heir->contexts[KIND_UNCORE]);
            return;
        }
    }
}

static void stop_cpu(struct cpu *cpu)
{
    sim_catch_up(cpu);
    if (cpu->reads_uncore)
        hand_over_uncore(cpu);
    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++)
        kill_events(&cpu->contexts[kind]);
    cpu->offline = sim_begin_load(cpu, (struct load){.is_offline = true});
}

void sim_set_cpu_online(struct kernel *sim, int cpu, bool online)
{
    struct cpu *target = sim_find_cpu(sim, cpu);

    if (!target)
        sim_abort("there is no CPU %d", cpu);
    if (online == !target->offline)
        return;
    sim_end_cpu_loads(target);
    if (online)
        sim_start_cpu(target);
    else
        stop_cpu(target);
    sim_publish_hotplug(sim, target);
    sim_post_notices(sim, KERNEL_NOTICE_CPUS);
}

/* All CPUs but the first go down before any comes back, so only its uncore events survive. */
void sim_hibernate(struct kernel *sim)
{
    struct cpuset sleepers = {0};

    FOR_EACH_CPU (cpu, sim) {
        if (cpu->index > 0 && !cpu->offline) {
            cpuset_add(&sleepers, cpu->id);
            stop_cpu(cpu);
        }
    }
    CPUSET_FOREACH (id, &sleepers)
        sim_start_cpu(sim_find_cpu(sim, id));
    sim_publish_hotplug(sim, sim->cpus);
}
