#include "tests/sim/catalog/table_files.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("catalog", &tests);

    tcase_add_checked_fixture(tests, NULL, fixture_stop);
    tcase_add_checked_fixture(tests, NULL, tables_remove);
    add_definition_tests(tests);
    add_fault_tests(tests);
    add_machine_tests(tests);
    add_metric_tests(tests);
    add_model_tests(tests);
    add_name_tests(tests);
    add_pmu_tests(tests);
    add_portable_tests(tests);
    add_row_tests(tests);
    add_table_tests(tests);
    add_table_loading_tests(tests);
    return suite;
}
