#include "tests/unit/config/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("config", &tests);

    add_form_tests(tests);
    add_mistake_tests(tests);
    add_file_tests(tests);
    return suite;
}
