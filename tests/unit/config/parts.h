#pragma once

#include "tests/support/suite.h"

void add_form_tests(TCase *tests);
void add_mistake_tests(TCase *tests);
void add_file_tests(TCase *tests);
