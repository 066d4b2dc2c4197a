#include "daemon/rpc/pidfds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/kernel/kernel.h"
#include "daemon/rpc/closer.h"

/* Short of memory it keeps none, and the request that needs them is refused. */
static void take_descriptors(struct pidfds *pidfds, const struct cmsghdr *header,
                             struct closer *closer)
{
    size_t count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);

    pidfds_clear(pidfds);
    pidfds->pids = calloc(count + 1, sizeof(*pidfds->pids));
    for (size_t i = 0; i < count; i++) {
        int fd;

        memcpy(&fd, CMSG_DATA(header) + i * sizeof(fd), sizeof(fd));

        pid_t pid = kernel_pid_of_pidfd(fd);

        if (pidfds->pids)
            pidfds->pids[pidfds->count++] = pid < 0 ? 0 : pid;
        if (pid < 0)
            closer_add(closer, fd);
        else
            close(fd);
    }
    closer_start(closer);
}

ssize_t pidfds_receive(struct pidfds *pidfds, uid_t uid, int socket, void *bytes, size_t size)
{
    union {
        char bytes[CMSG_SPACE(PROTO_PIDFDS_MAX * sizeof(int))];
        struct cmsghdr aligned;
    } control;
    struct closer *closer = closer_find(uid);
    struct iovec part = {bytes, size};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen =
                                closer ? CMSG_LEN(PROTO_PIDFDS_MAX * sizeof(int)) : 0};
    ssize_t length = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (length < 0)
        return length;
    if (packet.msg_flags & MSG_CTRUNC)
        pidfds_clear(pidfds);
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&packet); header;
         header = CMSG_NXTHDR(&packet, header)) {
        if (closer && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            take_descriptors(pidfds, header, closer);
    }
    return length;
}

void pidfds_clear(struct pidfds *pidfds)
{
    free(pidfds->pids);
    *pidfds = (struct pidfds){0};
}
