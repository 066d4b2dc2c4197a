/*
 * The scheduler owns a CPU context for each CPU that has been counted on, and is the only object
 * here that queues work. Those below it raise flags, which it takes after each call.
 *
 * A CPU context is either settled or in the queue. It joins the queue when it raises
 * CPU_FLAG_UNSETTLED, and draws the next ticket. One job steps the first in the queue until that
 * has settled and leaves. A waiter notes the last ticket drawn, and is called once that has left,
 * so later changes cannot hold it up.
 */
#include "daemon/counter/scheduler.h"

#include <assert.h>

#include "daemon/counter/cpu_context.h"

/* Descriptors that counting leaves to connections and to groups that are being replaced. */
#define FEWEST_RESERVED 24
#define MOST_RESERVED 4096

struct cpu_entry {
    struct scheduler *scheduler;
    struct cpu_owner owner;
    struct cpu_context *context;
    bool overcommitted, starving;
    /* 0 while it is not in the queue. */
    uint64_t ticket;
    TAILQ_ENTRY(cpu_entry) link;
};

struct scheduler {
    struct counter_env env;
    bool lent;
    /* By CPU id. NULL for a CPU that nothing has counted on. */
    struct cpu_entry **cpus;
    int cpu_count;
    struct cgroup_refs cgroups;
    struct task_list tasks;
    /* CPUs where the processes' events do not all fit. */
    size_t overcommitted_cpus, starving_cpus;
    uint64_t probes;

    TAILQ_HEAD(, cpu_entry) queue;
    uint64_t last_ticket;
    TAILQ_HEAD(, scheduler_waiter) waiters;
    struct job job;
};

struct scheduler *scheduler_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                                struct error *error)
{
    struct scheduler *scheduler = malloc(sizeof(*scheduler));

    if (!scheduler)
        return error_no_memory(error);
    *scheduler =
        (struct scheduler){.env = {loop, kernel, machine, .random = {kernel_random_seed(kernel)}},
                           .cgroups = {.kernel = kernel}};
    TAILQ_INIT(&scheduler->queue);
    TAILQ_INIT(&scheduler->waiters);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    assert(LIST_EMPTY(&scheduler->tasks));
    for (int cpu = 0; cpu < scheduler->cpu_count; cpu++) {
        if (scheduler->cpus[cpu])
            cpu_context_free(scheduler->cpus[cpu]->context);
        free(scheduler->cpus[cpu]);
    }
    job_stop(scheduler->env.loop, &scheduler->job);
    free(scheduler->cpus);
    free(scheduler);
}

struct counter_env *scheduler_env(struct scheduler *scheduler)
{
    return &scheduler->env;
}

struct cgroup_refs *scheduler_cgroups(struct scheduler *scheduler)
{
    return &scheduler->cgroups;
}

static void settle(struct job *job)
{
    struct scheduler *scheduler = CONTAINER_OF(job, struct scheduler, job);
    struct cpu_entry *entry = TAILQ_FIRST(&scheduler->queue);
    struct scheduler_waiter *waiter = TAILQ_FIRST(&scheduler->waiters);

    if (!entry && !waiter)
        return;
    job_start(scheduler->env.loop, job, settle);
    if (!entry || (waiter && entry->ticket > waiter->ticket)) {
        scheduler_cancel(scheduler, waiter);
        waiter->done(waiter);
    } else if (cpu_context_step(entry->context)) {
        TAILQ_REMOVE(&scheduler->queue, entry, link);
        entry->ticket = 0;
    } else {
        entry->owner.take_flags(&entry->owner);
    }
}

static void take_flags(struct cpu_owner *owner)
{
    struct cpu_entry *entry = CONTAINER_OF(owner, struct cpu_entry, owner);
    struct scheduler *scheduler = entry->scheduler;
    unsigned flags = cpu_context_take_flags(entry->context);
    bool was_overcommitted = scheduler->overcommitted_cpus > 0;

    if (flags & CPU_FLAG_UNSETTLED && !entry->ticket) {
        entry->ticket = ++scheduler->last_ticket;
        TAILQ_INSERT_TAIL(&scheduler->queue, entry, link);
        job_start(scheduler->env.loop, &scheduler->job, settle);
    }
    if (flags & CPU_FLAG_PROBED)
        scheduler->probes++;
    scheduler->starving_cpus -= entry->starving;
    entry->starving = cpu_context_starves_tasks(entry->context);
    scheduler->starving_cpus += entry->starving;
    scheduler->overcommitted_cpus -= entry->overcommitted;
    entry->overcommitted = !cpu_context_fits_tasks(entry->context);
    scheduler->overcommitted_cpus += entry->overcommitted;
    if (entry->overcommitted && !was_overcommitted)
        task_list_notify(&scheduler->tasks, TASK_NOTICE_OVERCOMMIT);
}

void scheduler_follow_up(struct scheduler *scheduler, int cpu)
{
    take_flags(&scheduler->cpus[cpu]->owner);
}

bool scheduler_step(struct scheduler *scheduler, int cpu)
{
    struct cpu_entry *entry = scheduler->cpus[cpu];

    if (!entry->ticket || cpu_context_step(entry->context))
        return true;
    scheduler_follow_up(scheduler, cpu);
    return false;
}

struct cpu_context *scheduler_find_cpu(const struct scheduler *scheduler, int cpu)
{
    if (cpu >= scheduler->cpu_count || !scheduler->cpus[cpu])
        return NULL;
    return scheduler->cpus[cpu]->context;
}

struct cpu_context *scheduler_open_cpu(struct scheduler *scheduler, int cpu)
{
    if (cpu >= scheduler->cpu_count) {
        int count = 2 * cpu + 1;
        struct cpu_entry **cpus = reallocarray(scheduler->cpus, (size_t)count, sizeof(*cpus));

        if (!cpus)
            return NULL;
        while (scheduler->cpu_count < count)
            cpus[scheduler->cpu_count++] = NULL;
        scheduler->cpus = cpus;
    }
    if (scheduler->cpus[cpu])
        return scheduler->cpus[cpu]->context;

    struct cpu_entry *entry = malloc(sizeof(*entry));

    if (!entry)
        return NULL;
    *entry = (struct cpu_entry){.scheduler = scheduler,
                                .owner = {&scheduler->tasks, &scheduler->lent, take_flags}};
    entry->context = cpu_context_new(&scheduler->env, cpu, &entry->owner);
    if (!entry->context) {
        free(entry);
        return NULL;
    }
    scheduler->cpus[cpu] = entry;
    return entry->context;
}

static void tell_all(struct scheduler *scheduler, void (*tell)(struct cpu_context *cpu_ctx))
{
    for (int cpu = 0; cpu < scheduler->cpu_count; cpu++) {
        if (!scheduler->cpus[cpu])
            continue;
        tell(scheduler->cpus[cpu]->context);
        scheduler_follow_up(scheduler, cpu);
    }
}

void scheduler_await(struct scheduler *scheduler, struct scheduler_waiter *waiter,
                     void (*done)(struct scheduler_waiter *waiter))
{
    scheduler_cancel(scheduler, waiter);
    *waiter =
        (struct scheduler_waiter){.done = done, .ticket = scheduler->last_ticket, .waiting = true};
    TAILQ_INSERT_TAIL(&scheduler->waiters, waiter, link);
    job_start(scheduler->env.loop, &scheduler->job, settle);
}

void scheduler_cancel(struct scheduler *scheduler, struct scheduler_waiter *waiter)
{
    if (waiter->waiting)
        TAILQ_REMOVE(&scheduler->waiters, waiter, link);
    waiter->waiting = false;
}

void scheduler_follow_hotplug(struct scheduler *scheduler, bool updated)
{
    tell_all(scheduler, cpu_context_follow_hotplug);
    if (!updated)
        tell_all(scheduler, cpu_context_doubt_offline);
}

void scheduler_lend(struct scheduler *scheduler, bool lent)
{
    if (lent == scheduler->lent)
        return;
    scheduler->lent = lent;
    task_list_notify(&scheduler->tasks, TASK_NOTICE_LOAN);
    tell_all(scheduler, cpu_context_redivide);
}

bool scheduler_is_lent(const struct scheduler *scheduler)
{
    return scheduler->lent;
}

size_t scheduler_descriptor_budget(struct scheduler *scheduler)
{
    size_t limit = kernel_descriptor_limit(scheduler->env.kernel);
    size_t reserved = limit / 8;

    if (reserved < FEWEST_RESERVED)
        reserved = FEWEST_RESERVED;
    if (reserved > MOST_RESERVED)
        reserved = MOST_RESERVED;
    return limit > reserved ? limit - reserved : 0;
}

void scheduler_status(struct scheduler *scheduler, struct scheduler_status *out)
{
    *out = (struct scheduler_status){
        .lent = scheduler->lent,
        .descriptors = kernel_handle_count(scheduler->env.kernel),
        .descriptor_budget = scheduler_descriptor_budget(scheduler),
    };
    for (int cpu = 0; cpu < scheduler->cpu_count; cpu++) {
        if (!scheduler->cpus[cpu])
            continue;

        struct cpu_status status = cpu_context_status(scheduler->cpus[cpu]->context);

        if (status.multiplexed)
            cpuset_add(&out->multiplexed, cpu);
        if (status.held)
            cpuset_add(&out->contested, cpu);
        else if (status.probed && !cpuset_has(machine_isolated(scheduler->env.machine), cpu))
            out->has_free_cpu = true;
        if (counter_count(status.held) > out->most_held)
            out->most_held = counter_count(status.held);
    }
}

/* What is held if that is the same on every CPU that is not isolated, or else 0. */
static counter_mask held_everywhere(const struct scheduler *scheduler)
{
    const struct machine *machine = scheduler->env.machine;
    counter_mask held = 0;

    CPUSET_FOREACH (cpu, machine_online(machine)) {
        const struct cpu_context *cpu_ctx = scheduler_find_cpu(scheduler, cpu);

        if (!cpu_ctx || cpuset_has(machine_isolated(machine), cpu))
            continue;

        counter_mask here = cpu_context_status(cpu_ctx).held;

        if (!here || (held && here != held))
            return 0;
        held = here;
    }
    return held;
}

void scheduler_survey(struct scheduler *scheduler)
{
    uint64_t end = loop_now(scheduler->env.loop) + 2 * NS_PER_MS;
    counter_mask everywhere = held_everywhere(scheduler);
    bool confirmed = false;
    size_t surveyed = 0;

    CPUSET_FOREACH (cpu, machine_online(scheduler->env.machine)) {
        struct cpu_context *cpu_ctx = scheduler_find_cpu(scheduler, cpu);
        bool was_held = cpu_ctx && cpu_context_status(cpu_ctx).held;

        /*
         * The caller waits, so a large machine is only sampled for new holders. Known ones are all
         * checked, but one that is on every CPU, like the NMI watchdog, only once.
         */
        if (was_held ? confirmed : surveyed++ >= 4 && loop_now(scheduler->env.loop) > end)
            continue;
        cpu_ctx = scheduler_open_cpu(scheduler, cpu);
        if (!cpu_ctx)
            return;
        cpu_context_survey(cpu_ctx);
        scheduler_follow_up(scheduler, cpu);
        if (everywhere && cpu_context_status(cpu_ctx).held == everywhere)
            confirmed = true;
        else if (was_held)
            everywhere = 0;
    }
}

void scheduler_add_task(struct scheduler *scheduler, struct task_context *task)
{
    task_list_add(&scheduler->tasks, task);
}

bool scheduler_reserve_task(struct scheduler *scheduler, struct task_context *task,
                            struct error *error)
{
    task->reserved = true;
    machine_follow_ticks(scheduler->env.machine, NS_PER_MS);
    CPUSET_FOREACH (cpu, machine_online(scheduler->env.machine)) {
        struct cpu_context *cpu_ctx = scheduler_open_cpu(scheduler, cpu);

        if (!cpu_ctx)
            return FAIL_MEMORY(error);

        bool admitted = !task->pinned || cpu_context_admit_pinned(cpu_ctx, error);

        cpu_context_redivide(cpu_ctx);
        scheduler_follow_up(scheduler, cpu);
        if (!admitted)
            return false;
    }
    return true;
}

void scheduler_remove_task(struct scheduler *scheduler, struct task_context *task)
{
    LIST_REMOVE(task, link);
    if (task->reserved)
        tell_all(scheduler, cpu_context_redivide);
}

const struct task_list *scheduler_tasks(const struct scheduler *scheduler)
{
    return &scheduler->tasks;
}

bool scheduler_tasks_overcommitted(const struct scheduler *scheduler)
{
    return scheduler->overcommitted_cpus > 0;
}

bool scheduler_tasks_starved(const struct scheduler *scheduler)
{
    return scheduler->starving_cpus > 0;
}

counter_mask scheduler_counters_in_use(const struct scheduler *scheduler)
{
    counter_mask used = 0;

    for (int cpu = 0; cpu < scheduler->cpu_count; cpu++) {
        if (!scheduler->cpus[cpu])
            continue;

        struct cpu_status status = cpu_context_status(scheduler->cpus[cpu]->context);

        if (status.allocated)
            used |= status.allocated | status.held;
    }
    return used;
}

uint64_t scheduler_probe_count(const struct scheduler *scheduler)
{
    return scheduler->probes;
}

void scheduler_suspect_contention(struct scheduler *scheduler)
{
    machine_follow_ticks(scheduler->env.machine, NS_PER_MS);
    tell_all(scheduler, cpu_context_suspect);
}
