#include "daemon/methods/pending.h"

#include <assert.h>

void pending_init(struct pending *pending, struct connection *connection, struct loop *loop,
                  struct scheduler *scheduler)
{
    *pending = (struct pending){.connection = connection, .loop = loop, .scheduler = scheduler};
}

void pending_cancel(struct pending *pending)
{
    timer_stop(pending->loop, &pending->next_sweep);
    session_refresh_cancel(&pending->refresh);
    scheduler_cancel(pending->scheduler, &pending->settling);
    table_waiter_cancel(&pending->loading);
    if (pending->parked_at)
        *pending->parked_at = NULL;
    pending->parked_at = NULL;
    pending->session = NULL;
}

static void on_refreshed(struct session_refresh *refresh)
{
    struct pending *pending = CONTAINER_OF(refresh, struct pending, refresh);
    struct call *call = connection_call(pending->connection);
    struct error error;

    pending->session = NULL;
    if (!pending->then(pending->context, call, &error))
        reply_error(call, &error);
    connection_resume(pending->connection);
}

static void claim_sweep(struct timer *timer)
{
    struct pending *pending = CONTAINER_OF(timer, struct pending, next_sweep);
    struct user *user = connection_call(pending->connection)->user;
    uint64_t later = user_claim_sweep(user, pending->not_before);

    if (later)
        timer_start(pending->loop, timer, later, claim_sweep);
    else
        session_refresh(pending->session, &pending->refresh, pending->not_before, on_refreshed);
}

void pending_refresh(struct pending *pending, struct session *session, uint64_t not_before,
                     pending_continuation *then, void *context)
{
    assert(!pending->session);
    pending->session = session;
    pending->not_before = not_before;
    pending->then = then;
    pending->context = context;
    claim_sweep(&pending->next_sweep);
}

static void on_settled(struct scheduler_waiter *waiter)
{
    struct pending *pending = CONTAINER_OF(waiter, struct pending, settling);

    reply_empty(connection_call(pending->connection));
    connection_resume(pending->connection);
}

void pending_settle(struct pending *pending)
{
    pending_cancel(pending);
    scheduler_await(pending->scheduler, &pending->settling, on_settled);
}

static void on_loaded(struct table_waiter *waiter)
{
    connection_repeat(CONTAINER_OF(waiter, struct pending, loading)->connection);
}

void pending_load(struct pending *pending, struct catalog *catalog)
{
    catalog_await(catalog, &pending->loading, on_loaded);
}

void pending_park(struct pending *pending, struct pending **place)
{
    assert(!*place);
    *place = pending;
    pending->parked_at = place;
}

void pending_follow(struct pending *pending, const struct session *older, struct session *newer)
{
    if (pending->session != older)
        return;
    pending_cancel(pending);
    pending_refresh(pending, newer, pending->not_before, pending->then, pending->context);
}

void pending_interrupt(struct pending *pending, const struct session *session)
{
    struct error error;

    if (pending->session != session)
        return;
    pending_cancel(pending);
    error_set(&error, ERROR_UNKNOWN_SESSION,
              "session \"%.100s\" has just been closed; see session.list for those that exist",
              session_id(session));
    reply_error(connection_call(pending->connection), &error);
    connection_wake(pending->connection);
}
