/* session.open: from its parameters to a request for a session. */
#include "daemon/methods/params.h"
#include "daemon/methods/served_session.h"
#include "daemon/methods/table.h"

/* The parameters, and the request that points into them. */
struct open_params {
    struct text_list events;
    struct text_list cgroups;
    struct cpuset cpus;
    struct session_request request;
};

static void open_params_free(struct open_params *open)
{
    text_list_free(&open->events);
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

static bool take_pid(json_t *params, struct session_target *target, struct error *error)
{
    uint32_t pid = 0;

    if (!param_number(params, "pid", 1, INT32_MAX, &pid, error) ||
        !param_bool(params, "on_exec", &target->on_exec, error))
        return false;
    if (pid && (target->cpus || target->cgroup_count))
        return FAIL(error, ERROR_INVALID,
                    "\"pid\" cannot go with \"%s\": a process is counted wherever it runs; give "
                    "one of the two",
                    target->cpus ? "cpus" : "cgroup");
    if (!pid && target->on_exec)
        return FAIL(error, ERROR_INVALID, "\"on_exec\" is for a process; add \"pid\"");
    target->pid = (pid_t)pid;
    return true;
}

/* The session keeps the client's text too, so repeated names and paths count as events. */
static size_t weigh(const struct open_params *open)
{
    size_t selected = open->request.selection->event_count;
    size_t events = open->events.count > selected ? open->events.count : selected;

    for (size_t i = 0; i < open->cgroups.count; i++)
        events += 1 + strlen(open->cgroups.items[i]) / PROTO_NAME_MAX;
    return events;
}

bool method_session_open(struct call *call, struct error *error)
{
    CLEANUP(open_params_free) struct open_params open = {0};
    const struct text_list *events = &open.events;

    if (!param_events(call->params, &open.events, error) ||
        !take_cpus(call->params, &open, error) || !take_cgroups(call->params, &open, error) ||
        !take_pid(call->params, &open.request.target, error) ||
        !param_bool(call->params, "pinned", &open.request.pinned, error))
        return false;
    open.request.selection =
        catalog_select(call_services(call)->catalog, events->items, events->count, error);
    if (!open.request.selection)
        return false;
    return served_session_open(call->client, &open.request, events->items, events->count,
                               weigh(&open), error);
}
