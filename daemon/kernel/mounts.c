#include "daemon/kernel/mounts.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/files.h"

/* mountinfo writes a space, tab, newline or backslash as a backslash and three octal digits. */
static void unescape(char *text)
{
    char *out = text;

    while (*text) {
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            *out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 4;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}

/* The mount point on a line of mountinfo, if it is cgroup v2 and no later mount hides it. */
static const char *cgroup_mount_point(char *line, bool *whole_tree)
{
    enum { ROOT = 3, MOUNT_POINT, FIELD_COUNT };
    char *fields[FIELD_COUNT];
    struct statfs system;

    if (!strstr(line, " - cgroup2 "))
        return NULL;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = strsep(&line, " ");
    if (!fields[MOUNT_POINT])
        return NULL;
    unescape(fields[MOUNT_POINT]);
    if (statfs(fields[MOUNT_POINT], &system) < 0 || system.f_type != CGROUP2_SUPER_MAGIC)
        return NULL;
    *whole_tree = strcmp(fields[ROOT], "/") == 0;
    return fields[MOUNT_POINT];
}

int mounts_find_cgroup_root(struct buffer *out)
{
    CLEANUP(buffer_free) struct buffer mounts = {0};
    int status = file_read(AT_FDCWD, "/proc/self/mountinfo", &mounts);
    const char *best = NULL;
    bool whole_tree = false;

    if (status < 0)
        return status == -ENOENT ? -ENOTSUP : status;
    /* A container may be given only a branch, which then has to serve as the root. */
    for (char *rest = mounts.data; rest && !whole_tree;) {
        const char *point = cgroup_mount_point(strsep(&rest, "\n"), &whole_tree);

        if (point && (whole_tree || !best))
            best = point;
    }
    if (!best)
        return -ENOTSUP;
    buffer_append_text(out, best);
    return out->length ? 0 : -ENOMEM;
}
