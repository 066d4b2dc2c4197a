#include "daemon/rpc/server.h"

#include <errno.h>
#include <sys/socket.h>

#define ACCEPTS_PER_TURN 32
#define ACCEPT_RETRY_NS (100 * NS_PER_MS)

struct server {
    struct loop *loop;
    int listener;
    uv_poll_t poll;
    struct timer accept_retry;
    struct message_buffer message_buffer;
    struct connections *connections;
};

static void retry_accepting(struct timer *timer)
{
    server_start(CONTAINER_OF(timer, struct server, accept_retry));
}

/* The listener stays readable while descriptors or memory are short, which would spin the loop. */
static void pause_accepting(struct server *server, const char *cause)
{
    uint64_t now = loop_now(server->loop);

    log_limited(&server->message_buffer.log, now, "cannot accept connections for now: %s", cause);
    uv_poll_stop(&server->poll);
    timer_start(server->loop, &server->accept_retry, now + ACCEPT_RETRY_NS, retry_accepting);
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    struct server *server = poll->data;

    (void)events;
    for (int i = 0; status == 0 && i < ACCEPTS_PER_TURN; i++) {
        int socket = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (socket >= 0)
            connections_add(server->connections, socket);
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

struct server *server_new(uv_loop_t *uv, struct loop *loop, struct users *users,
                          const struct service *service, int listener, struct error *error)
{
    struct server *server = calloc(1, sizeof(*server));
    int status = server ? uv_poll_init(uv, &server->poll, listener) : UV_ENOMEM;

    if (status < 0) {
        error_set(error, ERROR_FAULT, "cannot serve the socket: %s", uv_strerror(status));
        free(server);
        return NULL;
    }
    server->poll.data = server;
    server->loop = loop;
    server->listener = listener;
    if (message_buffer_init(&server->message_buffer, loop))
        server->connections = connections_new(uv, &server->message_buffer, users, service, error);
    else
        error_no_memory(error);
    if (server->connections)
        return server;
    server_free(server);
    return NULL;
}

static void free_server(uv_handle_t *handle)
{
    free(handle->data);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    connections_free(server->connections);
    timer_stop(server->loop, &server->accept_retry);
    buffer_free(&server->message_buffer.text);
    uv_close((uv_handle_t *)&server->poll, free_server);
}
