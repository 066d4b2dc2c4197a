/* Lends the hardware counters to one connection at a time. */
#include "daemon/rpc/methods.h"

static bool check_may_reserve(const struct connection *connection, struct error *error)
{
    const struct connection *reserver = connection->server->reserver;

    if (!connection->user->administrator)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "only root and the daemon's own user may reserve the counters; ask as one of "
                    "them");
    if (reserver && reserver != connection)
        return FAIL(error, ERROR_BUSY,
                    "process %d has reserved the counters; try again once it has released them or "
                    "ended",
                    (int)reserver->pid);
    return true;
}

void reservation_end(struct connection *connection)
{
    struct server *server = connection->server;

    if (server->reserver != connection)
        return;
    server->reserver = NULL;
    scheduler_lend(server->services.scheduler, false);
}

bool method_pmu_reserve(struct connection *connection, json_t *params, struct error *error)
{
    struct server *server = connection->server;

    (void)params;
    if (!check_may_reserve(connection, error))
        return false;
    if (!server->reserver)
        scheduler_lend(server->services.scheduler, true);
    server->reserver = connection;
    wait_for_counters(connection);
    return true;
}

bool method_pmu_release(struct connection *connection, json_t *params, struct error *error)
{
    (void)params;
    if (!check_may_reserve(connection, error))
        return false;
    reservation_end(connection);
    wait_for_counters(connection);
    return true;
}
