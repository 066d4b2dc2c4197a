/* Brings one CPU up to the present, from one change of load or rotation to the next. */
#include <math.h>

#include "tests/sim/kernel/state.h"

static void count_group(const struct cpu *cpu, struct event *leader, uint64_t until)
{
    FOR_EACH_IN_GROUP (event, leader) {
        if (event->state != EVENT_ACTIVE)
            continue;

        double amount = event->meaning.driver->kind == KIND_UNCORE
                            ? sim_package_amount(cpu, &event->meaning, cpu->time, until)
                            : sim_amount(cpu->sim, &cpu->span, &event->meaning, cpu->time, until);

        /* The kernel's counts wrap. */
        event->totals.count += (uint64_t)(amount < 0x1p64 ? amount : fmod(amount, 0x1p64));
    }
}

static void count_contexts(const struct cpu *cpu, const struct context contexts[KIND_COUNT],
                           uint64_t until)
{
    struct event *leader;

    for (enum driver_kind kind = 0; kind < KIND_COUNT; kind++) {
        for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
            TAILQ_FOREACH (leader, &contexts[kind].active[priority], active_link)
                count_group(cpu, leader, until);
        }
    }
}

static void run_until(struct cpu *cpu, uint64_t until)
{
    count_contexts(cpu, cpu->contexts, until);
    if (cpu->task) {
        count_contexts(cpu, cpu->task->contexts, until);
        cpu->task->run_ns += until - cpu->time;
    }
    for (struct cgroup *cgroup = cpu->cgroup; cgroup; cgroup = cgroup->parent)
        cgroup->run_ns[cpu->index] += until - cpu->time;
    if (!cpu->span.load)
        cpu->idle_ns += until - cpu->time;
    cpu->time = until;
}

void sim_dispatch(struct cpu *cpu)
{
    cpu->span = sim_span_at(cpu->loads, cpu->time);

    const struct load *load = cpu->span.load;

    sim_switch(cpu, load ? load->task : NULL,
               load && load->cgroup ? load->cgroup : cpu->sim->root_cgroup);
}

void sim_catch_up(struct cpu *cpu)
{
    const uint64_t now = cpu->sim->now;
    const uint64_t tick_ns = cpu->sim->machine.tick_ns;

    while (cpu->time < now) {
        uint64_t tick =
            sim_needs_rotation(cpu) ? cpu->time - cpu->time % tick_ns + tick_ns : KERNEL_NEVER;
        uint64_t change = cpu->span.until < tick ? cpu->span.until : tick;

        run_until(cpu, change < now ? change : now);
        if (cpu->time == tick)
            sim_rotate(cpu);
        if (cpu->time == cpu->span.until)
            sim_dispatch(cpu);
    }
}
