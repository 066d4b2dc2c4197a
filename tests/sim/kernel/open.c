/* perf_event_open(): what it refuses, and where it puts the rest. */
#include <errno.h>
#include <unistd.h>

#include "tests/sim/kernel/state.h"

/* Whether a driver's check of a group finds room for one more of its events. */
static bool passes_check(struct assignment *assignment, const struct event *event,
                         const struct driver *driver)
{
    /* The MIPS driver looks for a counter for software events too, and finds none. */
    if (event->meaning.driver->kind == KIND_SOFTWARE)
        return driver->family != FAMILY_MIPS;
    if (event->meaning.driver != driver)
        return false;
    /* The Arm driver overlooks disabled events. */
    if (driver->family == FAMILY_ARM && event->state <= EVENT_OFF &&
        !(event->state == EVENT_OFF && event->request.enable_on_exec))
        return true;
    return sim_assign(assignment, &event->meaning);
}

static bool fits_group(const struct event *event, struct event *leader)
{
    const struct driver *driver = event->meaning.driver;
    struct assignment assignment = {0};

    if (driver->kind == KIND_SOFTWARE || driver->family == FAMILY_XTENSA ||
        driver->family == FAMILY_RISCV)
        return true;
    if (driver->kind == KIND_UNCORE) {
        FOR_EACH_IN_GROUP (other, leader) {
            if (other->meaning.driver->kind != KIND_SOFTWARE && other->meaning.driver != driver)
                return false;
        }
        return true;
    }
    FOR_EACH_IN_GROUP (other, leader) {
        if (!passes_check(&assignment, other, driver))
            return false;
    }
    return passes_check(&assignment, event, driver);
}

static bool may_join(const struct event *event, const struct context *context)
{
    struct event *leader = event->leader;

    return leader == leader->leader && !event->request.pinned && leader->cgroup == event->cgroup &&
           leader->context->cpu == context->cpu && leader->context->task == context->task &&
           fits_group(event, leader);
}

static int find_task_context(struct kernel *sim, struct event *event, struct context **out)
{
    struct task *task = sim_find_task(sim, event->request.thread);

    if (event->request.cpu != -1 || event->request.cgroup != KERNEL_NO_HANDLE)
        sim_abort("a thread's event can have neither a CPU nor a cgroup");
    if (!task || task->state != TASK_ALIVE)
        return -ESRCH;

    int status = sim_decode(sim, NULL, event->request.code, &event->meaning);

    if (status < 0)
        return status;
    *out = &task->contexts[event->meaning.driver->kind];
    return event->meaning.driver->kind == KIND_UNCORE ? -EINVAL : 0;
}

static int find_cgroup(struct kernel *sim, struct event *event)
{
    if (event->request.cgroup == KERNEL_NO_HANDLE)
        return 0;
    event->cgroup = sim_find_handle(sim, event->request.cgroup).cgroup;
    if (!event->cgroup)
        return -EBADF;
    if (event->meaning.driver->kind == KIND_UNCORE)
        return -EINVAL;
    return event->cgroup->removed ? -ENOENT : 0;
}

static int find_cpu_context(struct kernel *sim, struct event *event, struct context **out)
{
    struct cpu *cpu = sim_find_cpu(sim, event->request.cpu);

    if (!cpu)
        return event->request.cpu < 0 || event->request.cpu > sim->cpus[sim->cpu_count - 1].id
                   ? -EINVAL
                   : -ENODEV;

    int status = sim_decode(sim, cpu, event->request.code, &event->meaning);

    if (status < 0)
        return status;
    /* An Intel hybrid PMU forgets its offline CPUs. */
    if (cpu->offline)
        return event->meaning.driver->hybrid ? -ENOENT : -ENODEV;
    /* Whichever CPU is named, the event counts the whole package. */
    if (event->meaning.driver->kind == KIND_UNCORE)
        cpu = sim_uncore_reader(sim, cpu->package);
    *out = &cpu->contexts[event->meaning.driver->kind];
    return find_cgroup(sim, event);
}

static bool is_clock(const struct event *event)
{
    return event->meaning.driver == &sim_software && event->meaning.nature == NATURE_CLOCK;
}

static bool starts_at_once(const struct event *event)
{
    const struct cpu *cpu = sim_running_on(event->context);

    if (!cpu || event->detached || event->state == EVENT_OFF || event->leader->state <= EVENT_OFF)
        return false;
    /* Newer kernels leave such a member waiting until its group is next scheduled. */
    if (event->context->kind == KIND_SOFTWARE && is_clock(event) != is_clock(event->leader))
        return false;
    return !event->cgroup || sim_cgroup_is_within(cpu->cgroup, event->cgroup);
}

/* A topdown-* event is a share of its leader's slots, in the modes that the leader counts. */
static bool follow_slots(struct event *event)
{
    const struct event *leader = event->leader;

    if (!leader || leader->meaning.topdown != TOPDOWN_SLOTS)
        return false;
    event->meaning.user_rate = leader->meaning.user_rate;
    event->meaning.kernel_rate = leader->meaning.kernel_rate;
    event->meaning.idle_rate = leader->meaning.idle_rate;
    return true;
}

int sim_open_event(struct kernel *sim, const struct kernel_event_request *request,
                   struct event *leader, struct event **out)
{
    struct event event = {.request = *request,
                          .state = request->disabled ? EVENT_OFF : EVENT_INACTIVE,
                          .leader = leader};
    struct context *context = NULL;
    int status = request->thread ? find_task_context(sim, &event, &context)
                                 : find_cpu_context(sim, &event, &context);

    if (status < 0)
        return status;
    if (event.meaning.topdown == TOPDOWN_METRIC && !follow_slots(&event))
        return -EINVAL;
    sim_settle_context(context);
    if (leader && (!may_join(&event, context) || (context->task && context->task->restless)))
        return -EINVAL;
    /* A software group follows its first hardware member; a software member follows its group. */
    if (leader && leader->context->kind == KIND_SOFTWARE && context != leader->context)
        sim_move_group(leader, context);
    *out = sim_create_event(sim, &event, leader ? leader->context : context);
    if (starts_at_once(*out))
        sim_reschedule((*out)->context, priority_of(*out));
    return 0;
}

static bool is_permitted(const struct kernel *sim, const struct kernel_event_request *request)
{
    const struct task *task = sim_find_task(sim, request->thread);
    int paranoid = sim->machine.paranoid;

    if (sim->machine.privilege == SIM_SYS_ADMIN)
        return true;
    if (sim->machine.privilege == SIM_PERFMON || paranoid >= 3)
        return paranoid < 3;
    if (!request->thread)
        return paranoid < 1;
    return (paranoid < 2 || request->code.exclude_kernel) &&
           (!task || task->process->owner == geteuid());
}

kernel_handle kernel_event_open(struct kernel *kernel, const struct kernel_event_request *request)
{
    struct event *leader = sim_find_handle(kernel, request->leader).event;
    struct event *event = NULL;
    int status = sim_begin_call(kernel);

    kernel->counts.opens++;
    sim_spend_call(kernel);
    if (status < 0)
        return status;
    if (!is_permitted(kernel, request))
        return -EACCES;
    if (request->leader != KERNEL_NO_HANDLE && !leader)
        return -EBADF;
    status = sim_check_descriptors(kernel);
    if (status == 0)
        status = sim_open_event(kernel, request, leader, &event);
    return status < 0 ? status : sim_add_handle(kernel, (struct handle){.event = event});
}
