/*
 * What a command line under test can count. Scripts run in the daemon's folder, with these:
 *
 *   $STAT       "perf stat" or "pmuctl stat"
 *   $TOUCH      a command that causes about 2,000 page faults
 *   $P, $Q      processes that wait; $P has a second thread, $T
 *   sh ask W    has thread W (p, t or q) cause 1,000, 2,000 or 4,000 page faults, and waits for it
 *   $G          a cgroup with the children a and b, where cgroups can be made
 *   sh in C     runs $TOUCH in the cgroup $G/C
 */
#pragma once

#include "tests/e2e/support/tree.h"

enum world_part { WORLD_PLAIN, WORLD_WITH_CGROUPS };

struct world {
    struct e2e_daemon daemon;
    enum world_part part;
    struct tree tree;
    pid_t workers[2];
};

void world_open(struct world *world, const char *config, enum world_part part);
void world_close(struct world *world);
/* Runs the script with $STAT set to `program` and "stat". The caller frees the process. */
void world_run(struct e2e_process *process, const char *program, const char *script);

/* Whether this is a QEMU guest with a PMU and the `workload` program, where counts repeat. */
bool world_is_guest(void);

void add_exact_cases(Suite *suite);
