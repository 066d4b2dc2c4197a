#include "daemon/methods/table.h"

#include "daemon/methods/params.h"
#include "daemon/methods/served_session.h"

const struct method methods[] = {
    {PROTO_SESSION_READ, method_session_read, 1, {"session", "by", "since", "max_age_ms"}},
    {PROTO_SESSION_OPEN,
     method_session_open,
     0,
     {"events", "cpus", "pid", "on_exec", "processes", "cgroup", "pinned", "metrics", "tid",
      "inherit", "pidfd"}},
    {PROTO_SESSION_SUBSCRIBE, method_session_subscribe, 2, {"session", "interval_ms", "by"}},
    {PROTO_SESSION_UNSUBSCRIBE, method_session_unsubscribe, 1, {"session"}},
    {PROTO_SESSION_CLOSE, method_session_close, 1, {"session"}},
    {PROTO_SESSION_LIST, method_session_list, 0, {NULL}},
    {PROTO_EVENTS_LIST, method_events_list, 0, {"kind", "match", "model"}},
    {PROTO_EVENTS_EXPLAIN, method_events_explain, 0, {"events", "metrics", "model"}},
    {PROTO_PMU_RESERVE, method_pmu_reserve, 0, {NULL}},
    {PROTO_PMU_RELEASE, method_pmu_release, 0, {NULL}},
    {PROTO_DAEMON_INFO, method_daemon_info, 0, {NULL}},
    {PROTO_DAEMON_DIAGNOSE, method_daemon_diagnose, 0, {NULL}},
    {PROTO_RPC_DISCOVER, method_rpc_discover, 0, {NULL}},
    {NULL, NULL, 0, {NULL}},
};

static void refuse_method(struct call *call, const char *name)
{
    const char *names[ARRAY_LENGTH(methods)];
    struct error error;

    for (size_t i = 0; i < ARRAY_LENGTH(methods); i++)
        names[i] = methods[i].name;
    error_set(&error, ERROR_INVALID, "unknown method \"%.100s\"; use one of ", name);
    error_append_choices(&error, names);
    reply_refusal(call, PROTO_METHOD_NOT_FOUND, error.message);
}

static void dispatch(struct call *call, const char *name)
{
    const struct method *method = methods;
    struct error error;

    while (method->name && strcmp(method->name, name) != 0)
        method++;
    if (!method->name) {
        refuse_method(call, name);
        return;
    }
    if (params_check(call->params, name, method->params, method->required, &error) &&
        method->handle(call, &error))
        return;
    if (error.kind == ERROR_NOT_READY)
        pending_load(&((struct client *)call->client)->pending, call_services(call)->catalog);
    else
        reply_error(call, &error);
}

static void *client_new(void *context, struct connection *connection, pid_t pid,
                        struct error *error)
{
    struct services *services = context;
    struct client *client = malloc(sizeof(*client));

    if (!client)
        return error_no_memory(error);
    *client = (struct client){.services = services, .connection = connection, .pid = pid};
    pending_init(&client->pending, connection, services->loop, services->scheduler);
    return client;
}

static void client_free(void *context)
{
    struct client *client = context;

    pending_cancel(&client->pending);
    listing_end(client);
    reservation_end(client);
    while (!LIST_EMPTY(&client->readers))
        reader_free(LIST_FIRST(&client->readers));
    served_sessions_close_owned(client);
    free(client);
}

struct service methods_service(struct services *services)
{
    return (struct service){client_new, client_free, dispatch, services};
}
