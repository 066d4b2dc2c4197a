/* Lends the hardware counters to one client at a time. */
#include "daemon/methods/table.h"

static bool check_may_reserve(const struct call *call, struct error *error)
{
    const struct client *reserver = call_services(call)->reserver;

    if (!user_is_administrator(call->user))
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "only root and the daemon's own user may reserve the counters; ask as one of "
                    "them");
    if (reserver && reserver != call->client)
        return FAIL(error, ERROR_BUSY,
                    "process %d has reserved the counters; try again once it has released them or "
                    "ended",
                    (int)reserver->pid);
    return true;
}

void reservation_end(struct client *client)
{
    if (client->services->reserver != client)
        return;
    client->services->reserver = NULL;
    scheduler_lend(client->services->scheduler, false);
}

bool method_pmu_reserve(struct call *call, struct error *error)
{
    struct client *client = call->client;

    if (!check_may_reserve(call, error))
        return false;
    if (!client->services->reserver)
        scheduler_lend(client->services->scheduler, true);
    client->services->reserver = client;
    pending_settle(&client->pending);
    return true;
}

bool method_pmu_release(struct call *call, struct error *error)
{
    struct client *client = call->client;

    if (!check_may_reserve(call, error))
        return false;
    reservation_end(client);
    pending_settle(&client->pending);
    return true;
}
