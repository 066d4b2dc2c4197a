/*
 * A client in another pid namespace names its processes by sending pidfds. Each is turned into a
 * pid of the daemon's namespace and closed as it arrives. Any other descriptor goes to a closer,
 * and a user for whom there is none has all descriptors dropped.
 */
#pragma once

#include <sys/types.h>

/* Those that came last. Zeroed, there are none. */
struct pidfds {
    /* 0 where it was no pidfd, or its task has ended or is outside the daemon's namespace. */
    pid_t *pids;
    size_t count;
};

/* Like recv() without waiting. Descriptors that come with the bytes replace the earlier ones. */
ssize_t pidfds_receive(struct pidfds *pidfds, uid_t uid, int socket, void *bytes, size_t size);
void pidfds_clear(struct pidfds *pidfds);
