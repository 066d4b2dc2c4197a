/* What really happened, worked out from the loads alone: no event or counter takes part. */
#include <inttypes.h>

#include "tests/sim/kernel/state.h"

struct question {
    struct kernel *sim;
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
    const struct cpu *previous = NULL;
    double sum = 0;

    FOR_EACH_CPU (cpu, sim) {
        if ((scope.cpus && !cpuset_has(&cpus, cpu->id)) ||
            sim_decode(sim, cpu, code, &question.event) < 0)
            continue;
        if (question.event.driver->kind != KIND_UNCORE)
            sum += truth_on_cpu(&question, cpu);
        else if (!previous || previous->package != cpu->package)
            sum += sim_amount(sim, &cpu->span, &question.event, question.from, question.to);
        previous = cpu;
    }
    if (!previous)
        sim_abort("no CPU in the scope knows type %" PRIu32 ", config %#" PRIx64, code.type,
                  code.config);
    return sum;
}
