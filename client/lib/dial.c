#include "client/lib/dial.h"

#include <grp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "proto/protocol.h"

#define NAME_ANOTHER "name its socket with --socket or PMUD_SOCKET"
#define START_IT "start pmud (systemctl start pmud.socket), or " NAME_ANOTHER
#define UNREACHABLE(error, cause, format, ...)                                                     \
    failure_set(error, PMUD_ERROR_CONNECT, cause, "cannot reach pmud at " format, __VA_ARGS__)

static void explain_closed(const char *path, struct pmud_error *error)
{
    struct stat status;
    struct group entry;
    struct group *group = NULL;
    char storage[8192];

    if (stat(path, &status) < 0) {
        UNREACHABLE(error, EACCES,
                    "%s: a folder on the way is closed to this user; run as root, or ask the "
                    "administrator to open it",
                    path);
        return;
    }
    if (status.st_gid != 0 && (status.st_mode & S_IWGRP))
        getgrgid_r(status.st_gid, &entry, storage, sizeof(storage), &group);
    if (group)
        UNREACHABLE(error, EACCES,
                    "%s: the socket is closed to this user; join its group (sudo usermod -aG %s "
                    "$USER) and log in again, or run as root",
                    path, group->gr_name);
    else
        UNREACHABLE(error, EACCES,
                    "%s: the socket is closed to this user; run as root, or set socket_group in "
                    "pmud.conf to a group of yours",
                    path);
}

static void explain(const char *path, int cause, struct pmud_error *error)
{
    struct stat status;

    if (cause == ENOENT || cause == ENOTDIR)
        UNREACHABLE(error, cause, "%s: the socket does not exist; " START_IT, path);
    else if (cause == EAGAIN)
        failure_set(error, PMUD_ERROR_TIMEOUT, cause,
                    "pmud at %s accepts no connections; if it is stuck, restart it", path);
    else if (stat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        UNREACHABLE(error, ENOTSOCK, "%s: that is not a socket; " NAME_ANOTHER, path);
    else if (cause == ECONNREFUSED)
        UNREACHABLE(error, cause, "%s: the socket is stale, as nothing listens there; " START_IT,
                    path);
    else if (cause == EACCES)
        explain_closed(path, error);
    else
        UNREACHABLE(error, cause, "%s: %s; " NAME_ANOTHER, path, strerror(cause));
}

/* While the daemon's backlog is full, connect() waits for as long as a send may. */
static int connect_in_time(int fd, const struct sockaddr_un *address, struct deadline deadline)
{
    for (;;) {
        int left_ms = deadline_left_ms(deadline);
        /* The extra microsecond is there because zero means no limit. */
        struct timeval limit = {left_ms / 1000, left_ms % 1000 * 1000 + 1};

        if (left_ms >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) < 0)
            return errno;
        if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
            return 0;
        if (errno != EINTR)
            return errno;
    }
}

int dial(const char *path, struct deadline deadline, struct pmud_error *error)
{
    struct sockaddr_un address;
    struct error refusal;

    if (!proto_socket_address(&address, path, &refusal)) {
        failure_set(error, PMUD_ERROR_CONNECT, EINVAL, "%s", refusal.message);
        return -1;
    }

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0) {
        (void)FAILURE_SYSTEM(error, "make a socket");
        return -1;
    }

    int cause = connect_in_time(fd, &address, deadline);

    if (!cause)
        return fd;
    close(fd);
    explain(path, cause, error);
    return -1;
}
