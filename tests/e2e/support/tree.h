/* A real cgroup tree of the test's own, which a daemon can be made to take for the whole. */
#pragma once

#include <limits.h>

#include "tests/e2e/support/e2e.h"

struct tree {
    char mount[256];
    char root[512];
};

bool tree_is_possible(void);
/* Adds a test, or skips it visibly where no tree can be made. */
void tree_add_test(TCase *tests, const TTest *test);

void tree_init(struct tree *tree);
/* No process may be left in it. */
void tree_remove(const struct tree *tree);
/* Also creates missing parents. */
void tree_create(const struct tree *tree, const char *cgroup);
/* Starts a daemon in a mount namespace where the tree is the root of cgroup v2. */
void tree_launch_daemon(struct tree *tree, struct e2e_daemon *daemon);

/* Makes a process in the cgroup fault this many pages, and waits for it. */
void tree_fault(const struct tree *tree, const char *cgroup, unsigned pages);
/* Starts a process there that faults pages at an even rate, until tree_stop_load(). */
pid_t tree_start_load(const struct tree *tree, const char *cgroup, unsigned pages_per_s);
void tree_stop_load(pid_t load);
