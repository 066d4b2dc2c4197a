#include "daemon/rpc/user.h"

#include "daemon/rpc/connection.h"

#define SWEEP_SPACING_NS (10 * NS_PER_MS)
/* The standard streams, libuv's, the kernel layer's, the listener, and a few that come and go. */
#define OWN_DESCRIPTORS 20
/* Of the descriptors for connections, and of those for counting. */
#define USER_SHARE_DIVISOR 4
#define POOL_SHARE_DIVISOR 2

static struct user *user_new(struct server *server, uid_t uid)
{
    struct user *user = malloc(sizeof(*user));

    if (!user)
        return NULL;
    *user = (struct user){
        .server = server,
        .uid = uid,
        .administrator = uid == 0 || uid == server->own_uid,
        .own_account = {.kind = ACCOUNT_USER, .pool = &server->pool},
        .next_sweep = server->next_sweep,
    };
    user->account = user->administrator ? &server->administrators : &user->own_account;
    TAILQ_INIT(&user->ready);
    LIST_INSERT_HEAD(&server->users, user, link);
    return user;
}

static struct user *user_find(struct server *server, uid_t uid)
{
    struct user *user;

    LIST_FOREACH (user, &server->users, link)
        if (user->uid == uid)
            break;
    return user;
}

static void free_if_unused(struct user *user)
{
    struct server *server = user->server;

    if (!LIST_EMPTY(&user->connections))
        return;
    if (user->next_sweep > server->next_sweep)
        server->next_sweep = user->next_sweep;
    job_stop(server->services.loop, &user->turn);
    LIST_REMOVE(user, link);
    free(user);
}

static size_t less(size_t amount, size_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static bool check_descriptors(const struct user *user, struct error *error)
{
    const struct server *server = user->server;
    size_t limit = kernel_descriptor_limit(server->services.kernel);
    size_t room = less(limit, kernel_handle_count(server->services.kernel) + OWN_DESCRIPTORS);
    bool within_share = user->administrator ||
                        (user->own_account.used[RESOURCE_CONNECTIONS] < room / USER_SHARE_DIVISOR &&
                         server->pool.used[RESOURCE_CONNECTIONS] < room / POOL_SHARE_DIVISOR);

    if (within_share && server->connection_count < room)
        return true;
    return FAIL(error, ERROR_LIMIT,
                "too many connections: pmud's limit of %zu descriptors leaves room for %zu%s; "
                "close some, or raise the limit (LimitNOFILE, ulimit -n)",
                limit, room,
                within_share ? "" : ", a quarter of them for one user and half for all such users");
}

struct user *user_admit(struct server *server, uid_t uid, struct error *error)
{
    struct user *user = user_find(server, uid);

    if (!user)
        user = user_new(server, uid);
    if (!user) {
        error_set(error, ERROR_FAULT, "out of memory");
        return NULL;
    }
    if (!account_check(user->account, RESOURCE_CONNECTIONS, 1, error) ||
        !check_descriptors(user, error)) {
        free_if_unused(user);
        return NULL;
    }
    account_add(user->account, RESOURCE_CONNECTIONS, 1);
    server->connection_count++;
    return user;
}

void user_release(struct user *user)
{
    account_subtract(user->account, RESOURCE_CONNECTIONS, 1);
    user->server->connection_count--;
    free_if_unused(user);
}

struct fd_quota *user_fd_quota(struct user *user)
{
    struct scheduler_status status;
    struct user *other;

    if (user->administrator)
        return NULL;
    scheduler_status(user->server->services.scheduler, &status);

    size_t share = status.descriptor_budget / USER_SHARE_DIVISOR;
    size_t left = status.descriptor_budget / POOL_SHARE_DIVISOR;

    LIST_FOREACH (other, &user->server->users, link)
        left = less(left, other->fd_quota.used);
    left += user->fd_quota.used;
    user->fd_quota.limit = left < share ? left : share;
    return &user->fd_quota;
}

uint64_t user_claim_sweep(struct user *user, uint64_t not_before)
{
    /* The latest sweep began after `not_before`, so this read shares it. */
    if (user->administrator || not_before + SWEEP_SPACING_NS <= user->next_sweep)
        return 0;

    uint64_t now = loop_now(user->server->services.loop);

    if (now < user->next_sweep)
        return user->next_sweep;
    user->next_sweep = now + SWEEP_SPACING_NS;
    return 0;
}

/* The largest connection of the largest account that draws on this one. */
static struct connection *find_largest(struct server *server, const struct account *account)
{
    struct connection *largest = NULL;
    struct connection *connection;
    struct user *user;

    LIST_FOREACH (user, &server->users, link) {
        size_t held = user->account->used[RESOURCE_MEMORY];

        if (user->account != account && user->account->pool != account)
            continue;
        if (largest && held < largest->user->account->used[RESOURCE_MEMORY])
            continue;
        if (largest && held > largest->user->account->used[RESOURCE_MEMORY])
            largest = NULL;
        LIST_FOREACH (connection, &user->connections, link)
            if (!largest || connection->memory > largest->memory)
                largest = connection;
    }
    return largest;
}

void user_shed_memory(struct user *user)
{
    struct server *server = user->server;
    uid_t uid = user->uid;
    struct error error;

    /* The user may go with a connection, and then all fits again. */
    for (; user && !account_check(user->account, RESOURCE_MEMORY, 0, &error);
         user = user_find(server, uid))
        connection_abort(find_largest(server, account_overdrawn(user->account, RESOURCE_MEMORY, 0)),
                         &error);
}
