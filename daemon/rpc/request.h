/* One JSON-RPC request, from its text. */
#pragma once

#include "daemon/rpc/decode.h"
#include "proto/protocol.h"

#define REQUEST_NULL_ID ((struct span){"null", 4})

struct request {
    /* As the client wrote it. Empty for a notification. */
    struct span id;
    /* NULL if the request is refused, and then `code` and `error` say why. */
    const char *method;
    /* An object or an array, in which every number is a real; or NULL. */
    json_t *params;
    enum proto_code code;
    struct error error;
    struct decoded decoded;
};

/* The id points into the text. Clear the request afterwards, also if it is refused. */
void request_parse(struct request *request, struct span text);
void request_clear(struct request *request);

/* Whether a member of a batch is JSON within the limits. If not, the request is its refusal. */
bool request_check(struct request *request, struct span text);
/* Makes the request a refusal, whose id is null. Is false. */
PRINTF_LIKE(3, 4)
bool request_refuse(struct request *request, enum proto_code code, const char *format, ...);
