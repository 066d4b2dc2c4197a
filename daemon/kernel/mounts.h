/* Finds cgroup v2 among the mounts. */
#pragma once

#include "base/buffer.h"

/* Appends the mount point. Returns 0, -ENOTSUP if there is none, or another negative errno. */
int mounts_find_cgroup_root(struct buffer *out);
