#include "tests/e2e/library/cases.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("library", &tests);

    add_locale_tests(tests);
    add_released_tests(tests);
    return suite;
}
