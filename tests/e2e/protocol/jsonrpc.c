#include <sys/socket.h>

#include "tests/e2e/protocol/parts.h"

#define LIST(id) REQUEST(id, "session.list", "{}")
#define LISTED(id) "{'jsonrpc':'2.0','id':" id ",'result':{'sessions':[]}}"
#define NOTIFY(method) "{'jsonrpc':'2.0','method':'" method "'}"

START_TEST(ids_come_back_as_they_were_written)
{
    static const char *const ids[] = {
        "0", "-7", "1.50", "1E3", "null", "''", "'\\u00e9\\n'", "123456789012345678901234567890"};
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        CLEANUP(buffer_free) struct buffer reply = {0};

        buffer_printf(&reply, LISTED("%s"), ids[i]);
        send_quoted(&fixture.client, LIST("%s") "\n", ids[i]);
        expect_line(&fixture.client, reply.data);
    }
}
END_TEST

START_TEST(notifications_get_no_reply_even_when_they_fail)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    send_quoted(&fixture.client, NOTIFY("session.list") "\n" NOTIFY("nothing") "\n");
    send_quoted(&fixture.client, "[" NOTIFY("session.read") "," NOTIFY("pmu.reserve") "]\n");
    ck_assert(fixture_info(&fixture, "reserved"));
    send_quoted(&fixture.client, LIST("2") "\n");
    expect_line(&fixture.client, LISTED("2"));
}
END_TEST

START_TEST(a_batch_gets_one_array_in_order)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    send_quoted(&fixture.client, "[%s,%s,%s,%s,%s]\n", NOTIFY("nothing"), LIST("1"),
                REQUEST("2", "pmu.reserve", "[]"), LIST("3"), NOTIFY("pmu.release"));
    expect_line(&fixture.client,
                "[" LISTED("1") ",{'jsonrpc':'2.0','id':2,'result':{}}," LISTED("3") "]");
    send_quoted(&fixture.client, "[1," LIST("4") "]\n");

    json_auto_t *replies = e2e_receive(&fixture.client);

    ck_assert_uint_eq(json_array_size(replies), 2);
    e2e_assert_error(json_array_get(replies, 0), PROTO_INVALID_REQUEST, "must be an object");
    ck_assert_int_eq(E2E_INTEGER(json_array_get(replies, 1), "id"), 4);
}
END_TEST

START_TEST(nothing_in_a_malformed_batch_is_done)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    send_quoted(&fixture.client, "[" REQUEST("1", "pmu.reserve", "{}") ",{'method']\n[]\n");
    expect_error(&fixture.client, PROTO_PARSE_ERROR, "malformed JSON");
    expect_error(&fixture.client, PROTO_INVALID_REQUEST, "the batch is empty");
    ck_assert(!fixture_info(&fixture, "reserved"));
}
END_TEST

START_TEST(a_message_may_come_in_pieces_among_blank_lines)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    for (const char *byte = "\r\n \n" LIST("1") "\r\n\n" LIST("2") "\n"; *byte; byte++) {
        send_quoted(&fixture.client, "%c", *byte);
        e2e_sleep_ms(1);
    }
    expect_line(&fixture.client, LISTED("1"));
    expect_line(&fixture.client, LISTED("2"));
}
END_TEST

START_TEST(a_client_that_half_closes_gets_every_reply_in_order)
{
    static const char *const calls[][2] = {
        {"session.open", "{'events':['os']}"},
        {"session.read", "{'session':'clock'}"},
        {"nothing", "{}"},
        {"pmu.reserve", "{}"},
        {"daemon.info", "{}"},
    };
    CLEANUP(fixture_stop) struct fixture fixture;
    const int count = 1500;

    fixture_start(&fixture, CLOCK_CONFIG);
    /* The last line is not ended. */
    for (int id = 0; id < count; id++)
        send_quoted(&fixture.client, "\n" REQUEST("%d", "%s", "%s"), id, calls[id % 5][0],
                    calls[id % 5][1]);
    ck_assert_int_eq(shutdown(fixture.client.socket, SHUT_WR), 0);
    for (int id = 0; id < count; id++) {
        json_auto_t *reply = e2e_receive(&fixture.client);

        ck_assert_int_eq(E2E_INTEGER(reply, "id"), id);
        E2E_GET(reply, id % 5 == 2 ? "error" : "result");
    }
    ck_assert_ptr_null(e2e_receive_line(&fixture.client));
}
END_TEST

START_TEST(clients_that_hang_up_in_the_middle_leave_nothing)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, CLOCK_CONFIG);

    json_int_t descriptors = fixture_info(&fixture, "descriptors");

    for (int round = 0; round < 100; round++) {
        struct e2e_client client;

        e2e_connect(&client, &fixture.daemon);
        send_quoted(&client, "%s\n%s\n[%s,%s]\n{'unfinished",
                    REQUEST("1", "session.open", "{'events':['os']}"),
                    REQUEST("2", "session.subscribe", "{'session':'clock','interval_ms':1}"),
                    REQUEST("3", "pmu.reserve", "{}"), READ_CLOCK);
        for (int replies = round % 4; replies; replies--)
            ck_assert_ptr_nonnull(e2e_receive_line(&client));
        e2e_disconnect(&client);
    }
    ck_assert_int_gt(e2e_count(&fixture.client, "clock", "cpu-clock"), 0);
    E2E_AWAIT(fixture_info(&fixture, "connections") == 1 &&
              fixture_info(&fixture, "descriptors") == descriptors &&
              fixture_info(&fixture, "sessions") == 1 && !fixture_info(&fixture, "reserved"));
}
END_TEST

void add_jsonrpc_tests(TCase *tests)
{
    tcase_add_test(tests, ids_come_back_as_they_were_written);
    tcase_add_test(tests, notifications_get_no_reply_even_when_they_fail);
    tcase_add_test(tests, a_batch_gets_one_array_in_order);
    tcase_add_test(tests, nothing_in_a_malformed_batch_is_done);
    tcase_add_test(tests, a_message_may_come_in_pieces_among_blank_lines);
    e2e_add_counting_test(tests, a_client_that_half_closes_gets_every_reply_in_order);
    e2e_add_counting_test(tests, clients_that_hang_up_in_the_middle_leave_nothing);
}
