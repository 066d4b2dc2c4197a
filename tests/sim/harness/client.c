/* The daemon's clients, on real sockets. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/sim/harness/state.h"

struct harness_client *harness_connect(struct harness *harness)
{
    struct harness_client *client = malloc(sizeof(*client));
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!client)
        sim_abort("out of memory");
    *client = (struct harness_client){
        .harness = harness,
        .socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
        .replies = json_array(),
        .notifications = json_array(),
    };
    memcpy(address.sun_path, harness->socket_path, sizeof(harness->socket_path));
    if (connect(client->socket, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        epoll_ctl(harness->poller, EPOLL_CTL_ADD, client->socket,
                  &(struct epoll_event){.events = EPOLLIN, .data.ptr = client}) < 0)
        sim_abort("cannot connect: %s", strerror(errno));
    LIST_INSERT_HEAD(&harness->clients, client, link);
    harness_settle(harness);
    return client;
}

bool harness_was_dropped(const struct harness_client *client)
{
    return client->hung_up;
}

void harness_free_client(struct harness_client *client)
{
    LIST_REMOVE(client, link);
    close(client->socket);
    framer_free(&client->framer);
    json_decref(client->replies);
    json_decref(client->notifications);
    free(client);
}

void harness_disconnect(struct harness_client *client)
{
    struct harness *harness = client->harness;

    harness_free_client(client);
    harness_settle(harness);
}

static void file_message(struct harness_client *client, struct span line)
{
    json_error_t error;
    json_auto_t *message = json_loadb(line.text, line.length, JSON_REJECT_DUPLICATES, &error);

    if (!message)
        sim_abort("the daemon sent bad JSON (%s): %.*s", error.text, (int)line.length, line.text);
    if (json_object_get(message, "method"))
        json_array_append(client->notifications, json_object_get(message, "params"));
    else
        json_array_append(client->replies, message);
}

void harness_read_socket(struct harness_client *client)
{
    char bytes[1 << 16];
    ssize_t length = read(client->socket, bytes, sizeof(bytes));
    struct span line;

    if (length <= 0) {
        client->hung_up = true;
        epoll_ctl(client->harness->poller, EPOLL_CTL_DEL, client->socket, NULL);
        return;
    }
    if (!framer_feed(&client->framer, bytes, (size_t)length))
        sim_abort("out of memory");
    while (framer_next(&client->framer, SIZE_MAX / 2, &line) == FRAME_MESSAGE)
        file_message(client, line);
    framer_trim(&client->framer);
}

/* Runs the daemon only if the socket is full. What a daemon that hung up cannot take is dropped. */
static void send_all(struct harness_client *client, const char *bytes, size_t length)
{
    while (length) {
        ssize_t sent = send(client->socket, bytes, length, MSG_NOSIGNAL);

        if (sent < 0 && errno != EAGAIN)
            return;
        if (sent < 0) {
            harness_settle(client->harness);
            continue;
        }
        bytes += sent;
        length -= (size_t)sent;
    }
}

PRINTF_LIKE(3, 0)
static void send_request(struct harness_client *client, const char *method, const char *params,
                         va_list arguments)
{
    CLEANUP(buffer_free) struct buffer request = {0};
    CLEANUP(free_pointer) char *text = NULL;

    buffer_printf(&request, "{'jsonrpc':'2.0','id':%lld,'method':'%s'", ++client->last_id, method);
    if (params && vasprintf(&text, params, arguments) >= 0)
        buffer_printf(&request, ",'params':%s", text);
    buffer_append_text(&request, "}\n");
    if (request.failed || (params && !text))
        sim_abort("out of memory");
    for (char *quote = request.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    send_all(client, request.data, request.length);
}

void harness_send(struct harness_client *client, const char *method, const char *params, ...)
{
    va_list arguments;

    va_start(arguments, params);
    send_request(client, method, params, arguments);
    va_end(arguments);
}

static json_t *take_first(json_t *array)
{
    json_t *first = json_incref(json_array_get(array, 0));

    json_array_remove(array, 0);
    return first;
}

static bool has_news(const void *context)
{
    const struct harness_client *client = context;

    return json_array_size(client->replies) || client->hung_up;
}

json_t *harness_receive(struct harness_client *client)
{
    harness_await(client->harness, has_news, client);
    return take_first(client->replies);
}

json_t *harness_take_notification(struct harness_client *client)
{
    return take_first(client->notifications);
}

static json_t *receive_member(struct harness_client *client, const char *method, const char *name)
{
    json_auto_t *reply = harness_receive(client);
    json_t *member = json_object_get(reply, name);

    if (!member || json_integer_value(json_object_get(reply, "id")) != client->last_id)
        sim_abort("%s gave no %s, but %s", method, name, reply ? json_dumps(reply, 0) : "nothing");
    return json_incref(member);
}

json_t *harness_call(struct harness_client *client, const char *method, const char *params, ...)
{
    va_list arguments;

    va_start(arguments, params);
    send_request(client, method, params, arguments);
    va_end(arguments);
    return receive_member(client, method, "result");
}

json_t *harness_refusal(struct harness_client *client, const char *method, const char *params, ...)
{
    va_list arguments;

    va_start(arguments, params);
    send_request(client, method, params, arguments);
    va_end(arguments);
    return receive_member(client, method, "error");
}
