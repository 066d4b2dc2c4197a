#include "tests/unit/rpc/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("rpc", &tests);

    add_framing_tests(tests);
    add_message_tests(tests);
    add_writing_tests(tests);
    add_send_queue_tests(tests);
    add_log_tests(tests);
    add_document_tests(tests);
    add_clock_tests(tests);
    add_reader_tests(tests);
    return suite;
}
