#include "daemon/methods/params.h"
#include "daemon/rpc/emit.h"
#include "daemon/rpc/message.h"
#include "tests/fuzz/fuzz.h"

#define LINE_LIMIT 2048
#define ANY_JSON (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static bool is_json(const char *text, size_t length)
{
    json_auto_t *tree = json_loadb(text, length, ANY_JSON, NULL);

    return tree;
}

/* jansson judges no further than a value that it cannot hold. */
static bool has_json_syntax(struct span text)
{
    json_error_t problem;
    json_auto_t *tree = json_loadb(text.text, text.length, ANY_JSON, &problem);

    return tree || json_error_code(&problem) == json_error_numeric_overflow ||
           json_error_code(&problem) == json_error_null_byte_in_key ||
           strstr(problem.text, "invalid Unicode");
}

/* Whatever a message quotes, the reply that carries it is one line of JSON. */
static void require_sendable(const struct error *error)
{
    CLEANUP(buffer_free) struct buffer reply = {0};

    emit_open(&reply, NULL, '{');
    emit_text(&reply, "message", error->message);
    emit_close(&reply, '}');
    REQUIRE(*error->message && is_json(reply.data, reply.length) && !strchr(reply.data, '\n'));
}

static void use_list(json_t *params, bool (*get)(json_t *, struct text_list *, struct error *))
{
    CLEANUP(text_list_free) struct text_list list = {0};
    struct error error;

    if (!get(params, &list, &error))
        require_sendable(&error);
    else
        for (size_t i = 0; i < list.count; i++)
            REQUIRE(list.items[i]);
}

static void use_names(json_t *params)
{
    CLEANUP(name_params_free) struct name_params names = {0};
    struct error error;

    if (!param_names(params, "session.open", &names, &error)) {
        require_sendable(&error);
        return;
    }
    REQUIRE(names.events.count || names.metric_count);
    for (size_t i = 0; i < names.events.count; i++)
        REQUIRE(names.events.items[i]);
    for (size_t i = 0; i < names.metric_count; i++)
        REQUIRE(names.metrics[i].name && names.metrics[i].expression);
}

static void use_params(const struct request *request)
{
    static const char *const names[] = {"events", "metrics", "cgroup", "cpus",
                                        "pid",    "pinned",  "by",     NULL};
    static const char *const choices[] = {"total", "cpu", NULL};
    json_t *params = request->params;
    struct error error;
    const char *text;
    uint32_t number = 1;
    unsigned choice = 0;
    bool flag;

    if (!params_check(params, request->method, names, 1, &error) ||
        !param_text(params, "cpus", &text, &error) ||
        !param_bool(params, "pinned", &flag, &error) ||
        !param_number(params, "pid", 1, INT32_MAX, &number, &error) ||
        !param_choice(params, "by", choices, &choice, &error)) {
        require_sendable(&error);
        return;
    }
    REQUIRE(number >= 1 && number <= INT32_MAX && choice < 2);
    use_names(params);
    use_list(params, param_cgroups);
}

static void use_request(const struct request *request, struct span line)
{
    /* The id goes back into the reply as it was written. */
    REQUIRE(request->id.length == 0 || has_json_syntax(request->id));
    if (request->method) {
        REQUIRE(has_json_syntax(line));
        use_params(request);
    } else {
        require_sendable(&request->error);
    }
}

static void use_line(struct span line)
{
    struct message message;
    struct request request;

    message_begin(&message, line);
    while (message.stage != MESSAGE_DONE) {
        if (message_step(&message, &request)) {
            use_request(&request, line);
            request_clear(&request);
        }
    }
}

/* In memory of its own, a read past the line's end is caught. */
static void use_copy(struct span line)
{
    char *copy = malloc(line.length);

    REQUIRE(copy);
    memcpy(copy, line.text, line.length);
    use_line((struct span){copy, line.length});
    free(copy);
}

static void feed(struct framer *framer, const void *bytes, size_t length)
{
    struct span line;
    enum frame frame;

    REQUIRE(framer_feed(framer, bytes, length));
    while ((frame = framer_next(framer, LINE_LIMIT, &line)) != FRAME_NONE) {
        if (frame == FRAME_MESSAGE) {
            REQUIRE(line.length > 0 && line.length <= LINE_LIMIT);
            use_copy(line);
        }
    }
    framer_trim(framer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(framer_free) struct framer framer = {0};

    feed(&framer, data, size / 2);
    feed(&framer, data + size / 2, size - size / 2);
    feed(&framer, "\n", 1);
    return 0;
}
