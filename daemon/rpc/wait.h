/* What a connection's present request or sample waits for. */
#pragma once

#include "daemon/session/session.h"

struct connection;
struct view;

/* Called once the counts are new enough. */
typedef void wait_continuation(struct view *view);

/* Zeroed, it is idle. */
struct wait {
    bool active;
    /* No request is behind it. */
    bool for_sample;
    /* The session that is being opened or refreshed, or NULL. */
    struct view *view;
    uint64_t not_before;
    wait_continuation *then;
    struct timer sweep_gate;
    struct session_refresh refresh;
    struct scheduler_waiter settling;
    /* The parameters that outlast the request's tree. */
    enum reading_by by;
    bool since_last;
};

/* Waits for the user's next sweep, if need be, and then for the counts. */
void wait_for_counts(struct view *view, uint64_t not_before, wait_continuation *then);
/* Waits until all changes to the counters are carried out, and then replies with {}. */
void wait_for_counters(struct connection *connection);
/* Waits for the session's `opened`, which must cancel the wait. */
void wait_for_opening(struct view *view);
void wait_cancel(struct connection *connection);
