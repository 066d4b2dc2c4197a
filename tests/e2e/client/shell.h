/* Runs pmuctl as its users do: from a shell, whose $PMUD_SOCKET is always a test's own. */
#pragma once

#include "tests/e2e/support/e2e.h"

struct shell {
    struct e2e_daemon daemon;
    /* Of the latest script. */
    struct e2e_process run;
};

/* Scripts run in the daemon's folder. A NULL `config` leaves the daemon unstarted. */
void shell_open(struct shell *shell, const char *config);
void shell_close(struct shell *shell);
/* Starts pmud-sim as that machine instead. */
void shell_simulate(struct shell *shell, const char *const *argv);

#define SHELL(name, config)                                                                        \
    CLEANUP(shell_close) struct shell name;                                                        \
    shell_open(&(name), config)

void shell_start(struct shell *shell, const char *script);
/* Both assert the exit status, and return standard output. */
const char *shell_finish(struct shell *shell, int status);
const char *shell_run(struct shell *shell, int status, const char *script);
/* Asserts a status, no output, and a complaint that fits the pattern. */
void shell_refused(struct shell *shell, int status, const char *script, const char *pattern);
/* Asserts success, and one line of JSON. */
json_t *shell_json(struct shell *shell, const char *script);

/* Patterns are extended regular expressions, in which ^ and $ fit at each line. */
bool matches(const char *text, const char *pattern);
void assert_matches(const char *text, const char *pattern);

/* Adds a counting test, or skips it visibly if this script fails. */
void add_test_if(TCase *tests, const TTest *test, const char *script, const char *reason);

void add_stat_tests(TCase *tests);
void add_perf_option_tests(TCase *tests);
void add_command_tests(TCase *tests);
void add_output_tests(TCase *tests);
void add_top_tests(TCase *tests);
void add_extra_tests(TCase *tests);
void add_recipe_tests(TCase *tests);
