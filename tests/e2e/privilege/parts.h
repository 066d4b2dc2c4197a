#pragma once

#include "tests/e2e/support/e2e.h"

void add_helper_tests(TCase *tests);
void add_uevent_tests(TCase *tests);
void add_task_tests(TCase *tests);
void add_separation_tests(TCase *tests);
void add_rights_tests(TCase *tests);
void add_process_rights_tests(TCase *tests);
void add_cgroup_rights_tests(TCase *tests);
void add_sweep_tests(TCase *tests);
void add_attribution_tests(TCase *tests);
