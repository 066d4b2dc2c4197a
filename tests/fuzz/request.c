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

static void require_same(const struct request *a, const struct request *b)
{
    REQUIRE(a->id.length == b->id.length && !a->method == !b->method);
    REQUIRE(a->id.length == 0 || memcmp(a->id.text, b->id.text, a->id.length) == 0);
    if (a->method) {
        REQUIRE(strcmp(a->method, b->method) == 0);
        REQUIRE(a->params == b->params || json_equal(a->params, b->params));
    }
}

/* The memo must change nothing, so the line is also read without it, step by step. */
static void use_line(struct span line, struct memo *memo)
{
    struct message message;
    struct message plain;
    struct request request;
    struct request expected;

    message_begin(&message, line);
    message_begin(&plain, line);
    message.memo = memo;
    while (message.stage != MESSAGE_DONE) {
        bool given = message_step(&message, &request);

        REQUIRE(message_step(&plain, &expected) == given && plain.stage == message.stage);
        if (given) {
            require_same(&request, &expected);
            use_request(&request, line);
            request_clear(&request);
            request_clear(&expected);
        }
    }
}

/* In memory of its own, a read past the line's end is caught. */
static void use_copy(struct span line, struct memo *memo)
{
    char *copy = malloc(line.length);

    REQUIRE(copy);
    memcpy(copy, line.text, line.length);
    use_line((struct span){copy, line.length}, memo);
    free(copy);
}

static void feed(struct framer *framer, struct memo *memo, const void *bytes, size_t length)
{
    struct span line;
    enum frame frame;

    REQUIRE(framer_feed(framer, bytes, length));
    while ((frame = framer_next(framer, LINE_LIMIT, &line)) != FRAME_NONE) {
        if (frame == FRAME_MESSAGE) {
            REQUIRE(line.length > 0 && line.length <= LINE_LIMIT);
            use_copy(line, memo);
        }
    }
    framer_trim(framer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(framer_free) struct framer framer = {0};
    CLEANUP(memo_clear) struct memo memo = {0};

    feed(&framer, &memo, data, size / 2);
    feed(&framer, &memo, data + size / 2, size - size / 2);
    feed(&framer, &memo, "\n", 1);
    return 0;
}
