/*
 * The daemon writes a CPU's next plan beside the present one, and the program adopts it in the same
 * run in which it charges under the old. An event keeps its slot, and so its baseline, from plan to
 * plan.
 */
#include "daemon/kernel/plans.h"

#include <assert.h>
#include <errno.h>

#include "daemon/kernel/charges.h"
#include "daemon/kernel/state.h"

static const struct plan_event *find_event(const struct plan *plan, const kernel_handle *slots,
                                           kernel_handle event)
{
    for (size_t i = 0; i < plan->count; i++)
        if (slots[plan->events[i].slot] == event)
            return &plan->events[i];
    return NULL;
}

static void mark_slots(const struct plan *plan, bool used[EVENT_SLOTS])
{
    for (size_t i = 0; i < plan->count; i++)
        used[plan->events[i].slot] = true;
}

static void remove_unplanned(struct loading *loading, uint32_t cpu)
{
    bool used[EVENT_SLOTS] = {0};

    mark_slots(&bpf_state(loading->bpf, cpu)->plan, used);
    for (uint32_t slot = 0; slot < EVENT_SLOTS; slot++) {
        if (!used[slot] && loading->slots[cpu][slot] != KERNEL_NO_HANDLE) {
            bpf_remove_event(loading->bpf, cpu, slot);
            loading->slots[cpu][slot] = KERNEL_NO_HANDLE;
        }
    }
}

/* Writes the CPU's next plan, and puts its new events into the map. */
static int write_plan(struct kernel *kernel, uint32_t cpu,
                      const struct kernel_attribution_plan *wanted)
{
    struct cpu_state *state = bpf_state(kernel->loading.bpf, cpu);
    kernel_handle *slots = kernel->loading.slots[cpu];
    struct plan *next = &state->next;
    bool used[EVENT_SLOTS] = {0};
    __u8 free_slot = 0;

    assert(wanted->count <= PLAN_EVENTS_MAX && (wanted->active || wanted->count == 0));
    mark_slots(&state->plan, used);
    *next = (struct plan){.active = wanted->active,
                          .by_process = wanted->by_process,
                          .count = (__u32)wanted->count,
                          .words = (__u32)wanted->count};
    for (size_t i = 0; i < wanted->count; i++) {
        const struct plan_event *old = find_event(&state->plan, slots, wanted->events[i]);
        struct plan_event *event = &next->events[i];

        event->role = PLAN_FOLLOWER;
        if (i == 0 || !wanted->follows[i]) {
            event->role = PLAN_FIRST_OF_GROUP;
            next->words += 2;
        }
        event->times = (__u8)(next->words - 2);
        if (old) {
            event->slot = old->slot;
            event->lacks = old->role == PLAN_FIRST_OF_GROUP || event->role == PLAN_FOLLOWER
                               ? LACKS_NOTHING
                               : LACKS_TIMES;
            continue;
        }
        while (used[free_slot])
            free_slot++;
        event->slot = free_slot++;
        event->lacks = LACKS_ALL;
        if (!lingering_expect(&kernel->lingering, wanted->events[i], (int)cpu))
            return -ENOMEM;

        int status = bpf_insert_event(kernel->loading.bpf, cpu, event->slot, wanted->events[i]);

        if (status < 0)
            return status;
        slots[event->slot] = wanted->events[i];
    }
    return 0;
}

/*
 * Nothing runs on an offline CPU, but it may come online at any time. So its plan is made inactive
 * first, and only if it is still offline after that is its state the daemon's to change.
 */
static int swap_buffers(struct bpf *bpf, uint32_t cpu)
{
    struct cpu_state *state = bpf_state(bpf, cpu);
    int status = bpf_collect(bpf, cpu, COLLECT_OTHER_BUFFER);

    if (status != -ENXIO)
        return status;
    __atomic_store_n(&state->plan.active, false, __ATOMIC_SEQ_CST);
    if (bpf_collect(bpf, cpu, COLLECT_OTHER_BUFFER) < 0) {
        state->plan = (struct plan){0};
        state->filling = false;
    }
    return 0;
}

int kernel_attribution_collect(struct kernel *kernel, int cpu,
                               const struct kernel_attribution_plan *next,
                               kernel_charge_visitor *visit, void *context)
{
    struct loading *loading = &kernel->loading;

    assert(loading->bpf && cpu >= 0 && (uint32_t)cpu < loading->cpus);

    struct cpu_state *state = bpf_state(loading->bpf, (uint32_t)cpu);
    const struct plan old = state->plan;
    uint32_t filled = state->buffer;

    if (!old.active && !next->active)
        return 0;

    int status = write_plan(kernel, (uint32_t)cpu, next);

    if (status == 0) {
        charges_reset(bpf_buffer(loading->bpf, filled ^ 1), &state->next, state->root_id);
        status = swap_buffers(loading->bpf, (uint32_t)cpu);
    }
    remove_unplanned(loading, (uint32_t)cpu);
    bpf_drop_wakeups(loading->bpf);
    if (status == 0 && old.active)
        charges_visit(bpf_buffer(loading->bpf, filled), &old, visit, context);
    return status;
}

bool kernel_attribution_is_filling(struct kernel *kernel, int cpu)
{
    const struct loading *loading = &kernel->loading;

    if (!loading->bpf || (uint32_t)cpu >= loading->cpus)
        return false;
    return __atomic_load_n(&bpf_state(loading->bpf, (uint32_t)cpu)->filling, __ATOMIC_RELAXED);
}

/* Records keep their layout, so the event stays in the plan as closed. */
void plans_remove_event(struct kernel *kernel, int cpu, kernel_handle event)
{
    struct loading *loading = &kernel->loading;

    if (!loading->bpf)
        return;

    struct cpu_state *state = bpf_state(loading->bpf, (uint32_t)cpu);
    const struct plan_event *closing = find_event(&state->plan, loading->slots[cpu], event);
    struct plan *next = &state->next;

    if (!closing)
        return;

    size_t index = (size_t)(closing - state->plan.events);
    size_t heir = index + 1;

    assert(index < PLAN_EVENTS_MAX);
    *next = state->plan;
    for (size_t i = 0; i < next->count; i++)
        next->events[i].lacks = LACKS_NOTHING;
    while (heir < next->count && next->events[heir].role == PLAN_CLOSED)
        heir++;
    if (closing->role == PLAN_FIRST_OF_GROUP && heir < next->count &&
        next->events[heir].role == PLAN_FOLLOWER) {
        next->events[heir].role = PLAN_FIRST_OF_GROUP;
        next->events[heir].lacks = LACKS_TIMES;
    }
    next->events[index].role = PLAN_CLOSED;
    next->closed |= UINT64_C(1) << index;
    /* On an offline CPU the plan stays, and the event's next reading fails instead. */
    bpf_collect(loading->bpf, (uint32_t)cpu, COLLECT_SAME_BUFFER);
    bpf_remove_event(loading->bpf, (uint32_t)cpu, closing->slot);
    loading->slots[cpu][closing->slot] = KERNEL_NO_HANDLE;
}
