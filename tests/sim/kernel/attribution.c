/* What the BPF program does, with its limits: charges CPU-wide events to whoever ran. */
#include "daemon/kernel/attribution.h"

#include <errno.h>
#include <stdio.h>

#include "daemon/helper/bpf/maps.h"
#include "tests/sim/kernel/state.h"

/* What the program would take on a switch. The simulation does not spend it. */
#define SWITCH_NS 400

struct sim_record {
    struct cgroup *cgroup;
    /* NULL for a cgroup's own record, and for the idle task's. */
    struct task *process;
    enum record_kind kind;
    bool uncertain;
    uint64_t span_ns;
    uint64_t unread;
    uint64_t merged_users[USER_BUCKETS / 64];
    struct sim_record *next;
    struct kernel_charge_delta deltas[];
};

struct cpu_attribution {
    struct kernel_attribution_plan plan;
    /* NULL once it is closed. */
    struct event *events[KERNEL_ATTRIBUTED_MAX];
    struct kernel_charge_delta baselines[KERNEL_ATTRIBUTED_MAX];
    /* Who the program believes to be running, and since when. */
    struct cgroup *cgroup;
    struct task *process;
    struct sim_record *current;
    uint64_t since;
    bool misses_switch;

    struct sim_record *records;
    size_t record_size;
    size_t used;
    size_t cgroup_bytes[USER_BUCKETS];
    size_t process_bytes[USER_BUCKETS];
    bool filling;
};

struct attribution {
    enum { DETACHED, LOADING, ATTACHED } state;
    uint64_t attached_at;
    uint64_t switches;
    bool failed;
    /* By their number of deltas. */
    struct sim_record *spare_records[KERNEL_ATTRIBUTED_MAX + 1];
    struct cpu_attribution cpus[];
};

/* NULL unless the CPU has an active plan. */
static struct cpu_attribution *active_on(const struct cpu *cpu)
{
    struct attribution *attribution = cpu->sim->attribution;

    if (!attribution || !attribution->cpus[cpu->index].plan.active)
        return NULL;
    return &attribution->cpus[cpu->index];
}

static size_t buffer_size(const struct kernel *sim)
{
    if (sim->machine.attribution_buffer)
        return sim->machine.attribution_buffer;
    return buffer_size_for((__u32)sim->cpu_count);
}

static struct sim_record *find_record(const struct cpu_attribution *state, enum record_kind kind,
                                      const struct cgroup *cgroup, const struct task *process)
{
    struct sim_record *record = state->records;

    while (record &&
           (record->kind != kind || record->cgroup != cgroup || record->process != process))
        record = record->next;
    return record;
}

/* `share` is the bytes of the user whom it is charged to, or NULL. NULL if there is no room. */
static struct sim_record *add_record(struct cpu *cpu, const struct sim_record *fresh, size_t size,
                                     size_t limit, size_t *share)
{
    struct kernel *sim = cpu->sim;
    struct cpu_attribution *state = active_on(cpu);
    struct sim_record **spare = &sim->attribution->spare_records[state->plan.count];
    struct sim_record *record = *spare;
    size_t delta_bytes = state->plan.count * sizeof(record->deltas[0]);
    size_t share_max = USER_SHARE(buffer_size(sim));

    if (state->used + size > limit || (share && *share + size > share_max))
        return NULL;
    state->used += size;
    if (share)
        *share += size;
    if (!state->filling &&
        (state->used > buffer_size(sim) / 2 || (share && *share > share_max / 2))) {
        state->filling = true;
        sim_post_notices(sim, KERNEL_NOTICE_ATTRIBUTION);
    }
    if (record)
        *spare = record->next;
    else
        record = arena_allocate(&sim->arena, sizeof(*record) + delta_bytes);
    *record = *fresh;
    record->next = state->records;
    memset(record->deltas, 0, delta_bytes);
    return state->records = record;
}

static size_t depth_of(const struct cgroup *cgroup)
{
    return cgroup->parent ? depth_of(cgroup->parent) + 1 : 0;
}

/* With a slash before each name. */
static size_t path_length(const struct cgroup *cgroup)
{
    return cgroup->parent ? path_length(cgroup->parent) + 1 + strlen(cgroup->name) : 0;
}

static struct sim_record *record_of(struct cpu *cpu, enum record_kind kind, struct cgroup *cgroup,
                                    size_t limit, size_t *share)
{
    struct cpu_attribution *state = active_on(cpu);
    struct sim_record *record = find_record(state, kind, cgroup, NULL);

    if (record)
        return record;
    return add_record(cpu, &(struct sim_record){.cgroup = cgroup, .kind = kind},
                      state->record_size + PATH_SIZE(path_length(cgroup)), limit, share);
}

static struct sim_record *record_of_cgroup(struct cpu *cpu, struct cgroup *cgroup)
{
    size_t size = buffer_size(cpu->sim);
    enum record_kind kind = RECORD_CGROUP;
    struct cgroup *delegated = NULL;
    struct sim_record *record = NULL;

    while (depth_of(cgroup) > RECORD_DEPTH_MAX || path_length(cgroup) >= RECORD_PATH_MAX) {
        cgroup = cgroup->parent;
        kind = RECORD_MERGED;
    }
    for (struct cgroup *each = cgroup; each->parent; each = each->parent)
        if (each->owner)
            delegated = each;
    if (!delegated)
        record = record_of(cpu, kind, cgroup, size, NULL);
    else
        record = record_of(cpu, kind, cgroup, DELEGATED_LIMIT(size),
                           &active_on(cpu)->cgroup_bytes[delegated->owner % USER_BUCKETS]);
    if (!record && delegated)
        record = record_of(cpu, RECORD_MERGED, delegated, size, NULL);
    if (!record)
        record = record_of(cpu, RECORD_MERGED, cpu->sim->root_cgroup, SIZE_MAX, NULL);
    return record;
}

static struct task *running_process(const struct cpu *cpu)
{
    return cpu->task && active_on(cpu)->plan.by_process ? cpu->task->process : NULL;
}

static struct sim_record *record_of_running(struct cpu *cpu)
{
    struct cpu_attribution *state = active_on(cpu);
    struct sim_record *of_cgroup = record_of_cgroup(cpu, cpu->cgroup);
    struct task *process = running_process(cpu);
    uid_t owner = process ? process->owner : 0;

    if (!state->plan.by_process)
        return of_cgroup;

    struct sim_record *record = find_record(state, RECORD_PROCESS, cpu->cgroup, process);

    if (!record && of_cgroup->kind != RECORD_MERGED)
        record = add_record(
            cpu,
            &(struct sim_record){.cgroup = cpu->cgroup, .process = process, .kind = RECORD_PROCESS},
            state->record_size, PROCESS_LIMIT(buffer_size(cpu->sim)),
            owner ? &state->process_bytes[owner % USER_BUCKETS] : NULL);
    if (record)
        return record;
    of_cgroup->merged_users[user_bucket_of(owner) / 64] |= UINT64_C(1)
                                                           << user_bucket_of(owner) % 64;
    return of_cgroup;
}

static struct kernel_charge_delta read_event(struct event *event)
{
    sim_update_times(event);
    return (struct kernel_charge_delta){event->totals.count, event->totals.enabled_ns,
                                        event->totals.running_ns};
}

static bool is_believed_running(const struct cpu *cpu)
{
    return active_on(cpu)->cgroup == cpu->cgroup && active_on(cpu)->process == running_process(cpu);
}

static void charge(struct cpu *cpu)
{
    struct cpu_attribution *state = active_on(cpu);
    struct sim_record *record = state->current;
    bool group_failed = false;

    if (!is_believed_running(cpu))
        record->uncertain = record_of_running(cpu)->uncertain = true;
    record->span_ns += cpu->time - state->since;
    state->since = cpu->time;
    for (size_t i = 0; i < state->plan.count; i++) {
        struct event *event = state->events[i];

        if (!state->plan.follows[i])
            group_failed = false;
        if (event && event->request.pinned && event->state != EVENT_ACTIVE)
            group_failed = true;
        if (!event || group_failed) {
            record->unread |= UINT64_C(1) << i;
            continue;
        }

        struct kernel_charge_delta now = read_event(event);

        record->deltas[i].count += now.count - state->baselines[i].count;
        record->deltas[i].enabled_ns += now.enabled_ns - state->baselines[i].enabled_ns;
        record->deltas[i].running_ns += now.running_ns - state->baselines[i].running_ns;
        state->baselines[i] = now;
    }
}

static void follow_running(struct cpu *cpu)
{
    struct cpu_attribution *state = active_on(cpu);

    state->cgroup = cpu->cgroup;
    state->process = running_process(cpu);
    state->current = record_of_running(cpu);
}

void sim_attribute_switch(struct cpu *cpu, struct task *task, struct cgroup *cgroup)
{
    struct cpu_attribution *state = active_on(cpu);

    if (!state)
        return;
    if (state->misses_switch) {
        state->misses_switch = false;
        return;
    }

    struct cpu next = *cpu;

    next.task = task;
    next.cgroup = cgroup;
    if (is_believed_running(cpu) && is_believed_running(&next))
        return;
    cpu->sim->attribution->switches++;
    charge(cpu);
    follow_running(&next);
}

void sim_miss_switch(struct kernel *sim, int cpu)
{
    sim_require_cpu(sim, cpu);
    FOR_EACH_CPU (each, sim) {
        if (sim_cpu_is_chosen(each, cpu) && active_on(each)) {
            sim_catch_up(each);
            active_on(each)->misses_switch = true;
        }
    }
}

void sim_attribute_closing(struct event *event)
{
    struct cpu *cpu = event->context->cpu;
    struct cpu_attribution *state = cpu ? active_on(cpu) : NULL;

    for (size_t i = 0; state && i < state->plan.count; i++) {
        if (state->events[i] == event) {
            sim_catch_up(cpu);
            charge(cpu);
            state->events[i] = NULL;
        }
    }
}

static char *write_path(char *to, const struct cgroup *cgroup)
{
    if (!cgroup->parent)
        return to;
    return stpcpy(stpcpy(write_path(to, cgroup->parent), "/"), cgroup->name);
}

static void visit_record(const struct sim_record *record, size_t count,
                         kernel_charge_visitor *visit, void *context)
{
    char path[RECORD_PATH_MAX + 1];
    char command[16] = "";
    struct kernel_charge charge = {
        .cgroup_id = record->cgroup->id,
        .cgroup = write_path(path, record->cgroup) == path ? "" : path + 1,
        .pid = record->kind == RECORD_PROCESS ? 0 : KERNEL_PID_MERGED,
        .command = command,
        .span_ns = record->span_ns,
        .uncertain = record->uncertain,
        .merged = record->kind == RECORD_MERGED,
        .unread = record->unread,
        .deltas = record->deltas,
    };

    memcpy(charge.merged_users, record->merged_users, sizeof(charge.merged_users));
    if (record->process) {
        charge.user_bucket = user_bucket_of(record->process->owner);
        charge.pid = record->process->id;
        charge.start_time = record->process->start_time;
        snprintf(command, sizeof(command), "job-%d", (int)charge.pid);
    }
    for (size_t i = 0; i < count; i++)
        if (record->deltas[i].running_ns < record->deltas[i].enabled_ns)
            charge.descheduled |= UINT64_C(1) << i;
    if (record->span_ns || record->uncertain)
        visit(context, &charge);
}

static void free_records(struct attribution *attribution, struct sim_record *records, size_t count)
{
    while (records) {
        struct sim_record *record = records;

        records = record->next;
        record->next = attribution->spare_records[count];
        attribution->spare_records[count] = record;
    }
}

static void adopt(struct cpu *cpu, const struct kernel_attribution_plan *plan)
{
    struct cpu_attribution *state = &cpu->sim->attribution->cpus[cpu->index];

    *state = (struct cpu_attribution){.plan = *plan,
                                      .since = cpu->time,
                                      .misses_switch = state->misses_switch,
                                      .record_size = offsetof(struct record, words),
                                      .used = sizeof(struct buffer_head)};
    if (cpu->offline)
        state->plan = (struct kernel_attribution_plan){0};
    for (size_t i = 0; i < state->plan.count; i++) {
        struct event *event = sim_find_handle(cpu->sim, plan->events[i]).event;

        if (!event || event->context->cpu != cpu || event->cgroup)
            sim_abort("handle %d is not a CPU-wide event of CPU %d", (int)plan->events[i], cpu->id);
        if (plan->follows[i] &&
            (i == 0 || (event->leader != state->events[i - 1]->leader && !event->detached)))
            sim_abort("handle %d is not in the group that it follows", (int)plan->events[i]);
        state->events[i] = event;
        state->baselines[i] = read_event(event);
        state->record_size += plan->follows[i] ? 8 : 24;
    }
    if (state->plan.active)
        follow_running(cpu);
}

int kernel_attribution_collect(struct kernel *kernel, int cpu,
                               const struct kernel_attribution_plan *next,
                               kernel_charge_visitor *visit, void *context)
{
    struct cpu *target = sim_find_cpu(kernel, cpu);
    int status = sim_begin_call(kernel);

    if (!target || !kernel->attribution || kernel->attribution->state != ATTACHED)
        sim_abort("CPU %d is collected, but attribution is not attached there", cpu);
    kernel->counts.collections++;
    sim_spend_call(kernel);
    if (status < 0)
        return status;
    sim_catch_up(target);
    if (active_on(target))
        charge(target);

    struct sim_record *records = kernel->attribution->cpus[target->index].records;
    size_t count = kernel->attribution->cpus[target->index].plan.count;

    adopt(target, next);
    for (const struct sim_record *record = records; record; record = record->next)
        visit_record(record, count, visit, context);
    free_records(kernel->attribution, records, count);
    return 0;
}

bool kernel_attribution_is_filling(struct kernel *kernel, int cpu)
{
    const struct cpu *target = sim_find_cpu(kernel, cpu);

    return target && active_on(target) && active_on(target)->filling;
}

const char *kernel_attribution_obstacle(struct kernel *kernel)
{
    if (!kernel->machine.attribution)
        return "the kernel has no BTF";
    if (kernel->machine.cgroup_v1_only)
        return "cgroup v2 is not mounted";
    if (kernel->machine.privilege == SIM_UNPRIVILEGED)
        return "the daemon has neither CAP_BPF with CAP_PERFMON, nor CAP_SYS_ADMIN";
    if (kernel->attribution && kernel->attribution->failed)
        return "the BPF program did not load";
    return NULL;
}

int kernel_attribution_start(struct kernel *kernel)
{
    if (kernel_attribution_obstacle(kernel))
        return -ENOTSUP;
    if (!kernel->attribution)
        kernel->attribution =
            arena_allocate(&kernel->arena, sizeof(struct attribution) +
                                               kernel->cpu_count * sizeof(struct cpu_attribution));

    struct attribution *attribution = kernel->attribution;

    if (attribution->state == DETACHED) {
        attribution->state = LOADING;
        kernel->counts.loads++;
        if (!kernel->loading_paused)
            sim_post_notices(kernel, KERNEL_NOTICE_ATTRIBUTION);
        return -EINPROGRESS;
    }
    if (attribution->state == ATTACHED)
        return 0;
    if (kernel->loading_paused)
        return -EINPROGRESS;

    int status = sim_begin_call(kernel);

    attribution->failed = status < 0;
    attribution->state = status < 0 ? DETACHED : ATTACHED;
    attribution->attached_at = kernel->now;
    return status;
}

void sim_pause_loading(struct kernel *sim, bool paused)
{
    sim->loading_paused = paused;
    if (!paused && sim->attribution && sim->attribution->state == LOADING)
        sim_post_notices(sim, KERNEL_NOTICE_ATTRIBUTION);
}

void kernel_attribution_stop(struct kernel *kernel)
{
    struct attribution *attribution = kernel->attribution;

    if (!attribution)
        return;
    attribution->state = DETACHED;
    attribution->switches = 0;
    for (size_t i = 0; i < kernel->cpu_count; i++) {
        free_records(attribution, attribution->cpus[i].records, attribution->cpus[i].plan.count);
        attribution->cpus[i] = (struct cpu_attribution){0};
    }
}

struct kernel_attribution_cost kernel_attribution_cost(struct kernel *kernel)
{
    const struct attribution *attribution = kernel->attribution;

    if (!attribution || attribution->state != ATTACHED)
        return (struct kernel_attribution_cost){0};
    FOR_EACH_CPU (cpu, kernel)
        sim_catch_up(cpu);
    return (struct kernel_attribution_cost){
        .switches = attribution->switches,
        .switch_ns = attribution->switches ? SWITCH_NS : 0,
        .elapsed_ns = kernel->now - attribution->attached_at,
        .map_bytes = kernel->cpu_count *
                     (sizeof(struct cpu_state) + 2 * (buffer_size(kernel) + BUFFER_SPARE)),
    };
}
