#include "base/random.h"
#include "daemon/rpc/message.h"
#include "tests/unit/rpc/parts.h"

#define CALL(id) "{'jsonrpc':'2.0','method':'m','id':" id "}"
#define NOTIFY "{'jsonrpc':'2.0','method':'m'}"

/* In both, ' stands for ". An outcome is "(id method)" or "(id code)", after "[" for a batch. */
static const struct {
    const char *text;
    const char *outcome;
} messages[] = {
    {CALL("1"), "(1 m)"},
    {CALL("-0"), "(-0 m)"},
    {CALL(" 1.50e+2 "), "(1.50e+2 m)"},
    {CALL("123456789012345678901234567890"), "(123456789012345678901234567890 m)"},
    {CALL("null"), "(null m)"},
    {CALL("''"), "('' m)"},
    {CALL("'a\\',}\\\\'"), "('a\\',}\\\\' m)"},
    {CALL("'\\u0000'"), "('\\u0000' m)"},
    {"{'params':{'id':1},'method':'id','\\u0069d' : 2,'jsonrpc':'2.0'}", "(2 id)"},
    {"{'jsonrpc':'2.0','method':'m\\u0000x','id':1}", "(1 )"},
    {NOTIFY, "( m)"},
    {CALL("true"), "(null -32600)"},
    {CALL("[1]"), "(null -32600)"},
    {CALL("{}"), "(null -32600)"},
    {"{'method':'m','id':3}", "(3 -32600)"},
    {"{'jsonrpc':2.0,'method':'m','id':3}", "(3 -32600)"},
    {"{'jsonrpc':'2.0','method':1}", "(null -32600)"},
    {CALL("3,'params':'x'"), "(3 -32600)"},
    {CALL("3,'params':{'a':1,'a':2}"), "(3 -32600)"},
    {"1", "(null -32600)"},
    {"{}", "(null -32600)"},
    {CALL("1") "x", "(null -32700)"},
    {CALL("1") CALL("2"), "(null -32700)"},
    {"{'id':1,", "(null -32700)"},
    {CALL("'\xff'"), "(null -32700)"},
    {" [ " CALL("1") " , " NOTIFY ",7," CALL("'],'") " ] ", "[(1 m)( m)(null -32600)('],' m)"},
    /* These are JSON, but not of a kind that jansson can hold. */
    {"[" CALL("1,'params':[1e999]") "," CALL("2") "]", "[(1 -32600)(2 m)"},
    {"[" CALL("1") "," CALL("2,'params':['\\udcff\\ud800']") "]", "[(1 m)(2 -32600)"},
    {"[" CALL("1,'params':{'\\u0000':0}") "," CALL("-1e999") "]", "[(1 -32600)(-1e999 -32600)"},
    {"[" CALL("1,'params':[1e999,01]") "," CALL("2") "]", "(null -32700)"},
    {"[" CALL("1,'params':['\\udcff\\uxfff']") "," CALL("2") "]", "(null -32700)"},
    {"[[]]", "[(null -32600)"},
    {"[ ]", "(null -32600)"},
    {"[", "(null -32700)"},
    {"[" CALL("1") ",]", "(null -32700)"},
    {"[" CALL("1") "}", "(null -32700)"},
    {"[" CALL("1") "]]", "(null -32700)"},
    {"[" CALL("1") ",{'method']", "(null -32700)"},
};

static void swap_bytes(char *text, char from, char to)
{
    while (text && (text = strchr(text, from)))
        *text++ = to;
}

static void describe(const char *text, struct buffer *outcome)
{
    struct message message;
    struct request request;

    message_begin(&message, (struct span){text, strlen(text)});
    while (message.stage != MESSAGE_DONE) {
        if (!message_step(&message, &request))
            continue;
        buffer_printf(outcome, "%s(%.*s ", message.batch && !outcome->length ? "[" : "",
                      (int)request.id.length, request.id.length ? request.id.text : "");
        if (request.method)
            buffer_printf(outcome, "%s)", request.method);
        else
            buffer_printf(outcome, "%d)", request.code);
        request_clear(&request);
    }
}

/* Checks how the outcome ends. */
static void expect(const char *quoted, const char *ending, bool whole)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    CLEANUP(buffer_free) struct buffer outcome = {0};

    buffer_append_text(&text, quoted);
    swap_bytes(text.data, '\'', '"');
    describe(buffer_text(&text), &outcome);
    swap_bytes(outcome.data, '"', '\'');
    ck_assert_msg(outcome.length >= strlen(ending), "%.200s gave %s", quoted, outcome.data);
    ck_assert_str_eq(outcome.data + (whole ? 0 : outcome.length - strlen(ending)), ending);
}

START_TEST(messages_come_to_what_the_specification_says)
{
    for (size_t i = 0; i < ARRAY_LENGTH(messages); i++)
        expect(messages[i].text, messages[i].outcome, true);
}
END_TEST

static void expect_repeated(const char *head, const char *first, const char *second, size_t count,
                            const char *tail, const char *ending)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_append_text(&text, head);
    for (size_t i = 0; i < 2 * count; i++)
        buffer_append_text(&text, i < count ? first : second);
    buffer_append_text(&text, tail);
    expect(text.data, ending, false);
}

START_TEST(each_limit_lies_exactly_where_it_is_stated)
{
    const char *head = "{'jsonrpc':'2.0','id':9,'method':'m','params':[";

    expect_repeated(head, "[", "]", PROTO_NESTING_MAX - 2, "]}", "(9 m)");
    expect_repeated(head, "[", "]", PROTO_NESTING_MAX - 1, "]}", "(9 -32006)");
    expect_repeated(head, "{},", "", PROTO_VALUES_MAX - 6, "0]}", "(9 m)");
    expect_repeated(head, "{},", "", PROTO_VALUES_MAX - 5, "0]}", "(9 -32006)");
    expect_repeated("[", NOTIFY ",", "", PROTO_BATCH_MAX - 1, CALL("9") "]", "( m)(9 m)");
    expect_repeated("[", NOTIFY ",", "", PROTO_BATCH_MAX, CALL("9") "]", "(null -32006)");
    expect_repeated("", "[", "", 100000, "", "(null -32006)");
}
END_TEST

START_TEST(a_batch_is_malformed_exactly_when_jansson_says_so)
{
    static const char *const pieces[] = {"[", "]", "]", "{",     "}",  ",",  ",",
                                         ":", "1", " ", "\"a\"", "\"", "\\", "[2]"};
    struct random random = {1};
    size_t valid = 0;

    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_free) struct buffer text = {0};
        CLEANUP(buffer_free) struct buffer outcome = {0};

        buffer_append_text(&text, "[");
        for (uint64_t left = random_below(&random, 7); left; left--)
            buffer_append_text(&text, pieces[random_below(&random, ARRAY_LENGTH(pieces))]);
        buffer_append_text(&text, "]");
        describe(text.data, &outcome);

        json_auto_t *tree = json_loads(text.data, 0, NULL);

        valid += json_array_size(tree) > 0;
        if (!tree != (strcmp(buffer_text(&outcome), "(null -32700)") == 0))
            ck_abort_msg("%s gave %s", text.data, outcome.data);
    }
    ck_assert_uint_gt(valid, 500);
}
END_TEST

/* jansson would crash, or call the request malformed, if its arena ran out. */
START_TEST(the_arena_holds_the_costliest_requests)
{
    const char *head = "{'jsonrpc':'2.0','id':9,'method':'m','params':[";
    CLEANUP(buffer_free) struct buffer members = {0};

    for (size_t length = 1; length < PROTO_MESSAGE_MAX; length *= 2) {
        expect_repeated("{'jsonrpc':'2.0','id':9,'method':'m','", "k", "", length, "':0}", "(9 m)");
        expect_repeated("'", "k", "", length, "'", "(null -32600)");
    }
    expect_repeated(head, "{'':{}},", "", PROTO_VALUES_MAX / 2 - 3, "0]}", "(9 m)");
    for (int i = 0; i < PROTO_VALUES_MAX - 8; i++) {
        buffer_printf(&members, "%s'%x':{}", i ? "," : "{", i);
        if ((i & (i - 1)) == 0 || i == PROTO_VALUES_MAX - 9)
            expect_repeated(head, members.data, "}", 1, "]}", "(9 m)");
    }
}
END_TEST

void add_message_tests(TCase *tests)
{
    tcase_add_test(tests, messages_come_to_what_the_specification_says);
    tcase_add_test(tests, the_arena_holds_the_costliest_requests);
    tcase_add_test(tests, each_limit_lies_exactly_where_it_is_stated);
    tcase_add_test(tests, a_batch_is_malformed_exactly_when_jansson_says_so);
}
