/* Descriptors: the daemon's budget, and each user's allowance. */
#include "daemon/session/state.h"

/* Of a user's identical sessions, only the one with the highest charge pays. */
static bool pays(const struct session *session)
{
    const struct session *other;

    LIST_FOREACH (other, &session->sessions->all, link)
        if (other->client.allowance == session->client.allowance &&
            other->signature == session->signature &&
            (other->charge > session->charge ||
             (other->charge == session->charge && other < session)))
            return false;
    return true;
}

void budget_charge(struct session *session, size_t charge)
{
    struct session_allowance *allowance = session->client.allowance;
    const struct session *other;

    session->charge = charge;
    if (!allowance)
        return;
    allowance->used = 0;
    LIST_FOREACH (other, &session->sessions->all, link)
        if (other->client.allowance == allowance && pays(other))
            allowance->used += other->charge;
}

bool budget_take(struct session *session, size_t descriptors, size_t spare, size_t charge,
                 struct error *error)
{
    const struct session_allowance *allowance = session->client.allowance;
    size_t budget = counters_descriptor_budget(session->sessions->counters);
    size_t used = kernel_handle_count(session->sessions->kernel);
    size_t old_charge = session->charge;

    if (descriptors && used + descriptors + spare > budget)
        return FAIL(error, ERROR_LIMIT,
                    "this needs %zu more descriptors, but counting already holds %zu of its budget "
                    "of %zu; count fewer events or targets, or raise the daemon's descriptor limit "
                    "(LimitNOFILE)",
                    descriptors, used, budget);
    budget_charge(session, charge);
    if (!allowance || allowance->used <= allowance->limit)
        return true;

    size_t needed = allowance->used;

    budget_charge(session, old_charge);
    return FAIL(error, ERROR_LIMIT,
                "your sessions would need %zu descriptors, and one user may have %zu; close some, "
                "or count fewer events or targets",
                needed, allowance->limit);
}
