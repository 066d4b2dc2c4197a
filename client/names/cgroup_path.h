/* What a cgroup's path says by itself, in the layouts of the kubelet, its runtimes and systemd. */
#pragma once

#include <limits.h>

/* What is not known is empty. */
struct cgroup_path {
    /* Of the pod that it is or is in, as Kubernetes spells it. */
    char uid[NAME_MAX + 1];
    /* Of the container that it is or is in. */
    char container_id[NAME_MAX + 1];
    /* The end of the path, below the pod or the container. */
    const char *rest;
    /* The end of the path, if that is a unit of the host's systemd and not a pod. */
    const char *unit;
};

/* The result points into `cgroup`. */
void cgroup_path_parse(struct cgroup_path *path, const char *cgroup);
