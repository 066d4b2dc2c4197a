/* A cgroup that is being counted. Sessions that count the same one share it. */
#pragma once

#include "daemon/counter/counters.h"

struct scope {
    struct counters *counters;
    char *path;
    struct kernel_cgroup cgroup;
    kernel_handle handle;
    size_t references;
    /* The references that hold core counters. */
    size_t core_rigs;
    /* The nearest ancestor that is counted too. */
    struct scope *parent;
    LIST_ENTRY(scope) link;
};

/* NULL if the cgroup with this id is not counted. Takes no reference. */
struct scope *scope_find(struct counters *counters, uint64_t id);
/* Returns 0 or a negative errno. It is -ENOENT too if another cgroup has taken the path. */
int scope_get(struct counters *counters, const char *path, uint64_t id, struct scope **out);
/* Accepts NULL. */
void scope_put(struct scope *scope);
/* How many of its ancestors hold core counters whenever it runs. */
size_t scope_level(const struct scope *scope);
