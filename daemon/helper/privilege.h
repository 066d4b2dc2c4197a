/* This process's capabilities. Both calls act on one thread, so make them before there are more. */
#pragma once

#include <stdbool.h>

enum privilege {
    PRIVILEGE_NONE,
    PRIVILEGE_PERFMON,
    PRIVILEGE_SYS_ADMIN,
    /* For counting it is the same as PRIVILEGE_PERFMON, and is reported as that. */
    PRIVILEGE_PERFMON_BPF,
};

/* Puts these capabilities into effect, and no others. False if the process does not hold them. */
bool privilege_try(enum privilege privilege);
/* Gives up every other capability, and every way to gain one. Returns 0 or a negative errno. */
int privilege_keep_only(enum privilege privilege);
