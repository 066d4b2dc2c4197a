#include "daemon/rpc/user.h"

#include <assert.h>
#include <unistd.h>

#define SWEEP_SPACING_NS (10 * NS_PER_MS)
/* The standard streams, libuv's, the kernel layer's, the server's, and a few that come and go. */
#define OWN_DESCRIPTORS 20
/* Of the descriptors for connections, and of those for counting. */
#define USER_SHARE_DIVISOR 4
#define POOL_SHARE_DIVISOR 2

struct users {
    struct loop *loop;
    struct kernel *kernel;
    uid_t own_uid;
    LIST_HEAD(, user) list;
    struct quota administrators;
    struct quota pool;
    /* Handed on from users who leave to those who come, so that reconnecting gains no sweep. */
    uint64_t next_sweep;
};

struct user {
    struct users *users;
    uid_t uid;
    size_t references;
    size_t connections;
    /* Unused by an administrator, like the next two. */
    struct quota own_quota;
    struct fd_quota fd_quota;
    /* When it may next have the counters read. */
    uint64_t next_sweep;
    struct job turn;
    TAILQ_HEAD(, job) jobs;
    LIST_ENTRY(user) link;
};

struct users *users_new(struct loop *loop, struct kernel *kernel, struct error *error)
{
    struct users *users = malloc(sizeof(*users));

    if (!users)
        return error_no_memory(error);
    *users = (struct users){.loop = loop,
                            .kernel = kernel,
                            .own_uid = geteuid(),
                            .administrators.kind = QUOTA_ADMINISTRATORS,
                            .pool.kind = QUOTA_POOL};
    return users;
}

void users_free(struct users *users)
{
    assert(!users || LIST_EMPTY(&users->list));
    free(users);
}

size_t users_connection_count(const struct users *users)
{
    return users->administrators.used[RESOURCE_CONNECTIONS] +
           users->pool.used[RESOURCE_CONNECTIONS];
}

uid_t user_uid(const struct user *user)
{
    return user->uid;
}

bool user_is_administrator(const struct user *user)
{
    return user->uid == 0 || user->uid == user->users->own_uid;
}

struct quota *user_quota(struct user *user)
{
    return user_is_administrator(user) ? &user->users->administrators : &user->own_quota;
}

struct user *user_ref(struct user *user)
{
    user->references++;
    return user;
}

void user_unref(struct user *user)
{
    struct users *users = user->users;

    if (--user->references)
        return;
    assert(TAILQ_EMPTY(&user->jobs));
    if (user->next_sweep > users->next_sweep)
        users->next_sweep = user->next_sweep;
    job_stop(users->loop, &user->turn);
    LIST_REMOVE(user, link);
    free(user);
}

/* Returns a reference. */
static struct user *user_get(struct users *users, uid_t uid, struct error *error)
{
    struct user *user;

    LIST_FOREACH (user, &users->list, link)
        if (user->uid == uid)
            return user_ref(user);
    user = malloc(sizeof(*user));
    if (!user)
        return error_no_memory(error);
    *user = (struct user){.users = users,
                          .uid = uid,
                          .own_quota = {.kind = QUOTA_USER, .pool = &users->pool},
                          .next_sweep = users->next_sweep};
    TAILQ_INIT(&user->jobs);
    LIST_INSERT_HEAD(&users->list, user, link);
    return user_ref(user);
}

static bool check_descriptors(const struct user *user, struct error *error)
{
    const struct users *users = user->users;
    size_t limit = kernel_descriptor_limit(users->kernel);
    size_t room = (size_t)excess(limit, kernel_handle_count(users->kernel) + OWN_DESCRIPTORS);
    bool past_share = user->connections >= room / USER_SHARE_DIVISOR ||
                      users->pool.used[RESOURCE_CONNECTIONS] >= room / POOL_SHARE_DIVISOR;
    const char *shares = "";

    if (past_share && !user_is_administrator(user))
        shares = ", a quarter of them for one user and half for all such users";
    else if (users_connection_count(users) < room)
        return true;
    return FAIL(error, ERROR_LIMIT,
                "too many connections: pmud's limit of %zu descriptors leaves room for %zu%s; "
                "close some, or raise the limit (LimitNOFILE, ulimit -n)",
                limit, room, shares);
}

struct user *user_connect(struct users *users, uid_t uid, struct error *error)
{
    struct user *user = user_get(users, uid, error);

    if (!user)
        return NULL;
    if (!quota_check(user_quota(user), RESOURCE_CONNECTIONS, 1, error) ||
        !check_descriptors(user, error)) {
        user_unref(user);
        return NULL;
    }
    quota_charge(user_quota(user), RESOURCE_CONNECTIONS, &user->connections, user->connections + 1);
    return user;
}

void user_disconnect(struct user *user)
{
    quota_charge(user_quota(user), RESOURCE_CONNECTIONS, &user->connections, user->connections - 1);
    user_unref(user);
}

struct fd_quota *user_fd_quota(struct user *user, size_t budget)
{
    size_t share = budget / USER_SHARE_DIVISOR;
    size_t left = budget / POOL_SHARE_DIVISOR;
    struct user *other;

    if (user_is_administrator(user))
        return NULL;
    LIST_FOREACH (other, &user->users->list, link)
        left = (size_t)excess(left, other->fd_quota.used);
    left += user->fd_quota.used;
    user->fd_quota.limit = left < share ? left : share;
    return &user->fd_quota;
}

uint64_t user_claim_sweep(struct user *user, uint64_t not_before)
{
    /* The latest sweep began after `not_before`, so this read shares it. */
    if (user_is_administrator(user) || not_before + SWEEP_SPACING_NS <= user->next_sweep)
        return 0;

    uint64_t now = loop_now(user->users->loop);

    if (now < user->next_sweep)
        return user->next_sweep;
    user->next_sweep = now + SWEEP_SPACING_NS;
    return 0;
}

static void take_turn(struct job *turn)
{
    struct user *user = CONTAINER_OF(turn, struct user, turn);
    struct job *job = TAILQ_FIRST(&user->jobs);

    if (!job)
        return;
    user_job_stop(user, job);
    if (!TAILQ_EMPTY(&user->jobs))
        job_start(user->users->loop, turn, take_turn);
    job->step(job);
}

void user_job_start(struct user *user, struct job *job, job_step *step)
{
    job->step = step;
    if (job->queued)
        return;
    job->queued = true;
    TAILQ_INSERT_TAIL(&user->jobs, job, link);
    job_start(user->users->loop, &user->turn, take_turn);
}

void user_job_stop(struct user *user, struct job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&user->jobs, job, link);
    job->queued = false;
}
