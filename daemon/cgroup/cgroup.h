/* Small things that all who deal with cgroups need. */
#pragma once

#include "daemon/kernel/kernel.h"

/* Whether anything may have run in it, by the kernel's own accounting. True if that is unknown. */
bool cgroup_has_run(struct kernel *kernel, const char *path);

/* Explains an errno from finding or opening a cgroup. Returns false. */
bool cgroup_explain(int errnum, const char *path, struct error *error);

/* A path as clients see it. */
static inline const char *cgroup_key(const char *path)
{
    return *path ? path : "/";
}
