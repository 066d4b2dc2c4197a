/* The daemon's descriptors, and what it does with an event that is open. */
#include <errno.h>

#include "tests/sim/kernel/state.h"

int sim_check_descriptors(const struct kernel *sim)
{
    return sim->handle_count < sim->machine.descriptor_limit ? 0 : -EMFILE;
}

struct handle sim_find_handle(const struct kernel *sim, kernel_handle handle)
{
    if (handle < 0 || (size_t)handle >= sim->handle_capacity)
        return (struct handle){0};
    return sim->handles[handle];
}

static void grow_handles(struct kernel *sim)
{
    size_t capacity = sim->handle_capacity * 2 + 64;
    struct handle *handles = arena_allocate(&sim->arena, capacity * sizeof(*handles));

    if (sim->handles)
        memcpy(handles, sim->handles, sim->handle_capacity * sizeof(*handles));
    sim->handles = handles;
    sim->handle_capacity = capacity;
}

kernel_handle sim_add_handle(struct kernel *sim, struct handle handle)
{
    if (sim->handle_count == sim->handle_capacity)
        grow_handles(sim);
    while (sim->handles[sim->lowest_free].event || sim->handles[sim->lowest_free].cgroup)
        sim->lowest_free++;
    sim->handles[sim->lowest_free] = handle;
    sim->handle_count++;
    sim->counts.events += handle.event != NULL;
    return (kernel_handle)sim->lowest_free++;
}

void kernel_close(struct kernel *kernel, kernel_handle handle)
{
    struct handle open = sim_find_handle(kernel, handle);

    if (handle == KERNEL_NO_HANDLE)
        return;
    if (!open.event && !open.cgroup)
        sim_abort("handle %d is closed, but is not open", (int)handle);
    if (open.event) {
        kernel->counts.closes++;
        kernel->counts.events--;
        sim_spend_call(kernel);
        sim_attribute_closing(open.event);
        sim_destroy_event(kernel, open.event);
    }
    kernel->handles[handle] = (struct handle){0};
    kernel->handle_count--;
    if ((size_t)handle < kernel->lowest_free)
        kernel->lowest_free = (size_t)handle;
}

size_t kernel_descriptor_limit(struct kernel *kernel)
{
    return kernel->machine.descriptor_limit;
}

size_t kernel_handle_count(struct kernel *kernel)
{
    return kernel->handle_count;
}

/* On Linux, a stale handle could by now be someone else's descriptor. */
static struct event *require_event(const struct kernel *sim, kernel_handle handle)
{
    struct event *event = sim_find_handle(sim, handle).event;

    if (!event)
        sim_abort("handle %d is used, but is not an open event", (int)handle);
    return event;
}

static size_t group_size(struct event *leader)
{
    size_t size = 0;

    FOR_EACH_IN_GROUP (event, leader)
        size++;
    return size;
}

static void add_group(struct event *leader, struct kernel_group_values *out)
{
    uint64_t *value = out->values;

    sim_settle_context(leader->context);
    sim_update_times(leader);
    out->enabled_ns += leader->totals.enabled_ns + leader->heirs.enabled_ns;
    out->running_ns += leader->totals.running_ns + leader->heirs.running_ns;
    FOR_EACH_IN_GROUP (event, leader)
        *value++ += event->totals.count + event->heirs.count;
}

static int read_group(struct event *leader, struct kernel_group_values *out)
{
    struct event *copy;

    out->count = group_size(leader);
    if (out->count > KERNEL_GROUP_MAX)
        return -ENOSPC;
    out->enabled_ns = out->running_ns = 0;
    memset(out->values, 0, out->count * sizeof(out->values[0]));
    add_group(leader, out);
    /* Even where calls are free, a first read shows whether an event has found a counter. */
    if (!out->enabled_ns && leader->meaning.counters && !leader->request.disabled &&
        !leader->request.thread && !leader->cgroup) {
        out->enabled_ns = 1;
        out->running_ns = leader->state == EVENT_ACTIVE;
    }
    TAILQ_FOREACH (copy, &leader->copies, copy_link) {
        /* The group has grown since this thread inherited it. */
        if (group_size(copy) != out->count)
            return -ECHILD;
        add_group(copy, out);
    }
    return 0;
}

int kernel_event_read(struct kernel *kernel, kernel_handle event, struct kernel_group_values *out)
{
    struct event *open = require_event(kernel, event);
    int status = sim_begin_call(kernel);

    kernel->counts.reads++;
    sim_spend_call(kernel);
    if (status < 0)
        return status;
    sim_settle_context(open->context);
    return open->state == EVENT_ERROR ? -ENODATA : read_group(open->leader, out);
}

static int control(struct kernel *sim, kernel_handle handle, void (*change)(struct event *event))
{
    struct event *event = require_event(sim, handle);
    struct event *copy;
    int status = sim_begin_call(sim);

    sim->counts.ioctls++;
    sim_spend_call(sim);
    if (status < 0)
        return status;
    change(event);
    TAILQ_FOREACH (copy, &event->copies, copy_link)
        change(copy);
    return 0;
}

int kernel_event_enable(struct kernel *kernel, kernel_handle leader)
{
    return control(kernel, leader, sim_enable_event);
}

int kernel_event_disable(struct kernel *kernel, kernel_handle leader)
{
    return control(kernel, leader, sim_disable_event);
}

size_t sim_list_events(struct kernel *sim, struct sim_event *events, size_t capacity)
{
    size_t count = 0;

    for (size_t i = 0; i < sim->handle_capacity && count < capacity; i++) {
        const struct event *event = sim->handles[i].event;

        if (!event)
            continue;
        sim_settle_context(event->context);
        events[count++] = (struct sim_event){
            .handle = (kernel_handle)i,
            .request = event->request,
            .hardware = event->meaning.counters != 0,
            .enabled = event->state > EVENT_OFF && event->leader->state > EVENT_OFF,
            .running = event->state == EVENT_ACTIVE,
        };
    }
    return sim->counts.events;
}
