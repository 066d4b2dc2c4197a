#pragma once

#include "tests/e2e/support/e2e.h"

void add_locale_tests(TCase *tests);
void add_released_tests(TCase *tests);
