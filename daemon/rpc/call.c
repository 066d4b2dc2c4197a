#include "daemon/rpc/call.h"

#include <assert.h>

/* An error whose every byte needs escaping fits. */
#define TEXT_MIN 4096
#define TEXT_KEPT_MAX ((size_t)4 << 20)

bool message_buffer_init(struct message_buffer *message_buffer, struct loop *loop)
{
    *message_buffer = (struct message_buffer){.loop = loop};
    return buffer_reserve(&message_buffer->text, TEXT_MIN - 1);
}

static struct buffer *compose(struct message_buffer *message_buffer, const char *separator,
                              struct span id)
{
    struct buffer *out = &message_buffer->text;

    buffer_truncate(out, 0);
    buffer_append_text(out, separator);
    buffer_append_text(out, "{\"jsonrpc\":\"2.0\"");
    if (id.length) {
        buffer_append_text(out, ",\"id\":");
        buffer_append(out, id.text, id.length);
    }
    return out;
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

void message_buffer_dismiss(struct message_buffer *message_buffer, struct send_queue *output,
                            const char *verb, uid_t uid, const struct error *error)
{
    struct buffer *out = compose(message_buffer, "", REQUEST_NULL_ID);

    log_limited(&message_buffer->log, loop_now(message_buffer->loop),
                "%s a connection of user %u: %s", verb, (unsigned)uid, error->message);
    put_error(out, proto_error_code(error->kind), error->message);
    buffer_append_text(out, "\n");
    send_queue_end(output, (struct span){out->data, out->length});
}

static void send_buffer(struct call *call, const struct buffer *text, enum send_mode mode)
{
    if (text->failed)
        call->output->ended = true;
    else if (text->length)
        send_queue_put(call->output, (struct span){text->data, text->length}, mode);
}

static void send_composed(struct call *call, enum send_mode mode)
{
    struct buffer *text = &call->message_buffer->text;
    struct buffer small = {0};

    send_buffer(call, text, mode);
    if (text->capacity > TEXT_KEPT_MAX && buffer_reserve(&small, TEXT_MIN - 1)) {
        buffer_free(text);
        *text = small;
    }
}

void call_begin(struct call *call, struct span id, enum call_position position)
{
    assert(!call->open);
    call->open = true;
    call->id = id;
    call->position = position;
}

static struct buffer *begin_response(struct call *call)
{
    assert(call->open);
    if (call->position == CALL_ALONE)
        return compose(call->message_buffer, "", call->id);
    return compose(call->message_buffer, call->in_array ? "," : "[", call->id);
}

/* Drops a notification's response, and ends the line after the message's last request. */
static void end_response(struct call *call)
{
    struct buffer *out = &call->message_buffer->text;

    call->open = false;
    if (call->id.length == 0)
        buffer_truncate(out, 0);
    else if (call->position != CALL_ALONE)
        call->in_array = true;
    if (call->position == CALL_IN_BATCH) {
        send_composed(call, SEND_MORE);
        return;
    }
    if (call->in_array)
        buffer_append_text(out, "]");
    if (out->length)
        buffer_append_text(out, "\n");
    send_composed(call, SEND_NOW);
    call->in_array = false;
    send_buffer(call, &call->postponed, SEND_NOW);
    buffer_free(&call->postponed);
}

struct buffer *reply_begin(struct call *call)
{
    struct buffer *out = begin_response(call);

    buffer_append_text(out, ",\"result\":{");
    return out;
}

/* The text must be whole, have room for its ending, and be able to wait for a slow reader. */
bool reply_check(struct call *call, struct error *error)
{
    struct buffer *text = &call->message_buffer->text;
    size_t length = text->length + strlen("}}");
    size_t limit = quota_limit(user_quota(call->user), RESOURCE_MEMORY) / 2;

    if (text->failed || !buffer_reserve(text, strlen("}}]\n")))
        return FAIL_MEMORY(error);
    if (length >= limit)
        return FAIL(error, ERROR_LIMIT,
                    "the reply would have %zu bytes and the limit is %zu; ask for fewer events, "
                    "or for a coarser \"by\"",
                    length, limit);
    return true;
}

bool reply_end(struct call *call, struct error *error)
{
    if (!reply_check(call, error))
        return false;
    buffer_append_text(&call->message_buffer->text, "}}");
    end_response(call);
    return true;
}

void reply_empty(struct call *call)
{
    buffer_append_text(reply_begin(call), "}}");
    end_response(call);
}

void reply_refusal(struct call *call, enum proto_code code, const char *message)
{
    struct message_buffer *message_buffer = call->message_buffer;

    if (code == PROTO_INTERNAL_ERROR)
        log_limited(&message_buffer->log, loop_now(message_buffer->loop),
                    "failed a request of user %u: %s", (unsigned)user_uid(call->user), message);
    put_error(begin_response(call), code, message);
    end_response(call);
}

void reply_error(struct call *call, const struct error *error)
{
    reply_refusal(call, proto_error_code(error->kind), error->message);
}

struct buffer *notification_begin(struct call *call, const char *method)
{
    struct buffer *out = compose(call->message_buffer, "", (struct span){0});

    emit_text(out, "method", method);
    emit_open(out, "params", '{');
    return out;
}

void notification_end(struct call *call)
{
    struct buffer *text = &call->message_buffer->text;
    struct error error;

    if (!reply_check(call, &error)) {
        message_buffer_dismiss(call->message_buffer, call->output, "closed", user_uid(call->user),
                               &error);
        return;
    }
    buffer_append_text(text, "}}\n");
    if (call->in_array)
        buffer_append(&call->postponed, text->data, text->length);
    else
        send_composed(call, SEND_NOW);
}
