#pragma once

#include "tests/e2e/support/e2e.h"

#define FAULTS "page-faults"
#define OF_FAULTS "{'events':['" FAULTS "']"

void add_cpu_tests(TCase *tests);
void add_process_tests(TCase *tests);
void add_cgroup_tests(TCase *tests);

void assert_within_a_percent(json_int_t value, json_int_t truth);
/* Asserts that the daemon's heap has not grown past an earlier "RssAnon". */
void assert_no_growth(const struct e2e_daemon *daemon, uint64_t earlier_kb);
