#include "daemon/rpc/reply.h"

/* An error whose every byte needs escaping fits. */
#define DRAFT_MIN 4096
#define DRAFT_KEPT_MAX ((size_t)4 << 20)

bool reply_prepare(struct server *server)
{
    return buffer_reserve(&server->draft, DRAFT_MIN - 1);
}

static struct buffer *draft_begin(struct server *server, const char *separator)
{
    buffer_truncate(&server->draft, 0);
    buffer_append_text(&server->draft, separator);
    buffer_append_text(&server->draft, "{\"jsonrpc\":\"2.0\"");
    return &server->draft;
}

static void shrink_draft(struct buffer *draft)
{
    struct buffer small = {0};

    if (draft->capacity > DRAFT_KEPT_MAX && buffer_reserve(&small, DRAFT_MIN - 1)) {
        buffer_free(draft);
        *draft = small;
    }
}

static void send_draft(struct connection *connection, bool more)
{
    struct buffer *draft = &connection->server->draft;
    struct span text = {draft->data, draft->length};

    if (draft->failed || connection->broken ||
        !outbox_put(&connection->output, connection->socket, text, more))
        connection->broken = true;
    shrink_draft(draft);
}

static void put_id(struct buffer *out, struct span id)
{
    buffer_append_text(out, ",\"id\":");
    if (id.length)
        buffer_append(out, id.text, id.length);
}

static void put_error(struct buffer *out, enum proto_code code, const char *message)
{
    emit_open(out, "error", '{');
    emit_integer(out, "code", code);
    emit_text(out, "message", message);
    if (proto_error_reason(code)) {
        emit_open(out, "data", '{');
        emit_text(out, "reason", proto_error_reason(code));
        emit_close(out, '}');
    }
    buffer_append_text(out, "}}");
}

static struct buffer *begin_response(struct connection *connection)
{
    const char *separator = !connection->message.batch ? "" : connection->batch_opened ? "," : "[";
    struct buffer *out = draft_begin(connection->server, separator);

    put_id(out, connection->id);
    return out;
}

/* Drops a notification's response, and ends the line after the message's last request. */
static void finish_response(struct connection *connection)
{
    struct buffer *out = &connection->server->draft;
    bool last = connection->message.stage == MESSAGE_DONE;

    if (connection->id.length == 0)
        buffer_truncate(out, 0);
    else
        connection->batch_opened = connection->message.batch;
    if (last && connection->batch_opened)
        buffer_append_text(out, "]");
    if (last && out->length)
        buffer_append_text(out, "\n");
    if (out->length)
        send_draft(connection, !last);
    if (last)
        connection->batch_opened = connection->message.batch = false;
}

/* Whether the draft is whole, has room for its ending, and could wait for a slow reader. */
static bool check_draft(struct connection *connection, struct error *error)
{
    struct buffer *draft = &connection->server->draft;
    size_t limit = account_limit(connection->user->account, RESOURCE_MEMORY) / 2;

    if (draft->failed || !buffer_reserve(draft, sizeof("]\n")))
        return FAIL_MEMORY(error);
    if (draft->length >= limit)
        return FAIL(error, ERROR_LIMIT,
                    "the reply would have %zu bytes and the limit is %zu; ask for fewer events, "
                    "or for a coarser \"by\"",
                    draft->length, limit);
    return true;
}

struct buffer *reply_begin(struct connection *connection)
{
    struct buffer *out = begin_response(connection);

    buffer_append_text(out, ",\"result\":{");
    return out;
}

bool reply_end(struct connection *connection)
{
    struct error error;

    buffer_append_text(&connection->server->draft, "}}");
    if (!check_draft(connection, &error)) {
        reply_error(connection, &error);
        return false;
    }
    finish_response(connection);
    return true;
}

void reply_empty(struct connection *connection)
{
    reply_begin(connection);
    reply_end(connection);
}

void reply_refusal(struct connection *connection, enum proto_code code, const char *message)
{
    if (code == PROTO_INTERNAL_ERROR)
        SERVER_LOG(connection->server, "failed a request of user %u: %s",
                   (unsigned)connection->user->uid, message);
    put_error(begin_response(connection), code, message);
    finish_response(connection);
}

void reply_error(struct connection *connection, const struct error *error)
{
    reply_refusal(connection, proto_error_code(error->kind), error->message);
}

struct buffer *notification_begin(struct connection *connection, const char *method)
{
    struct buffer *out = draft_begin(connection->server, "");

    emit_text(out, "method", method);
    emit_open(out, "params", '{');
    return out;
}

void notification_end(struct connection *connection)
{
    struct error error;

    buffer_append_text(&connection->server->draft, "}}\n");
    if (check_draft(connection, &error))
        send_draft(connection, false);
    else
        connection_abort(connection, &error);
}

struct span compose_farewell(struct server *server, const struct error *error)
{
    struct buffer *out = draft_begin(server, "");

    put_id(out, REQUEST_NULL_ID);
    put_error(out, proto_error_code(error->kind), error->message);
    buffer_append_text(out, "\n");
    return (struct span){out->data, out->length};
}
