/* This process's capabilities. Both calls act on one thread, so make them before there are more. */
#pragma once

#include <stdbool.h>

enum privilege { PRIVILEGE_NONE, PRIVILEGE_PERFMON, PRIVILEGE_SYS_ADMIN };

/* Puts this capability into effect, and no other. False if the process does not hold it. */
bool privilege_try(enum privilege privilege);
/* Gives up every other capability, and every way to gain one. Returns 0 or a negative errno. */
int privilege_keep_only(enum privilege privilege);
