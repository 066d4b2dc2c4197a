#pragma once

#include "tests/e2e/support/e2e.h"

void add_check_tests(TCase *tests);
void add_standing_tests(TCase *tests);
