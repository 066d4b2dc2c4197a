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
    while ((text = strchr(text, from)))
        *text++ = to;
}

static void describe(const char *text, struct buffer *outcome)
{
    CLEANUP(memo_clear) struct memo memo = {0};
    struct message message;
    struct request request;

    message_begin(&message, (struct span){text, strlen(text)});
    message.memo = &memo;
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
    CLEANUP(free_pointer) char *text = strdup(quoted);
    CLEANUP(buffer_free) struct buffer outcome = {0};

    swap_bytes(text, '\'', '"');
    describe(text, &outcome);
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

static void assert_parsed_alike(struct memo *memo, struct span text)
{
    CLEANUP(request_clear) struct request plain;
    CLEANUP(request_clear) struct request recalled;

    ck_assert(memo_check(memo, &recalled, text) == request_check(&plain, text));
    request_parse(&plain, text);
    memo_parse(memo, &recalled, text);
    ck_assert_pstr_eq(recalled.method, plain.method);
    ck_assert(recalled.id.text == plain.id.text || !plain.method);
    ck_assert_uint_eq(recalled.id.length, plain.id.length);
    if (plain.method && recalled.params != plain.params)
        ck_assert(json_equal(recalled.params, plain.params));
}

START_TEST(a_remembered_request_is_never_taken_for_another)
{
    static const char base[] = "{\"id\":10,\"jsonrpc\":\"2.0\",\"method\":\"m\",\"params\":[1]}";
    static const char bytes[] = "01.e, \"x";
    CLEANUP(memo_clear) struct memo memo = {0};
    char text[sizeof(base)];

    for (size_t i = 0; i < strlen(base) * strlen(bytes); i++) {
        memcpy(text, base, sizeof(base));
        assert_parsed_alike(&memo, (struct span){text, strlen(text)});
        text[i / strlen(bytes)] = bytes[i % strlen(bytes)];
        assert_parsed_alike(&memo, (struct span){text, strlen(text)});
    }
}
END_TEST

START_TEST(a_request_that_differs_only_in_its_counter_is_not_parsed_again)
{
    static const char *const texts[] = {"{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"m\"}",
                                        "{\"jsonrpc\":\"2.0\",\"id\":10,\"method\":\"m\"}"};
    CLEANUP(memo_clear) struct memo memo = {0};
    CLEANUP(request_clear) struct request first;
    CLEANUP(request_clear) struct request second;

    memo_parse(&memo, &first, (struct span){texts[0], strlen(texts[0])});
    memo_parse(&memo, &second, (struct span){texts[1], strlen(texts[1])});
    ck_assert_ptr_eq(second.tree, first.tree);
    ck_assert_uint_eq(second.id.length, 2);
    ck_assert_mem_eq(second.id.text, "10", 2);
}
END_TEST

/* jansson's allocators take no context. */
static long allocations_left;
static long blocks_held;

static void *allocate_until_told(size_t size)
{
    if (allocations_left-- == 0)
        return NULL;
    blocks_held++;
    return malloc(size);
}

static void free_counted(void *block)
{
    blocks_held--;
    free(block);
}

START_TEST(each_failed_allocation_in_a_parse_gives_an_internal_error_and_no_leak)
{
    static const char text[] = "{\"jsonrpc\":\"2.0\",\"id\":1234567890123456789012345678901234,"
                               "\"method\":\"a name that outgrows the lexer's buffer more than "
                               "once, and then once again\",\"params\":[{},[1]]}";
    struct request request = {0};
    long failures = 0;

    json_set_alloc_funcs(allocate_until_told, free_counted);
    for (; !request.method; failures++) {
        allocations_left = failures;
        request_parse(&request, (struct span){text, strlen(text)});
        ck_assert(request.method || request.code == PROTO_INTERNAL_ERROR);
        ck_assert_uint_eq(request.id.length, 34);
        request_clear(&request);
        ck_assert_int_eq(blocks_held, 0);
    }
    json_set_alloc_funcs(malloc, free);
    ck_assert_int_gt(failures, 10);
}
END_TEST

void add_message_tests(TCase *tests)
{
    tcase_add_test(tests, messages_come_to_what_the_specification_says);
    tcase_add_test(tests, a_remembered_request_is_never_taken_for_another);
    tcase_add_test(tests, a_request_that_differs_only_in_its_counter_is_not_parsed_again);
    tcase_add_test(tests, each_failed_allocation_in_a_parse_gives_an_internal_error_and_no_leak);
    tcase_add_test(tests, each_limit_lies_exactly_where_it_is_stated);
    tcase_add_test(tests, a_batch_is_malformed_exactly_when_jansson_says_so);
}
