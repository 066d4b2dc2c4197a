/* session.open: from its parameters to a request for a session. */
#include <sys/param.h>

#include "daemon/methods/params.h"
#include "daemon/methods/served_session.h"
#include "daemon/methods/table.h"

/* Roughly what a session keeps for an event, a term of a metric, and an input of one. */
#define EVENT_BYTES 2048
#define TERM_BYTES 16
#define INPUT_BYTES 256

/* The parameters, and the request that points into them. */
struct open_params {
    struct name_params names;
    struct text_list cgroups;
    struct cpuset cpus;
    pid_t ids[PROTO_TASKS_MAX];
    struct session_request request;
};

static void open_params_free(struct open_params *open)
{
    name_params_free(&open->names);
    text_list_free(&open->cgroups);
}

static bool take_cpus(json_t *params, struct open_params *open, struct error *error)
{
    const char *list = NULL;

    if (!param_text(params, "cpus", &list, error))
        return FAIL(error, ERROR_INVALID, "\"cpus\" must be a CPU list such as \"0-3,8\"");
    if (!list)
        return true;
    if (strlen(list) > PROTO_CPU_LIST_MAX)
        return FAIL(error, ERROR_LIMIT, "\"cpus\" has %zu bytes and the limit is %d; use ranges",
                    strlen(list), PROTO_CPU_LIST_MAX);
    if (!cpuset_parse(&open->cpus, list, error))
        return false;
    if (cpuset_count(&open->cpus) == 0)
        return FAIL(
            error, ERROR_INVALID,
            "\"cpus\" names no CPU; give a list such as \"0-3,8\", or leave it out for all");
    open->request.target.cpus = &open->cpus;
    return true;
}

static bool take_cgroups(json_t *params, struct open_params *open, struct error *error)
{
    if (!param_cgroups(params, &open->cgroups, error))
        return false;
    for (size_t i = 0; i < open->cgroups.count; i++)
        if (!session_check_cgroup(open->cgroups.items[i], error))
            return false;
    open->request.target.cgroups = open->cgroups.items;
    open->request.target.cgroup_count = open->cgroups.count;
    return true;
}

static bool check_tasks(const struct session_target *target, struct error *error)
{
    const struct task_set *tasks = &target->tasks;
    const char *name = tasks->threads ? "tid" : "pid";

    if (tasks->on_exec && (tasks->count != 1 || tasks->threads))
        return FAIL(error, ERROR_INVALID, "\"on_exec\" is for a process; add \"pid\", with one");
    if (tasks->no_inherit && !tasks->count)
        return FAIL(error, ERROR_INVALID, "\"inherit\" is for processes and threads; add \"pid\"");
    if (tasks->count && target->processes)
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" cannot go with \"processes\", which breaks CPUs or cgroups down; give "
                    "one of the two",
                    name);
    if (tasks->count && (target->cpus || target->cgroup_count))
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" cannot go with \"%s\": a process is counted wherever it runs; give "
                    "one of the two",
                    name, target->cpus ? "cpus" : "cgroup");
    return true;
}

/* Puts the pids of the daemon's namespace in place of the client's own numbers. */
static bool translate_ids(const struct pidfds *pidfds, pid_t *ids, size_t count,
                          struct error *error)
{
    if (!count || pidfds->count != count)
        return FAIL(error, ERROR_INVALID,
                    "\"pidfd\" needs one descriptor for each \"pid\" or \"tid\", sent with the "
                    "request; it has %zu for %zu",
                    pidfds->count, count);
    for (size_t i = 0; i < count; i++) {
        if (!pidfds->pids[i])
            return FAIL(error, ERROR_NO_SUCH_TARGET,
                        "the descriptor for %d is no pidfd of a process that the daemon can see; "
                        "if the daemon is in a container, give it the host's pid namespace",
                        ids[i]);
        ids[i] = pidfds->pids[i];
    }
    return true;
}

static bool take_tasks(struct call *call, struct open_params *open, struct error *error)
{
    struct session_target *target = &open->request.target;
    struct task_set *tasks = &target->tasks;
    bool *by_pidfds = &open->request.client.sent_pidfds;
    bool inherit = true;

    tasks->ids = open->ids;
    tasks->threads = json_object_get(call->params, "tid");
    if (tasks->threads && json_object_get(call->params, "pid"))
        return FAIL(error, ERROR_INVALID, "\"pid\" cannot go with \"tid\"; give one of the two");
    if (!param_ids(call->params, tasks->threads ? "tid" : "pid", open->ids, &tasks->count, error) ||
        !param_bool(call->params, "on_exec", &tasks->on_exec, error) ||
        !param_bool(call->params, "inherit", &inherit, error) ||
        !param_bool(call->params, "pidfd", by_pidfds, error) ||
        !param_bool(call->params, "processes", &target->processes, error))
        return false;
    tasks->no_inherit = !inherit;
    if (*by_pidfds && !translate_ids(&call->pidfds, open->ids, tasks->count, error)) {
        pidfds_clear(&call->pidfds);
        return false;
    }
    return check_tasks(target, error);
}

/*
 * The session keeps the client's text too, so repeated names and paths count as events. Its
 * metrics count by their size.
 */
static size_t weigh(const struct open_params *open)
{
    const struct selection *selection = open->request.selection;
    size_t events = MAX(open->names.events.count, selection->event_count);
    size_t bytes = 0;

    for (size_t i = 0; i < selection->metric_count; i++) {
        const struct selected_metric *metric = &selection->metrics[i];

        bytes += formula_size(metric->formula) * TERM_BYTES + metric->input_count * INPUT_BYTES;
        if (metric->text)
            bytes += strlen(metric->text);
    }
    events = MAX(events, selection->metric_count) + bytes / EVENT_BYTES;
    for (size_t i = 0; i < open->cgroups.count; i++)
        events += 1 + strlen(open->cgroups.items[i]) / PROTO_NAME_MAX;
    return events;
}

bool method_session_open(struct call *call, struct error *error)
{
    CLEANUP(open_params_free) struct open_params open = {0};
    const struct text_list *events = &open.names.events;
    const struct session_target *target = &open.request.target;

    if (!param_names(call->params, PROTO_SESSION_OPEN, &open.names, error) ||
        !take_cpus(call->params, &open, error) || !take_cgroups(call->params, &open, error) ||
        !take_tasks(call, &open, error) ||
        !param_bool(call->params, "pinned", &open.request.pinned, error))
        return false;

    struct catalog_request names = {events->items, events->count, open.names.metrics,
                                    open.names.metric_count, .target.cpus = target->cpus};

    if (target->tasks.count || target->cgroup_count)
        names.target.kind = TARGET_SOME_TASKS;
    open.request.selection = catalog_select(call_services(call)->catalog, &names, error);
    if (!open.request.selection)
        return false;
    /* Only now, since the call is made again if it had to wait for event tables. */
    if (open.request.client.sent_pidfds)
        pidfds_clear(&call->pidfds);
    return served_session_open(call->client, &open.request, events->items, events->count,
                               weigh(&open), error);
}
