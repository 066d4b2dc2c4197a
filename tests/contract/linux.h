/* What the two files of Linux's world share. */
#pragma once

#include "tests/contract/world.h"

/* Moves a process into a cgroup. */
void linux_join_cgroup(const char *path, pid_t process);

/* Call before the test opens anything: a worker closes every later descriptor. */
void workers_prepare(void);
void workers_kill(void);
