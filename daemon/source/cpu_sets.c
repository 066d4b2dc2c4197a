#include "daemon/source/cpu_sets.h"

#include <assert.h>

#include "base/array.h"

/* `peers` is room for the CPUs that decide which one counts an uncore event. */
static struct counter_target target_at(const struct cpu_sets *sets, size_t index,
                                       struct cpuset *peers)
{
    const struct cpu_list *cpus = &sets->source->context->cpus;
    struct counter_target target = {
        .cpu = (int)cpus->rows[index]->id,
        .cgroup_ref = sets->cgroup,
        .company = &cpus->members,
        .late = index >= cpus->first_count,
    };

    if (cpus->count > cpus->first_count) {
        size_t count = target.late ? index : cpus->first_count;

        *peers = (struct cpuset){0};
        for (size_t i = 0; i < count; i++)
            cpuset_add(peers, (int)cpus->rows[i]->id);
        target.company = peers;
    }
    return target;
}

bool cpu_sets_add_cost(const struct cpu_sets *sets, struct cpu_sets_cost *cost)
{
    const struct source_context *context = sets->source->context;
    struct scheduler *scheduler = context->sources->scheduler;
    struct cpuset peers;

    if (cost->cpus == context->cpus.count)
        return false;

    struct counter_target target = target_at(sets, cost->cpus++, &peers);

    cost->added += counter_set_cost(scheduler, context->events, &target, false);
    cost->alone += counter_set_cost(scheduler, context->events, &target, true);
    return true;
}

static bool open_next(struct cpu_sets *sets, struct error *error)
{
    const struct source_context *context = sets->source->context;
    struct cpuset peers;
    struct counter_target target = target_at(sets, sets->count, &peers);

    if (!ARRAY_RESERVE(sets->sets, sets->count))
        return FAIL_MEMORY(error);
    sets->sets[sets->count] =
        counter_set_open(context->sources->scheduler, context->events, &target, error);
    if (!sets->sets[sets->count])
        return false;
    /* While the session opens, attribution waits for the aligning. */
    if (sets->listener && sets->source->state == SOURCE_COUNTING &&
        !counter_set_attribute(sets->sets[sets->count], sets->listener)) {
        counter_set_close(sets->sets[sets->count]);
        return FAIL_MEMORY(error);
    }
    sets->count++;
    sets->starting = true;
    sets->handles_before = kernel_handle_count(context->sources->kernel);
    return true;
}

static bool start_last(struct cpu_sets *sets, struct error *error)
{
    struct source_context *context = sets->source->context;
    enum progress progress = counter_set_start(sets->sets[sets->count - 1], error);
    size_t handles = kernel_handle_count(context->sources->kernel);

    sets->starting = progress == PROGRESS_MORE;
    if (progress != PROGRESS_DONE || sets->source->state == SOURCE_COUNTING)
        return progress != PROGRESS_FAILED;
    /* Other sessions that were opening at the same time may have used up the budget. */
    if (handles > sets->handles_before &&
        handles > scheduler_descriptor_budget(context->sources->scheduler))
        return fd_charge_take(&context->charge, handles - sets->handles_before, 0,
                              context->charge.amount, error);
    return true;
}

enum progress cpu_sets_attach(struct cpu_sets *sets, struct error *error)
{
    bool may_fail = !sets->established || sets->source->state != SOURCE_COUNTING;

    if (sets->starting) {
        if (!start_last(sets, error) && may_fail)
            return PROGRESS_FAILED;
        return PROGRESS_MORE;
    }
    if (sets->count == sets->source->context->cpus.count) {
        sets->established = true;
        return PROGRESS_DONE;
    }
    if (open_next(sets, error))
        return PROGRESS_MORE;
    if (may_fail)
        return PROGRESS_FAILED;
    source_retry_later(sets->source);
    return PROGRESS_DONE;
}

enum progress cpu_sets_align(struct cpu_sets *sets)
{
    struct error ignored;

    if (sets->aligned == sets->count)
        return PROGRESS_DONE;
    if (counter_set_start(sets->sets[sets->aligned], &ignored) != PROGRESS_MORE)
        sets->aligned++;
    return PROGRESS_MORE;
}

enum progress cpu_sets_start(struct cpu_sets *sets, struct error *error)
{
    struct source_context *context = sets->source->context;

    if (sets->phase == CPU_SETS_ALIGNING) {
        if (sets->listener && sets->aligned < sets->count &&
            !counter_set_attribute(sets->sets[sets->aligned], sets->listener)) {
            (void)FAIL_MEMORY(error);
            return PROGRESS_FAILED;
        }
        return cpu_sets_align(sets);
    }
    if (!cpu_list_update(&context->cpus, error))
        return PROGRESS_FAILED;
    if (sets->phase == CPU_SETS_COSTING) {
        if (cpu_sets_add_cost(sets, &sets->cost))
            return PROGRESS_MORE;
        if (!fd_charge_take(&context->charge, sets->cost.added, 0, sets->cost.alone, error))
            return PROGRESS_FAILED;
        sets->phase = CPU_SETS_ATTACHING;
    }

    enum progress progress = cpu_sets_attach(sets, error);

    if (progress != PROGRESS_DONE)
        return progress;
    sets->phase = CPU_SETS_ALIGNING;
    return PROGRESS_MORE;
}

bool cpu_sets_reconcile(struct cpu_sets *sets)
{
    struct error ignored;

    if (!cpu_list_update(&sets->source->context->cpus, &ignored))
        source_retry_later(sets->source);
    return cpu_sets_attach(sets, &ignored) == PROGRESS_MORE;
}

bool cpu_sets_drain(struct cpu_sets *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        if (counter_set_drain(sets->sets[sets->next_drained++ % sets->count]))
            return true;
    return false;
}

void cpu_sets_mark_present(const struct cpu_sets *sets, struct snapshot *snapshot)
{
    const struct cpu_list *cpus = &sets->source->context->cpus;

    for (size_t i = 0; i < sets->count; i++)
        counter_set_mark_present(sets->sets[i], snapshot_row(snapshot, cpus->rows[i]->index));
}

static void move_counts(const struct counter_set *set, struct row *row, size_t columns)
{
    counter_set_add_to(set, row->counts);
    for (size_t i = 0; i < columns; i++)
        total_freeze(&row->counts[i]);
}

void cpu_sets_retire_one(struct cpu_sets *sets, struct row *row)
{
    const struct source_context *context = sets->source->context;
    uint64_t now = loop_now(context->sources->loop);

    assert(sets->count > 0);

    struct counter_set *set = sets->sets[--sets->count];

    while (counter_set_refresh(set, now))
        continue;
    move_counts(set, row, context->rows.columns);
    move_counts(set, context->cpus.rows[sets->count], context->rows.columns);
    counter_set_close(set);
}

void cpu_sets_free(struct cpu_sets *sets)
{
    while (sets->count)
        counter_set_close(sets->sets[--sets->count]);
    free(sets->sets);
}

/* All readers share one position, and each goes on until a whole lap finds nothing too old. */
bool cpu_sets_refresh(struct cpu_sets *sets, uint64_t not_before)
{
    for (size_t i = 0; i < sets->count; i++, sets->next_read++) {
        if (sets->next_read >= sets->count)
            sets->next_read = 0;
        if (counter_set_refresh(sets->sets[sets->next_read], not_before))
            return true;
    }
    sets->next_read = 0;
    return false;
}

size_t cpu_sets_note_read_times(const struct cpu_sets *sets, struct read_times *times)
{
    for (size_t i = 0; i < sets->count; i++)
        counter_set_note_read_times(sets->sets[i], times);
    return sets->count;
}

void cpu_sets_add_to(const struct cpu_sets *sets, const struct row *row, struct snapshot *snapshot)
{
    const struct cpu_list *cpus = &sets->source->context->cpus;

    for (size_t i = 0; i < sets->count; i++) {
        counter_set_add_to(sets->sets[i], snapshot_row(snapshot, cpus->rows[i]->index));
        if (row)
            counter_set_add_to(sets->sets[i], snapshot_row(snapshot, row->index));
    }
}
