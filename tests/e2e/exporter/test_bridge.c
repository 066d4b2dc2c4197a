#include "tests/e2e/exporter/cases.h"

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = suite_with_case("bridge", &tests);

    add_usage_tests(tests);
    add_session_tests(tests);
    add_cgroup_tests(tests);
    add_outage_tests(tests);
    add_http_tests(tests);
    return suite;
}
