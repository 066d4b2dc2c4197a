/* What really happened, worked out from the loads alone: no event or counter takes part. */
#include <inttypes.h>
#include <limits.h>

#include "tests/sim/kernel/state.h"

struct question {
    const struct kernel *sim;
    struct meaning event;
    const char *cgroup;
    const struct task *process;
    uint64_t from;
    uint64_t to;
};

static bool is_in_family(const struct task *task, const struct task *process)
{
    for (task = task ? task->process : NULL; task; task = task->parent) {
        if (task == process)
            return true;
    }
    return false;
}

static bool is_asked_about(const struct question *question, const struct load *load)
{
    const struct cgroup *cgroup = load && load->cgroup ? load->cgroup : question->sim->root_cgroup;

    if (load && load->is_offline)
        return false;
    if (question->process && !(load && is_in_family(load->task, question->process)))
        return false;
    return !question->cgroup || sim_cgroup_has_prefix(cgroup, question->cgroup);
}

static double truth_on_cpu(const struct question *question, const struct cpu *cpu)
{
    double sum = 0;

    for (uint64_t time = question->from; time < question->to;) {
        struct span span = sim_span_at(cpu->loads, time);
        uint64_t end = span.until < question->to ? span.until : question->to;

        if (is_asked_about(question, span.load))
            sum += sim_amount(question->sim, &span, &question->event, time, end);
        time = end;
    }
    return sum;
}

/* The work of one CPU's loads that a rate describes, in both modes. */
static struct meaning work_on_cpu(const struct cpu *cpu, const struct event_rate *rate,
                                  uint64_t key)
{
    const struct driver *core = cpu->sim->model->cores[cpu->type];

    return (struct meaning){.driver = core ? core : &sim_software,
                            .nature = sim_rate_counts_slots(rate) ? NATURE_SLOTS : NATURE_WORK,
                            .key = key,
                            .kernel_rate = CYCLES_PER_NS,
                            .idle_rate = CYCLES_PER_NS,
                            .rate = rate};
}

double sim_package_amount(const struct cpu *cpu, const struct meaning *event, uint64_t from,
                          uint64_t to)
{
    struct question question = {.sim = cpu->sim, .from = from, .to = to};
    double sum = sim_amount(cpu->sim, &cpu->span, event, from, to);

    if (event->nature != NATURE_TRAFFIC)
        return sum;
    FOR_EACH_CPU (other, cpu->sim) {
        if (other->package != cpu->package)
            continue;
        question.event = work_on_cpu(other, event->rate, event->key);
        sum += truth_on_cpu(&question, other);
    }
    return sum;
}

static struct question pose(struct kernel *sim, struct sim_scope scope)
{
    struct question question = {
        .sim = sim,
        .cgroup = scope.cgroup,
        .process = scope.process ? sim_find_task(sim, scope.process) : NULL,
        .from = scope.from > sim->start ? scope.from : sim->start,
        .to = scope.to ? scope.to : sim->now,
    };

    if (scope.process && !question.process)
        sim_abort("there never was a process %d", (int)scope.process);
    if (question.to > sim->now || question.from > question.to)
        sim_abort("the truth is only known from the start until now");
    return question;
}

double sim_truth(struct kernel *sim, struct event_code code, struct sim_scope scope)
{
    struct question question = pose(sim, scope);
    struct cpuset cpus = sim_parse_cpus(scope.cpus);
    unsigned last_package = UINT_MAX;
    double sum = 0;

    FOR_EACH_CPU (cpu, sim) {
        if ((scope.cpus && !cpuset_has(&cpus, cpu->id)) ||
            sim_decode(sim, cpu, code, &question.event) < 0)
            continue;
        if (question.event.driver->kind != KIND_UNCORE)
            sum += truth_on_cpu(&question, cpu);
        else if (cpu->package != last_package)
            sum += sim_package_amount(cpu, &question.event, question.from, question.to);
        last_package = cpu->package;
    }
    if (last_package == UINT_MAX)
        sim_abort("no CPU in the scope knows type %" PRIu32 ", config %#" PRIx64, code.type,
                  code.config);
    return sum;
}

static double true_quantity(struct kernel *sim, struct sim_scope scope, enum quantity quantity)
{
    struct question question = pose(sim, scope);
    struct cpuset cpus = sim_parse_cpus(scope.cpus);
    double sum = 0;

    FOR_EACH_CPU (cpu, sim) {
        struct event_rate rate = {.terms = {{quantity, 1}}};

        if (scope.cpus && !cpuset_has(&cpus, cpu->id))
            continue;
        question.event = work_on_cpu(cpu, &rate, KEY_INSTRUCTIONS);
        /* The types of core of a hybrid CPU differ in width. */
        if (quantity & ALL_SLOTS && question.event.driver->slots)
            rate.terms[0].factor = question.event.driver->slots;
        sum += truth_on_cpu(&question, cpu);
    }
    return sum;
}

struct sim_breakdown sim_true_breakdown(struct kernel *sim, struct sim_scope scope)
{
    struct sim_breakdown breakdown = {.flops = true_quantity(sim, scope, FLOPS),
                                      .llc_misses = true_quantity(sim, scope, LLC_MISSES)};
    double slots = true_quantity(sim, scope, OWN_SLOTS);

    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++)
        breakdown.shares[slot] = true_quantity(sim, scope, (enum quantity)(1 << slot)) / slots;
    return breakdown;
}
