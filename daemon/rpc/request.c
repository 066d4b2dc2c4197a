#include "daemon/rpc/request.h"

#include <stdarg.h>
#include <stdio.h>

#include "daemon/rpc/decode.h"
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

static bool check_limits(struct request *request, struct span text)
{
    struct json_scan scan = json_scan_next(&text);

    if (scan.nesting > PROTO_NESTING_MAX)
        return request_refuse(request, PROTO_LIMIT,
                              "the request nests %zu deep and the limit is %d; flatten it",
                              scan.nesting, PROTO_NESTING_MAX);
    if (scan.values > PROTO_VALUES_MAX)
        return request_refuse(request, PROTO_LIMIT,
                              "the request holds %zu values and the limit is %d; ask for less at "
                              "a time",
                              scan.values, PROTO_VALUES_MAX);
    return true;
}

static bool load(struct request *request, struct span text, size_t flags)
{
    json_error_t problem;

    request->tree = decode(text, flags, &problem);
    if (request->tree)
        return true;
    if (!*problem.text)
        return request_refuse(request, PROTO_INTERNAL_ERROR, "out of memory");
    if (json_error_code(&problem) == json_error_duplicate_key)
        return request_refuse(request, PROTO_INVALID_REQUEST, "%s; give each member once",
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

    json_auto_t *decoded = decode(key, 0, &(json_error_t){0});

    return is_text(decoded, "id");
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
    json_auto_t *value = decode(id, 0, &(json_error_t){0});

    return json_is_string(value) || json_is_number(value) ? id : REQUEST_NULL_ID;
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

static bool check_form(struct request *request)
{
    const char *flaw = find_flaw(request->tree);

    return !flaw ||
           request_refuse(request, PROTO_INVALID_REQUEST, "%s; a valid request is " EXAMPLE, flaw);
}

void request_parse(struct request *request, struct span text)
{
    request->tree = NULL;
    text = span_trim(text);
    if (!check_limits(request, text) || !load(request, text, JSON_REJECT_DUPLICATES) ||
        !check_form(request)) {
        if (request->code != PROTO_PARSE_ERROR)
            request->id = salvage_id(text);
        return;
    }

    const json_t *method = json_object_get(request->tree, "method");

    request->id = json_object_get(request->tree, "id") ? find_id(text) : (struct span){0};
    request->params = json_object_get(request->tree, "params");
    request->method = json_string_value(method);
    /* What stands before a NUL must not pass for the whole name. */
    if (!is_text(method, request->method))
        request->method = "";
}

bool request_check(struct request *request, struct span text)
{
    request->tree = NULL;

    bool good = check_limits(request, text) && load(request, text, 0);

    request_clear(request);
    return good;
}

void request_clear(struct request *request)
{
    json_decref(request->tree);
    request->tree = NULL;
}
