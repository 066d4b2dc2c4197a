#include "tests/e2e/privilege/parts.h"

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("privilege", &tests);

    add_helper_tests(tests);
    add_uevent_tests(tests);
    add_task_tests(tests);
    add_separation_tests(tests);
    add_rights_tests(tests);
    add_process_rights_tests(tests);
    add_cgroup_rights_tests(tests);
    add_sweep_tests(tests);
    add_attribution_tests(suite_add_case(suite, "attribution"));
    return suite;
}
