/*
 * What users hold, against their limits. Administrators share one quota. Every other user has
 * their own, and those draw on a common pool, so that together they cannot crowd out the first.
 */
#pragma once

#include "base/error.h"

enum resource {
    RESOURCE_CONNECTIONS,
    /* Those that a connection has opened, or reads. */
    RESOURCE_SESSIONS,
    RESOURCE_EVENTS,
    /* Bytes of unfinished input and unsent output. */
    RESOURCE_MEMORY,
    /* Bytes that mark where each reader and subscriber last was. */
    RESOURCE_CURSORS,
    RESOURCE_COUNT,
};

enum quota_kind { QUOTA_ADMINISTRATORS, QUOTA_POOL, QUOTA_USER };

struct quota {
    enum quota_kind kind;
    /* For a user's. */
    struct quota *pool;
    size_t used[RESOURCE_COUNT];
};

size_t quota_limit(const struct quota *quota, enum resource resource);
/* The quota or its pool, if it would be over its limit with that much more; or NULL. */
struct quota *quota_exceeded(struct quota *quota, enum resource resource, size_t extra);
/* Fails with ERROR_LIMIT unless that much more fits. */
bool quota_check(struct quota *quota, enum resource resource, size_t extra, struct error *error);
/* Replaces a holder's charge, which it keeps in `*charged`. */
void quota_charge(struct quota *quota, enum resource resource, size_t *charged, size_t amount);
