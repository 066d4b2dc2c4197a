#include "client/pmuctl/cgroup_mount.h"

#include <mntent.h>
#include <stdio.h>

bool append_cgroup_mount(struct buffer *out)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    const struct mntent *mount = NULL;

    if (!mounts)
        return false;
    while ((mount = getmntent(mounts)) && strcmp(mount->mnt_type, "cgroup2") != 0)
        continue;
    if (mount)
        buffer_append_text(out, mount->mnt_dir);
    endmntent(mounts);
    return mount;
}
