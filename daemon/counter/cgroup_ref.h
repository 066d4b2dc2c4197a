/* A cgroup that is being counted. Sessions that count the same one share it. */
#pragma once

#include "daemon/machine/machine.h"

/* All that are being counted. */
struct cgroup_refs {
    struct kernel *kernel;
    /* Search trees. A path leads to its latest cgroup. */
    void *by_id, *by_path;
};

struct cgroup_ref {
    /* These never change. */
    char *path;
    struct kernel_cgroup cgroup;
    kernel_handle handle;

    struct cgroup_refs *all;
    size_t references;
    /* The references that hold core counters. */
    size_t core_users;
};

/* NULL if the cgroup with this id is not counted. Takes no reference. */
struct cgroup_ref *cgroup_ref_find(struct cgroup_refs *all, uint64_t id);
/* Returns 0 or a negative errno. It is -ENOENT too if another cgroup has taken the path. */
int cgroup_ref_get(struct cgroup_refs *all, const char *path, uint64_t id, struct cgroup_ref **out);
/* Accepts NULL. */
void cgroup_ref_put(struct cgroup_ref *cgroup_ref);
/* A PMU context's reference. */
void cgroup_ref_add_user(struct cgroup_ref *cgroup_ref, const struct pmu *pmu);
void cgroup_ref_remove_user(struct cgroup_ref *cgroup_ref, const struct pmu *pmu);
/* How many of its ancestors hold core counters whenever it runs. */
size_t cgroup_ref_level(const struct cgroup_ref *cgroup_ref);
bool cgroup_ref_has_descendants(const struct cgroup_ref *cgroup_ref);
