/* A cgroup that is being counted. Sessions that count the same one share it. */
#pragma once

#include "daemon/counter/scheduler.h"

struct cgroup_ref {
    struct scheduler *scheduler;
    char *path;
    struct kernel_cgroup cgroup;
    kernel_handle handle;
    size_t references;
    /* The references that hold core counters. */
    size_t core_pmu_contexts;
    /* The nearest ancestor that is counted too. */
    struct cgroup_ref *parent;
    LIST_ENTRY(cgroup_ref) link;
};

/* NULL if the cgroup with this id is not counted. Takes no reference. */
struct cgroup_ref *cgroup_ref_find(struct scheduler *scheduler, uint64_t id);
/* Returns 0 or a negative errno. It is -ENOENT too if another cgroup has taken the path. */
int cgroup_ref_get(struct scheduler *scheduler, const char *path, uint64_t id,
                   struct cgroup_ref **out);
/* Accepts NULL. */
void cgroup_ref_put(struct cgroup_ref *cgroup_ref);
/* How many of its ancestors hold core counters whenever it runs. */
size_t cgroup_ref_level(const struct cgroup_ref *cgroup_ref);
