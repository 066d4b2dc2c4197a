#include "daemon/session/admission.h"

#include <errno.h>

bool session_check_cgroup(const char *pattern, struct error *error)
{
    return pattern_check(pattern, error);
}

static bool check_rights(const struct session_request *request, struct error *error)
{
    const struct selection *selection = request->selection;

    if (request->client.administrator)
        return true;
    if (request->target.processes)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "only an administrator may count by process; count a `pid` of your own");
    if (request->pinned)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "only an administrator may pin events; leave out `pinned`");
    for (size_t i = 0; i < selection->event_count; i++) {
        const struct selected_event *event = &selection->events[i];
        const struct pmu *pmu = event->part_count ? event->parts[0].pmu : NULL;

        if (pmu && pmu->kind != PMU_CORE && pmu->kind != PMU_SOFTWARE)
            return FAIL(error, ERROR_PERMISSION_DENIED,
                        "\"%.100s\" is an event of the PMU %s, and only an administrator may count "
                        "more than core and software events; ask one for a standing session",
                        event->name, pmu->name);
    }
    return true;
}

static bool check_pid(const struct sources *sources, const struct session_request *request,
                      struct error *error)
{
    struct kernel_task client = {.nested_namespace = true};
    int status = 0;

    if (request->client.pid)
        status = kernel_task_describe(sources->kernel, request->client.pid, &client);
    if (request->target.cpus || request->target.cgroup_count)
        return FAIL(error, ERROR_INVALID,
                    "a process is counted wherever it runs; give `pid` without `cpus` or `cgroup`");
    if (status == -EXDEV)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the daemon's /proc belongs to another pid namespace; mount its own");
    if (status < 0 && status != -ESRCH)
        return FAIL(error, ERROR_FAULT, "cannot inspect the client: %s", strerror(-status));
    if (!request->client.sent_pidfds && (status < 0 || client.nested_namespace))
        return FAIL(
            error, ERROR_PERMISSION_DENIED,
            "this client is not in the daemon's pid namespace, so its pids would name other "
            "processes; send pidfds for them, which for threads needs Linux 6.9, or count a "
            "cgroup");
    return true;
}

static bool check_cpus(const struct sources *sources, const struct session_request *request,
                       struct error *error)
{
    const struct cpuset *online = machine_online(sources->machine);
    CLEANUP(buffer_free) struct buffer absent_text = {0};
    CLEANUP(buffer_free) struct buffer online_text = {0};
    struct cpuset absent = *request->target.cpus;

    if (!cpuset_count(&absent))
        return FAIL(error, ERROR_INVALID, "the CPU list is empty; leave it out to count on all");
    cpuset_subtract(&absent, online);
    if (request->standing || !cpuset_count(&absent))
        return true;
    cpuset_format(&absent, &absent_text);
    cpuset_format(online, &online_text);
    return FAIL(error, ERROR_NO_SUCH_TARGET,
                "CPU %.100s is offline or does not exist; choose from the online CPUs, %.300s",
                buffer_text(&absent_text), buffer_text(&online_text));
}

/* A glob may match nothing yet, but a plain path that is not there is a mistake. */
static bool check_cgroup(const struct sources *sources, const char *pattern, bool standing,
                         struct error *error)
{
    if (!pattern_check(pattern, error))
        return false;

    CLEANUP(free_pointer) char *path = pattern_normalise(pattern_is_glob(pattern) ? "/" : pattern);
    struct kernel_cgroup cgroup;
    int status = path ? kernel_cgroup_describe(sources->kernel, path, &cgroup) : -ENOMEM;

    if (status < 0 && !standing)
        return cgroup_explain(-status, pattern, error);
    return true;
}

static bool runs_on(const struct selected_event *event, const struct cpuset *cpus)
{
    for (size_t i = 0; i < event->part_count; i++) {
        const struct pmu *pmu = event->parts[i].pmu;

        if (pmu->kind != PMU_CORE && pmu->kind != PMU_UNCORE)
            return true;
        CPUSET_FOREACH (cpu, cpus) {
            if (cpuset_has(&pmu->cpus, cpu))
                return true;
            if (pmu->kind == PMU_UNCORE && pmu_first_in_unit(pmu, &pmu->cpus, cpu) >= 0)
                return true;
        }
    }
    return false;
}

static const char *file_event_reason(const struct session_target *target,
                                     const struct selected_event *event)
{
    if (!target->tasks.count && !target->cgroup_count)
        return NULL;
    if (selected_event_is_level(event))
        return "it is that of a whole package, not of a process or cgroup; read it on CPUs";
    return "it is that of whole CPUs; for a process or cgroup, count task-clock";
}

static const char *target_reason(const struct sources *sources,
                                 const struct session_request *request,
                                 const struct selected_event *event)
{
    const struct session_target *target = &request->target;
    struct kernel_cgroup root;

    if (event->file != FILE_EVENT_NONE)
        return file_event_reason(target, event);
    if ((target->tasks.count || target->cgroup_count) && event->parts[0].pmu->kind == PMU_UNCORE)
        return "it counts for a whole package, not for a process or cgroup; count it on CPUs";
    if (target->cpus && !request->standing && !runs_on(event, target->cpus)) {
        if (event->parts[0].pmu->kind == PMU_UNCORE)
            return "its PMU serves none of the session's CPUs";
        return "none of the session's CPUs is of the type that has it";
    }
    if (request->standing && target->cgroup_count &&
        kernel_cgroup_describe(sources->kernel, "", &root) == -ENOTSUP)
        return "cgroup v2 is not mounted, and cgroup v1 cannot be counted";
    return NULL;
}

static bool check_events(const struct sources *sources, const struct session_request *request,
                         struct error *error)
{
    struct selection *selection = request->selection;
    bool countable = false;

    for (size_t i = 0; i < selection->event_count; i++) {
        struct selected_event *event = &selection->events[i];

        if (event->reason)
            continue;

        const char *reason = target_reason(sources, request, event);

        if (!reason)
            countable = true;
        else if (!(event->reason = strdup(reason)))
            return FAIL_MEMORY(error);
    }
    /* A metric may need no event, as one of the duration alone does. */
    for (size_t i = 0; i < selection->metric_count; i++)
        if (!selection_metric_reason(selection, &selection->metrics[i]))
            countable = true;
    if (countable || request->standing)
        return true;
    if (!selection->event_count && selection->metric_count)
        return FAIL(error, ERROR_UNSUPPORTED, "\"%.80s\" cannot be counted: %s",
                    selection->metrics->name, selection->metrics->reason);
    if (!selection->event_count)
        return FAIL(error, ERROR_INVALID, "there are no events; name at least one, such as basic");
    return FAIL(error, ERROR_UNSUPPORTED, "%s\"%.80s\" cannot be counted: %s",
                selection->event_count > 1 ? "none of these events can be counted; for one, " : "",
                selection->events[0].name, selection->events[0].reason);
}

bool admit_request(const struct sources *sources, const struct session_request *request,
                   struct error *error)
{
    const struct session_target *target = &request->target;

    if (!check_rights(request, error))
        return false;
    if (target->tasks.count && !check_pid(sources, request, error))
        return false;
    if (target->cpus && !check_cpus(sources, request, error))
        return false;
    for (size_t i = 0; i < target->cgroup_count; i++)
        if (!check_cgroup(sources, target->cgroups[i], request->standing, error))
            return false;
    return check_events(sources, request, error);
}
