#include "tests/unit/mux/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("mux", &tests);

    add_packing_tests(tests);
    add_dividing_tests(tests);
    add_scheduling_tests(tests);
    add_estimating_tests(tests);
    return suite;
}
