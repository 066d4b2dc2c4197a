#pragma once

#include "tests/support/suite.h"

void add_expression_tests(TCase *tests);
void add_libpfm_tests(TCase *tests);
void add_name_tests(TCase *tests);
void add_table_tests(TCase *tests);
