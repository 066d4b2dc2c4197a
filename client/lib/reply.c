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

static enum pmud_error_code translate(json_int_t wire)
{
    for (size_t i = 0; i < ARRAY_LENGTH(codes); i++) {
        if (wire == codes[i].wire)
            return codes[i].code;
    }
    return PMUD_ERROR_DAEMON;
}

struct message reply_result(struct message reply, struct pmud_error *error)
{
    struct message result = message_member(reply, "result");

    if (result.json)
        return result;

    const json_t *refusal = json_object_get(reply.json, "error");
    const char *text = message_string(refusal, "message");
    json_int_t code = json_integer_value(json_object_get(refusal, "code"));

    if (text)
        (void)FAILURE(error, translate(code), "%s", text);
    else
        (void)FAILURE_PROTOCOL(error, "a reply with neither a result nor an error");
    return result;
}

static bool is_error_without_id(const json_t *reply)
{
    const json_t *id = json_object_get(reply, "id");

    return json_is_null(id) && !json_object_get(reply, "result");
}

static bool answers_one(const json_t *reply, uint64_t id)
{
    /* Ids begin at 1, and whatever is not an integer reads as 0. */
    return json_integer_value(json_object_get(reply, "id")) == (json_int_t)id ||
           is_error_without_id(reply);
}

bool reply_answers(struct message message, uint64_t first_id, size_t count)
{
    if (json_is_array(message.json)) {
        for (size_t i = 0; i < count; i++) {
            if (!answers_one(json_array_get(message.json, i), first_id + i))
                return false;
        }
        return json_array_size(message.json) == count;
    }
    if (count == 1)
        return answers_one(message.json, first_id);
    return is_error_without_id(message.json);
}

void reply_explain_stray(struct message message, struct pmud_error *error)
{
    if (is_error_without_id(message.json))
        reply_result(message, error);
    else
        (void)FAILURE_PROTOCOL(error, "a reply to nothing that was asked");
}

enum reply_kind reply_classify(struct span text)
{
    struct span method = json_scan_member(text, "method");

    if (!method.length)
        return REPLY_TO_CALL;
    if (json_scan_is_string(method, PROTO_SESSION_SAMPLE) ||
        json_scan_is_string(method, PROTO_SESSION_CLOSED))
        return REPLY_TO_SUBSCRIPTION;
    return REPLY_UNKNOWN_NOTIFICATION;
}

struct pmud_reading *reply_sample(struct message message, struct pmud_error *error)
{
    struct message params = message_member(message, "params");
    struct span method = json_scan_member(message.text, "method");
    const char *session = message_string(params.json, "session");

    if (!session || !json_scan_is_string(method, PROTO_SESSION_CLOSED))
        return reading_parse(params, error);
    (void)FAILURE(error, PMUD_ERROR_UNKNOWN_SESSION,
                  "session '%s' has ended: it left the configuration, or its owner closed it; "
                  "'pmuctl status' lists the others",
                  session);
    return NULL;
}
