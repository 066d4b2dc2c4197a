#include "tests/e2e/protocol/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("protocol", &tests);

    add_jsonrpc_tests(tests);
    add_method_tests(tests);
    add_schema_tests(tests);
    add_read_tests(tests);
    add_subscription_tests(tests);
    add_socket_tests(tests);
    add_activation_tests(tests);
    add_limit_tests(tests);
    add_abuse_tests(tests);
    return suite;
}
