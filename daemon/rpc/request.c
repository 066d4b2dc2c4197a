#include "daemon/rpc/request.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/json_scan.h"

#define EXAMPLE "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"daemon.info\"}"

bool request_refuse(struct request *request, enum proto_code code, const char *format, ...)
{
    va_list arguments;

    request->id = REQUEST_NULL_ID;
    request->method = NULL;
    request->code = code;
    va_start(arguments, format);
    vsnprintf(request->error.message, sizeof(request->error.message), format, arguments);
    va_end(arguments);
    return false;
}

static bool load(struct request *request, struct span text)
{
    struct span rest = text;
    struct json_scan scan = json_scan_next(&rest);
    json_error_t problem;

    if (scan.nesting > PROTO_NESTING_MAX)
        return request_refuse(request, PROTO_LIMIT,
                              "the request nests %zu deep and the limit is %d; flatten it",
                              scan.nesting, PROTO_NESTING_MAX);
    if (scan.values > PROTO_VALUES_MAX)
        return request_refuse(request, PROTO_LIMIT,
                              "the request holds %zu values and the limit is %d; ask for less at "
                              "a time",
                              scan.values, PROTO_VALUES_MAX);

    enum decode_result result = decode(&request->decoded, text, scan.values, &problem);

    if (result == DECODE_OK)
        return true;
    if (result == DECODE_NO_MEMORY)
        return request_refuse(request, PROTO_INTERNAL_ERROR, "out of memory");
    if (result == DECODE_UNUSABLE)
        return request_refuse(request, PROTO_INVALID_REQUEST,
                              "%s; give each member once, numbers that fit a double, and text "
                              "that is Unicode",
                              problem.text);
    return request_refuse(request, PROTO_PARSE_ERROR,
                          "malformed JSON at byte %d of the request: %s; send one JSON value on "
                          "each line, such as " EXAMPLE,
                          problem.position, problem.text);
}

static bool is_text(const json_t *value, const char *text)
{
    return json_string_length(value) == strlen(text) && strcmp(json_string_value(value), text) == 0;
}

static bool is_id_key(struct span key)
{
    if (key.length > sizeof("\"\\u0069\\u0064\"") || !memchr(key.text, '\\', key.length))
        return key.length == 4 && memcmp(key.text, "\"id\"", 4) == 0;

    CLEANUP(decoded_free) struct decoded decoded;

    decode(&decoded, key, 1, NULL);
    return is_text(decoded.tree, "id");
}

/* The text of an object's id if it holds no other values, and otherwise a null id. */
static struct span find_id(struct span object)
{
    if (object.length == 0 || *object.text != '{')
        return REQUEST_NULL_ID;
    for (struct span rest = json_scan_inside(object); rest.length;) {
        struct json_scan key = json_scan_next(&rest);
        struct json_scan member = json_scan_next(&rest);

        if (is_id_key(key.value))
            return member.nesting ? REQUEST_NULL_ID : member.value;
    }
    return REQUEST_NULL_ID;
}

/* For a request that could not be parsed whole. */
static struct span salvage_id(struct span text)
{
    struct span id = find_id(text);
    CLEANUP(decoded_free) struct decoded decoded;
    enum decode_result result = decode(&decoded, id, 1, NULL);

    if (result == DECODE_UNUSABLE || json_is_string(decoded.tree) || json_is_number(decoded.tree))
        return id;
    return REQUEST_NULL_ID;
}

static const char *find_flaw(const json_t *tree)
{
    const json_t *id = json_object_get(tree, "id");
    const json_t *params = json_object_get(tree, "params");

    if (!json_is_object(tree))
        return "a request must be an object";
    if (id && !json_is_string(id) && !json_is_number(id) && !json_is_null(id))
        return "\"id\" must be a string, a number or null";
    if (!is_text(json_object_get(tree, "jsonrpc"), "2.0"))
        return "\"jsonrpc\" must be the string \"2.0\"";
    if (!json_is_string(json_object_get(tree, "method")))
        return "\"method\" must be a string";
    if (params && !json_is_object(params) && !json_is_array(params))
        return "\"params\" must be an object, or be left out";
    return NULL;
}

void request_parse(struct request *request, struct span text)
{
    request->decoded = (struct decoded){0};
    text = span_trim(text);
    if (!load(request, text)) {
        if (request->code != PROTO_PARSE_ERROR)
            request->id = salvage_id(text);
        return;
    }

    const json_t *tree = request->decoded.tree;
    const json_t *method = json_object_get(tree, "method");
    const char *flaw = find_flaw(tree);

    if (flaw) {
        request_refuse(request, PROTO_INVALID_REQUEST, "%s; a valid request is " EXAMPLE, flaw);
        request->id = salvage_id(text);
        return;
    }
    request->id = json_object_get(tree, "id") ? find_id(text) : (struct span){0};
    request->params = json_object_get(tree, "params");
    request->method = json_string_value(method);
    /* What stands before a NUL must not pass for the whole name. */
    if (!is_text(method, request->method))
        request->method = "";
}

bool request_check(struct request *request, struct span text)
{
    request->decoded = (struct decoded){0};

    bool is_json = load(request, text) || request->code == PROTO_INVALID_REQUEST;

    request_clear(request);
    return is_json;
}

void request_clear(struct request *request)
{
    decoded_free(&request->decoded);
}
