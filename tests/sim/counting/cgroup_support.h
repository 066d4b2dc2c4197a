/* What the tests of cgroups share. */
#pragma once

#include "tests/sim/counting/cases.h"

#define BY_CGROUP ",'by':'cgroup'"
#define IN(path) ((struct sim_scope){.cgroup = (path)})

void add_attribution_tests(TCase *tests);
void add_uncounted_tests(TCase *tests);
/* Those of cgroups.c that hold under attribution too. */
void add_attributed_cgroup_tests(TCase *tests);

/* `expected` is JSON text, or NULL if there is to be no such field. */
void assert_list(const json_t *object, const char *field, const char *expected);
void assert_statuses(const json_t *reading, const char *counter, const char *expected);

/* Makes a cgroup, works in it for 2 ms on CPU 0 and removes it, while the daemon does not run. */
void run_unseen_job(const struct fixture *fixture, const char *path, uid_t owner);
/* Replaces the client with one of an ordinary user. */
void fixture_become(struct fixture *fixture, uid_t uid);
