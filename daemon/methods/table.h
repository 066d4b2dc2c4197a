/* The methods. One that returns true has replied, or has begun a wait that will. */
#pragma once

#include "daemon/methods/client.h"

/* The names of the parameters are checked already. */
typedef bool method_handler(struct call *call, struct error *error);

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

/* Takes the counters back, if this client has them. */
void reservation_end(struct client *client);
/* Gives up the client's events.list, if one is under way. */
void listing_end(struct client *client);

#define METHOD_PARAMS_MAX 12

struct method {
    const char *name;
    method_handler *handle;
    /* How many of the first parameters must be given. */
    size_t required;
    const char *params[METHOD_PARAMS_MAX + 1];
};

/* Ends with one that has no name. */
extern const struct method methods[];

/* What a server needs to serve them. */
struct service methods_service(struct services *services);
