#include "daemon/rpc/quota.h"

#include <assert.h>

#define MIB ((size_t)1 << 20)

static const struct {
    const char *name;
    const char *remedy;
    /* By `enum quota_kind`. */
    size_t limits[3];
} resources[] = {
    [RESOURCE_CONNECTIONS] = {"connections",
                              "close some; one serves many sessions",
                              {8192, 8192, 2048}},
    [RESOURCE_SESSIONS] = {"sessions", "close some", {8192, 4096, 2048}},
    [RESOURCE_EVENTS] = {"events in sessions", "close some sessions", {65536, 32768, 16384}},
    [RESOURCE_MEMORY] = {"bytes of unfinished requests and unread replies",
                         "read the replies, and end each request with a line feed",
                         {16 * MIB, 16 * MIB, 8 * MIB}},
    [RESOURCE_CURSORS] = {"bytes of readers' positions in sessions",
                          "read fewer or smaller sessions, or over fewer connections",
                          {1024 * MIB, 256 * MIB, 128 * MIB}},
};

static const char *const holders[] = {
    [QUOTA_ADMINISTRATORS] = "administrators",
    [QUOTA_POOL] = "all ordinary users together",
    [QUOTA_USER] = "one user",
};

size_t quota_limit(const struct quota *quota, enum resource resource)
{
    return resources[resource].limits[quota->kind];
}

struct quota *quota_exceeded(struct quota *quota, enum resource resource, size_t extra)
{
    while (quota && quota->used[resource] + extra <= quota_limit(quota, resource))
        quota = quota->pool;
    return quota;
}

bool quota_check(struct quota *quota, enum resource resource, size_t extra, struct error *error)
{
    quota = quota_exceeded(quota, resource, extra);
    if (!quota)
        return true;
    return FAIL(error, ERROR_LIMIT, "that makes %zu %s, and the limit for %s is %zu; %s",
                quota->used[resource] + extra, resources[resource].name, holders[quota->kind],
                quota_limit(quota, resource), resources[resource].remedy);
}

void quota_charge(struct quota *quota, enum resource resource, size_t *charged, size_t amount)
{
    for (; quota; quota = quota->pool) {
        assert(quota->used[resource] >= *charged);
        quota->used[resource] = quota->used[resource] - *charged + amount;
    }
    *charged = amount;
}
