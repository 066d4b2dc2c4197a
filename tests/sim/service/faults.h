/*
 * Makes the daemon's calls fail, and keeps account of its memory. The linker's --wrap puts it in
 * front of the C library. Only calls made inside the daemon count, not the test's or the harness's.
 */
#pragma once

#include "tests/sim/kernel/sim.h"

enum fault_kind {
    /* malloc() and its kin, jansson's too. */
    FAULT_ALLOCATION,
    /* The calls of kernel.h. */
    FAULT_KERNEL,
    /* The calls for sockets and the configuration file. */
    FAULT_SYSTEM,
    FAULT_KIND_COUNT,
};

struct fault {
    enum fault_kind kind;
    /* The first call that fails, counted from 1; or 0 for none. */
    uint64_t nth;
    /* How many fail in a row. */
    uint64_t count;
};

/* Starts to count calls of the fault's kind. */
void faults_begin(struct kernel *sim, struct fault fault);
/* Returns how many calls there were. */
uint64_t faults_end(struct kernel *sim);

/* How many blocks the daemon has allocated and not freed since this was last called. */
size_t faults_take_leaks(void);
