#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/files.h"
#include "daemon/kernel/mounts.h"
#include "daemon/kernel/state.h"

static int locate(struct kernel *kernel, const char *path, char location[PATH_MAX])
{
    struct buffer *root = &kernel->cgroup_root;
    int status = root->length ? 0 : mounts_find_cgroup_root(root);

    if (status < 0)
        return status;
    if (path_climbs(path) || snprintf(location, PATH_MAX, "%s/%s", root->data, path) >= PATH_MAX)
        return -ENOENT;
    return 0;
}

/* The tree has no symbolic links, so only a mount inside it could lead elsewhere. */
static int open_location(const char *location, int flags)
{
    int folder = file_open(AT_FDCWD, location, O_DIRECTORY | flags);
    struct statfs system;

    if (folder < 0)
        return folder == -ENOTDIR || folder == -ENAMETOOLONG || folder == -ENODEV ? -ENOENT
                                                                                  : folder;
    if (fstatfs(folder, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC)
        return folder;
    close(folder);
    return -ENOENT;
}

static int open_cgroup(struct kernel *kernel, const char *path, int flags)
{
    char location[PATH_MAX];
    int status = locate(kernel, path, location);

    return status < 0 ? status : open_location(location, flags);
}

static int describe(int folder, struct kernel_cgroup *out)
{
    struct stat facts;

    if (folder < 0)
        return folder;
    if (fstat(folder, &facts) < 0)
        return -errno;
    *out = (struct kernel_cgroup){.id = facts.st_ino, .owner = facts.st_uid};
    return 0;
}

kernel_handle kernel_cgroup_open(struct kernel *kernel, const char *path, struct kernel_cgroup *out)
{
    /* perf_event_open() does not take an O_PATH descriptor. */
    int folder = open_cgroup(kernel, path, 0);
    int status = describe(folder, out);

    if (status < 0) {
        close_descriptor(&folder);
        return status;
    }
    kernel->handle_count++;
    return folder;
}

int kernel_cgroup_describe(struct kernel *kernel, const char *path, struct kernel_cgroup *out)
{
    CLEANUP(close_descriptor) int folder = open_cgroup(kernel, path, O_PATH);

    return describe(folder, out);
}

struct child_listing {
    kernel_cgroup_visitor *visit;
    void *context;
};

static int visit_child(void *context, const struct dirent *entry)
{
    const struct child_listing *listing = context;

    return entry->d_type == DT_DIR ? listing->visit(listing->context, entry->d_name, entry->d_ino)
                                   : 0;
}

int kernel_cgroup_list_children(struct kernel *kernel, const char *path,
                                kernel_cgroup_visitor *visit, void *context)
{
    struct child_listing listing = {visit, context};

    return folder_list_descriptor(open_cgroup(kernel, path, 0), visit_child, &listing);
}

int kernel_cgroup_watch(struct kernel *kernel, const char *path)
{
    char location[PATH_MAX];
    int status = locate(kernel, path, location);
    CLEANUP(close_descriptor) int folder = status < 0 ? status : open_location(location, O_PATH);
    int inotify = folder < 0 ? folder : notices_inotify(&kernel->notices);

    if (inotify < 0)
        return inotify;

    int watch =
        inotify_add_watch(inotify, location, IN_CREATE | IN_DELETE | IN_ATTRIB | IN_ONLYDIR);

    return watch < 0 ? -errno : watch;
}

void kernel_cgroup_unwatch(struct kernel *kernel, int watch)
{
    inotify_rm_watch(kernel->notices.inotify, watch);
}

int kernel_cgroup_take_changes(struct kernel *kernel, kernel_change_visitor *visit, void *context)
{
    struct buffer *events = &kernel->notices.cgroup_events;
    int status = events->failed ? -EOVERFLOW : 0;
    struct inotify_event event;

    for (size_t offset = 0; offset < events->length; offset += sizeof(event) + event.len) {
        const char *name = events->data + offset + sizeof(event);

        memcpy(&event, events->data + offset, sizeof(event));
        if (event.mask & IN_Q_OVERFLOW)
            status = -EOVERFLOW;
        else if (event.mask & IN_CREATE)
            visit(context, event.wd, name, KERNEL_CGROUP_CREATED);
        else if (event.mask & IN_DELETE)
            visit(context, event.wd, name, KERNEL_CGROUP_REMOVED);
        else
            visit(context, event.wd, name, KERNEL_CGROUP_RIGHTS_CHANGED);
    }
    buffer_free(events);
    return status;
}

/* From a file whose lines are a key, a space and a number. */
static int read_keyed(int folder, const char *file, const char *key, uint64_t *number)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    int status = file_read(folder, file, &text);

    if (status < 0)
        return status == -ENODEV ? -ENOENT : status;

    const char *line = strstr(buffer_text(&text), key);

    if (!line)
        return -ENODATA;
    *number = strtoull(line + strlen(key), NULL, 10);
    return 0;
}

int kernel_cgroup_usage(struct kernel *kernel, const char *path, struct kernel_cgroup_usage *out)
{
    CLEANUP(close_descriptor) int folder = open_cgroup(kernel, path, O_PATH);
    /* The true root has no cgroup.events. */
    uint64_t populated = 1;
    uint64_t used_us = 0;

    if (folder < 0)
        return folder;
    /* In this order, a process that ends in between shows in its time. */
    (void)read_keyed(folder, "cgroup.events", "populated ", &populated);

    int status = read_keyed(folder, "cpu.stat", "usage_usec ", &used_us);

    *out = (struct kernel_cgroup_usage){.cpu_ns = used_us * NS_PER_US, .populated = populated};
    return status;
}
