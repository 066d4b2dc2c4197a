#include "tests/e2e/support/e2e.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

bool e2e_try_connect(struct e2e_client *client, const char *path)
{
    struct sockaddr_un address;
    struct error error;

    ck_assert_msg(proto_socket_address(&address, path, &error), "%s", error.message);
    *client = (struct e2e_client){.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    ck_assert_int_ge(client->socket, 0);
    if (connect(client->socket, (struct sockaddr *)&address, sizeof(address)) == 0)
        return true;
    e2e_disconnect(client);
    return false;
}

void e2e_connect(struct e2e_client *client, const struct e2e_daemon *daemon)
{
    ck_assert_msg(e2e_try_connect(client, daemon->socket), "connect: %s", strerror(errno));
}

void e2e_connect_as(struct e2e_client *client, const struct e2e_daemon *daemon, uid_t uid)
{
    ck_assert_int_eq(seteuid(uid), 0);

    bool connected = e2e_try_connect(client, daemon->socket);

    ck_assert_int_eq(seteuid(0), 0);
    ck_assert_msg(connected, "user %u cannot connect", (unsigned)uid);
}

void e2e_disconnect(struct e2e_client *client)
{
    close(client->socket);
    client->socket = -1;
    framer_free(&client->framer);
}

void e2e_send(struct e2e_client *client, const char *text)
{
    size_t length = strlen(text);

    if (send(client->socket, text, length, MSG_NOSIGNAL) != (ssize_t)length)
        ck_abort_msg("send: %s", strerror(errno));
}

const char *e2e_receive_line(struct e2e_client *client)
{
    struct pollfd input = {.fd = client->socket, .events = POLLIN};
    struct span line;
    char chunk[16384];

    while (framer_next(&client->framer, SIZE_MAX, &line) == FRAME_NONE) {
        ck_assert_msg(poll(&input, 1, E2E_PATIENCE_MS) == 1, "the daemon does not answer");

        ssize_t length = read(client->socket, chunk, sizeof(chunk));

        if (length <= 0)
            return NULL;
        ck_assert(framer_feed(&client->framer, chunk, (size_t)length));
    }
    ((char *)line.text)[line.length] = '\0';
    return line.text;
}

json_t *e2e_receive(struct e2e_client *client)
{
    const char *line = e2e_receive_line(client);
    json_error_t error;

    ck_assert_msg(line, "the daemon closed the connection");

    json_t *message = json_loads(line, JSON_REJECT_DUPLICATES, &error);

    ck_assert_msg(message, "%s in: %.1500s", error.text, line);
    return message;
}

PRINTF_LIKE(3, 0)
static void send_request(struct e2e_client *client, const char *method, const char *format,
                         va_list arguments)
{
    CLEANUP(free_pointer) char *params = NULL;
    CLEANUP(buffer_free) struct buffer line = {0};

    ck_assert_int_ge(vasprintf(&params, format, arguments), 0);
    buffer_printf(&line, "{'jsonrpc':'2.0','id':%lld,'method':'%s','params':%s}\n",
                  ++client->last_id, method, params);
    for (char *quote = line.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    e2e_send(client, line.data);
}

static json_t *receive_reply(struct e2e_client *client)
{
    json_t *reply = e2e_receive(client);

    for (; json_object_get(reply, "method"); reply = e2e_receive(client))
        json_decref(reply);
    if (!json_is_null(E2E_GET(reply, "id")))
        ck_assert_int_eq(E2E_INTEGER(reply, "id"), client->last_id);
    return reply;
}

/* For the variadic functions below, whose format is `params`. */
#define SEND_REQUEST(client, method, params)                                                       \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, params);                                                               \
        send_request(client, method, params, arguments);                                           \
        va_end(arguments);                                                                         \
    } while (0)

json_t *e2e_request(struct e2e_client *client, const char *method, const char *params, ...)
{
    SEND_REQUEST(client, method, params);
    return receive_reply(client);
}

json_t *e2e_call(struct e2e_client *client, const char *method, const char *params, ...)
{
    SEND_REQUEST(client, method, params);

    json_auto_t *reply = receive_reply(client);

    return json_incref(E2E_GET(reply, "result"));
}

void e2e_refused(struct e2e_client *client, enum proto_code code, const char *words,
                 const char *method, const char *params, ...)
{
    SEND_REQUEST(client, method, params);

    json_auto_t *reply = receive_reply(client);

    e2e_assert_error(reply, code, words);
}

struct e2e_session e2e_open(struct e2e_client *client, const char *params, ...)
{
    SEND_REQUEST(client, PROTO_SESSION_OPEN, params);

    json_auto_t *reply = receive_reply(client);
    struct e2e_session session;

    snprintf(session.id, sizeof(session.id), "%s", E2E_TEXT(reply, "result", "session"));
    return session;
}

json_int_t e2e_count(struct e2e_client *client, const char *session, const char *event)
{
    json_auto_t *reading = e2e_call(client, PROTO_SESSION_READ, "{'session':'%s'}", session);
    json_t *value = E2E_GET(reading, "counters", event, "value");

    ck_assert_msg(json_is_integer(value), "%s has no count", event);
    return json_integer_value(value);
}

json_t *e2e_get(json_t *json, const char *const *keys)
{
    for (; *keys; json = json_object_get(json, *keys++))
        if (!json_object_get(json, *keys))
            ck_abort_msg("no \"%s\" in: %.1500s", *keys, json_dumps(json, JSON_ENCODE_ANY));
    return json;
}

void e2e_assert_error(json_t *reply, enum proto_code code, const char *words)
{
    const char *message = E2E_TEXT(reply, "error", "message");
    json_int_t found = E2E_INTEGER(reply, "error", "code");

    ck_assert_msg(found == code, "error %lld instead of %d: %s", found, code, message);
    e2e_assert_holds(message, words);
    if (proto_error_reason(code))
        ck_assert_str_eq(E2E_TEXT(reply, "error", "data", "reason"), proto_error_reason(code));
}
