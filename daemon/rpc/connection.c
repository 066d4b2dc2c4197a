#include "daemon/rpc/connection.h"

#include <assert.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "daemon/rpc/message.h"

/* With the NUL that a buffer adds, a full read takes 64 KiB. */
#define READ_SIZE 65535

struct connections {
    struct message_buffer *message_buffer;
    struct users *users;
    struct service service;
    LIST_HEAD(, connection) list;
    /*
     * An epoll set that asks for no events, and so reports only hang-ups. libuv cannot tell those
     * from a half-close, nor wait for one without also waiting for input.
     */
    int hangups;
    uv_poll_t hangups_poll;
    /* Every read lands here, so that idle connections hold no buffer. */
    char arrivals[READ_SIZE];
};

struct connection {
    struct connections *set;
    uv_poll_t poll;
    int polled_events;
    bool in_hangups;

    struct framer input;
    /* Every whole line of the input is answered. */
    bool needs_input;
    bool input_ended;
    struct message message;
    struct call call;
    /* The open call is to be dispatched again. */
    bool repeating;
    struct send_queue output;
    /* What its buffers are charged to the user's quota. */
    size_t memory;

    TAILQ_HEAD(, push) pushes;
    bool pushed_last;
    size_t holds;
    struct job turn;
    bool closed;
    LIST_ENTRY(connection) link;
};

static void on_poll(uv_poll_t *poll, int status, int events);

static struct quota *quota_of(const struct connection *connection)
{
    return user_quota(connection->call.user);
}

static void free_data(uv_handle_t *handle)
{
    free(handle->data);
}

/* The connection stays addressable until the loop's next turn. */
static void connection_close(struct connection *connection)
{
    if (connection->closed)
        return;
    connection->closed = true;
    if (connection->call.client)
        connection->set->service.disconnect(connection->call.client);
    assert(connection->holds == 0 && TAILQ_EMPTY(&connection->pushes));
    framer_free(&connection->input);
    send_queue_free(&connection->output);
    buffer_free(&connection->call.postponed);
    pidfds_clear(&connection->call.pidfds);
    quota_charge(quota_of(connection), RESOURCE_MEMORY, &connection->memory, 0);
    user_job_stop(connection->call.user, &connection->turn);
    user_disconnect(connection->call.user);
    LIST_REMOVE(connection, link);
    uv_close((uv_handle_t *)&connection->poll, free_data);
    if (connection->in_hangups)
        epoll_ctl(connection->set->hangups, EPOLL_CTL_DEL, connection->output.socket, NULL);
    close(connection->output.socket);
}

static void connection_abort(struct connection *connection, const struct error *error)
{
    message_buffer_dismiss(connection->set->message_buffer, &connection->output, "closed",
                           user_uid(connection->call.user), error);
    connection_close(connection);
}

/* The largest connection of the largest quota that draws on this one. */
static struct connection *find_largest(struct connections *set, const struct quota *exceeded)
{
    struct connection *largest = NULL;
    struct connection *connection;
    size_t most = 0;

    LIST_FOREACH (connection, &set->list, link) {
        const struct quota *quota = quota_of(connection);
        size_t held = quota->used[RESOURCE_MEMORY];

        if (quota != exceeded && quota->pool != exceeded)
            continue;
        if (!largest || held > most || (held == most && connection->memory > largest->memory)) {
            largest = connection;
            most = held;
        }
    }
    return largest;
}

/* Closes the connections that hold the most, until the user's quota and its pool fit. */
static void charge_memory(struct connection *connection)
{
    struct user *user = user_ref(connection->call.user);
    struct quota *quota = user_quota(user);
    struct error error;

    quota_charge(quota, RESOURCE_MEMORY, &connection->memory,
                 connection->input.input.capacity + connection->output.bytes.capacity +
                     connection->call.postponed.capacity);
    while (!quota_check(quota, RESOURCE_MEMORY, 0, &error))
        connection_abort(find_largest(connection->set, quota_exceeded(quota, RESOURCE_MEMORY, 0)),
                         &error);
    user_unref(user);
}

static bool is_between_messages(const struct connection *connection)
{
    return !connection->call.open && connection->message.stage == MESSAGE_DONE;
}

/*
 * Replies may pile up while memory is plentiful, so that a simple client can send thousands of
 * requests before it reads. After that, a slow reader is made to wait rather than thrown out.
 */
static bool can_serve(const struct connection *connection)
{
    struct quota *quota = quota_of(connection);

    if (connection->call.open || connection->needs_input)
        return false;
    return !connection->output.blocked ||
           !quota_exceeded(quota, RESOURCE_MEMORY, quota_limit(quota, RESOURCE_MEMORY) / 2);
}

static bool can_push(const struct connection *connection)
{
    return is_between_messages(connection) && !connection->output.blocked &&
           !TAILQ_EMPTY(&connection->pushes);
}

static bool is_finished(const struct connection *connection)
{
    if (connection->call.open || connection->output.blocked || connection->holds)
        return false;
    return connection->input_ended && connection->needs_input;
}

static void want_input(struct connection *connection)
{
    connection->needs_input = true;
    framer_trim(&connection->input);
}

static void call_service(struct connection *connection, const struct request *request)
{
    struct call *call = &connection->call;

    if (!request->method) {
        reply_refusal(call, request->code, request->error.message);
        return;
    }
    call->params = request->params;
    connection->set->service.dispatch(call, request->method);
    call->params = NULL;
}

static void repeat(struct connection *connection)
{
    struct request request;

    connection->repeating = false;
    connection->call.repeated = true;
    request_parse(&request, connection->message.request);
    call_service(connection, &request);
    request_clear(&request);
}

static void dispatch(struct connection *connection, const struct request *request)
{
    struct call *call = &connection->call;
    enum call_position position = CALL_ALONE;

    if (connection->message.batch)
        position = connection->message.stage == MESSAGE_DONE ? CALL_LAST_IN_BATCH : CALL_IN_BATCH;
    call_begin(call, request->id, position);
    call->repeated = false;
    call_service(connection, request);
}

static void take_message(struct connection *connection)
{
    struct request refusal;
    struct span text;

    switch (framer_next(&connection->input, PROTO_MESSAGE_MAX, &text)) {
    case FRAME_MESSAGE:
        message_begin(&connection->message, text);
        break;
    case FRAME_TOO_LONG:
        request_refuse(&refusal, PROTO_LIMIT,
                       "a message may have at most %d bytes; split it, and end each with a line "
                       "feed",
                       PROTO_MESSAGE_MAX);
        connection->message = (struct message){0};
        dispatch(connection, &refusal);
        break;
    case FRAME_NONE:
        want_input(connection);
        break;
    }
}

static void serve(struct connection *connection)
{
    struct request request;

    connection->pushed_last = false;
    if (connection->message.stage == MESSAGE_DONE)
        take_message(connection);
    if (connection->message.stage != MESSAGE_DONE && message_step(&connection->message, &request)) {
        dispatch(connection, &request);
        request_clear(&request);
    }
}

static void begin_push(struct connection *connection)
{
    struct push *push = TAILQ_FIRST(&connection->pushes);

    connection->pushed_last = true;
    connection_cancel_push(connection, push);
    call_begin(&connection->call, (struct span){0}, CALL_ALONE);
    push->begin(push, &connection->call);
}

static void take_turn(struct job *turn)
{
    struct connection *connection = CONTAINER_OF(turn, struct connection, turn);

    if (connection->repeating)
        repeat(connection);
    else if (can_serve(connection) && (connection->pushed_last || !can_push(connection)))
        serve(connection);
    else if (can_push(connection))
        begin_push(connection);
    connection_resume(connection);
}

struct call *connection_call(struct connection *connection)
{
    return &connection->call;
}

void connection_wake(struct connection *connection)
{
    if (!connection->closed)
        user_job_start(connection->call.user, &connection->turn, take_turn);
}

void connection_repeat(struct connection *connection)
{
    assert(connection->call.open);
    connection->repeating = true;
    connection_wake(connection);
}

void connection_push(struct connection *connection, struct push *push)
{
    assert(!push->queued);
    push->queued = true;
    TAILQ_INSERT_TAIL(&connection->pushes, push, link);
    connection_wake(connection);
}

void connection_cancel_push(struct connection *connection, struct push *push)
{
    if (push->queued)
        TAILQ_REMOVE(&connection->pushes, push, link);
    push->queued = false;
}

void connection_hold(struct connection *connection)
{
    connection->holds++;
}

void connection_release(struct connection *connection)
{
    assert(connection->holds);
    connection->holds--;
    connection_wake(connection);
}

static void poll_for(struct connection *connection, int events)
{
    struct epoll_event hangup = {.data.ptr = connection};

    if (!(events & UV_READABLE) && !connection->in_hangups) {
        if (epoll_ctl(connection->set->hangups, EPOLL_CTL_ADD, connection->output.socket, &hangup))
            connection->output.ended = true;
        connection->in_hangups = true;
    }
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_poll);
    connection->polled_events = events;
}

/*
 * A change costs system calls, so reading is paused only once input has come at a bad time, and
 * never for a client that waits for its replies.
 */
static void update_poll(struct connection *connection)
{
    int events = connection->polled_events & UV_READABLE;

    if (connection->input_ended)
        events = 0;
    else if (connection->needs_input)
        events = UV_READABLE;
    if (connection->output.blocked)
        events |= UV_WRITABLE;
    poll_for(connection, events);
}

void connection_resume(struct connection *connection)
{
    if (connection->closed)
        return;
    /* At once, since the client may answer a reply before the connection's next turn. */
    if (is_between_messages(connection) && framer_is_empty(&connection->input))
        want_input(connection);
    if (!is_finished(connection))
        update_poll(connection);
    if (connection->output.ended || is_finished(connection)) {
        connection_close(connection);
        return;
    }
    if (can_serve(connection) || can_push(connection))
        connection_wake(connection);
    charge_memory(connection);
}

static void feed(struct connection *connection, const char *bytes, size_t length)
{
    static const struct error no_memory = {ERROR_FAULT, "out of memory"};

    connection->needs_input = false;
    connection->call.arrival = loop_now(connection->set->message_buffer->loop);
    if (!framer_feed(&connection->input, bytes, length))
        connection_abort(connection, &no_memory);
}

static void receive(struct connection *connection)
{
    char *bytes = connection->set->arrivals;
    ssize_t length = pidfds_receive(&connection->call.pidfds, user_uid(connection->call.user),
                                    connection->output.socket, bytes, READ_SIZE);

    if (length > 0) {
        feed(connection, bytes, (size_t)length);
    } else if (length == 0) {
        connection->input_ended = true;
        /* The last line need not be ended. */
        if (!framer_is_empty(&connection->input))
            feed(connection, "\n", 1);
    } else if (errno != EAGAIN && errno != EINTR) {
        connection_close(connection);
    }
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;

    if (status < 0) {
        connection_close(connection);
        return;
    }
    if (events & UV_WRITABLE)
        send_queue_flush(&connection->output);
    if ((events & UV_READABLE) && connection->needs_input)
        receive(connection);
    else if (events & UV_READABLE)
        poll_for(connection, events & UV_WRITABLE);
    connection_resume(connection);
}

static void on_hangup(uv_poll_t *poll, int status, int events)
{
    struct connections *set = poll->data;
    struct epoll_event hangup;

    (void)status;
    (void)events;
    if (epoll_wait(set->hangups, &hangup, 1, 0) == 1)
        connection_close(hangup.data.ptr);
}

static struct connection *connection_new(struct connections *set, int socket, uid_t uid,
                                         struct error *error)
{
    struct user *user = user_connect(set->users, uid, error);

    if (!user)
        return NULL;

    struct connection *connection = malloc(sizeof(*connection));
    int status = UV_ENOMEM;

    if (connection) {
        *connection = (struct connection){.set = set,
                                          .needs_input = true,
                                          .call = {.user = user,
                                                   .message_buffer = set->message_buffer,
                                                   .output = &connection->output},
                                          .output.socket = socket};
        status = uv_poll_init(set->hangups_poll.loop, &connection->poll, socket);
    }
    if (status < 0) {
        error_set(error, ERROR_FAULT, "cannot take the connection: %s", uv_strerror(status));
        user_disconnect(user);
        free(connection);
        return NULL;
    }
    connection->poll.data = connection;
    TAILQ_INIT(&connection->pushes);
    LIST_INSERT_HEAD(&set->list, connection, link);
    return connection;
}

void connections_add(struct connections *set, int socket)
{
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t length = sizeof(peer);
    struct connection *connection = NULL;
    struct error error;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0)
        error_set(&error, ERROR_FAULT, "cannot tell who connected: %s", strerror(errno));
    else
        connection = connection_new(set, socket, peer.uid, &error);
    if (!connection) {
        message_buffer_dismiss(set->message_buffer, &(struct send_queue){.socket = socket},
                               "refused", peer.uid, &error);
        close(socket);
        return;
    }
    connection->call.client =
        set->service.connect(set->service.context, connection, peer.pid, &error);
    if (connection->call.client)
        update_poll(connection);
    else
        connection_abort(connection, &error);
}

struct connections *connections_new(uv_loop_t *uv, struct message_buffer *message_buffer,
                                    struct users *users, const struct service *service,
                                    struct error *error)
{
    struct connections *set = calloc(1, sizeof(*set));

    if (!set)
        return error_no_memory(error);
    set->message_buffer = message_buffer;
    set->users = users;
    set->service = *service;
    set->hangups = epoll_create1(EPOLL_CLOEXEC);

    int status = set->hangups < 0 ? -errno : uv_poll_init(uv, &set->hangups_poll, set->hangups);

    if (status < 0) {
        error_set(error, ERROR_FAULT, "cannot watch connections: %s", uv_strerror(status));
        close_descriptor(&set->hangups);
        free(set);
        return NULL;
    }
    set->hangups_poll.data = set;
    uv_poll_start(&set->hangups_poll, UV_READABLE, on_hangup);
    return set;
}

void connections_free(struct connections *set)
{
    if (!set)
        return;
    while (!LIST_EMPTY(&set->list))
        connection_close(LIST_FIRST(&set->list));
    uv_close((uv_handle_t *)&set->hangups_poll, free_data);
    close(set->hangups);
}
