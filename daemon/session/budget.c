/* Descriptors: the daemon's budget, and each user's quota. */
#include "daemon/session/state.h"

/* What a user pays for sessions that are alike, and so share all their descriptors. */
struct bill {
    struct fd_quota *fd_quota;
    uint64_t signature;
    size_t sessions;
    size_t charge;
    LIST_ENTRY(bill) link;
};

bool budget_join(struct session *session, uint64_t signature)
{
    struct fd_quota *fd_quota = session->client.fd_quota;
    struct bill *bill;

    if (!fd_quota)
        return true;
    LIST_FOREACH (bill, &session->sessions->bills, link)
        if (bill->fd_quota == fd_quota && bill->signature == signature)
            break;
    if (!bill) {
        bill = malloc(sizeof(*bill));
        if (!bill)
            return false;
        *bill = (struct bill){.fd_quota = fd_quota, .signature = signature};
        LIST_INSERT_HEAD(&session->sessions->bills, bill, link);
    }
    bill->sessions++;
    session->bill = bill;
    return true;
}

void budget_charge(struct session *session, size_t charge)
{
    struct bill *bill = session->bill;

    session->charge = charge;
    if (!bill || (charge < bill->charge && bill->sessions > 1))
        return;
    bill->fd_quota->used += charge - bill->charge;
    bill->charge = charge;
}

void budget_leave(struct session *session)
{
    struct bill *bill = session->bill;

    budget_charge(session, 0);
    session->bill = NULL;
    if (bill && !--bill->sessions) {
        LIST_REMOVE(bill, link);
        free(bill);
    }
}

bool budget_take(struct session *session, size_t descriptors, size_t spare, size_t charge,
                 struct error *error)
{
    const struct bill *bill = session->bill;
    size_t budget = scheduler_descriptor_budget(session->sessions->scheduler);
    size_t used = kernel_handle_count(session->sessions->kernel);

    if (descriptors && used + descriptors + spare > budget)
        return FAIL(error, ERROR_LIMIT,
                    "this needs %zu more descriptors, but counting already holds %zu of its budget "
                    "of %zu; count fewer events or targets, or raise the daemon's descriptor limit "
                    "(LimitNOFILE)",
                    descriptors, used, budget);
    if (bill && charge > bill->charge &&
        bill->fd_quota->used + charge - bill->charge > bill->fd_quota->limit)
        return FAIL(error, ERROR_LIMIT,
                    "your sessions would need %zu descriptors, and one user may have %zu; close "
                    "some, or count fewer events or targets",
                    bill->fd_quota->used + charge - bill->charge, bill->fd_quota->limit);
    budget_charge(session, charge);
    return true;
}
