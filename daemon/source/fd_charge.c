#include "daemon/source/fd_charge.h"

struct shared_charge {
    struct fd_quota *quota;
    uint64_t signature;
    size_t sessions;
    size_t amount;
    LIST_ENTRY(shared_charge) link;
};

bool fd_charge_join(struct fd_charge *charge, struct fd_quota *quota, uint64_t signature)
{
    struct shared_charge *shared;

    LIST_FOREACH (shared, &quota->charges, link)
        if (shared->signature == signature)
            break;
    if (!shared) {
        shared = malloc(sizeof(*shared));
        if (!shared)
            return false;
        *shared = (struct shared_charge){.quota = quota, .signature = signature};
        LIST_INSERT_HEAD(&quota->charges, shared, link);
    }
    shared->sessions++;
    charge->shared = shared;
    return true;
}

void fd_charge_set(struct fd_charge *charge, size_t amount)
{
    struct shared_charge *shared = charge->shared;

    charge->amount = amount;
    if (!shared || (amount < shared->amount && shared->sessions > 1))
        return;
    shared->quota->used += amount - shared->amount;
    shared->amount = amount;
}

void fd_charge_leave(struct fd_charge *charge)
{
    struct shared_charge *shared = charge->shared;

    fd_charge_set(charge, 0);
    charge->shared = NULL;
    if (shared && !--shared->sessions) {
        LIST_REMOVE(shared, link);
        free(shared);
    }
}

bool fd_charge_take(struct fd_charge *charge, size_t added, size_t spare, size_t amount,
                    struct error *error)
{
    const struct shared_charge *shared = charge->shared;
    size_t budget = scheduler_descriptor_budget(charge->scheduler);
    size_t used = kernel_handle_count(charge->kernel);

    if (added && used + added + spare > budget)
        return FAIL(error, ERROR_LIMIT,
                    "this needs %zu more descriptors, but counting already holds %zu of its budget "
                    "of %zu; count fewer events or targets, or raise the daemon's descriptor limit "
                    "(LimitNOFILE)",
                    added, used, budget);
    if (shared && amount > shared->amount) {
        size_t needed = shared->quota->used + amount - shared->amount;

        if (needed > shared->quota->limit)
            return FAIL(error, ERROR_LIMIT,
                        "your sessions would need %zu descriptors, and one user may have %zu; "
                        "close some, or count fewer events or targets",
                        needed, shared->quota->limit);
    }
    fd_charge_set(charge, amount);
    return true;
}
