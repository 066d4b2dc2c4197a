#pragma once

#include "tests/support/suite.h"

void add_packing_tests(TCase *tests);
void add_dividing_tests(TCase *tests);
void add_scheduling_tests(TCase *tests);
void add_estimating_tests(TCase *tests);
