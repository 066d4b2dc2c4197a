#include "daemon/cgroup/tree.h"

#include <assert.h>
#include <errno.h>
#include <search.h>

struct cgroup_watch {
    int number;
    LIST_HEAD(, cgroup_watcher) watchers;
    LIST_ENTRY(cgroup_watch) link;
};

static int by_number(const void *left, const void *right)
{
    return ((const struct cgroup_watch *)left)->number -
           ((const struct cgroup_watch *)right)->number;
}

static struct cgroup_watch *find(const struct cgroup_tree *tree, int number)
{
    struct cgroup_watch **found =
        tfind(&(struct cgroup_watch){.number = number}, &tree->by_number, by_number);

    return found ? *found : NULL;
}

int cgroup_tree_watch(struct cgroup_tree *tree, const char *path, struct cgroup_watcher *watcher)
{
    int number = kernel_cgroup_watch(tree->kernel, path);

    assert(!watcher->watch);
    if (number < 0)
        return number;

    struct cgroup_watch *watch = find(tree, number);

    if (!watch) {
        watch = malloc(sizeof(*watch));
        if (watch)
            *watch = (struct cgroup_watch){.number = number};
        if (!watch || !tsearch(watch, &tree->by_number, by_number)) {
            free(watch);
            kernel_cgroup_unwatch(tree->kernel, number);
            return -ENOMEM;
        }
        LIST_INSERT_HEAD(&tree->watches, watch, link);
    }
    watcher->watch = watch;
    LIST_INSERT_HEAD(&watch->watchers, watcher, link);
    return 0;
}

void cgroup_tree_unwatch(struct cgroup_tree *tree, struct cgroup_watcher *watcher)
{
    struct cgroup_watch *watch = watcher->watch;

    if (!watch)
        return;
    watcher->watch = NULL;
    LIST_REMOVE(watcher, link);
    if (!LIST_EMPTY(&watch->watchers))
        return;
    kernel_cgroup_unwatch(tree->kernel, watch->number);
    tdelete(watch, &tree->by_number, by_number);
    LIST_REMOVE(watch, link);
    free(watch);
}

static void tell_watchers(const struct cgroup_watch *watch, const char *name,
                          enum kernel_cgroup_change change)
{
    struct cgroup_watcher *watcher;

    LIST_FOREACH (watcher, &watch->watchers, link)
        watcher->changed(watcher, name, change);
}

static void dispatch_one(void *tree, int number, const char *name, enum kernel_cgroup_change change)
{
    const struct cgroup_watch *watch = find(tree, number);

    if (watch)
        tell_watchers(watch, name, change);
}

void cgroup_tree_dispatch(struct cgroup_tree *tree)
{
    const struct cgroup_watch *watch;

    if (kernel_cgroup_take_changes(tree->kernel, dispatch_one, tree) == -EOVERFLOW)
        LIST_FOREACH (watch, &tree->watches, link)
            tell_watchers(watch, NULL, KERNEL_CGROUP_REMOVED);
}
