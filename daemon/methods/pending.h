/* What a client's open call waits for. Whichever wait it is, the call has its reply at the end. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/rpc/connection.h"

/* Replies, or fails and leaves the call open. */
typedef bool pending_continuation(void *context, struct call *call, struct error *error);

struct pending {
    struct connection *connection;
    struct loop *loop;
    struct scheduler *scheduler;
    /* The session whose counts are awaited, or NULL. */
    struct session *session;
    uint64_t not_before;
    pending_continuation *then;
    void *context;
    struct timer next_sweep;
    struct session_refresh refresh;
    struct scheduler_waiter settling;
    struct table_waiter loading;
    struct pending **parked_at;
};

void pending_init(struct pending *pending, struct connection *connection, struct loop *loop,
                  struct scheduler *scheduler);
/* Waits for the user's next sweep, if need be, and then for counts as new as `not_before`. */
void pending_refresh(struct pending *pending, struct session *session, uint64_t not_before,
                     pending_continuation *then, void *context);
/* Waits until all changes to the counters are carried out, and then replies with {}. */
void pending_settle(struct pending *pending);
/* Waits until the catalog has loaded what the request needs, and then has it served again. */
void pending_load(struct pending *pending, struct catalog *catalog);
/* Waits in `*place` until its holder calls pending_settle(). Cancelling empties the place. */
void pending_park(struct pending *pending, struct pending **place);
void pending_cancel(struct pending *pending);

/* If it waits for the older session, it goes on to wait for the newer. */
void pending_follow(struct pending *pending, const struct session *older, struct session *newer);
/* If it waits for this session, its call fails. */
void pending_interrupt(struct pending *pending, const struct session *session);
