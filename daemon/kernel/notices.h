/* The sources of notices, behind one epoll descriptor. */
#pragma once

#include "base/error.h"

/* Each is a descriptor, or negative. */
struct notices {
    int epoll;
    int alarm;
    int uevents;
    int inotify;
};

bool notices_open(struct notices *notices, int helper_channel, struct error *error);
void notices_close(struct notices *notices);
/*
 * The inotify instance, or a negative errno. It is made on first use: a user has few of them, and a
 * daemon that follows no cgroup should start without one.
 */
int notices_inotify(struct notices *notices);
