#include "daemon/rpc/server.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "daemon/rpc/entry.h"
#include "daemon/rpc/reply.h"

#define ACCEPTS_PER_TURN 32
#define ACCEPT_RETRY_NS (100 * NS_PER_MS)

static bool identify(int socket, struct ucred *peer, struct error *error)
{
    socklen_t length = sizeof(*peer);

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &length) == 0 ||
           FAIL(error, ERROR_FAULT, "cannot tell who connected: %s", strerror(errno));
}

static void greet(struct server *server, int socket)
{
    struct ucred peer = {.uid = (uid_t)-1};
    struct outbox output = {0};
    struct error error;

    if (identify(socket, &peer, &error) && connection_open(server, socket, &peer, &error))
        return;
    SERVER_LOG(server, "refused a connection of user %u: %s", (unsigned)peer.uid, error.message);
    outbox_farewell(&output, socket, compose_farewell(server, &error));
    close(socket);
}

static void retry_accepting(struct timer *timer)
{
    server_start(CONTAINER_OF(timer, struct server, accept_retry));
}

/* The listener stays readable while descriptors or memory are short, which would spin the loop. */
static void pause_accepting(struct server *server, const char *cause)
{
    struct loop *loop = server->services.loop;

    SERVER_LOG(server, "cannot accept connections for now: %s", cause);
    uv_poll_stop(&server->poll);
    timer_start(loop, &server->accept_retry, loop_now(loop) + ACCEPT_RETRY_NS, retry_accepting);
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    struct server *server = poll->data;

    (void)events;
    for (int i = 0; status == 0 && i < ACCEPTS_PER_TURN; i++) {
        int socket = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (socket >= 0)
            greet(server, socket);
        else
            status = uv_translate_sys_error(errno);
    }
    if (status < 0 && status != UV_EAGAIN)
        pause_accepting(server, uv_strerror(status));
}

void server_start(struct server *server)
{
    uv_poll_start(&server->poll, UV_READABLE, on_connection);
}

static void server_init(struct server *server, const struct services *services, int listener)
{
    uint64_t bits =
        random_mix(kernel_random_seed(services->kernel) ^ kernel_wall_clock(services->kernel));

    server->services = *services;
    server->listener = listener;
    server->poll.data = server;
    server->own_uid = geteuid();
    server->administrators.kind = ACCOUNT_ADMINISTRATORS;
    server->pool.kind = ACCOUNT_POOL;
    TAILQ_INIT(&server->entries);
    snprintf(server->instance, sizeof(server->instance), "%0*" PRIx64, INSTANCE_LENGTH,
             bits >> (64 - 4 * INSTANCE_LENGTH));
}

static void release(struct server *server)
{
    if (server)
        buffer_free(&server->draft);
    free(server);
}

struct server *server_new(uv_loop_t *uv, const struct services *services, int listener,
                          struct error *error)
{
    struct server *server = calloc(1, sizeof(*server));
    int status = UV_ENOMEM;

    if (server && reply_prepare(server))
        status = uv_poll_init(uv, &server->poll, listener);
    if (status < 0) {
        error_set(error, ERROR_FAULT, "cannot serve the socket: %s", uv_strerror(status));
        release(server);
        return NULL;
    }
    server_init(server, services, listener);
    return server;
}

static void forget(uv_handle_t *handle)
{
    release(handle->data);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    while (!LIST_EMPTY(&server->users))
        connection_close(LIST_FIRST(&LIST_FIRST(&server->users)->connections));
    while (!TAILQ_EMPTY(&server->entries))
        entry_close(TAILQ_FIRST(&server->entries));
    timer_stop(server->services.loop, &server->accept_retry);
    memo_clear(&server->memo);
    uv_close((uv_handle_t *)&server->poll, forget);
}
