/* The parts of the bridge's suite. */
#pragma once

#include "tests/e2e/exporter/bridge.h"

void add_session_tests(TCase *tests);
void add_cgroup_tests(TCase *tests);
void add_outage_tests(TCase *tests);
void add_http_tests(TCase *tests);
void add_usage_tests(TCase *tests);
