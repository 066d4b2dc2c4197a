#include "tests/support/suite.h"

#include <stdio.h>

#define HANG_LIMIT_S 120

TCase *suite_add_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);

    tcase_set_timeout(tests, HANG_LIMIT_S);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *suite_with_case(const char *name, TCase **tests)
{
    Suite *suite = suite_create(name);

    *tests = suite_add_case(suite, name);
    return suite;
}

void skip_test(const TTest *test, const char *reason)
{
    printf("SKIP %s: %s\n", test->name, reason);
    fflush(stdout);
}

int main(void)
{
    SRunner *runner = srunner_create(test_suite());

    srunner_run_all(runner, CK_ENV);

    int failed = srunner_ntests_failed(runner);

    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
