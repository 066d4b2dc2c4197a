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
};
