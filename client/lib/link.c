#include "client/lib/link.h"

#include <grp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/protocol.h"

#define READ_SIZE 16384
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

bool link_open(struct link *link, const char *path, struct deadline deadline,
               struct pmud_error *error)
{
    struct sockaddr_un address;
    struct error refusal;

    if (!proto_socket_address(&address, path, &refusal))
        return FAILURE_ERRNO(error, PMUD_ERROR_CONNECT, EINVAL, "%s", refusal.message);
    link->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link->fd < 0)
        return FAILURE_SYSTEM(error, "make a socket");

    int cause = connect_in_time(link->fd, &address, deadline);

    if (!cause)
        return true;
    link_close(link);
    explain(path, cause, error);
    return false;
}

void link_close(struct link *link)
{
    /* Closing would not remove it from the set while a forked child has a copy. */
    if (link->fd >= 0 && link->poll_fd >= 0)
        epoll_ctl(link->poll_fd, EPOLL_CTL_DEL, link->fd, NULL);
    if (link->fd >= 0)
        close(link->fd);
    buffer_free(&link->output);
    framer_free(&link->input);
    *link = (struct link){.fd = -1, .poll_fd = link->poll_fd};
}

static bool report_lost(int cause, struct pmud_error *error)
{
    return FAILURE_ERRNO(error, PMUD_ERROR_DISCONNECTED, cause,
                         "the connection to pmud is lost, and its sessions with it: the daemon "
                         "stopped or restarted; connect and open them again");
}

static ssize_t send_with_descriptors(const struct link *link)
{
    union {
        char bytes[CMSG_SPACE(PROTO_PIDFDS_MAX * sizeof(int))];
        struct cmsghdr header;
    } control;
    struct iovec part = {link->output.data + link->sent, link->output.length - link->sent};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    size_t size = link->passed_count * sizeof(int);

    if (size) {
        memset(&control, 0, sizeof(control));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(size);
        memcpy(CMSG_DATA(&control.header), link->passed, size);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(link->fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* If the peer is gone, the next read says so, after any last words that explain why. */
static void send_some(struct link *link)
{
    if (link->sent == link->output.length)
        return;

    ssize_t sent = send_with_descriptors(link);

    if (sent > 0) {
        link->sent += (size_t)sent;
        link->passed_count = 0;
    }
    if (link->sent == link->output.length || (sent < 0 && errno == EPIPE)) {
        buffer_truncate(&link->output, 0);
        link->sent = 0;
    }
}

static bool receive_some(struct link *link, struct pmud_error *error)
{
    char bytes[READ_SIZE];
    ssize_t length = recv(link->fd, bytes, sizeof(bytes), MSG_DONTWAIT);

    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (length <= 0)
        return report_lost(length < 0 ? errno : 0, error);
    if (!framer_feed(&link->input, bytes, (size_t)length))
        return FAILURE_MEMORY(error);
    return true;
}

bool link_is_ready(struct link *link)
{
    if (link->frame == FRAME_NONE)
        link->frame = framer_next(&link->input, MESSAGE_MAX_LENGTH, &link->line);
    return link->fd < 0 || link->frame != FRAME_NONE;
}

static bool wait_for_line(struct link *link, struct deadline deadline, struct pmud_error *error)
{
    if (link->fd < 0)
        return report_lost(0, error);
    for (send_some(link); !link_is_ready(link); send_some(link)) {
        struct pollfd watch = {link->fd, link->output.length ? POLLIN | POLLOUT : POLLIN, 0};
        int ready = poll(&watch, 1, deadline_left_ms(deadline));

        if (ready < 0 && errno != EINTR)
            return FAILURE_SYSTEM(error, "wait for the daemon");
        if (ready == 0)
            return FAILURE_TIMEOUT(error, deadline.timeout_ms);
        if ((watch.revents & ~POLLOUT) && !receive_some(link, error))
            return false;
    }
    if (link->frame == FRAME_TOO_LONG)
        return FAILURE_PROTOCOL(error, "a message of over 128 MiB");
    return true;
}

bool link_receive(struct link *link, struct deadline deadline, struct span *line,
                  struct pmud_error *error)
{
    struct pmud_error cause;

    if (wait_for_line(link, deadline, &cause)) {
        link->frame = FRAME_NONE;
        *line = span_trim(link->line);
        return true;
    }
    if (cause.code != PMUD_ERROR_TIMEOUT)
        link_close(link);
    if (error)
        *error = cause;
    return false;
}
