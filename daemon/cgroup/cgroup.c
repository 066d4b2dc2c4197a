#include "daemon/cgroup/cgroup.h"

#include <errno.h>

bool cgroup_has_run(struct kernel *kernel, const char *path)
{
    struct kernel_cgroup_usage usage;

    /* The time of a task that is running now is only added at the next tick. */
    return kernel_cgroup_usage(kernel, path, &usage) < 0 || usage.cpu_ns || usage.populated;
}

bool cgroup_explain(int errnum, const char *path, struct error *error)
{
    switch (errnum) {
    case ENOTSUP:
        return FAIL(error, ERROR_UNSUPPORTED,
                    "cgroup v2 is not mounted, and cgroup v1 cannot be counted; mount cgroup2, or "
                    "boot with systemd.unified_cgroup_hierarchy=1");
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no cgroup \"%.200s\"; give its path from the cgroup v2 root, as "
                    "/proc/PID/cgroup shows it",
                    path);
    case ENOSPC:
    case EMFILE:
        return FAIL(error, ERROR_LIMIT,
                    "cannot follow cgroup \"%.200s\": out of descriptors or inotify watches; close "
                    "some sessions, or raise fs.inotify.max_user_watches",
                    path);
    case EPERM:
        return FAIL(
            error, ERROR_PERMISSION_DENIED,
            "cgroup \"%.200s\" is not yours; only an administrator may count others' cgroups",
            path);
    case EACCES:
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "the daemon may not read cgroup \"%.200s\"; make its folder readable", path);
    default:
        return FAIL(error, ERROR_FAULT, "cannot follow cgroup \"%.200s\": %s", path,
                    strerror(errnum));
    }
}
