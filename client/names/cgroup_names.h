/*
 * Says which pod, container or systemd unit a cgroup is, for pmuctl and the bridge alike.
 *
 * Look-ups come in rounds, one for each reading or page. The kubelet's folders are read at most
 * once in a round, and only for a pod or container that has no name yet. A name is kept for as long
 * as each round asks for it, since a pod's logs go before its last counts do.
 */
#pragma once

#include <stdbool.h>

#include "client/names/kubelet_logs.h"

/* Set `kubelet_logs`, or leave it NULL for the default, and zero the rest. */
struct cgroup_names {
    const char *kubelet_logs;
    /* Zeroed until this round has needed them. */
    struct kubelet_logs logs;
    /* Answers by cgroup. */
    json_t *this_round;
    json_t *last_round;
};

/* What is not known is NULL. These are other users' text, and last until the round ends. */
struct cgroup_name {
    const char *namespace;
    const char *pod;
    const char *uid;
    const char *container;
    const char *unit;
    /* For people: NAMESPACE/POD, NAMESPACE/POD/CONTAINER, or else the cgroup's path. */
    const char *display;
};

void cgroup_names_begin_round(struct cgroup_names *names);
struct cgroup_name cgroup_names_find(struct cgroup_names *names, const char *cgroup);
/* Whether this round has already looked for it. */
bool cgroup_names_was_asked(const struct cgroup_names *names, const char *cgroup);
void cgroup_names_free(struct cgroup_names *names);
