#include "daemon/rpc/account.h"

#define MIB ((size_t)1 << 20)

static const struct {
    const char *name;
    const char *remedy;
    /* By `enum account_kind`. */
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
};

static const char *const holders[] = {
    [ACCOUNT_ADMINISTRATORS] = "administrators",
    [ACCOUNT_POOL] = "all ordinary users together",
    [ACCOUNT_USER] = "one user",
};

size_t account_limit(const struct account *account, enum resource resource)
{
    return resources[resource].limits[account->kind];
}

struct account *account_overdrawn(struct account *account, enum resource resource, size_t extra)
{
    while (account && account->used[resource] + extra <= account_limit(account, resource))
        account = account->pool;
    return account;
}

bool account_check(struct account *account, enum resource resource, size_t extra,
                   struct error *error)
{
    account = account_overdrawn(account, resource, extra);
    return !account ||
           FAIL(error, ERROR_LIMIT, "that makes %zu %s, and the limit for %s is %zu; %s",
                account->used[resource] + extra, resources[resource].name, holders[account->kind],
                account_limit(account, resource), resources[resource].remedy);
}

void account_add(struct account *account, enum resource resource, size_t amount)
{
    for (; account; account = account->pool)
        account->used[resource] += amount;
}

void account_subtract(struct account *account, enum resource resource, size_t amount)
{
    for (; account; account = account->pool)
        account->used[resource] -= amount;
}
