/* What libpmud's functions send, and what they make of the answers. */
#include "proto/protocol.h"
#include "tests/unit/client/cases.h"

static void assert_sent(struct pair *pair, const char *ending)
{
    const char *request = fake_hear(&pair->fake);

    ck_assert_pstr_eq(strstr(request, "'method'"), ending);
}

START_TEST(a_spec_becomes_the_parameters_of_open)
{
    PAIR(pair);
    struct pmud_spec *spec = pmud_spec_new();

    pmud_spec_add_events(spec, " cycles:u , cpu/event=0x3c,umask=1/k,,msr/tsc/,");
    pmud_spec_add_events(spec, "ipc");
    pmud_spec_set_cpus(spec, "9");
    pmud_spec_set_cpus(spec, "0-3");
    pmud_spec_add_cgroup(spec, "a\\x2d\"\n");
    pmud_spec_add_cgroup(spec, "b/*");
    pmud_spec_set_pid(spec, 7, true);
    pmud_spec_set_pinned(spec, true);
    fake_result(&pair.fake, 1, "{'session':'k-1','unsupported':{}}");

    CLEANUP(free_pointer) char *session = pmud_open(pair.pmud, spec, NULL);

    ck_assert_pstr_eq(session, "k-1");
    assert_sent(&pair, "'method':'session.open','params':{'events':['cycles:u',"
                       "'cpu/event=0x3c,umask=1/k','msr/tsc/','ipc'],'cpus':'0-3',"
                       "'cgroup':['a\\u005cx2d\\u0022\\u000a','b/*'],'pid':7,'on_exec':true,"
                       "'pinned':true}}");
    pmud_spec_free(spec);
}
END_TEST

START_TEST(a_spec_that_lacked_memory_fails_at_open)
{
    PAIR(pair);

    pmud_spec_add_events(NULL, "basic");
    ck_assert_ptr_null(pmud_open(pair.pmud, NULL, &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_SYSTEM, "out of memory");
}
END_TEST

START_TEST(session_methods_send_their_arguments)
{
    PAIR(pair);

    for (int id = 1; id <= 4; id++)
        fake_result(&pair.fake, id, EMPTY_READING("s"));
    pmud_reading_free(pmud_read(pair.pmud, &(struct pmud_query){"s", PMUD_BY_CORE, true, 5}, NULL));
    assert_sent(&pair, "'method':'session.read','params':{'session':'s','by':'core',"
                       "'since':'last','max_age_ms':5}}");
    ck_assert(pmud_subscribe(pair.pmud, "s", 100, PMUD_BY_NODE, NULL));
    assert_sent(&pair, "'method':'session.subscribe','params':{'interval_ms':100,'by':'node',"
                       "'session':'s'}}");
    ck_assert(pmud_unsubscribe(pair.pmud, "s", NULL));
    assert_sent(&pair, "'method':'session.unsubscribe','params':{'session':'s'}}");
    ck_assert(pmud_close(pair.pmud, "s", NULL));
    assert_sent(&pair, "'method':'session.close','params':{'session':'s'}}");
}
END_TEST

START_TEST(each_refusal_has_its_own_code)
{
    static const int codes[][2] = {
        {-32001, PMUD_ERROR_UNKNOWN_EVENT},
        {-32002, PMUD_ERROR_UNSUPPORTED},
        {-32003, PMUD_ERROR_UNKNOWN_SESSION},
        {-32004, PMUD_ERROR_NO_SUCH_TARGET},
        {-32005, PMUD_ERROR_PERMISSION_DENIED},
        {-32006, PMUD_ERROR_LIMIT},
        {-32007, PMUD_ERROR_BUSY},
        {-32602, PMUD_ERROR_INVALID},
        {-32601, PMUD_ERROR_INVALID},
        {-32603, PMUD_ERROR_DAEMON},
    };
    PAIR(pair);

    for (size_t i = 0; i < ARRAY_LENGTH(codes); i++) {
        fake_say(&pair.fake, "{'id':%zu,'error':{'code':%d,'message':'100%%s'}}\n", i + 1,
                 codes[i][0]);
        ck_assert(!pmud_close(pair.pmud, "s", &pair.error));
        pair_assert_error(&pair, (enum pmud_error_code)codes[i][1], "100%s");
    }
}
END_TEST

START_TEST(a_request_is_one_line_of_utf8_json_within_the_limit)
{
    PAIR(pair);
    CLEANUP(buffer_free) struct buffer huge = {0};

    ck_assert_ptr_null(pmud_call(pair.pmud, "m", "{}}\n{\"id\":9", &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_INVALID, "not JSON; give an object");
    ck_assert(!pmud_close(pair.pmud, "caf\xe9", &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_INVALID, "not UTF-8; check");
    fake_result(&pair.fake, 2, "{'a': [1, 'b\\n']}");

    CLEANUP(free_pointer) char *result = pmud_call(pair.pmud, "m", "{\r\n\"a\":1\n}", NULL);

    ck_assert_pstr_eq(result, "{\"a\": [1, \"b\\n\"]}");
    assert_sent(&pair, "'method':'m','params':{  'a':1 }}");
    buffer_printf(&huge, "[%*s]", PROTO_MESSAGE_MAX, "");
    ck_assert_ptr_null(pmud_call(pair.pmud, "m", huge.data, &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_LIMIT, "ask for less");
}
END_TEST

#define LISTING                                                                                    \
    "{'sessions':[{'session':'a','owner':null,'target':{'cgroup':['*']}},"                         \
    "{'session':'b','owner':0,'target':{'pid':7}},{'session':'c','owner':5,'target':{}}]}"

static void check_and_free_listing(struct pmud_listing *listing)
{
    ck_assert_uint_eq(pmud_listing_count(listing), 3);
    ck_assert_str_eq(pmud_listing_session(listing, 1), "b");
    ck_assert(pmud_listing_standing(listing, 0) && !pmud_listing_standing(listing, 1));
    ck_assert_int_eq(pmud_listing_target(listing, 0), PMUD_TARGET_CGROUPS);
    ck_assert_int_eq(pmud_listing_target(listing, 1), PMUD_TARGET_PROCESS);
    ck_assert_int_eq(pmud_listing_target(listing, 2), PMUD_TARGET_CPUS);
    pmud_listing_free(listing);
}

START_TEST(sessions_are_listed)
{
    PAIR(pair);

    fake_result(&pair.fake, 1, LISTING);
    check_and_free_listing(pmud_list(pair.pmud, NULL));
    fake_result(&pair.fake, 2, "{'sessions':[{'session':1}]}");
    ck_assert_ptr_null(pmud_list(pair.pmud, &pair.error));
    pair_assert_error(&pair, PMUD_ERROR_PROTOCOL, "malformed list");
}
END_TEST

START_TEST(a_batch_gives_each_read_its_own_outcome)
{
    PAIR(pair);
    const struct pmud_query queries[] = {{.session = "a"}, {.session = "x"}, {.session = "c"}};
    struct pmud_reading *readings[3];
    struct pmud_error errors[3];
    struct pmud_listing *listing;

    fake_say(&pair.fake, "[{'id':1,'result':%s},{'id':2,'result':%s},%s,{'id':4,'result':%s}]\n",
             LISTING, EMPTY_READING("a"), "{'id':3,'error':{'code':-32003,'message':'no x'}}",
             EMPTY_READING("c"));
    ck_assert(pmud_read_many(pair.pmud, queries, 3, readings, errors, &listing, NULL));
    ck_assert_int_eq(fake_hear(&pair.fake)[0], '[');
    check_and_free_listing(listing);
    ck_assert(!readings[1] && errors[1].code == PMUD_ERROR_UNKNOWN_SESSION);
    ck_assert_str_eq(pmud_reading_json(readings[0]),
                     "{\"session\":\"a\",\"by\":\"total\",\"counters\":{}}");
    pmud_reading_free(readings[0]);
    ck_assert_str_eq(pmud_reading_session(readings[2]), "c");
    pmud_reading_free(readings[2]);
}
END_TEST

static void answer_batch(struct pair *pair, int first, int last)
{
    CLEANUP(buffer_free) struct buffer replies = {0};

    for (int id = first; id <= last; id++)
        buffer_printf(&replies, ",{'id':%d,'result':" EMPTY_READING("s") "}", id);
    fake_say(&pair->fake, "[%s]\n", replies.data + 1);
}

/* The second round has one reply too few. */
START_TEST(a_long_batch_is_split_and_succeeds_or_fails_whole)
{
    enum { COUNT = PROTO_BATCH_MAX + 2 };
    PAIR(pair);
    struct pmud_query queries[COUNT];
    struct pmud_reading *readings[COUNT];

    for (size_t i = 0; i < COUNT; i++)
        queries[i] = (struct pmud_query){.session = "s"};
    answer_batch(&pair, 1, PROTO_BATCH_MAX);
    answer_batch(&pair, PROTO_BATCH_MAX + 1, COUNT - _i);
    ck_assert(pmud_read_many(pair.pmud, queries, COUNT, readings, NULL, NULL, NULL) == !_i);
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert_int_eq(readings[i] == NULL, _i);
        pmud_reading_free(readings[i]);
    }
}
END_TEST

void add_method_tests(TCase *tests)
{
    tcase_add_test(tests, a_spec_becomes_the_parameters_of_open);
    tcase_add_test(tests, a_spec_that_lacked_memory_fails_at_open);
    tcase_add_test(tests, session_methods_send_their_arguments);
    tcase_add_test(tests, each_refusal_has_its_own_code);
    tcase_add_test(tests, a_request_is_one_line_of_utf8_json_within_the_limit);
    tcase_add_test(tests, sessions_are_listed);
    tcase_add_test(tests, a_batch_gives_each_read_its_own_outcome);
    tcase_add_loop_test(tests, a_long_batch_is_split_and_succeeds_or_fails_whole, 0, 2);
}
