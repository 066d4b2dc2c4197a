#include "daemon/rpc/dispatch.h"

#include "daemon/rpc/params.h"
#include "daemon/rpc/reply.h"

const struct method methods[] = {
    {PROTO_SESSION_READ, method_session_read, 1, {"session", "by", "since", "max_age_ms"}},
    {PROTO_SESSION_OPEN,
     method_session_open,
     1,
     {"events", "cpus", "pid", "on_exec", "cgroup", "pinned"}},
    {PROTO_SESSION_SUBSCRIBE, method_session_subscribe, 2, {"session", "interval_ms", "by"}},
    {PROTO_SESSION_UNSUBSCRIBE, method_session_unsubscribe, 1, {"session"}},
    {PROTO_SESSION_CLOSE, method_session_close, 1, {"session"}},
    {PROTO_SESSION_LIST, method_session_list, 0, {NULL}},
    {PROTO_EVENTS_LIST, method_events_list, 0, {"kind", "match", "model"}},
    {PROTO_EVENTS_EXPLAIN, method_events_explain, 1, {"events", "model"}},
    {PROTO_PMU_RESERVE, method_pmu_reserve, 0, {NULL}},
    {PROTO_PMU_RELEASE, method_pmu_release, 0, {NULL}},
    {PROTO_DAEMON_INFO, method_daemon_info, 0, {NULL}},
    {PROTO_DAEMON_DIAGNOSE, method_daemon_diagnose, 0, {NULL}},
    {PROTO_RPC_DISCOVER, method_rpc_discover, 0, {NULL}},
    {NULL, NULL, 0, {NULL}},
};

static void refuse_method(struct connection *connection, const char *name)
{
    const char *names[ARRAY_LENGTH(methods)];
    struct error error;

    for (size_t i = 0; i < ARRAY_LENGTH(methods); i++)
        names[i] = methods[i].name;
    error_set(&error, ERROR_INVALID, "unknown method \"%.100s\"; use one of ", name);
    error_append_choices(&error, names);
    reply_refusal(connection, PROTO_METHOD_NOT_FOUND, error.message);
}

static void call(struct connection *connection, const struct request *request)
{
    const struct method *method = methods;
    struct error error;

    while (method->name && strcmp(method->name, request->method) != 0)
        method++;
    if (!method->name)
        refuse_method(connection, request->method);
    else if (!params_check(request->params, method->name, method->params, method->required,
                           &error) ||
             !method->handle(connection, request->params, &error))
        reply_error(connection, &error);
}

static void dispatch(struct connection *connection, const struct request *request)
{
    connection->id = request->id;
    connection->wait.for_sample = false;
    if (request->method)
        call(connection, request);
    else
        reply_refusal(connection, request->code, request->error.message);
}

void dispatch_step(struct connection *connection)
{
    struct request request;

    if (!message_step(&connection->message, &request))
        return;
    dispatch(connection, &request);
    request_clear(&request);
}

void dispatch_too_long(struct connection *connection)
{
    struct request request;

    request_refuse(&request, PROTO_LIMIT,
                   "a message may have at most %d bytes; split it, and end each with a line feed",
                   PROTO_MESSAGE_MAX);
    dispatch(connection, &request);
}
