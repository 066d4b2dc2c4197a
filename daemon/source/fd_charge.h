/* A session's descriptors, held to the daemon's budget and to its user's quota. */
#pragma once

#include "daemon/counter/scheduler.h"

/* The descriptors that one user's sessions may need together. It must outlive them. */
struct fd_quota {
    size_t limit;
    size_t used;
    LIST_HEAD(, shared_charge) charges;
};

struct fd_charge {
    struct kernel *kernel;
    struct scheduler *scheduler;
    /* What the session would need by itself. */
    size_t amount;
    /* NULL without a quota. */
    struct shared_charge *shared;
};

/* Sessions of equal signature share all their descriptors, and pay once. False if out of memory. */
bool fd_charge_join(struct fd_charge *charge, struct fd_quota *quota, uint64_t signature);
void fd_charge_leave(struct fd_charge *charge);
/* Sets the amount, if the quota can bear it and `added` descriptors fit with `spare` left over. */
bool fd_charge_take(struct fd_charge *charge, size_t added, size_t spare, size_t amount,
                    struct error *error);
void fd_charge_set(struct fd_charge *charge, size_t amount);
