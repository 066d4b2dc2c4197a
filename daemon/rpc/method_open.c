#include <inttypes.h>
#include <stdio.h>

#include "daemon/rpc/methods.h"
#include "daemon/rpc/params.h"
#include "daemon/rpc/reply.h"
#include "daemon/rpc/view.h"

/* The parameters, and the request that points into them. */
struct order {
    struct text_list events;
    struct text_list cgroups;
    struct cpuset cpus;
    char id[INSTANCE_LENGTH + sizeof("-18446744073709551615")];
    struct session_request request;
};

static void order_free(struct order *order)
{
    text_list_free(&order->events);
    text_list_free(&order->cgroups);
    selection_free(order->request.selection);
}

static bool take_cpus(json_t *params, struct order *order, struct error *error)
{
    const char *list = NULL;

    if (!param_text(params, "cpus", &list, error))
        return FAIL(error, ERROR_INVALID, "\"cpus\" must be a CPU list such as \"0-3,8\"");
    if (!list)
        return true;
    if (strlen(list) > PROTO_CPU_LIST_MAX)
        return FAIL(error, ERROR_LIMIT, "\"cpus\" has %zu bytes and the limit is %d; use ranges",
                    strlen(list), PROTO_CPU_LIST_MAX);
    if (!cpuset_parse(&order->cpus, list, error))
        return false;
    if (cpuset_count(&order->cpus) == 0)
        return FAIL(
            error, ERROR_INVALID,
            "\"cpus\" names no CPU; give a list such as \"0-3,8\", or leave it out for all");
    order->request.target.cpus = &order->cpus;
    return true;
}

static bool take_cgroups(json_t *params, struct order *order, struct error *error)
{
    if (!param_cgroups(params, &order->cgroups, error))
        return false;
    for (size_t i = 0; i < order->cgroups.count; i++)
        if (!session_check_cgroup(order->cgroups.items[i], error))
            return false;
    order->request.target.cgroups = order->cgroups.items;
    order->request.target.cgroup_count = order->cgroups.count;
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

static bool take_order(json_t *params, struct order *order, struct error *error)
{
    return param_events(params, &order->events, error) && take_cpus(params, order, error) &&
           take_cgroups(params, order, error) && take_pid(params, &order->request.target, error) &&
           param_bool(params, "pinned", &order->request.pinned, error);
}

/* The session keeps the client's text too, so repeated names and paths count as events. */
static size_t weigh(const struct order *order)
{
    size_t selected = order->request.selection->event_count;
    size_t events = order->events.count > selected ? order->events.count : selected;

    for (size_t i = 0; i < order->cgroups.count; i++)
        events += 1 + strlen(order->cgroups.items[i]) / PROTO_NAME_MAX;
    return events;
}

static bool reply_opened(struct connection *connection, const struct session *session)
{
    struct buffer *out = reply_begin(connection);

    emit_text(out, "session", session_id(session));
    emit_unsupported(out, session_selection(session));
    if (session_isolated(session))
        emit_cpus(out, "isolated", session_isolated(session));
    return reply_end(connection);
}

static void on_opened(void *context, struct session *session, const struct error *error)
{
    struct entry *entry = context;
    struct connection *connection = entry->owner;

    wait_cancel(connection);
    if (error)
        reply_error(connection, error);
    if (!error && reply_opened(connection, session))
        entry_list(entry);
    else
        entry_close(entry);
    connection_resume(connection);
}

static bool start(struct entry *entry, struct order *order, struct error *error)
{
    struct connection *connection = entry->owner;
    struct server *server = entry->server;
    struct user *user = connection->user;

    snprintf(order->id, sizeof(order->id), "%s-%" PRIu64, server->instance,
             ++server->sessions_opened);

    struct view *view = view_new(connection, entry, order->id, weigh(order), error);

    if (!view)
        return false;
    order->request.id = order->id;
    order->request.client = (struct session_client){.uid = user->uid,
                                                    .pid = connection->pid,
                                                    .administrator = user->administrator,
                                                    .fd_quota = user_fd_quota(user)};
    entry->session =
        session_open(server->services.sessions, &order->request, on_opened, entry, error);
    order->request.selection = NULL;
    if (entry->session)
        wait_for_opening(view);
    return entry->session;
}

bool method_session_open(struct connection *connection, json_t *params, struct error *error)
{
    CLEANUP(order_free) struct order order = {0};
    struct server *server = connection->server;

    if (!take_order(params, &order, error))
        return false;
    order.request.selection =
        catalog_select(server->services.catalog, order.events.items, order.events.count, error);
    if (!order.request.selection)
        return false;

    struct entry *entry =
        entry_new(server, connection, order.events.items, order.events.count, error);

    if (entry && !start(entry, &order, error)) {
        entry_close(entry);
        return false;
    }
    return entry;
}
