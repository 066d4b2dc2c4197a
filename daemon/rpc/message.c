#include "daemon/rpc/message.h"

#include "proto/json_scan.h"

#define CHECKED_BYTES_PER_STEP 4096

void message_begin(struct message *message, struct span text)
{
    *message = (struct message){.stage = MESSAGE_SINGLE, .text = span_trim(text)};
    if (message->text.length && *message->text.text == '[') {
        message->stage = MESSAGE_CHECKING;
        message->rest = json_scan_inside(message->text);
    }
}

static bool check_member(struct message *message, struct request *refusal)
{
    struct json_scan member = json_scan_next(&message->rest);
    bool last = member.end == ']' && message->rest.length == 0;

    if (last && message->checked == 0 && member.value.length == 0)
        return request_refuse(refusal, PROTO_INVALID_REQUEST,
                              "the batch is empty; put at least one request in it");
    if (++message->checked > PROTO_BATCH_MAX)
        return request_refuse(refusal, PROTO_LIMIT,
                              "a batch may hold at most %d requests; split it", PROTO_BATCH_MAX);
    if (!request_check(refusal, member.value))
        return false;
    if (!last && member.end != ',')
        return request_refuse(refusal, PROTO_PARSE_ERROR,
                              "malformed JSON after request %zu of the batch; put commas between "
                              "the requests and end the line with ]",
                              message->checked);
    if (last) {
        message->stage = MESSAGE_SERVING;
        message->batch = true;
        message->rest = json_scan_inside(message->text);
    }
    return true;
}

bool message_step(struct message *message, struct request *request)
{
    request->decoded = (struct decoded){0};
    if (message->stage == MESSAGE_CHECKING) {
        const char *first = message->rest.text;

        while (check_member(message, request))
            if (message->stage == MESSAGE_SERVING ||
                message->rest.text - first >= CHECKED_BYTES_PER_STEP)
                return false;
        message->stage = MESSAGE_DONE;
        return true;
    }
    message->request = message->batch ? json_scan_next(&message->rest).value : message->text;
    request_parse(request, message->request);
    if (message->rest.length == 0)
        message->stage = MESSAGE_DONE;
    return true;
}
