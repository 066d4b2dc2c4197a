/*
 * The daemon's watches on the cgroup tree. The kernel gives a folder one watch however many ask, so
 * all sessions share them here, and each change goes only to those who watch its folder.
 */
#pragma once

#include <sys/queue.h>

#include "daemon/kernel/kernel.h"

/* With its kernel set and the rest zeroed, it is empty. */
struct cgroup_tree {
    struct kernel *kernel;
    /* A search tree by the kernel's number, and the same as a list. */
    void *by_number;
    LIST_HEAD(, cgroup_watch) watches;
};

/* Embedded in whoever watches a folder. Zeroed, it is idle. */
struct cgroup_watcher {
    /* `name` is the child's, or NULL if changes were lost. It must not start or stop a watch. */
    void (*changed)(struct cgroup_watcher *watcher, const char *name,
                    enum kernel_cgroup_change change);
    struct cgroup_watch *watch;
    LIST_ENTRY(cgroup_watcher) link;
};

/* Returns 0 or a negative errno. */
int cgroup_tree_watch(struct cgroup_tree *tree, const char *path, struct cgroup_watcher *watcher);
void cgroup_tree_unwatch(struct cgroup_tree *tree, struct cgroup_watcher *watcher);
/* Call after KERNEL_NOTICE_CGROUPS. */
void cgroup_tree_dispatch(struct cgroup_tree *tree);
