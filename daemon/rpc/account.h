/*
 * What users hold, against their limits. Administrators share one account. Every other user has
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
    RESOURCE_COUNT,
};

enum account_kind { ACCOUNT_ADMINISTRATORS, ACCOUNT_POOL, ACCOUNT_USER };

struct account {
    enum account_kind kind;
    /* For a user's. */
    struct account *pool;
    size_t used[RESOURCE_COUNT];
};

size_t account_limit(const struct account *account, enum resource resource);
/* The account or its pool, if it would be over its limit with that much more; or NULL. */
struct account *account_overdrawn(struct account *account, enum resource resource, size_t extra);
/* Fails with ERROR_LIMIT unless that much more fits. */
bool account_check(struct account *account, enum resource resource, size_t extra,
                   struct error *error);

void account_add(struct account *account, enum resource resource, size_t amount);
void account_subtract(struct account *account, enum resource resource, size_t amount);
