/* Events that are not the daemon's: other programs', and the NMI watchdog's. */
#include "tests/sim/kernel/state.h"

struct competitor {
    unsigned number;
    uint64_t since;
    /* Its events, `size` for each CPU that it is on, each group's leader first. */
    struct event **events;
    size_t count;
    unsigned size;
    struct competitor *next;
};

static const struct event_code cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
static const struct event_code misses = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CACHE_MISSES};

static struct event *open_foreign(struct cpu *cpu, struct event_code code, struct event *leader,
                                  bool pinned)
{
    const struct kernel_event_request request = {
        .code = code, .cpu = cpu->id, .cgroup = KERNEL_NO_HANDLE, .pinned = pinned && !leader};
    struct event *event = NULL;
    int status = sim_open_event(cpu->sim, &request, leader, &event);

    if (status < 0)
        sim_abort("a competitor's event does not open on CPU %d: %s", cpu->id, strerror(-status));
    return event;
}

void sim_start_watchdog(struct cpu *cpu)
{
    if (cpu->watchdog)
        sim_destroy_event(cpu->sim, cpu->watchdog);
    if (cpu->sim->machine.nmi_watchdog && cpu->sim->model->cores[0])
        cpu->watchdog = open_foreign(cpu, cycles, NULL, true);
}

/* An event that runs on every general counter, and on no fixed one. */
static struct event_code filler(const struct kernel *sim)
{
    const struct driver *core = sim->model->cores[0];

    if (core && (core->family == FAMILY_MIPS || core->family == FAMILY_POWER))
        return cycles;
    return misses;
}

static void open_group(struct competitor *competitor, struct cpu *cpu, struct event_code code,
                       bool pinned)
{
    struct event *leader = NULL;

    for (unsigned i = 0; i < competitor->size; i++) {
        struct event *event = open_foreign(cpu, code, leader, pinned);

        competitor->events[competitor->count++] = event;
        leader = event->leader;
    }
}

unsigned sim_add_competitor(struct kernel *sim, struct sim_competitor competitor)
{
    struct competitor *added = arena_allocate(&sim->arena, sizeof(*added));

    sim_require_cpu(sim, competitor.cpu);
    *added = (struct competitor){.number = ++sim->last_number,
                                 .since = sim->now,
                                 .size = competitor.events ? competitor.events : 1,
                                 .next = sim->competitors};
    added->events = arena_allocate(&sim->arena, sim->cpu_count * added->size * sizeof(void *));
    sim->competitors = added;
    FOR_EACH_CPU (cpu, sim) {
        if (sim_cpu_is_chosen(cpu, competitor.cpu))
            open_group(added, cpu, competitor.code ? *competitor.code : filler(sim),
                       competitor.pinned);
    }
    return added->number;
}

static struct competitor **find_competitor(struct kernel *sim, unsigned number)
{
    struct competitor **place = &sim->competitors;

    while (*place && (*place)->number != number)
        place = &(*place)->next;
    if (!*place)
        sim_abort("there is no competitor %u", number);
    return place;
}

void sim_remove_competitor(struct kernel *sim, unsigned competitor)
{
    struct competitor **place = find_competitor(sim, competitor);

    while ((*place)->count)
        sim_destroy_event(sim, (*place)->events[--(*place)->count]);
    *place = (*place)->next;
}

double sim_competitor_coverage(struct kernel *sim, unsigned competitor)
{
    const struct competitor *found = *find_competitor(sim, competitor);
    uint64_t running_ns = 0;
    uint64_t span_ns = 0;

    for (size_t i = 0; i < found->count; i += found->size) {
        sim_settle_context(found->events[i]->context);
        sim_update_times(found->events[i]);
        running_ns += found->events[i]->totals.running_ns;
        span_ns += sim->now - found->since;
    }
    if (!span_ns)
        sim_abort("a competitor has no coverage until time has passed");
    return (double)running_ns / (double)span_ns;
}
