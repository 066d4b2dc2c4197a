#include "daemon/helper/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DESCRIPTOR_BYTES sizeof(((struct helper_descriptors *)NULL)->items)

union control {
    char bytes[CMSG_SPACE(DESCRIPTOR_BYTES)];
    struct cmsghdr header;
};

static int channel_error(void)
{
    return errno == ECONNRESET ? -EPIPE : -errno;
}

int helper_send(int channel, const void *message, size_t size,
                const struct helper_descriptors *descriptors)
{
    union control control = {0};
    struct iovec part = {(void *)message, size};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};

    if (descriptors && descriptors->count) {
        size_t bytes = descriptors->count * sizeof(int);

        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(bytes);
        memcpy(CMSG_DATA(&control.header), descriptors->items, bytes);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(bytes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) < 0 ? channel_error() : 0;
}

int helper_receive(int channel, void *message, size_t size, struct helper_descriptors *descriptors)
{
    union control control = {0};
    struct iovec part = {message, size};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(DESCRIPTOR_BYTES)};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC));

    descriptors->count = 0;
    if (length < 0)
        return channel_error();
    if (control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS) {
        descriptors->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(descriptors->items, CMSG_DATA(&control.header), descriptors->count * sizeof(int));
    }
    if ((size_t)length == size && !(packet.msg_flags & MSG_CTRUNC))
        return 0;
    helper_descriptors_close(descriptors);
    if ((size_t)length == size)
        return -EMFILE;
    return length ? -EPROTO : -EPIPE;
}

void helper_descriptors_close(struct helper_descriptors *descriptors)
{
    while (descriptors->count)
        close(descriptors->items[--descriptors->count]);
}
