/*
 * Finds the cgroups that patterns match, one folder a step, and watches every folder where a match
 * could appear. It never looks inside a match, whose count includes its descendants.
 */
#pragma once

#include <sys/queue.h>

#include "daemon/cgroup/pattern.h"
#include "daemon/kernel/kernel.h"

struct match {
    char *path;
    uint64_t id;
};

/* Sorted numbers from kernel_cgroup_watch(). */
struct folder_watches {
    int *numbers;
    size_t count;
};

struct folder;

/* All scans, since the kernel gives them the same number for the same folder. */
LIST_HEAD(scan_list, scan);

struct scan {
    struct kernel *kernel;
    struct scan_list *peers;
    struct patterns patterns;
    SLIST_HEAD(, folder) folders;
    /* Sorted by path once the scan is over. */
    struct match *matches;
    size_t match_count;
    /* Of the last whole scan, and of this one. */
    struct folder_watches held, found;
    LIST_ENTRY(scan) link;
};

struct scan *scan_new(struct kernel *kernel, struct scan_list *peers, const char *const *patterns,
                      size_t count, struct error *error);
/* Accepts NULL. */
void scan_free(struct scan *scan);

/* These return 0 or a negative errno, which ends the scan with no matches. */
int scan_begin(struct scan *scan);
int scan_step(struct scan *scan);
bool scan_is_over(const struct scan *scan);
const struct match *scan_find(const struct scan *scan, const char *path);

/* Explains an errno from finding or opening a cgroup. Returns false. */
bool cgroup_explain(int errnum, const char *path, struct error *error);

/* A path as clients see it. */
static inline const char *cgroup_key(const char *path)
{
    return *path ? path : "/";
}
