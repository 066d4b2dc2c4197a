#include "daemon/counter/cpu_context.h"

/* Descriptors that counting leaves to connections and to groups that are being replaced. */
#define FEWEST_RESERVED 24
#define MOST_RESERVED 4096

struct scheduler *scheduler_new(struct loop *loop, struct kernel *kernel, struct machine *machine,
                                struct error *error)
{
    struct scheduler *scheduler = malloc(sizeof(*scheduler));

    if (!scheduler) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *scheduler = (struct scheduler){.env = {loop, kernel, machine, {kernel_random_seed(kernel)}}};
    TAILQ_INIT(&scheduler->queue);
    TAILQ_INIT(&scheduler->waiters);
    return scheduler;
}

void scheduler_visit(struct scheduler *scheduler, void (*visit)(struct cpu_context *cpu_ctx))
{
    for (int cpu = 0; cpu < scheduler->cpu_context_count; cpu++)
        if (scheduler->cpu_contexts[cpu])
            visit(scheduler->cpu_contexts[cpu]);
}

static void free_cpu_context(struct cpu_context *cpu_ctx)
{
    /* Without virtual counters, applying a PMU context frees it. */
    while (!TAILQ_EMPTY(&cpu_ctx->pmu_contexts))
        pmu_context_apply(TAILQ_FIRST(&cpu_ctx->pmu_contexts));
    timer_stop(cpu_ctx->scheduler->env.loop, &cpu_ctx->timer);
    free(cpu_ctx);
}

void scheduler_free(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    scheduler_visit(scheduler, free_cpu_context);
    job_stop(scheduler->env.loop, &scheduler->job);
    free(scheduler->cpu_contexts);
    free(scheduler);
}

struct cpu_context *scheduler_cpu_context(struct scheduler *scheduler, int cpu)
{
    if (cpu >= scheduler->cpu_context_count) {
        int count = 2 * cpu + 1;
        struct cpu_context **cpu_contexts =
            reallocarray(scheduler->cpu_contexts, (size_t)count, sizeof(*cpu_contexts));

        if (!cpu_contexts)
            return NULL;
        while (scheduler->cpu_context_count < count)
            cpu_contexts[scheduler->cpu_context_count++] = NULL;
        scheduler->cpu_contexts = cpu_contexts;
    }

    struct cpu_context *cpu_ctx = scheduler->cpu_contexts[cpu];

    if (cpu_ctx || !(cpu_ctx = malloc(sizeof(*cpu_ctx))))
        return cpu_ctx;
    *cpu_ctx = (struct cpu_context){
        .scheduler = scheduler,
        .cpu = cpu,
        .online = cpuset_has(machine_online(scheduler->env.machine), cpu),
        .all_fit = true,
        .processes_fit = true,
    };
    TAILQ_INIT(&cpu_ctx->pmu_contexts);
    TAILQ_INIT(&cpu_ctx->marked);
    return scheduler->cpu_contexts[cpu] = cpu_ctx;
}

static void settle(struct job *job)
{
    struct scheduler *scheduler = CONTAINER_OF(job, struct scheduler, job);
    struct cpu_context *cpu_ctx = TAILQ_FIRST(&scheduler->queue);
    struct scheduler_waiter *waiter = TAILQ_FIRST(&scheduler->waiters);

    if (cpu_ctx || waiter)
        job_start(scheduler->env.loop, job, settle);
    if (waiter && (!cpu_ctx || cpu_ctx->ticket > waiter->turn)) {
        scheduler_cancel(scheduler, waiter);
        waiter->done(waiter);
    } else if (cpu_ctx && cpu_context_step(cpu_ctx)) {
        TAILQ_REMOVE(&scheduler->queue, cpu_ctx, link);
        cpu_ctx->ticket = 0;
    }
}

void scheduler_enqueue(struct cpu_context *cpu_ctx)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;

    if (cpu_ctx->ticket)
        return;
    cpu_ctx->ticket = ++scheduler->last_ticket;
    TAILQ_INSERT_TAIL(&scheduler->queue, cpu_ctx, link);
    job_start(scheduler->env.loop, &scheduler->job, settle);
}

void scheduler_await(struct scheduler *scheduler, struct scheduler_waiter *waiter,
                     void (*done)(struct scheduler_waiter *waiter))
{
    scheduler_cancel(scheduler, waiter);
    *waiter =
        (struct scheduler_waiter){.done = done, .turn = scheduler->last_ticket, .waiting = true};
    TAILQ_INSERT_TAIL(&scheduler->waiters, waiter, link);
    job_start(scheduler->env.loop, &scheduler->job, settle);
}

void scheduler_cancel(struct scheduler *scheduler, struct scheduler_waiter *waiter)
{
    if (waiter->waiting)
        TAILQ_REMOVE(&scheduler->waiters, waiter, link);
    waiter->waiting = false;
}

static void follow_hotplug(struct cpu_context *cpu_ctx)
{
    struct scheduler *scheduler = cpu_ctx->scheduler;
    bool was_online = cpu_ctx->online;
    struct pmu_context *pmu_ctx;

    cpu_ctx->online = cpuset_has(machine_online(scheduler->env.machine), cpu_ctx->cpu);
    if (was_online ? !cpu_ctx->online : cpu_ctx->left_at == KERNEL_NEVER)
        cpu_ctx->left_at = loop_now(scheduler->env.loop);
    /* It may have gone and come back since the last notice, so every PMU context is checked. */
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        /* A CPU does no work while it is offline, so none of that time is missing. */
        if (!was_online && TAILQ_EMPTY(&pmu_ctx->groups) && pmu_ctx->read_at >= cpu_ctx->left_at)
            pmu_ctx->read_at = loop_now(scheduler->env.loop);
        pmu_ctx->doubted = true;
        cpu_context_mark(pmu_ctx, false);
    }
    if (cpu_ctx->online != was_online)
        cpu_context_redivide(cpu_ctx);
}

static void doubt_absence(struct cpu_context *cpu_ctx)
{
    if (!cpu_ctx->online)
        cpu_ctx->left_at = KERNEL_NEVER;
}

void scheduler_follow_hotplug(struct scheduler *scheduler, bool updated)
{
    scheduler_visit(scheduler, follow_hotplug);
    if (!updated)
        scheduler_visit(scheduler, doubt_absence);
}

void scheduler_lend(struct scheduler *scheduler, bool lent)
{
    if (lent == scheduler->lent)
        return;
    scheduler->lent = lent;
    task_list_notify(&scheduler->tasks, TASK_NOTICE_LOAN);
    scheduler_visit(scheduler, cpu_context_redivide);
}

static void add_to_status(const struct cpu_context *cpu_ctx, struct scheduler_status *status)
{
    const struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (pmu_ctx->rotation)
            cpuset_add(&status->multiplexed, cpu_ctx->cpu);
    if (!cpu_ctx->processes_fit)
        cpuset_add(&status->multiplexed, cpu_ctx->cpu);
    if (cpu_ctx->held && cpu_ctx->online)
        cpuset_add(&status->contested, cpu_ctx->cpu);
    if (cpu_ctx->online && counter_count(cpu_ctx->held) > status->most_held)
        status->most_held = counter_count(cpu_ctx->held);
}

size_t scheduler_descriptor_budget(struct scheduler *scheduler)
{
    size_t limit = kernel_descriptor_limit(scheduler->env.kernel);
    size_t reserved = limit / 8 < FEWEST_RESERVED ? FEWEST_RESERVED
                      : limit / 8 > MOST_RESERVED ? MOST_RESERVED
                                                  : limit / 8;

    return limit > reserved ? limit - reserved : 0;
}

void scheduler_status(struct scheduler *scheduler, struct scheduler_status *out)
{
    *out = (struct scheduler_status){
        .lent = scheduler->lent,
        .descriptors = kernel_handle_count(scheduler->env.kernel),
        .descriptor_budget = scheduler_descriptor_budget(scheduler),
    };
    for (int cpu = 0; cpu < scheduler->cpu_context_count; cpu++)
        if (scheduler->cpu_contexts[cpu])
            add_to_status(scheduler->cpu_contexts[cpu], out);
}

void scheduler_survey(struct scheduler *scheduler)
{
    /* The caller waits, so a large machine is only sampled. */
    uint64_t end = loop_now(scheduler->env.loop) + 2 * NS_PER_MS;
    size_t surveyed = 0;

    CPUSET_FOREACH (cpu, machine_online(scheduler->env.machine)) {
        struct cpu_context *cpu_ctx = scheduler_cpu_context(scheduler, cpu);

        if (surveyed++ >= 4 && loop_now(scheduler->env.loop) > end)
            return;
        if (cpu_ctx && rivals_probe_is_free(cpu_ctx))
            rivals_probe(cpu_ctx);
    }
}

struct counter_env *scheduler_env(struct scheduler *scheduler)
{
    return &scheduler->env;
}

bool scheduler_is_lent(const struct scheduler *scheduler)
{
    return scheduler->lent;
}

void scheduler_add_task(struct scheduler *scheduler, struct task_context *task)
{
    LIST_INSERT_HEAD(&scheduler->tasks, task, link);
}

bool scheduler_reserve_task(struct scheduler *scheduler, struct task_context *task,
                            struct error *error)
{
    task->reserved = true;
    CPUSET_FOREACH (cpu, machine_online(scheduler->env.machine)) {
        struct cpu_context *cpu_ctx = scheduler_cpu_context(scheduler, cpu);

        if (!cpu_ctx)
            return FAIL_MEMORY(error);
        if (task->pinned && !shares_admit_pinned(cpu_ctx, error))
            return false;
        cpu_context_redivide(cpu_ctx);
    }
    return true;
}

void scheduler_remove_task(struct scheduler *scheduler, struct task_context *task)
{
    LIST_REMOVE(task, link);
    if (task->reserved)
        scheduler_visit(scheduler, cpu_context_redivide);
}

const struct task_list *scheduler_tasks(const struct scheduler *scheduler)
{
    return &scheduler->tasks;
}

bool scheduler_tasks_overcommitted(const struct scheduler *scheduler)
{
    return scheduler->tight_cpu_contexts > 0;
}

counter_mask scheduler_counters_in_use(const struct scheduler *scheduler)
{
    counter_mask used = 0;

    for (int cpu = 0; cpu < scheduler->cpu_context_count; cpu++) {
        const struct cpu_context *cpu_ctx = scheduler->cpu_contexts[cpu];
        const struct pmu_context *pmu_ctx;

        if (cpu_ctx)
            TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
                used |= pmu_ctx->terms.share | pmu_ctx->terms.pinned_share | cpu_ctx->held;
    }
    return used;
}

uint64_t scheduler_probe_count(const struct scheduler *scheduler)
{
    return scheduler->probes;
}

void scheduler_suspect_contention(struct scheduler *scheduler)
{
    scheduler_visit(scheduler, cpu_context_suspect);
}
