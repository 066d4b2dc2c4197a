/* What every test program shares: it defines test_suite(), and main() comes from here. */
#pragma once

#include <check.h>

#include "base/macros.h"

Suite *test_suite(void);

/* A case for tests to be added to. Its time limit only catches hangs. */
TCase *suite_add_case(Suite *suite, const char *name);
/* A suite with one such case. */
Suite *suite_with_case(const char *name, TCase **tests);

/* Says that a test is left out, and why. Call it in test_suite(), in place of adding the test. */
void skip_test(const TTest *test, const char *reason);
