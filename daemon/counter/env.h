/* What everything that counts works with. The scheduler has the only copy. */
#pragma once

#include "base/random.h"
#include "daemon/loop/loop.h"
#include "daemon/machine/machine.h"

struct counter_env {
    struct loop *loop;
    struct kernel *kernel;
    struct machine *machine;
    struct random random;
    /* The sum of the duties of all rotations whose turns the daemon gives. */
    double timed_duty;
};

/* One CPU, as its CPU context describes it to the objects below. */
struct cpu_env {
    struct counter_env *env;
    int id;
    bool online;
    /* From when it is known to have been offline; KERNEL_NEVER while that cannot be known. */
    uint64_t left_at;
    /* How many of its rotations have their turns given by the daemon. */
    size_t timed_rotations;
    struct attribution *attribution;
};
