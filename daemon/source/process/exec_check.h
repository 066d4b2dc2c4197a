/*
 * Linux silently ends the counting of a process that executes a setuid or setgid program. For a
 * command that is counted from its exec, two things give that away.
 *
 * Every program faults as it starts, so without a page fault the counting ended in that very exec.
 * And Linux keeps its own account of the faults and CPU time of the command and of the descendants
 * that it has waited for, counted or not. That account is always somewhat larger: it has the faults
 * of MAP_POPULATE, and the time that exits take. So only a large excess of both is a sign.
 */
#pragma once

#include "daemon/kernel/kernel.h"

/* Zeroed, it has counted nothing. */
struct exec_check {
    /* What the kernel's account would be, if everything were counted. */
    struct kernel_usage expected;
    /* What has been counted since the last gap. */
    struct kernel_usage counted;
    bool has_faulted;
};

/* `usage` is the account before the exec. */
void exec_check_begin(struct exec_check *check, const struct kernel_usage *usage);
/*
 * Call after the exec, with what has been counted since the last call. `usage` is from before those
 * counts were read, or NULL. Returns whether work has gone uncounted.
 */
bool exec_check_finds_gap(struct exec_check *check, const struct kernel_usage *delta,
                          const struct kernel_usage *usage);
