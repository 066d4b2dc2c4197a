/* The methods. One that returns true has replied, or has begun a wait that will. */
#pragma once

#include "daemon/rpc/connection.h"

/* The names of the parameters are checked already. They last only for the call. */
typedef bool method_handler(struct connection *connection, json_t *params, struct error *error);

method_handler method_daemon_info;
method_handler method_daemon_diagnose;
method_handler method_rpc_discover;
method_handler method_events_list;
method_handler method_events_explain;
method_handler method_session_open;
method_handler method_session_close;
method_handler method_session_list;
method_handler method_session_read;
method_handler method_session_subscribe;
method_handler method_session_unsubscribe;
method_handler method_pmu_reserve;
method_handler method_pmu_release;

/* Takes the counters back, if this connection has them. */
void reservation_end(struct connection *connection);
/* Writes "unsupported": the reason for each event that cannot be counted. */
void emit_unsupported(struct buffer *out, const struct selection *selection);
