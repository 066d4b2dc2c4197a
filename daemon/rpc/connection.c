#include "daemon/rpc/connection.h"

#include <errno.h>
#include <unistd.h>

#include "daemon/rpc/dispatch.h"
#include "daemon/rpc/methods.h"
#include "daemon/rpc/reply.h"
#include "daemon/rpc/subscription.h"

static void on_poll(uv_poll_t *poll, int status, int events);

/*
 * Replies may pile up while memory is plentiful, so that a simple client can send thousands of
 * requests before it reads. After that, a slow reader is made to wait rather than thrown out.
 */
static bool has_room(const struct connection *connection)
{
    struct account *account = connection->user->account;

    return !connection->output.blocked ||
           !account_overdrawn(account, RESOURCE_MEMORY,
                              account_limit(account, RESOURCE_MEMORY) / 2);
}

static bool can_serve(const struct connection *connection)
{
    return !connection->wait.active && !connection->hungry && has_room(connection);
}

static bool can_sample(const struct connection *connection)
{
    return !connection->wait.active && connection->message.stage == MESSAGE_DONE &&
           !connection->output.blocked && !TAILQ_EMPTY(&connection->due_samples);
}

/* A client that has half-closed is kept for its replies, and for its samples. */
static bool is_finished(const struct connection *connection)
{
    return connection->input_ended && connection->hungry && !connection->wait.active &&
           !connection->output.blocked && connection->subscriptions == 0;
}

static void want_input(struct connection *connection)
{
    connection->hungry = true;
    framer_trim(&connection->input);
}

static void take_message(struct connection *connection)
{
    struct span text;
    enum frame frame = framer_next(&connection->input, PROTO_MESSAGE_MAX, &text);

    if (frame == FRAME_MESSAGE) {
        message_begin(&connection->message, text);
        connection->message.memo = &connection->server->memo;
    } else if (frame == FRAME_TOO_LONG) {
        dispatch_too_long(connection);
    } else {
        want_input(connection);
    }
}

static void serve(struct connection *connection)
{
    connection->sampled_last = false;
    if (connection->message.stage == MESSAGE_DONE)
        take_message(connection);
    if (connection->message.stage != MESSAGE_DONE)
        dispatch_step(connection);
}

static void take_turn(struct job *job)
{
    struct user *user = CONTAINER_OF(job, struct user, turn);
    struct connection *connection = TAILQ_FIRST(&user->ready);

    if (!connection)
        return;
    TAILQ_REMOVE(&user->ready, connection, ready_link);
    connection->ready = false;
    if (!TAILQ_EMPTY(&user->ready))
        job_start(user->server->services.loop, job, take_turn);
    if (can_sample(connection) && !(connection->sampled_last && can_serve(connection))) {
        connection->sampled_last = true;
        subscription_sample(TAILQ_FIRST(&connection->due_samples));
    } else if (can_serve(connection)) {
        serve(connection);
    }
    connection_resume(connection);
}

void connection_wake(struct connection *connection)
{
    struct user *user = connection->user;

    if (connection->ready || connection->closed)
        return;
    connection->ready = true;
    TAILQ_INSERT_TAIL(&user->ready, connection, ready_link);
    job_start(connection->server->services.loop, &user->turn, take_turn);
}

/*
 * A change costs system calls, so reading is paused only once input has come at a bad time, and
 * never for a client that waits for its replies. epoll reports a hang-up whatever it is asked, and
 * libuv passes it on as the event that was asked for: so asking for urgent data alone finds a
 * client that is gone, where end of input cannot tell that from a half-close.
 */
static void update_poll(struct connection *connection, bool pause)
{
    bool reading = connection->hungry || (!pause && (connection->polled_events & UV_READABLE));
    int events = reading && !connection->input_ended ? UV_READABLE : UV_PRIORITIZED;

    if (connection->output.blocked)
        events |= UV_WRITABLE;
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_poll);
    connection->polled_events = events;
}

static void charge_memory(struct connection *connection)
{
    struct account *account = connection->user->account;

    account_subtract(account, RESOURCE_MEMORY, connection->memory);
    connection->memory = connection->input.input.capacity + connection->output.queue.capacity;
    account_add(account, RESOURCE_MEMORY, connection->memory);
}

void connection_resume(struct connection *connection)
{
    /* At once, since the client may answer a reply before the connection's next turn. */
    if (!connection->wait.active && connection->message.stage == MESSAGE_DONE &&
        framer_is_empty(&connection->input))
        want_input(connection);
    if (connection->closed || connection->broken || is_finished(connection)) {
        connection_close(connection);
        return;
    }
    update_poll(connection, false);
    charge_memory(connection);
    if (can_serve(connection) || can_sample(connection))
        connection_wake(connection);
    user_shed_memory(connection->user);
}

static bool feed(struct connection *connection, const char *bytes, size_t length)
{
    struct error error;

    connection->hungry = false;
    connection->arrival = loop_now(connection->server->services.loop);
    if (framer_feed(&connection->input, bytes, length))
        return true;
    error_set(&error, ERROR_FAULT, "out of memory");
    connection_abort(connection, &error);
    return false;
}

static bool receive(struct connection *connection)
{
    char *bytes = connection->server->arrivals;
    ssize_t length = recv(connection->socket, bytes, READ_SIZE, MSG_DONTWAIT);

    if (length < 0)
        return errno == EAGAIN || errno == EINTR;
    if (length > 0)
        return feed(connection, bytes, (size_t)length);
    connection->input_ended = true;
    /* The last line need not be ended. */
    return framer_is_empty(&connection->input) || feed(connection, "\n", 1);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    bool alive = status == 0 && !(events & UV_PRIORITIZED);

    if (alive && (events & UV_WRITABLE))
        alive = outbox_flush(&connection->output, connection->socket);
    if (alive && (events & UV_READABLE)) {
        if (connection->hungry)
            alive = receive(connection);
        else
            update_poll(connection, true);
    }
    connection->broken |= !alive;
    connection_resume(connection);
}

static int connection_new(struct user *user, int socket, pid_t pid)
{
    struct connection *connection = malloc(sizeof(*connection));

    if (!connection)
        return UV_ENOMEM;
    *connection = (struct connection){
        .server = user->server, .user = user, .pid = pid, .socket = socket, .hungry = true};

    int status = uv_poll_init(user->server->poll.loop, &connection->poll, socket);

    if (status < 0) {
        free(connection);
        return status;
    }
    connection->poll.data = connection;
    TAILQ_INIT(&connection->due_samples);
    LIST_INSERT_HEAD(&user->connections, connection, link);
    update_poll(connection, false);
    return 0;
}

bool connection_open(struct server *server, int socket, const struct ucred *peer,
                     struct error *error)
{
    struct user *user = user_admit(server, peer->uid, error);

    if (!user)
        return false;

    int status = connection_new(user, socket, peer->pid);

    if (status == 0)
        return true;
    user_release(user);
    return FAIL(error, ERROR_FAULT, "cannot take the connection: %s", uv_strerror(status));
}

static void forget(uv_handle_t *handle)
{
    free(handle->data);
}

void connection_close(struct connection *connection)
{
    if (connection->closed)
        return;
    connection->closed = true;
    wait_cancel(connection);
    reservation_end(connection);
    views_close(connection);
    framer_free(&connection->input);
    outbox_free(&connection->output);
    charge_memory(connection);
    if (connection->ready)
        TAILQ_REMOVE(&connection->user->ready, connection, ready_link);
    LIST_REMOVE(connection, link);
    user_release(connection->user);
    uv_close((uv_handle_t *)&connection->poll, forget);
    close(connection->socket);
}

void connection_abort(struct connection *connection, const struct error *error)
{
    SERVER_LOG(connection->server, "closed a connection of user %u: %s",
               (unsigned)connection->user->uid, error->message);
    outbox_farewell(&connection->output, connection->socket,
                    compose_farewell(connection->server, error));
    connection_close(connection);
}
