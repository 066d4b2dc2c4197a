#include "tests/e2e/config/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("config", &tests);

    add_check_tests(tests);
    add_standing_tests(tests);
    return suite;
}
