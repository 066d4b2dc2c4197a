/*
 * A CPU context is settled when the kernel's groups match its virtual counters. A change unsettles
 * it, and each step then does the first of these that is due: divide the counters, probe for other
 * programs, apply one pending PMU context. A step may make an earlier one due again.
 *
 * A division looks at every PMU context. But cgroups never run at once, so one that comes or goes
 * changes nothing while another has the same events. It then takes that one's allocation.
 *
 * Once settled it has no timer of its own, unless it has a failure to retry or a probe to repeat.
 */
#include "daemon/counter/cpu_context.h"

#include <search.h>

#include "daemon/counter/attribution.h"
#include "daemon/counter/contention.h"
#include "daemon/counter/shares.h"

#define RETRY_NS NS_PER_S
/* How far along the list to look for a cgroup with the same events. */
#define NEIGHBOURS 16

struct cpu_context {
    struct cpu_env cpu;
    struct cpu_owner *owner;
    unsigned flags;
    struct pmu_context_list pmu_contexts;
    /* The same, as a search tree by target and PMU. */
    void *index;
    /* Those that wait to be applied. The ones that give counters up come first. */
    struct pmu_context_list pending;
    bool needs_division;
    /* Some PMU context has failed to open its events. */
    bool needs_retry;
    bool all_fit, tasks_fit, tasks_starve;
    struct contention contention;
    bool suspects_contention;
    /* New groups await their test, however recent the last probe is. */
    bool must_probe;
    struct timer review_timer;
    struct attribution attribution;
};

struct cpu_context *cpu_context_new(struct counter_env *env, int cpu, struct cpu_owner *owner)
{
    struct cpu_context *cpu_ctx = malloc(sizeof(*cpu_ctx));

    if (!cpu_ctx)
        return NULL;
    *cpu_ctx = (struct cpu_context){
        .cpu = {.env = env, .id = cpu, .online = cpuset_has(machine_online(env->machine), cpu)},
        .owner = owner,
        .all_fit = true,
        .tasks_fit = true,
    };
    TAILQ_INIT(&cpu_ctx->pmu_contexts);
    TAILQ_INIT(&cpu_ctx->pending);
    attribution_init(&cpu_ctx->attribution, &cpu_ctx->cpu);
    return cpu_ctx;
}

static int by_target(const void *left, const void *right)
{
    const struct pmu_context *a = left;
    const struct pmu_context *b = right;

    if (a->cgroup != b->cgroup)
        return (uintptr_t)a->cgroup < (uintptr_t)b->cgroup ? -1 : 1;
    if (a->pmu != b->pmu)
        return (uintptr_t)a->pmu < (uintptr_t)b->pmu ? -1 : 1;
    return 0;
}

static void remove_pmu_context(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx)
{
    timer_stop(cpu_ctx->cpu.env->loop, &pmu_ctx->timer);
    tdelete(pmu_ctx, &cpu_ctx->index, by_target);
    TAILQ_REMOVE(&cpu_ctx->pmu_contexts, pmu_ctx, link);
    pmu_context_free(pmu_ctx);
}

void cpu_context_free(struct cpu_context *cpu_ctx)
{
    while (!TAILQ_EMPTY(&cpu_ctx->pmu_contexts))
        remove_pmu_context(cpu_ctx, TAILQ_FIRST(&cpu_ctx->pmu_contexts));
    timer_stop(cpu_ctx->cpu.env->loop, &cpu_ctx->review_timer);
    free(cpu_ctx);
}

unsigned cpu_context_take_flags(struct cpu_context *cpu_ctx)
{
    unsigned flags = cpu_ctx->flags;

    cpu_ctx->flags = 0;
    return flags;
}

struct pmu_context *cpu_context_find(const struct cpu_context *cpu_ctx,
                                     const struct cgroup_ref *cgroup, const struct pmu *pmu)
{
    struct pmu_context key = {.cgroup = (struct cgroup_ref *)cgroup, .pmu = pmu};
    struct pmu_context **found = tfind(&key, &cpu_ctx->index, by_target);

    return found ? *found : NULL;
}

struct pmu_context *cpu_context_open(struct cpu_context *cpu_ctx, struct cgroup_ref *cgroup,
                                     const struct pmu *pmu)
{
    struct pmu_context *pmu_ctx = cpu_context_find(cpu_ctx, cgroup, pmu);

    if (pmu_ctx)
        return pmu_ctx;
    pmu_ctx = pmu_context_new(&cpu_ctx->cpu, cgroup, pmu);
    if (!pmu_ctx)
        return NULL;
    if (!tsearch(pmu_ctx, &cpu_ctx->index, by_target)) {
        pmu_context_free(pmu_ctx);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&cpu_ctx->pmu_contexts, pmu_ctx, link);
    return pmu_ctx;
}

void cpu_context_redivide(struct cpu_context *cpu_ctx)
{
    cpu_ctx->needs_division = true;
    cpu_ctx->flags |= CPU_FLAG_UNSETTLED;
}

void cpu_context_suspect(struct cpu_context *cpu_ctx)
{
    cpu_ctx->suspects_contention = true;
    cpu_ctx->flags |= CPU_FLAG_UNSETTLED;
}

static void make_pending(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx)
{
    if (!pmu_ctx->pending)
        TAILQ_INSERT_TAIL(&cpu_ctx->pending, pmu_ctx, pending_link);
    pmu_ctx->pending = true;
    cpu_ctx->flags |= CPU_FLAG_UNSETTLED;
    if (pmu_ctx->pmu->kind == PMU_CORE && pmu_ctx->cgroup)
        pmu_ctx->needs_allocation = true;
    else if (pmu_ctx->pmu->kind == PMU_CORE)
        cpu_ctx->needs_division = true;
}

static void reopen_cgroups(struct cpu_context *cpu_ctx, enum reopen which)
{
    struct pmu_context *pmu_ctx;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (pmu_ctx->cgroup && pmu_ctx->pmu->kind == PMU_CORE && pmu_context_reopen(pmu_ctx, which))
            make_pending(cpu_ctx, pmu_ctx);
}

static void tick(struct timer *timer)
{
    struct pmu_context *pmu_ctx = CONTAINER_OF(timer, struct pmu_context, timer);
    struct cpu_context *cpu_ctx = CONTAINER_OF(pmu_ctx->cpu, struct cpu_context, cpu);

    pmu_context_tick(pmu_ctx);
    cpu_context_follow_up(cpu_ctx, pmu_ctx);
    cpu_ctx->owner->take_flags(cpu_ctx->owner);
}

void cpu_context_follow_up(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx)
{
    unsigned flags = pmu_context_take_flags(pmu_ctx);
    uint64_t deadline = pmu_context_deadline(pmu_ctx);

    if (flags & (PMU_FLAG_NEEDS_APPLY | PMU_FLAG_SHRINKS))
        make_pending(cpu_ctx, pmu_ctx);
    if (flags & PMU_FLAG_SHRINKS) {
        TAILQ_REMOVE(&cpu_ctx->pending, pmu_ctx, pending_link);
        TAILQ_INSERT_HEAD(&cpu_ctx->pending, pmu_ctx, pending_link);
    }
    if (flags & PMU_FLAG_CONTENDED)
        cpu_context_suspect(cpu_ctx);
    if (flags & PMU_FLAG_DOUBTFUL) {
        cpu_ctx->must_probe = true;
        cpu_context_suspect(cpu_ctx);
    }
    if (flags & PMU_FLAG_NEW_PINNED)
        reopen_cgroups(cpu_ctx, REOPEN_PINNED);
    if (flags & PMU_FLAG_NEW_FLEXIBLE)
        reopen_cgroups(cpu_ctx, REOPEN_FLEXIBLE);
    if (deadline == KERNEL_NEVER)
        timer_stop(cpu_ctx->cpu.env->loop, &pmu_ctx->timer);
    else if (!pmu_ctx->timer.armed || pmu_ctx->timer.deadline != deadline)
        timer_start(cpu_ctx->cpu.env->loop, &pmu_ctx->timer, deadline, tick);
}

/* An isolated CPU is, unless a session names it. */
static bool is_left_alone(const struct cpu_context *cpu_ctx)
{
    return TAILQ_EMPTY(&cpu_ctx->pmu_contexts) &&
           cpuset_has(machine_isolated(cpu_ctx->cpu.env->machine), cpu_ctx->cpu.id);
}

static bool probe_is_free(const struct cpu_context *cpu_ctx)
{
    const struct cpu_env *cpu = &cpu_ctx->cpu;
    const struct pmu_context *pmu_ctx;

    if (*cpu_ctx->owner->lent || !cpu->online || task_list_holds_counters(cpu_ctx->owner->tasks))
        return false;
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        if (layout_holds_counters(&pmu_ctx->layout))
            return false;
    return !is_left_alone(cpu_ctx);
}

static void probe(struct cpu_context *cpu_ctx)
{
    enum probe_kind kind = cpu_ctx->suspects_contention ? PROBE_SUSPECTED : PROBE_ROUTINE;
    struct pmu_context *pmu_ctx;

    if (probe_is_free(cpu_ctx))
        kind = PROBE_FREE;
    if (contention_probe(&cpu_ctx->contention, &cpu_ctx->cpu, &cpu_ctx->pmu_contexts,
                         cpu_ctx->owner->tasks, kind))
        cpu_context_redivide(cpu_ctx);
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link)
        cpu_context_follow_up(cpu_ctx, pmu_ctx);
    cpu_ctx->suspects_contention = cpu_ctx->must_probe = false;
    cpu_ctx->flags |= CPU_FLAG_PROBED;
}

void cpu_context_survey(struct cpu_context *cpu_ctx)
{
    const struct cpu_env *cpu = &cpu_ctx->cpu;

    if (*cpu_ctx->owner->lent || !cpu->online)
        return;
    /* A probe costs a running process a moment, which is only worth it to check on a holder. */
    if (task_list_holds_counters(cpu_ctx->owner->tasks) && !cpu_ctx->contention.busy)
        return;
    if (!is_left_alone(cpu_ctx))
        probe(cpu_ctx);
}

/* When the next probe is due, or KERNEL_NEVER. */
static uint64_t probe_deadline(const struct cpu_context *cpu_ctx)
{
    if (!cpu_ctx->cpu.online || *cpu_ctx->owner->lent)
        return KERNEL_NEVER;
    if (cpu_ctx->must_probe)
        return 0;
    if (cpu_ctx->suspects_contention)
        return cpu_ctx->contention.next_probe;
    /*
     * What others held may be free again, and that matters as soon as something does not fit. But
     * beside a pinned process, a probe cannot tell.
     */
    if (cpu_ctx->contention.busy && !cpu_ctx->all_fit &&
        !task_list_holds_pinned(cpu_ctx->owner->tasks))
        return cpu_ctx->contention.next_probe;
    return KERNEL_NEVER;
}

/* Returns false if the CPU has no counters to divide. */
static bool begin_shares(const struct cpu_context *cpu_ctx, struct shares *shares)
{
    shares->pmu = machine_core_pmu(cpu_ctx->cpu.env->machine, cpu_ctx->cpu.id);
    if (!shares->pmu || !cpu_ctx->cpu.online)
        return false;
    shares->available = shares->pmu->counters & ~cpu_ctx->contention.held;
    shares->pmu_contexts = &cpu_ctx->pmu_contexts;
    shares->tasks = cpu_ctx->owner->tasks;
    return true;
}

static bool find_shares(struct cpu_context *cpu_ctx, struct shares *shares)
{
    if (!begin_shares(cpu_ctx, shares))
        return false;
    if (*cpu_ctx->owner->lent)
        shares->available = 0;
    cpu_ctx->all_fit =
        shares_divide(shares, PLACEMENT_KEEP_LIVE) || shares_divide(shares, PLACEMENT_AFRESH);
    return true;
}

/* Equal for cgroups that have the same events at the same level. 0 if it has none. */
static uint64_t signature_of(const struct pmu_context *pmu_ctx)
{
    const struct vcounter *vcounter;
    uint64_t hash = 0;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        const struct event_code *code = &vcounter->encoding.identity;
        uint64_t kind = event_code_kind(code) << 1 | vcounter->pinned;

        hash = random_mix(random_mix(random_mix(hash ^ kind) ^ code->config) ^ code->config1);
        hash = random_mix(hash ^ cgroup_ref_level(pmu_ctx->cgroup)) | 1;
    }
    return hash;
}

static const struct pmu_context *find_alike(const struct pmu_context *pmu_ctx, uint64_t signature)
{
    const struct pmu_context *sides[] = {pmu_ctx, pmu_ctx};

    for (size_t i = 0; i < NEIGHBOURS; i++) {
        sides[0] = sides[0] ? TAILQ_PREV(sides[0], pmu_context_list, link) : NULL;
        sides[1] = sides[1] ? TAILQ_NEXT(sides[1], link) : NULL;
        for (size_t side = 0; side < ARRAY_LENGTH(sides); side++)
            if (sides[side] && !sides[side]->needs_allocation &&
                sides[side]->allocated_for == signature)
                return sides[side];
    }
    return NULL;
}

/* The cgroup that makes a division needless for one that has just come or gone, or NULL. */
static const struct pmu_context *find_stand_in(const struct pmu_context *pmu_ctx)
{
    uint64_t signature = signature_of(pmu_ctx);
    bool comes_or_goes = (signature == 0) != (pmu_ctx->allocated_for == 0);

    /* Its descendants change their level. */
    if (!comes_or_goes || cgroup_ref_has_descendants(pmu_ctx->cgroup))
        return NULL;
    return find_alike(pmu_ctx, signature ? signature : pmu_ctx->allocated_for);
}

static void allocate(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx,
                     const struct allocation *allocation)
{
    pmu_context_allocate(pmu_ctx, allocation);
    cpu_context_follow_up(cpu_ctx, pmu_ctx);
    pmu_ctx->needs_allocation = false;
    if (pmu_ctx->cgroup)
        pmu_ctx->allocated_for = signature_of(pmu_ctx);
}

static void divide_counters(struct cpu_context *cpu_ctx)
{
    struct shares shares;
    struct pmu_context *pmu_ctx;

    cpu_ctx->tasks_fit = true;
    cpu_ctx->tasks_starve = false;
    if (!find_shares(cpu_ctx, &shares))
        return;
    if (shares_are_wanted(&shares) && probe_is_free(cpu_ctx)) {
        probe(cpu_ctx);
        find_shares(cpu_ctx, &shares);
    }
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->pmu->kind != PMU_CORE)
            continue;

        struct allocation allocation = shares_allocation(&shares, pmu_ctx);

        allocation.lent = *cpu_ctx->owner->lent;
        allocate(cpu_ctx, pmu_ctx, &allocation);
    }
    cpu_ctx->tasks_fit = *cpu_ctx->owner->lent || shares_fit_tasks(&shares);
    cpu_ctx->tasks_starve = shares_starve_tasks(&shares);
}

static bool all_have_stand_ins(const struct cpu_context *cpu_ctx)
{
    const struct pmu_context *pmu_ctx;
    bool found = false;

    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pending, pending_link) {
        if (!pmu_ctx->needs_allocation)
            continue;
        if (!find_stand_in(pmu_ctx))
            return false;
        found = true;
    }
    return found;
}

bool cpu_context_admit_pinned(struct cpu_context *cpu_ctx, struct error *error)
{
    struct shares shares;

    if (cpu_ctx->all_fit && !cpu_ctx->needs_division && all_have_stand_ins(cpu_ctx))
        return true;
    if (probe_is_free(cpu_ctx))
        probe(cpu_ctx);
    if (!begin_shares(cpu_ctx, &shares) || shares_divide(&shares, PLACEMENT_AFRESH))
        return true;
    /* So that asking again finds the counters, if their holder has left. */
    if (cpu_ctx->contention.busy)
        cpu_context_suspect(cpu_ctx);
    return shares_admit_pinned(&shares, cpu_ctx->cpu.id, error);
}

static void review(struct timer *timer)
{
    struct cpu_context *cpu_ctx = CONTAINER_OF(timer, struct cpu_context, review_timer);
    struct pmu_context *pmu_ctx;
    /* A probe disturbs exact counts, so a suspicion that had to wait must be raised afresh. */
    bool recheck = cpu_ctx->suspects_contention;

    cpu_ctx->suspects_contention = cpu_ctx->needs_retry = false;
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        if (pmu_ctx->failure)
            make_pending(cpu_ctx, pmu_ctx);
        else if (recheck && layout_holds_counters(&pmu_ctx->layout))
            pmu_context_read(pmu_ctx);
        cpu_context_follow_up(cpu_ctx, pmu_ctx);
    }
    cpu_ctx->flags |= CPU_FLAG_UNSETTLED;
    cpu_ctx->owner->take_flags(cpu_ctx->owner);
}

static void plan_review(struct cpu_context *cpu_ctx)
{
    struct loop *loop = cpu_ctx->cpu.env->loop;
    uint64_t deadline = probe_deadline(cpu_ctx);
    uint64_t retry = loop_now(loop) + RETRY_NS;

    if (cpu_ctx->needs_retry && retry < deadline)
        deadline = retry;
    if (deadline == KERNEL_NEVER)
        timer_stop(loop, &cpu_ctx->review_timer);
    else if (!cpu_ctx->review_timer.armed || deadline < cpu_ctx->review_timer.deadline)
        timer_start(loop, &cpu_ctx->review_timer, deadline, review);
}

static void apply(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx)
{
    TAILQ_REMOVE(&cpu_ctx->pending, pmu_ctx, pending_link);
    pmu_ctx->pending = false;
    if (TAILQ_EMPTY(&pmu_ctx->vcounters)) {
        remove_pmu_context(cpu_ctx, pmu_ctx);
        return;
    }
    pmu_context_apply(pmu_ctx);
    if (pmu_ctx->failure && pmu_context_is_online(pmu_ctx))
        cpu_ctx->needs_retry = true;
    cpu_context_follow_up(cpu_ctx, pmu_ctx);
}

static void allocate_to_cgroup(struct cpu_context *cpu_ctx, struct pmu_context *pmu_ctx)
{
    const struct pmu_context *stand_in = find_stand_in(pmu_ctx);

    if (stand_in)
        allocate(cpu_ctx, pmu_ctx, &stand_in->layout.allocation);
    else
        cpu_ctx->needs_division = true;
    pmu_ctx->needs_allocation = false;
}

bool cpu_context_step(struct cpu_context *cpu_ctx)
{
    struct pmu_context *first = TAILQ_FIRST(&cpu_ctx->pending);

    if (cpu_ctx->needs_division) {
        divide_counters(cpu_ctx);
        cpu_ctx->needs_division = false;
    } else if (first && first->needs_allocation) {
        allocate_to_cgroup(cpu_ctx, first);
    } else if (probe_deadline(cpu_ctx) <= loop_now(cpu_ctx->cpu.env->loop)) {
        probe(cpu_ctx);
    } else if (first) {
        apply(cpu_ctx, first);
    } else {
        plan_review(cpu_ctx);
        return true;
    }
    return false;
}

void cpu_context_follow_hotplug(struct cpu_context *cpu_ctx)
{
    struct cpu_env *cpu = &cpu_ctx->cpu;
    struct cpu_env before = *cpu;
    struct pmu_context *pmu_ctx;

    cpu->online = cpuset_has(machine_online(cpu->env->machine), cpu->id);
    if (before.online && !cpu->online)
        cpu->left_at = loop_now(cpu->env->loop);
    if (!before.online && cpu->left_at == KERNEL_NEVER)
        cpu->left_at = loop_now(cpu->env->loop);
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        pmu_context_follow_hotplug(pmu_ctx, &before);
        cpu_context_follow_up(cpu_ctx, pmu_ctx);
    }
    if (cpu->online != before.online)
        cpu_context_redivide(cpu_ctx);
}

void cpu_context_doubt_offline(struct cpu_context *cpu_ctx)
{
    if (!cpu_ctx->cpu.online)
        cpu_ctx->cpu.left_at = KERNEL_NEVER;
}

bool cpu_context_fits_tasks(const struct cpu_context *cpu_ctx)
{
    return cpu_ctx->tasks_fit;
}

bool cpu_context_starves_tasks(const struct cpu_context *cpu_ctx)
{
    return cpu_ctx->tasks_starve;
}

struct cpu_status cpu_context_status(const struct cpu_context *cpu_ctx)
{
    struct cpu_status status = {.multiplexed = !cpu_ctx->tasks_fit};
    const struct pmu_context *pmu_ctx;

    status.probed = cpu_ctx->cpu.online && cpu_ctx->contention.pause_ns;
    if (status.probed)
        status.held = cpu_ctx->contention.busy;
    TAILQ_FOREACH (pmu_ctx, &cpu_ctx->pmu_contexts, link) {
        status.allocated |= layout_counters(&pmu_ctx->layout);
        if (pmu_ctx->layout.rotation)
            status.multiplexed = true;
    }
    return status;
}
