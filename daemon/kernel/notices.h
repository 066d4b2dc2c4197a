/* The sources of notices, behind one epoll descriptor. */
#pragma once

#include "daemon/kernel/kernel.h"

struct notices {
    /* Each is a descriptor, or negative. */
    int epoll;
    int alarm;
    int uevents;
    int resume;
    int inotify;
    /* The inotify events that kernel_cgroup_take_changes() is to visit. */
    struct buffer cgroup_events;
};

bool notices_open(struct notices *notices, int helper_channel, struct error *error);
/* Has epoll's `events` on a descriptor give this notice, until the descriptor is closed. */
int notices_add(struct notices *notices, int descriptor, uint32_t events,
                enum kernel_notice notice);
void notices_close(struct notices *notices);
/*
 * The inotify instance, or a negative errno. It is made on first use: a user has few of them, and a
 * daemon that follows no cgroup should start without one.
 */
int notices_inotify(struct notices *notices);
