#include "daemon/rpc/emit.h"
#include "daemon/rpc/message.h"
#include "daemon/rpc/params.h"
#include "tests/fuzz/fuzz.h"

#define LINE_LIMIT 2048
#define ANY_JSON (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static bool is_json(const char *text, size_t length)
{
    json_auto_t *tree = json_loadb(text, length, ANY_JSON, NULL);

    return tree;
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

static void use_params(const struct request *request)
{
    static const char *const names[] = {"events", "cgroup", "cpus", "pid", "pinned", "by", NULL};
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
    use_list(params, param_events);
    use_list(params, param_cgroups);
}

static void use_request(const struct request *request, struct span line)
{
    /* The id goes back into the reply as it was written. */
    REQUIRE(request->id.length == 0 || is_json(request->id.text, request->id.length));
    if (request->method) {
        REQUIRE(is_json(line.text, line.length));
        use_params(request);
    } else {
        require_sendable(&request->error);
    }
}

static void use_line(struct span framed)
{
    /* In memory of its own, a read past its end is caught. */
    CLEANUP(free_pointer) char *copy = malloc(framed.length);
    struct span line = {copy, framed.length};
    struct message message;
    struct request request;

    REQUIRE(copy);
    memcpy(copy, framed.text, framed.length);
    for (message_begin(&message, line); message.stage != MESSAGE_DONE;) {
        if (message_step(&message, &request)) {
            use_request(&request, line);
            request_clear(&request);
        }
    }
}

static void feed(struct framer *framer, const void *bytes, size_t length)
{
    struct span line;
    enum frame frame;

    REQUIRE(framer_feed(framer, bytes, length));
    while ((frame = framer_next(framer, LINE_LIMIT, &line)) != FRAME_NONE) {
        if (frame == FRAME_MESSAGE) {
            REQUIRE(line.length > 0 && line.length <= LINE_LIMIT);
            use_line(line);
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
