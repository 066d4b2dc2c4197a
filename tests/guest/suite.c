#include "tests/guest/guest.h"

#include <stdio.h>
#include <unistd.h>

/* Of a guest's time, most of which it sleeps through. It only catches hangs. */
#define HANG_LIMIT_S 240

TCase *add_tagged_case(Suite *suite, const char *name, const char *tag)
{
    TCase *tests = tcase_create(name);

    tcase_set_tags(tests, tag);
    tcase_set_timeout(tests, HANG_LIMIT_S);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *test_suite(void)
{
    if (access("/run-script", F_OK) != 0) {
        fputs("These tests take CPUs offline and stop services. Use scripts/guest.\n", stderr);
        exit(EXIT_FAILURE);
    }

    Suite *suite = suite_create("guest");

    add_counting_cases(suite);
    add_model_cases(suite);
    add_multiplexing_cases(suite);
    add_lending_cases(suite);
    add_harm_cases(suite);
    add_target_cases(suite);
    add_cgroup_cases(suite);
    add_hotplug_cases(suite);
    add_selftest_cases(suite);
    add_systemd_cases(suite);
    return suite;
}
