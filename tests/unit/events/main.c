#include "tests/unit/events/tests.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("events", &tests);

    add_expression_tests(tests);
    add_name_tests(tests);
    add_table_tests(tests);
#if HAVE_LIBPFM
    add_libpfm_tests(tests);
#else
    skip_test(&(TTest){.name = "tables_agree_with_libpfm"}, "built without libpfm4");
#endif
    return suite;
}
