#include "daemon/rpc/pidfds.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "proto/protocol.h"

#define PID_LINE "\nPid:\t"

static pid_t pid_of(int fd)
{
    CLEANUP(buffer_free) struct buffer info = {0};
    char path[48];
    char kind[32] = "";

    /* Other kinds of descriptor put their user's text into fdinfo, which could imitate the line. */
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    if (readlink(path, kind, sizeof(kind) - 1) < 0 || strcmp(kind, "anon_inode:[pidfd]") != 0)
        return 0;
    snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
    if (file_read(AT_FDCWD, path, &info) < 0)
        return 0;

    const char *line = strstr(buffer_text(&info), PID_LINE);
    long pid = line ? strtol(line + strlen(PID_LINE), NULL, 10) : 0;

    return pid > 0 ? (pid_t)pid : 0;
}

/* Short of memory it keeps none, and the request that needs them is refused. */
static void take_descriptors(struct pidfds *pidfds, const struct cmsghdr *header)
{
    size_t count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);

    pidfds_clear(pidfds);
    pidfds->pids = calloc(count + 1, sizeof(*pidfds->pids));
    for (size_t i = 0; i < count; i++) {
        int fd;

        memcpy(&fd, CMSG_DATA(header) + i * sizeof(fd), sizeof(fd));
        if (pidfds->pids)
            pidfds->pids[pidfds->count++] = pid_of(fd);
        close(fd);
    }
}

ssize_t pidfds_receive(struct pidfds *pidfds, int socket, void *bytes, size_t size)
{
    union {
        char bytes[CMSG_SPACE(PROTO_PIDFDS_MAX * sizeof(int))];
        struct cmsghdr aligned;
    } control;
    struct iovec part = {bytes, size};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof(control)};
    ssize_t length = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (length < 0)
        return length;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&packet); header;
         header = CMSG_NXTHDR(&packet, header)) {
        if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            take_descriptors(pidfds, header);
    }
    return length;
}

void pidfds_clear(struct pidfds *pidfds)
{
    free(pidfds->pids);
    *pidfds = (struct pidfds){0};
}
