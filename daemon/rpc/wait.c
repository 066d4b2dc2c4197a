#include "daemon/rpc/wait.h"

#include "daemon/rpc/reply.h"
#include "daemon/rpc/view.h"

static void on_refreshed(struct session_refresh *refresh)
{
    struct connection *connection = CONTAINER_OF(refresh, struct connection, wait.refresh);
    struct view *view = connection->wait.view;

    wait_cancel(connection);
    connection->wait.then(view);
    connection_resume(connection);
}

static void pass_gate(struct timer *gate)
{
    struct connection *connection = CONTAINER_OF(gate, struct connection, wait.sweep_gate);
    struct wait *wait = &connection->wait;
    uint64_t later = user_claim_sweep(connection->user, wait->not_before);

    if (later)
        timer_start(connection->server->services.loop, gate, later, pass_gate);
    else
        session_refresh(wait->view->entry->session, &wait->refresh, wait->not_before, on_refreshed);
}

void wait_for_opening(struct view *view)
{
    view->connection->wait.active = true;
    view->connection->wait.view = view;
}

void wait_for_counts(struct view *view, uint64_t not_before, wait_continuation *then)
{
    struct wait *wait = &view->connection->wait;

    wait->active = true;
    wait->view = view;
    wait->not_before = not_before;
    wait->then = then;
    pass_gate(&wait->sweep_gate);
}

static void on_settled(struct scheduler_waiter *waiter)
{
    struct connection *connection = CONTAINER_OF(waiter, struct connection, wait.settling);

    wait_cancel(connection);
    reply_empty(connection);
    connection_resume(connection);
}

void wait_for_counters(struct connection *connection)
{
    connection->wait.active = true;
    scheduler_await(connection->server->services.scheduler, &connection->wait.settling, on_settled);
}

void wait_cancel(struct connection *connection)
{
    const struct services *services = &connection->server->services;
    struct wait *wait = &connection->wait;

    timer_stop(services->loop, &wait->sweep_gate);
    session_refresh_cancel(&wait->refresh);
    scheduler_cancel(services->scheduler, &wait->settling);
    wait->active = false;
    wait->view = NULL;
}
