/* Asks a simulated daemon for its diagnosis. */
#pragma once

#include "tests/sim/harness/harness.h"
#include "tests/support/suite.h"

/* Asserts that each finding is well formed, and returns them. */
json_t *findings_of(struct harness_client *client);
/* The same for a daemon that has just started on this machine, after a file has been set. */
json_t *findings_with_file(const struct sim_machine *machine, const char *path, const char *text);
json_t *findings_on(const struct sim_machine *machine);

/* Asserts a finding of this id and severity, with `words` in its summary, cause or remedy. */
void assert_finding(json_t *findings, const char *id, const char *severity, const char *words);
/* Asserts the ids of all that are not "ok", in order, with a space after each. */
void assert_problems(json_t *findings, const char *expected);

void add_machine_tests(TCase *tests);
void add_sharing_tests(TCase *tests);
