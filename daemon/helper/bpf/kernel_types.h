/* The fields of Linux's structures that the program reads. libbpf finds them in the kernel's BTF.
 */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    __u32 val;
} kuid_t;

struct kernfs_iattrs {
    kuid_t ia_uid;
};

struct kernfs_node {
    const char *name;
    __u64 id;
    /* NULL for one that has always been root's. */
    struct kernfs_iattrs *iattr;
};

struct cgroup_subsys_state {
    struct cgroup_subsys_state *parent;
};

struct cgroup {
    /* It comes first, so its parent is the parent cgroup. */
    struct cgroup_subsys_state self;
    int level;
    struct kernfs_node *kn;
    /* Since Linux 6.1. */
    struct cgroup *ancestors[];
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct cred {
    kuid_t uid;
};

struct ns_common {
    unsigned inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned level;
    struct upid numbers[];
};

struct sched_entity {
    __u64 sum_exec_runtime;
    __u64 prev_sum_exec_runtime;
};

struct task_struct {
    struct sched_entity se;
    int tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time;
    const struct cred *real_cred;
    char comm[16];
    struct css_set *cgroups;
};

#pragma clang attribute pop
