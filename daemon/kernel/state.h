/* What the files of the real kernel layer share. A handle is a descriptor. */
#pragma once

#include "daemon/helper/helper.h"
#include "daemon/kernel/kernel.h"
#include "daemon/kernel/lingering.h"
#include "daemon/kernel/loading.h"
#include "daemon/kernel/notices.h"

struct kernel {
    struct helper helper;
    struct notices notices;
    struct loading loading;
    struct lingering lingering;
    size_t handle_count;
    /* Where cgroup v2 is mounted. Empty until it has been found. */
    struct buffer cgroup_root;
};
