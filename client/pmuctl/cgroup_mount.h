/* Finds cgroup v2 among this process's own mounts, which need not be the daemon's. */
#pragma once

#include "base/buffer.h"

/* Appends the mount point. False if there is none. */
bool append_cgroup_mount(struct buffer *out);
