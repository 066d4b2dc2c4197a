#include "client/lib/reply.h"

#include "client/lib/reading.h"
#include "proto/protocol.h"

static const struct {
    enum proto_code wire;
    enum pmud_error_code code;
} codes[] = {
    {PROTO_PARSE_ERROR, PMUD_ERROR_INVALID},
    {PROTO_INVALID_REQUEST, PMUD_ERROR_INVALID},
    {PROTO_METHOD_NOT_FOUND, PMUD_ERROR_INVALID},
    {PROTO_INVALID_PARAMS, PMUD_ERROR_INVALID},
    {PROTO_UNKNOWN_EVENT, PMUD_ERROR_UNKNOWN_EVENT},
    {PROTO_UNSUPPORTED, PMUD_ERROR_UNSUPPORTED},
    {PROTO_UNKNOWN_SESSION, PMUD_ERROR_UNKNOWN_SESSION},
    {PROTO_NO_SUCH_TARGET, PMUD_ERROR_NO_SUCH_TARGET},
    {PROTO_PERMISSION_DENIED, PMUD_ERROR_PERMISSION_DENIED},
    {PROTO_LIMIT, PMUD_ERROR_LIMIT},
    {PROTO_BUSY, PMUD_ERROR_BUSY},
};

static enum pmud_error_code translate(double wire)
{
    for (size_t i = 0; i < ARRAY_LENGTH(codes); i++) {
        if (wire == (double)codes[i].wire)
            return codes[i].code;
    }
    return PMUD_ERROR_DAEMON;
}

const struct node *reply_result(const struct node *reply, struct pmud_error *error)
{
    const struct node *result = node_member(reply, "result");

    if (result)
        return result;

    const struct node *refusal = node_member(reply, "error");
    const char *message = node_string(node_member(refusal, "message"));

    if (message)
        (void)FAILURE(error, translate(node_number(node_member(refusal, "code"))), "%s", message);
    else
        (void)FAILURE_PROTOCOL(error, "a reply with neither a result nor an error");
    return NULL;
}

static bool is_error_without_id(const struct node *reply)
{
    return node_is(node_member(reply, "id"), NODE_NULL) && !node_member(reply, "result");
}

static bool answers_one(const struct node *reply, uint64_t id)
{
    uint64_t given;

    return node_unsigned(node_member(reply, "id"), &given) ? given == id
                                                           : is_error_without_id(reply);
}

bool reply_answers(const struct document *message, uint64_t first_id, size_t count)
{
    const struct node *top = message->nodes;

    if (top->type != NODE_ARRAY)
        return count == 1 ? answers_one(top, first_id) : is_error_without_id(top);
    for (const struct node *reply = top + 1; reply < node_next(top); reply = node_next(reply)) {
        if (!answers_one(reply, first_id++))
            return false;
    }
    return node_count(top) == count;
}

void reply_explain_stray(const struct document *message, struct pmud_error *error)
{
    if (is_error_without_id(message->nodes))
        reply_result(message->nodes, error);
    else
        (void)FAILURE_PROTOCOL(error, "a reply to nothing that was asked");
}

bool reply_is_notification(const struct document *message)
{
    return node_member(message->nodes, "method") != NULL;
}

static bool has_method(const struct document *message, const char *name)
{
    const char *method = node_string(node_member(message->nodes, "method"));

    return method && strcmp(method, name) == 0;
}

bool reply_is_for_subscriber(const struct document *message)
{
    return has_method(message, PROTO_SESSION_SAMPLE) || has_method(message, PROTO_SESSION_CLOSED);
}

struct pmud_reading *reply_sample(struct document *message, struct pmud_error *error)
{
    const struct node *params = node_member(message->nodes, "params");
    const char *session = node_string(node_member(params, "session"));

    if (!session || !has_method(message, PROTO_SESSION_CLOSED))
        return reading_parse(message, params, error);
    (void)FAILURE(error, PMUD_ERROR_UNKNOWN_SESSION,
                  "session '%s' has ended: it left the configuration, or its owner closed it; "
                  "'pmuctl status' lists the others",
                  session);
    return NULL;
}
